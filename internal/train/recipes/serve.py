"""Runs a model server as a child, so that it ends when mmforge does, however mmforge ends."""

import subprocess
import sys

from link import Job, leave, stop_asked


def main(job: Job) -> None:
    program = [job["vllm"]] if job["vllm"] else [sys.executable, "-P", "-m", "transformers.cli.transformers"]
    server = subprocess.Popen([*program, "serve", *job["arguments"]], stdin=subprocess.DEVNULL)
    while not stop_asked.wait(0.2):
        if server.poll() is not None:
            leave(1)  # mmforge quotes the server's last words from the log
    server.terminate()
    server.wait()
