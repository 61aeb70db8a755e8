"""What the recipes that load a model share: pictures, precision, trainer settings, progress and checkpoints."""

import json
import math
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageOps
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from link import Job, RefusalError, emit, stop_asked


def has_bf16() -> bool:
    return bool(torch.cuda.is_available() and torch.cuda.is_bf16_supported())


def weight_type() -> torch.dtype:
    return torch.bfloat16 if has_bf16() else torch.float32


def open_picture(path: str) -> Image.Image:
    """The picture upright and on white: dropping alpha would turn a transparent diagram black."""
    with Image.open(path) as file:
        picture = ImageOps.exif_transpose(file).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def trainer_settings(job: Job) -> dict[str, Any]:
    if job["gpus"] and not torch.cuda.is_available():
        raise RefusalError("this PyTorch cannot use the machine's GPU: update the driver or install a matching build")
    return {
        "output_dir": job["dir"],
        "max_steps": job["steps"],
        "learning_rate": job["learning_rate"],
        "lr_scheduler_type": "constant",  # so that a finished training can be given more steps
        "per_device_train_batch_size": 1,
        "seed": job["seed"],
        "bf16": has_bf16(),
        "use_cpu": not torch.accelerator.is_available(),
        "logging_steps": 1,
        "logging_nan_inf_filter": False,
        "save_strategy": "no",  # Progress decides
        "save_total_limit": 2,
        "remove_unused_columns": False,
        "report_to": "none",
        "disable_tqdm": True,
    }


class Progress(TrainerCallback):
    """Reports each step, and saves on schedule, at the end and before a stop."""

    def __init__(self, job: Job, trainer: Trainer) -> None:
        self.job, self.accelerator = job, trainer.accelerator

    def on_train_begin(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        if state.is_world_process_zero:
            emit("training")

    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        # Only one process reads the request, and all must stop at the same step.
        asked = torch.tensor(float(stop_asked.is_set()), device=self.accelerator.device)
        if self.accelerator.reduce(asked, "sum").item() or state.global_step >= state.max_steps:
            control.should_training_stop = True
        control.should_save = control.should_training_stop or state.global_step % self.job["save_every"] == 0

    def on_log(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **more: Any) -> None:
        logs = more["logs"]
        if "loss" not in logs:
            return
        if not math.isfinite(logs["loss"] + logs.get("grad_norm", 0)):
            raise RefusalError(f"training diverged at step {state.global_step}: lower the learning rate")
        if state.is_world_process_zero:
            step = {"step": state.global_step, "total": state.max_steps, "loss": logs["loss"]}
            emit("step", step=step | {"reward": logs.get("own_reward", 0), "injected": logs.get("injected", 0)})

    def on_save(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self.accelerator.wait_for_everyone()
        if state.is_world_process_zero:
            # A checkpoint counts once this mark is in it, so a crash while saving leaves the one before in force.
            folder = Path(self.job["dir"], f"checkpoint-{state.global_step}")
            mark = folder / "mmforge.tmp"
            mark.write_text(json.dumps({key: self.job[key] for key in ("kind", "base", "full", "resolution")}))
            mark.replace(folder / "mmforge.json")
        self.accelerator.wait_for_everyone()


def fit(job: Job, trainer: Trainer) -> None:
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(Progress(job, trainer))
    trainer.train(resume_from_checkpoint=job["resume"] or None)
    trainer.accelerator.end_training()
