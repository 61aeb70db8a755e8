"""The Python half of scripts/train-trial.sh: builds small models and pictures, and measures likelihoods.

train_trial.py prepare DIR
train_trial.py likelihood DIR CHECKPOINT...
"""

import json
import shutil
import sys
from pathlib import Path

import diffusers
import torch
import transformers
from huggingface_hub import snapshot_download
from peft import PeftModel
from PIL import Image, ImageDraw
from transformers import AutoModelForImageTextToText, AutoProcessor, AutoTokenizer

SOLVER = "HuggingFaceTB/SmolVLM-256M-Instruct"
SIDE = 128
CHAT = (
    "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{% for part in turn.content %}"
    "{{ '<|vision_start|><|image_pad|><|vision_end|>' if part.type == 'image' else part.text }}"
    "{% endfor %}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def prepare_solver(folder: Path, tile: int) -> None:
    """SmolVLM's own weights, shown one tile in place of seventeen."""
    source = Path(snapshot_download(SOLVER, ignore_patterns=["onnx/*"]))
    shutil.copytree(source, folder, dirs_exist_ok=True)
    edge = {"longest_edge": tile}
    for name, changes in {
        "preprocessor_config.json": {"do_image_splitting": False, "size": edge, "max_image_size": edge},
        "processor_config.json": {"image_seq_len": (tile // 64) ** 2},
    }.items():
        (folder / name).write_text(json.dumps(json.loads((source / name).read_text()) | changes))


def prepare_qwen(folder: Path, tokenizer_folder: Path) -> None:
    """Qwen2.5-VL's architecture and form of chat, tiny and with random weights."""
    torch.manual_seed(0)
    marks = {
        "image_token": "<|image_pad|>",
        "video_token": "<|video_pad|>",
        "vision_start_token": "<|vision_start|>",
        "vision_end_token": "<|vision_end|>",
    }
    tokenizer = AutoTokenizer.from_pretrained(tokenizer_folder, eos_token="<|im_end|>", pad_token="<|endoftext|>")
    tokenizer.add_tokens(list(marks.values()), special_tokens=True)
    text = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "vocab_size": len(tokenizer)}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2, "bos_token_id": 0, "eos_token_id": 2}
    rope = {"rope_parameters": {"rope_type": "default", "mrope_section": [1, 1, 2], "rope_theta": 1e6}}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": 16}
    ids = {f"{name}_id": tokenizer.convert_tokens_to_ids(mark) for name, mark in marks.items()}
    config = transformers.Qwen2_5_VLConfig(text_config=text | heads | rope, vision_config=vision, **ids)
    transformers.Qwen2_5_VLForConditionalGeneration(config).save_pretrained(folder)
    transformers.Qwen2_5_VLProcessor(
        transformers.Qwen2VLImageProcessor(), tokenizer, transformers.Qwen2VLVideoProcessor(), chat_template=CHAT
    ).save_pretrained(folder)


def prepare_generator(folder: Path, encoder_folder: Path) -> None:
    """Qwen-Image's architecture, tiny and with random weights."""
    diffusers.QwenImagePipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True),
        vae=diffusers.AutoencoderKLQwenImage(
            base_dim=8, z_dim=4, num_res_blocks=1, latents_mean=[0.0] * 4, latents_std=[1.0] * 4
        ),
        text_encoder=AutoModelForImageTextToText.from_pretrained(encoder_folder),
        tokenizer=AutoTokenizer.from_pretrained(encoder_folder),
        transformer=diffusers.QwenImageTransformer2DModel(
            in_channels=16,
            out_channels=4,
            num_layers=2,
            attention_head_dim=16,
            num_attention_heads=3,
            joint_attention_dim=16,
            axes_dims_rope=(8, 4, 4),
        ),
    ).save_pretrained(folder)


def prepare(folder: Path) -> None:
    prepare_solver(folder / "solver-base", 128)  # quick, but it sees next to nothing
    prepare_solver(folder / "sighted-base", 512)
    prepare_qwen(folder / "qwen-base", folder / "solver-base")
    prepare_generator(folder / "generator-base", folder / "qwen-base")
    problems = []
    for colour, side in (("red", 37), ("blue", 43)):
        picture = Image.new("RGB", (SIDE, SIDE), "white")
        ImageDraw.Draw(picture).rectangle((14, 14, 114, 114), fill=colour)
        ImageDraw.Draw(picture).text((58, 1), str(side), fill="black")
        picture.save(folder / f"{colour}.png")
        problems.append(
            {
                "picture": str(folder / f"{colour}.png"),
                "question": f"Find the area of the {colour} square.",
                "answer": str(side * side),
                "reference": f"Area: \\boxed{{{side * side}}}",
            }
        )
    (folder / "problems.json").write_text(json.dumps(problems))


@torch.no_grad()
def likelihood(folder: Path, checkpoints: list[str]) -> None:
    """Prints the references' mean log-probability a token, for the base and then for each checkpoint.
    It shares no code with the recipe that it checks."""
    processor = AutoProcessor.from_pretrained(folder / "solver-base")
    model = AutoModelForImageTextToText.from_pretrained(folder / "solver-base", dtype=torch.float32)
    batches = []
    for problem in json.loads((folder / "problems.json").read_text()):
        asked = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": problem["question"]}]}]
        prompt = processor.apply_chat_template(asked, add_generation_prompt=True)
        images = [Image.open(problem["picture"])]
        whole = f"{prompt} {problem['reference']}{processor.tokenizer.eos_token}"
        batch = processor(text=whole, images=images, return_tensors="pt")
        batch["labels"] = batch["input_ids"].clone()
        batch["labels"][:, : len(processor(text=prompt, images=images)["input_ids"][0])] = -100
        batches.append(batch)

    def measure() -> float:
        return -sum(float(model(**batch).loss) for batch in batches) / len(batches)

    figures = [measure()]
    for checkpoint in checkpoints:
        model = PeftModel.from_pretrained(model, checkpoint, torch_device="cpu")
        figures.append(measure())
        model = model.unload()
    print(json.dumps(figures))


if __name__ == "__main__":
    if sys.argv[1] == "prepare":
        prepare(Path(sys.argv[2]))
    else:
        likelihood(Path(sys.argv[2]), sys.argv[3:])
