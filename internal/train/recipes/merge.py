"""Folds a solver's LoRA into its base, since `transformers serve` loads whole models."""

import shutil
from pathlib import Path

from peft import PeftModel
from transformers import AutoModelForImageTextToText, AutoProcessor

from link import Job


def main(job: Job) -> None:
    partial = Path(job["out"] + ".tmp")
    shutil.rmtree(partial, ignore_errors=True)
    base = AutoModelForImageTextToText.from_pretrained(job["base"], dtype="auto")
    PeftModel.from_pretrained(base, job["adapter"], torch_device="cpu").merge_and_unload().save_pretrained(partial)
    AutoProcessor.from_pretrained(job["base"]).save_pretrained(partial)
    partial.replace(job["out"])
