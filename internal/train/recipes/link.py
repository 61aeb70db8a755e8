"""A recipe's link to mmforge: the job comes in a file, events go out on stdout, and stdin says when to stop."""

import contextlib
import importlib
import json
import os
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn

Job = dict[str, Any]

EVENT_FD = os.dup(1)
stop_asked = threading.Event()


class RefusalError(Exception):
    """A fault that its message explains in full."""


def emit(event: str, **fields: object) -> None:
    # One write, so that lines from several processes never mix.
    os.write(EVENT_FD, (json.dumps({"event": event, **fields}) + "\n").encode())


def leave(code: int) -> NoReturn:
    """End this process and all that it started, without waiting for a peer or a thread."""
    with contextlib.suppress(ImportError):
        import psutil

        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()
    sys.stdout.flush()
    os._exit(code)


def read_stdin() -> bytes:
    if sys.platform == "win32":
        # On Windows a blocked read of stdin stalls the loading of DLLs, so wait until there is something to read.
        import _winapi
        import msvcrt

        with contextlib.suppress(OSError):
            while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))[0]:
                time.sleep(0.2)
    return os.read(0, 1)


def watch_stdin() -> None:
    """A byte asks for a checkpoint and a stop. The end of input means that mmforge is gone."""
    while read_stdin():
        stop_asked.set()
    leave(1)


def run(recipe: str, job_file: str) -> NoReturn:
    os.dup2(2, 1)  # what libraries print belongs in the log
    threading.Thread(target=watch_stdin, daemon=True).start()
    try:
        importlib.import_module(recipe).main(json.loads(Path(job_file).read_bytes()))
    except Exception as error:
        traceback.print_exc()
        if isinstance(error, ModuleNotFoundError):
            emit("error", kind="missing", text=error.name)
        elif isinstance(error, RefusalError):
            emit("error", kind="refusal", text=str(error))
        else:
            kind = "memory" if "MemoryError" in type(error).__name__ else "crash"
            emit("error", kind=kind, text=f"{type(error).__name__}: {error}")
        leave(1)
    leave(0)
