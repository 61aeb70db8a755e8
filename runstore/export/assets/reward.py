"""Rewards 1 if `mmforge grade` finds a reply's answer equal to the reference, and 0 if it differs or is unsure.

mmforge must be on PATH, or named by the variable MMFORGE, on every machine that computes rewards.
"""

import functools
import json
import os
import subprocess
import sys
import threading
from typing import Any

REWARD_NAME, REWARD_TYPE = "mmforge", "batch"  # read by EasyR1
_turn = threading.Lock()


@functools.cache
def _grader(_pid: int) -> Any:
    """Stays open, one for each process, since a forked worker can't share its parent's."""
    command = [os.environ.get("MMFORGE", "mmforge"), "grade"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")


def score(gold: str, reply: str) -> float:
    with _turn:
        grader = _grader(os.getpid())
        print(json.dumps({"gold": gold, "pred": reply}), file=grader.stdin, flush=True)
        line = grader.stdout.readline()
    if not line:
        raise RuntimeError("`mmforge grade` has ended; see its message above")
    return float(json.loads(line)["verdict"] == "equal")


def compute_score(data_source: str, solution_str: str, ground_truth: str, extra_info: Any = None, **_: Any) -> float:
    """For verl."""
    return score(ground_truth, solution_str)


def easyr1_scores(reward_inputs: list[dict[str, Any]]) -> list[dict[str, float]]:
    return [{"overall": score(item["ground_truth"], item["response"])} for item in reward_inputs]


def trl_scores(completions: list[list[dict[str, str]]], answer: list[str], **_: Any) -> list[float]:
    return [score(gold, turns[-1]["content"]) for gold, turns in zip(answer, completions, strict=True)]


if "swift" in sys.modules:
    from swift.rewards import ORM, orms

    class SwiftScores(ORM):
        def __call__(self, completions: list[str], ground_truth: list[str], **_: Any) -> list[float]:
            return list(map(score, ground_truth, completions))

    orms["mmforge"] = SwiftScores
