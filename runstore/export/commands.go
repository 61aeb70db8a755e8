package export

import (
	"fmt"
	"math/bits"
	"strings"
)

// The commands on the card name a small model, one GPU and this many samples for each problem.
const (
	exampleModel = "Qwen/Qwen2.5-VL-3B-Instruct"
	rollouts     = 8
)

// batchFor is a power of two that gives an epoch four steps or more, and still fits after a trainer drops overlong prompts.
func batchFor(rows int) int { return 1 << (bits.Len(uint(min(max(rows/4, 1), 128))) - 1) }

// roomFor rounds a length in tokens up to a power of two.
func roomFor(tokens int) int { return 1 << bits.Len(uint(max(tokens, 2047))) }

func fenced(language, text string) string { return "```" + language + "\n" + text + "\n```" }

func shell(where string, lines ...string) string {
	return where + "\n\n" + fenced("sh", strings.Join(lines, " \\\n  "))
}

func setting(name string, value any) string { return fmt.Sprint(name, value) }

// validation names the side to validate on, for trainers that insist on one.
func (d *draft) validation() Side { return d.sides()[len(d.sides())-1] }

func (d *draft) ifTest(text string) string {
	if d.validation() == Test {
		return text
	}
	return ""
}

func verlCommand(d *draft) string {
	return shell("From this folder:", "python3 -m verl.trainer.main_ppo algorithm.adv_estimator=grpo",
		"data.train_files=$PWD/train.parquet data.val_files=$PWD/"+fileOf(d.format.dataFiles, d.validation())+" data.image_key=images",
		setting("data.train_batch_size=", d.report.Batch),
		setting("data.max_prompt_length=", roomFor(d.facts.promptTokens))+" data.max_response_length=2048 data.filter_overlong_prompts=True",
		"actor_rollout_ref.model.path="+exampleModel,
		setting("actor_rollout_ref.actor.ppo_mini_batch_size=", d.report.Batch),
		"actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu=1",
		setting("actor_rollout_ref.rollout.name=vllm actor_rollout_ref.rollout.n=", rollouts),
		"actor_rollout_ref.rollout.tensor_model_parallel_size=1",
		"actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu=1",
		"reward.custom_reward_function.path=$PWD/reward.py reward.custom_reward_function.name=compute_score",
		"trainer.n_gpus_per_node=1 trainer.nnodes=1 trainer.logger='[console]'")
}

func easyR1Command(d *draft) string {
	return shell("From EasyR1's folder, with `DATA` set to this one's absolute path:", "python3 -m verl.trainer.main config=examples/config.yaml",
		"data.train_files=$DATA/train.jsonl data.val_files=$DATA/"+fileOf(d.format.dataFiles, d.validation())+" data.image_dir=$DATA",
		setting("data.rollout_batch_size=", d.report.Batch)+setting(" worker.actor.global_batch_size=", d.report.Batch),
		setting("data.max_prompt_length=", roomFor(d.facts.promptTokens)),
		"worker.actor.model.model_path="+exampleModel,
		setting("worker.rollout.tensor_parallel_size=1 worker.rollout.n=", rollouts),
		"worker.reward.reward_function=$DATA/reward.py:easyr1_scores",
		"trainer.n_gpus_per_node=1")
}

func llamaFactoryCommand(d *draft) string {
	return shell("From this folder:", "llamafactory-cli train --stage sft --do_train --finetuning_type lora --bf16",
		"--model_name_or_path "+exampleModel+" --template qwen2_vl",
		"--dataset_dir . --dataset "+llamaFactoryName(Train)+d.ifTest(" --eval_dataset "+llamaFactoryName(Test)),
		setting("--cutoff_len ", roomFor(d.facts.dialogueTokens)),
		setting("--per_device_train_batch_size 1 --gradient_accumulation_steps ", d.report.Batch),
		"--output_dir ../checkpoints")
}

func swiftCommand(d *draft) string {
	return shell("From this folder:", "swift rlhf --rlhf_type grpo --model "+exampleModel,
		"--dataset train.jsonl"+d.ifTest(" --val_dataset test.jsonl"),
		"--external_plugins reward.py --reward_funcs mmforge",
		setting("--num_generations ", rollouts)+setting(" --per_device_train_batch_size ", rollouts)+setting(" --per_device_eval_batch_size ", rollouts),
		setting("--gradient_accumulation_steps ", d.report.Batch),
		"--max_completion_length 2048 --output_dir ../checkpoints")
}

func swiftSFTCommand(d *draft) string {
	return shell("From this folder:", "swift sft --model "+exampleModel,
		"--dataset train.jsonl"+d.ifTest(" --val_dataset test.jsonl"),
		setting("--max_length ", roomFor(d.facts.dialogueTokens)),
		setting("--per_device_train_batch_size 1 --gradient_accumulation_steps ", d.report.Batch),
		"--output_dir ../checkpoints")
}

func trlCommand(d *draft) string {
	return "From this folder:\n\n" + fenced("python", fmt.Sprintf(`from datasets import load_dataset
from trl import GRPOConfig, GRPOTrainer
from reward import trl_scores

data = load_dataset("imagefolder", data_dir=".")
train = data["train"].filter(bool, input_columns="gradable")
config = GRPOConfig(
    "../checkpoints", num_generations=%[1]d, max_completion_length=2048,
    per_device_train_batch_size=%[1]d, gradient_accumulation_steps=%[2]d,
)
GRPOTrainer(%[3]q, trl_scores, config, train_dataset=train).train()`, rollouts, d.report.Batch, exampleModel))
}

func diagramsCommand(d *draft) string {
	return shell("From the diffusers repository, with `DATA` set to this folder:", "accelerate launch examples/dreambooth/train_dreambooth_lora_qwen_image.py",
		"--pretrained_model_name_or_path Qwen/Qwen-Image --mixed_precision bf16",
		`--dataset_name $DATA --caption_column text --instance_prompt "a mathematical figure"`,
		setting("--train_batch_size 1 --gradient_accumulation_steps ", d.report.Batch),
		"--output_dir checkpoints") +
		"\n\nFor DiffSynth-Studio, pass `--dataset_base_path $DATA --dataset_metadata_path $DATA/diffsynth-train.jsonl`."
}

// trainable counts the rows that the card's command trains on.
func (d *draft) trainable() int {
	if d.format.rewarded {
		return d.report.Rows[Train] - d.facts.ungradable[Train]
	}
	return d.report.Rows[Train]
}
