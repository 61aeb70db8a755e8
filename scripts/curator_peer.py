"""Sends the calls of an mmforge run through Curator (bespokelabs-curator), as a peer for CPU and memory.

    /usr/bin/time -v python curator_peer.py RUN_DIR BASE_URL CONCURRENCY

It only makes the calls: it neither parses nor grades. BASE_URL must be on this machine.
"""

import importlib
import importlib.metadata
import json
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import urlparse


def calls_by_model(run: Path) -> dict[str, list[dict[str, str]]]:
    calls = defaultdict(list)
    for journal in run.glob("journal/*.calls.jsonl"):
        with journal.with_name(journal.name.replace(".calls.", ".replies.")).open("rb") as replies:
            for call in map(json.loads, journal.read_bytes().splitlines()):
                parts = []
                for offset, field in ((call["instructions_at"], "instructions"), (call["reply_at"], "request")):
                    replies.seek(offset)
                    parts.append(json.loads(replies.readline())[field])
                picture = next((run / "1_generate" / call["image_id"]).glob(call["image_id"] + ".*"))
                seen = "" if call["role"] == "judge" else str(picture)
                calls[call["model"]].append({"text": "\n".join(parts), "picture": seen})
    return calls


def main(run: Path, base_url: str, concurrency: int) -> None:
    if urlparse(base_url).hostname not in ("127.0.0.1", "localhost"):
        sys.exit("name a provider on this machine")
    litellm = Path(str(importlib.metadata.distribution("litellm").locate_file("litellm")))
    os.environ.update(
        TIKTOKEN_CACHE_DIR=str(litellm / "litellm_core_utils" / "tokenizers"),  # or Curator downloads one
        TELEMETRY_ENABLED="false",
        CURATOR_VIEWER="0",
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        HF_HUB_OFFLINE="1",
        CURATOR_DISABLE_RICH_DISPLAY="1",
    )
    curator: Any = importlib.import_module("bespokelabs.curator")  # it reads those as it loads

    class Caller(curator.LLM):
        def prompt(self, row: dict[str, str]) -> Any:
            return (row["text"], curator.types.Image(url=row["picture"])) if row["picture"] else row["text"]

    limits = {"max_concurrent_requests": concurrency, "max_requests_per_minute": 10**7, "max_tokens_per_minute": 10**11}
    for model, rows in calls_by_model(run).items():
        caller = Caller(model, backend="openai", backend_params={"base_url": base_url, "api_key": "none"} | limits)
        with tempfile.TemporaryDirectory() as cache:
            print(model, len(caller(rows, working_dir=cache).dataset), "replies")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
