"""LoRA on Qwen-Image by flow matching: from a noised latent, predict the noise minus the clean latent."""

import gc
import math
from pathlib import Path
from typing import Any

import torch
from diffusers import QwenImagePipeline, QwenImageTransformer2DModel
from diffusers.pipelines.qwenimage.pipeline_qwenimage import calculate_shift
from peft import LoraConfig, PeftModel, get_peft_model, get_peft_model_state_dict
from PIL import ImageOps
from safetensors.torch import load_file, save_file
from transformers import Trainer, TrainingArguments, set_seed

from fitting import fit, open_picture, trainer_settings, weight_type
from link import Job, RefusalError, emit

ATTENTION = ["to_q", "to_k", "to_v", "to_out.0", "add_q_proj", "add_k_proj", "add_v_proj", "to_add_out"]


@torch.no_grad()
def encode(job: Job, args: TrainingArguments, files: list[Path]) -> Any:
    """Encodes each pair once, to disk, so that the encoders and the transformer never share the GPU.
    Returns the scheduler's settings."""
    pipe = QwenImagePipeline.from_pretrained(job["base"], transformer=None, dtype=weight_type()).to(args.device)
    side = job["resolution"]
    mean, std = (torch.tensor(pipe.vae.config[key]).view(1, -1, 1, 1, 1) for key in ("latents_mean", "latents_std"))
    for index in range(args.process_index, len(files), args.world_size):
        if files[index].exists():
            continue
        if index % 100 == 0:
            emit("status", text=f"encoding pair {index + 1} of {len(files)}")
        example = job["examples"][index]
        picture = ImageOps.pad(open_picture(example["picture"]), (side, side), color="white")  # a crop would cut labels
        pixels = pipe.image_processor.preprocess(picture).unsqueeze(2).to(args.device, pipe.vae.dtype)
        latent = ((pipe.vae.encode(pixels).latent_dist.mode().cpu() - mean) / std).contiguous()
        packed = pipe._pack_latents(latent, 1, latent.shape[1], *latent.shape[3:])
        text, _ = pipe.encode_prompt(example["instruction"], device=args.device)
        partial = files[index].with_suffix(".tmp")
        save_file({"latent": packed.contiguous(), "text": text.contiguous()}, partial)
        partial.replace(files[index])
    return pipe.scheduler.config


class FlowTrainer(Trainer):
    def __init__(self, schedule: Any, **settings: Any) -> None:
        super().__init__(**settings)
        self.schedule = schedule
        self.model_accepts_loss_kwargs = False  # so that Trainer averages over the accumulated pairs

    def shift(self, patches: int) -> float:
        """How far the sampler leans towards high noise at this size; training leans as far."""
        if not self.schedule.use_dynamic_shifting:
            return float(self.schedule.shift)
        keys = ("base_image_seq_len", "max_image_seq_len", "base_shift", "max_shift")
        return math.exp(calculate_shift(patches, *(self.schedule[key] for key in keys)))

    def compute_loss(self, model: Any, inputs: dict[str, torch.Tensor], *_: Any, **__: Any) -> torch.Tensor:
        clean, dtype = inputs["latent"].float(), weight_type()
        patches = clean.shape[1]
        noise, level, shift = torch.randn_like(clean), torch.rand(1, device=clean.device), self.shift(patches)
        level = shift * level / (1 + (shift - 1) * level)
        velocity = model(
            hidden_states=torch.lerp(clean, noise, level).to(dtype),
            encoder_hidden_states=inputs["text"].to(dtype),
            timestep=level,
            img_shapes=[[(1, math.isqrt(patches), math.isqrt(patches))]],
            return_dict=False,
        )[0]
        return torch.nn.functional.mse_loss(velocity.float(), noise - clean)

    def _save(self, output_dir: str, state_dict: Any = None) -> None:
        self.model.save_pretrained(output_dir)
        # The same weights as diffusers' load_lora_weights reads them.
        weights = get_peft_model_state_dict(self.model)
        layers = {name.removeprefix("base_model.model."): weight for name, weight in weights.items()}
        QwenImagePipeline.save_lora_weights(output_dir, transformer_lora_layers=layers)


def main(job: Job) -> None:
    if (family := QwenImagePipeline.load_config(job["base"])["_class_name"]) != "QwenImagePipeline":
        raise RefusalError(f"{job['base']} is a {family}: choose a model of Qwen-Image's architecture")
    args = TrainingArguments(
        **trainer_settings(job), gradient_accumulation_steps=job["batch"], ddp_find_unused_parameters=True
    )
    folder = Path(job["dir"], "encoded")
    folder.mkdir(exist_ok=True)
    files = [folder / f"{index}.safetensors" for index in range(len(job["examples"]))]
    schedule = encode(job, args, files)
    gc.collect()
    torch.cuda.empty_cache()
    args.distributed_state.wait_for_everyone()

    set_seed(job["seed"])
    model = QwenImageTransformer2DModel.from_pretrained(job["base"], subfolder="transformer", dtype=weight_type())
    if torch.cuda.is_available():
        model.enable_gradient_checkpointing()
    if job["adapter"]:
        model = PeftModel.from_pretrained(model, job["adapter"], is_trainable=True)
    else:
        # With alpha equal to the rank the scale is 1, which is what load_lora_weights assumes.
        model = get_peft_model(model, LoraConfig(r=job["rank"], lora_alpha=job["rank"], target_modules=ATTENTION))
    trainer = FlowTrainer(schedule, model=model, args=args, train_dataset=files, data_collator=load_pair)
    torch.manual_seed(job["seed"] + args.process_index)  # each GPU draws its own noise
    fit(job, trainer)


def load_pair(batch: list[Path]) -> dict[str, torch.Tensor]:
    (file,) = batch
    return dict(load_file(file))
