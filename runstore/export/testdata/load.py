"""Loads exports as their trainers do, decodes every picture and calls the rewards. Arguments: FORMAT,TRAIN,TEST,DIR."""

import io
import runpy
import sys
from pathlib import Path
from typing import Any

import pyarrow.csv
import pyarrow.parquet
from datasets import load_dataset
from PIL import Image


def picture(folder: Path, row: dict[str, Any]) -> Image.Image:
    found = row["image"] if "image" in row else row["images"][0]
    if isinstance(found, dict):
        return Image.open(io.BytesIO(found["bytes"]))
    return Image.open(folder / found) if isinstance(found, str) else found


def loads(name: str, folder: Path) -> list[dict[str, Any]]:
    sides = ("train", "test")
    if name == "csv":
        options = pyarrow.csv.ParseOptions(newlines_in_values=True)
        rows = pyarrow.csv.read_csv(folder / "problems.csv", parse_options=options).to_pylist()
        return [{side: [row for row in rows if row["split"] == side] for side in sides}]
    if name in ("imagefolder", "diagrams"):
        direct = load_dataset("imagefolder", data_dir=str(folder))
    elif name == "verl":
        direct = {side: pyarrow.parquet.read_table(folder / f"{side}.parquet").to_pylist() for side in sides}
    else:
        direct = {side: load_dataset("json", data_files=str(folder / f"{side}.jsonl"), split="train") for side in sides}
    return [direct, load_dataset(str(folder))]


def rewards(name: str, reward: dict[str, Any], row: dict[str, Any]) -> list[float]:
    gold = row["reward_model"]["ground_truth"] if name == "verl" else row.get("answer") or row["ground_truth"]
    replies = ["Thus,\n\\boxed{" + gold.strip("$") + "}", "\\boxed{123456}", "I can't tell.", ""]
    if name == "verl":
        return [reward["compute_score"](data_source="mmforge", solution_str=r, ground_truth=gold) for r in replies]
    if name == "easyr1":
        return [s["overall"] for s in reward["easyr1_scores"]([{"response": r, "ground_truth": gold} for r in replies])]
    if name == "imagefolder":
        turns = [[{"role": "assistant", "content": r}] for r in replies]
        return reward["trl_scores"](completions=turns, answer=[gold] * len(replies), prompts=[])
    return [reward["score"](gold, r) for r in replies]


for argument in sys.argv[1:]:
    name, train, test, place = argument.split(",", 3)
    folder = Path(place)
    reward = runpy.run_path(str(folder / "reward.py")) if (folder / "reward.py").exists() else None
    for data in loads(name, folder):
        assert {side: len(rows) for side, rows in data.items()} == {"train": int(train), "test": int(test)}, (
            name,
            data,
        )
        for rows in data.values():
            for row in rows:
                assert picture(folder, row).convert("RGB").size == (64, 64), row
                assert row["simulated"] is True, row
                assert not reward or rewards(name, reward, row) == [1, 0, 0, 0], row
    print(name, "loads")
