"""GRPO on a vision-language model. A group with no right sample gets the reference solution as its one positive."""

import json
import re
import subprocess
from typing import Any

import torch
import trl
from datasets import Dataset
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForImageTextToText, AutoProcessor, set_seed
from trl import GRPOConfig, GRPOTrainer

from fitting import fit, open_picture, trainer_settings, weight_type
from link import Job, RefusalError, emit

Row = dict[str, Any]

SCORES = {"equal": 1.0, "different": 0.0, "unsure": 0.0}


class Grader:
    """The grading command, held open: one JSON line in, one out."""

    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def score(self, answer: str, reply: str) -> float:
        assert self.process.stdin
        assert self.process.stdout
        try:
            self.process.stdin.write(json.dumps({"gold": answer, "pred": reply}).encode() + b"\n")
            return SCORES[json.loads(self.process.stdout.readline())["verdict"]]
        except (OSError, ValueError, KeyError) as error:
            raise RefusalError("the grader gave no verdict: check that `mmforge grade 1 1` works") from error


class ReferenceTrainer(GRPOTrainer):
    """Swaps the reference in straight after sampling, so that TRL derives masks, log-probabilities,
    token counts and advantages from it as from any sample."""

    def __init__(self, grader: Grader, **settings: Any) -> None:
        self.grader = grader
        self.rows: list[Row] = []
        self.scores: list[float] = []
        super().__init__(reward_funcs=self.graded, **settings)

    def graded(self, **_: Any) -> list[float]:
        return self.scores

    def _generate_and_score_completions(self, inputs: list[Row]) -> Any:
        self.rows = inputs  # _generate is given the prompts alone
        return super()._generate_and_score_completions(inputs)

    def _generate(self, prompts: list[Any]) -> Any:
        sampled = super()._generate(prompts)
        token_ids = sampled[1]
        replies = self.processing_class.batch_decode(token_ids, skip_special_tokens=True)
        self.scores = [self.grader.score(row["answer"], reply) for row, reply in zip(self.rows, replies, strict=True)]
        size = self.num_generations
        for start in range(0, len(self.rows), size):
            # A process's batch is a whole number of groups, so none spans two processes.
            assert len({row["id"] for row in self.rows[start : start + size]}) == 1
            right, reference = sum(self.scores[start : start + size]), self.rows[start]["reference"]
            inject = not right and bool(reference)
            if inject:
                token_ids[start], self.scores[start] = reference, 1.0
            self._log_metric("own_reward", right / size)
            self._log_metric("injected", float(inject))
        return sampled


def reply_tokens(processor: Any, reply: str) -> list[int]:
    """The tokens that the model would sample to give this reply, up to the end of its turn."""
    asked = [{"role": "user", "content": [{"type": "text", "text": "?"}]}]
    answered = [*asked, {"role": "assistant", "content": [{"type": "text", "text": reply}]}]
    opening = processor.apply_chat_template(asked, add_generation_prompt=True)
    whole = processor.apply_chat_template(answered)
    turn = whole[len(opening) :].rstrip() if whole.startswith(opening) else reply + processor.tokenizer.eos_token
    return list(processor.tokenizer.encode(turn, add_special_tokens=False))


def make_rows(job: Job, processor: Any) -> list[Row]:
    # A literal <image> or end-of-turn mark in a problem would be read as the real token.
    special = [token.content for token in processor.tokenizer.added_tokens_decoder.values() if token.special]
    marks = re.compile("|".join(map(re.escape, special)))
    rows = []
    for index, example in enumerate(job["examples"]):
        turns = {"system": example["instructions"], "user": example["question"]}
        prompt = [{"role": role, "content": marks.sub(" ", text)} for role, text in turns.items() if text]
        reference = reply_tokens(processor, marks.sub(" ", example["reference"])) if example["reference"] else []
        rows.append(example | {"id": index, "prompt": prompt, "reference": reference})
    if too_long := [row for row in rows if len(row["reference"]) > job["max_tokens"]]:
        emit("status", text=f"{len(too_long)} of {len(rows)} references exceed the token limit and are not injected")
        for row in too_long:
            row["reference"] = []
    return rows


def load_model(job: Job) -> Any:
    dtype = torch.float32 if job["full"] else weight_type()  # small updates vanish in 16-bit weights
    model = AutoModelForImageTextToText.from_pretrained(job["base"], dtype=dtype)
    if job["adapter"]:
        adapted = PeftModel.from_pretrained(model, job["adapter"], is_trainable=True)
        return adapted.merge_and_unload().requires_grad_() if job["full"] else adapted
    if job["full"]:
        return model
    language = {layer for layer in model.get_decoder().modules() if isinstance(layer, torch.nn.Linear)}
    targets = [name for name, layer in model.named_modules() if layer in language]
    return get_peft_model(model, LoraConfig(r=job["rank"], lora_alpha=2 * job["rank"], target_modules=targets))


def main(job: Job) -> None:
    if trl.__version__ != job["trl"]:  # the two overridden methods are private to TRL
        raise RefusalError(f"the solver needs TRL {job['trl']}, not {trl.__version__}: pip install trl=={job['trl']}")
    settings = trainer_settings(job)
    grader = Grader(job["grader"])
    grader.score("1", "1")  # a broken grader shows before the download
    set_seed(job["seed"])
    processor = AutoProcessor.from_pretrained(job["base"], padding_side="left")
    rows = make_rows(job, processor)
    rows *= -(-job["batch"] * job["processes"] // len(rows))  # TRL drops a partial batch, even the only one

    def with_pictures(batch: dict[str, list[Any]]) -> dict[str, list[Any]]:
        pictures = [open_picture(path) for path in batch["picture"]]
        for picture in pictures:
            picture.thumbnail((job["resolution"], job["resolution"]))
        return batch | {"image": pictures}

    model = load_model(job)
    # A sampled picture token would have no picture to stand for.
    placeholders = [getattr(model.config, name, None) for name in ("image_token_id", "video_token_id")]
    config = GRPOConfig(
        **settings,
        num_generations=job["group"],
        gradient_accumulation_steps=job["batch"] * job["group"],
        max_completion_length=job["max_tokens"],
        generation_kwargs={"suppress_tokens": [token for token in placeholders if token is not None]},
        activation_checkpointing=torch.cuda.is_available(),
        log_multimodal=False,
    )
    data = Dataset.from_list(rows).with_transform(with_pictures)
    fit(job, ReferenceTrainer(grader, model=model, args=config, processing_class=processor, train_dataset=data))
