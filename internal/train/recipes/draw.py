"""Samples one picture for each instruction."""

from pathlib import Path

import torch
from diffusers import QwenImagePipeline

from fitting import weight_type
from link import Job, emit


def main(job: Job) -> None:
    pipe = QwenImagePipeline.from_pretrained(job["base"], dtype=weight_type())
    pipe.set_progress_bar_config(disable=True)
    if job["adapter"]:
        pipe.load_lora_weights(job["adapter"], weight_name="pytorch_lora_weights.safetensors")
    if torch.cuda.is_available():
        if torch.cuda.mem_get_info()[0] > 1.25 * job["weight_bytes"]:
            pipe.to("cuda")
        else:
            pipe.enable_model_cpu_offload()
    for index, drawing in enumerate(job["drawings"]):
        picture = pipe(
            drawing["instruction"],
            negative_prompt=" ",  # without one the pipeline turns guidance off
            width=job["resolution"],
            height=job["resolution"],
            num_inference_steps=job["steps"],
            max_sequence_length=1024,  # as in training
            generator=torch.Generator().manual_seed(job["seed"]),
        ).images[0]
        partial = Path(drawing["picture"] + ".tmp")
        picture.save(partial, "PNG")
        partial.replace(drawing["picture"])
        emit("drawn", index=index)
