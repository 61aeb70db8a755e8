"""Runs the cluster for real on loopback: a Temporal server, workers and a provider, all of them processes.

    cluster_trial.py crash --bin MMFORGE --standin STANDIN    kills a worker, the submitter and the server in mid-run
    cluster_trial.py scale --bin MMFORGE --standin STANDIN    times four workers beside one

STANDIN is any program with these commands: `corpus -n N DIR` writes a corpus, and `serve -key K -latency D` prints the
base URL of a provider that serves the default models and counts its calls at /stats. `temporal` must be on PATH.
"""

import argparse
import json
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

KEY = "sk-trial-5d1c9b7e3a2f8046"
PER_IMAGE = 6
Process = subprocess.Popen[str]


def require(holds: object, otherwise: str) -> None:
    if not holds:
        sys.exit(f"cluster trial failed: {otherwise}")


def wait(what: str, ready: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not ready():
        require(time.monotonic() < deadline, f"waited {seconds} s for {what}")
        time.sleep(0.1)


class Trial(ExitStack):
    def __init__(self, options: argparse.Namespace, pictures: int, latency: str) -> None:
        super().__init__()
        self.mmforge: Path = options.bin.resolve()
        self.dir = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="cluster-")))
        self.run = self.dir / "run"
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.temporal = f"127.0.0.1:{self.port}"
        subprocess.run([options.standin, "corpus", "-n", str(pictures), self.dir / "seeds"], check=True)
        provider = self.start(
            options.standin.resolve(), "serve", "-key", KEY, "-latency", latency, stdout=subprocess.PIPE
        )
        assert provider.stdout
        self.url = provider.stdout.readline().strip()

    def start(self, *command: object, stdout: int = subprocess.DEVNULL, stderr: int | None = None) -> Process:
        process = subprocess.Popen(
            [str(part) for part in command], cwd=self.dir, stdout=stdout, stderr=stderr, text=True
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def ask_temporal(self, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["temporal", *words, "--address", self.temporal], capture_output=True, text=True, check=False
        )

    def server(self) -> Process:
        process = self.start(
            "temporal",
            "server",
            "start-dev",
            "--headless",
            "--ip",
            "127.0.0.1",
            "--port",
            self.port,
            "--db-filename",
            self.dir / "temporal.db",
            stderr=subprocess.DEVNULL,
        )
        wait(
            "the server",
            lambda: self.ask_temporal("operator", "namespace", "describe", "-n", "default").returncode == 0,
        )
        return process

    def worker(self, concurrency: int, key: str = KEY) -> Process:
        return self.start(
            self.mmforge,
            "worker",
            "--temporal",
            self.temporal,
            "--base-url",
            self.url,
            "--api-key",
            key,
            "--concurrency",
            concurrency,
            stderr=subprocess.DEVNULL,
        )

    def submit(self, *flags: object) -> Process:
        return self.start(
            self.mmforge,
            "run",
            "--temporal",
            self.temporal,
            "--base-url",
            self.url,
            "--run-dir",
            self.run,
            "--seed-dir",
            self.dir / "seeds",
            "--all",
            *flags,
            stderr=subprocess.PIPE,
        )

    def finished(self) -> int:
        return len(list(self.run.glob("3_difficulty/[!.]*/qualified.jsonl")))

    def provider_total(self, field: str) -> float:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return float(
            sum(role[field] for role in json.load(direct.open(self.url.removesuffix("/v1") + "/stats")).values())
        )

    def status(self) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(
            subprocess.check_output([self.mmforge, "status", "--run-dir", self.run, "--json"])
        )
        return report

    def ids(self, pattern: str) -> list[str]:
        return sorted(
            json.loads(line)["id"] for path in self.run.glob(pattern) for line in path.read_text().splitlines()
        )

    def require_whole(self, pictures: int) -> None:
        made = self.ids("1_generate/[!.]*/problems.jsonl")
        ended = sorted(self.ids("2_verify/[!.]*/dropped.jsonl") + self.ids("3_difficulty/[!.]*/problems.jsonl"))
        require(
            len(set(made)) == len(made) == PER_IMAGE * pictures and ended == made,
            "not every problem is there exactly once",
        )


def end(submitter: Process, code: int, saying: str = "") -> None:
    _, said = submitter.communicate(timeout=240)
    require(
        submitter.returncode == code and saying in said,
        f"exit {submitter.returncode}, not {code} saying {saying!r}: {said[-600:]}",
    )


def crash(options: argparse.Namespace) -> str:
    pictures, budget = 120, 8
    with Trial(options, pictures, "100ms") as trial:
        end(trial.submit(), 1, "no Temporal server")
        server = trial.server()
        end(trial.submit(), 1, "no worker serves the generate stage")
        require(not trial.run.exists(), "a refused run left a folder")
        wrong = trial.worker(4, key="sk-wrong-0000000000")
        end(trial.submit("--budget", budget), 3, "key")
        wrong.send_signal(signal.SIGINT)
        wrong.wait(30)

        workers = [trial.worker(4) for _ in range(3)]
        end(trial.submit("--budget", budget), 3, "budget")
        spent = trial.provider_total("cost_usd")
        require(0.8 * budget <= spent <= 1.05 * budget, f"spent ${spent:.2f} of ${budget}")

        submitter = trial.submit("--budget", 1000)
        wait("30 pictures", lambda: trial.finished() >= 30)
        workers[0].kill()
        workers[1].send_signal(signal.SIGSTOP)  # given up for dead, and back later
        wait("45 pictures", lambda: trial.finished() >= 45)
        submitter.kill()
        wait("the run to go on alone", lambda: trial.finished() >= 60)
        workers[1].send_signal(signal.SIGCONT)
        submitter = trial.submit("--budget", 1000)
        wait("75 pictures", lambda: trial.finished() >= 75)
        server.kill()
        server.wait()
        trial.server()
        end(submitter, 0)

        trial.require_whole(pictures)
        listed = json.loads(trial.ask_temporal("workflow", "list", "--output", "json").stdout)
        for execution in (entry["execution"] for entry in listed[:: max(len(listed) // 6, 1)]):
            history = trial.ask_temporal(
                "workflow", "show", "-w", execution["workflowId"], "-r", execution["runId"], "--detailed"
            ).stdout
            require(
                "Dir" in history and not any(secret in history for secret in (KEY, "sk-wrong", "base64", "boxed")),
                "a history holds more than ids",
            )
        calls = trial.provider_total("requests")
        subprocess.run(
            [trial.mmforge, "run", "--run-dir", trial.run, "--base-url", trial.url, "--api-key", KEY],
            check=True,
            capture_output=True,
        )
        require(trial.provider_total("requests") == calls, "a local resume of the finished run made calls")
        lost = trial.provider_total("delivered") - trial.status()["calls"]
        return (
            f"${spent:.2f} of a ${budget} budget; then every problem once, with {lost:.0f} replies lost "
            f"and {trial.provider_total('repeated'):.0f} batches paid twice in {calls:.0f} calls"
        )


def scale(options: argparse.Namespace) -> str:
    pictures, concurrency, seconds = 240, 4, {}
    for workers in (0, 1, 4):
        with Trial(options, pictures, "200ms") as trial:
            if workers:
                trial.server()
            for _ in range(workers):
                trial.worker(concurrency)
            start = time.monotonic()
            end(
                trial.submit("--yes")
                if workers
                else trial.submit("--temporal=", "--api-key", KEY, "--concurrency", concurrency),
                0,
            )
            seconds[workers] = time.monotonic() - start
            trial.require_whole(pictures)
    figure = (
        f"{pictures} pictures: one process {seconds[0]:.1f} s, one worker {seconds[1]:.1f} s, four {seconds[4]:.1f} s: "
        f"{seconds[1] / seconds[4]:.2f}x; "
        f"{1000 * (seconds[1] - seconds[0]) / pictures:.0f} ms more a picture than with no cluster"
    )
    require(seconds[1] >= 3.2 * seconds[4], figure)
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trial", choices=["crash", "scale"])
    parser.add_argument("--bin", type=Path, required=True)
    parser.add_argument("--standin", type=Path, required=True)
    arguments = parser.parse_args()
    print({"crash": crash, "scale": scale}[arguments.trial](arguments))
