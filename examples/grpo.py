"""Trains a chat model to play, with TRL's GRPO. Needs q20-client and trl. The referee is Q20_URL.

python examples/grpo.py --category food --warm-start won.jsonl --steps 100

An outage that outlasts `Env`'s patience stops the training, and never becomes a reward.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from q20_client import Env, strict_reward


class Rollout:
    """One round as one sequence of tokens, with a mask on those that the model sampled."""

    def __init__(self, env: Env, seed: int, tokenizer: Any) -> None:
        self.env, self.tokenizer = env, tokenizer
        messages, self.info = env.reset(seed=seed)
        self.text = self.render(messages)
        self.prompt: list[int] = tokenizer.encode(self.text, add_special_tokens=False)
        self.completion: list[int] = []
        self.sampled: list[int] = []
        self.reward: float | None = None

    def render(self, messages: list[dict[str, str]]) -> str:
        template = self.tokenizer.apply_chat_template
        return str(template(messages, tokenize=False, add_generation_prompt=True))

    def play(self, tokens: list[int]) -> None:
        stopped = self.tokenizer.eos_token_id in tokens
        if stopped:
            tokens = tokens[: tokens.index(self.tokenizer.eos_token_id) + 1]  # the rest is padding
        reply = self.tokenizer.decode(tokens[:-1] if stopped else tokens)
        step = self.env.step(reply, "stop" if stopped else "length")
        messages, reward, terminated, truncated, self.info = step
        self.extend(tokens, sampled=True)
        if terminated or truncated:
            self.reward = reward
            return
        # Only the referee's part is tokenized: sampled text may not give the same tokens again.
        so_far, self.text = self.text + self.tokenizer.decode(tokens), self.render(messages)
        if not self.text.startswith(so_far):
            raise ValueError("this model's chat template rewrites earlier turns")
        answer = self.tokenizer.encode(self.text.removeprefix(so_far), add_special_tokens=False)
        self.extend(answer, sampled=False)

    def extend(self, tokens: list[int], sampled: bool) -> None:
        self.completion += tokens
        self.sampled += [int(sampled)] * len(tokens)


def roll_out(options: argparse.Namespace, seeds: list[str], trainer: Any) -> dict[str, Any]:
    """TRL repeats each prompt, which here is a seed, so a group plays one subject."""
    model, tokenizer = trainer.model, trainer.processing_class
    style: dict[str, Any] = {"replies": "text", "verbatim": True, "max_turns": options.max_turns}
    with ExitStack() as stack:
        envs = [Env(category=options.category, reward=strict_reward, **style) for _ in seeds]
        rollouts = [
            Rollout(stack.enter_context(env), int(seed), tokenizer)
            for env, seed in zip(envs, seeds, strict=True)
        ]
        threads = stack.enter_context(ThreadPoolExecutor(len(seeds)))
        stack.callback(model.train, model.training)
        model.eval()
        while playing := [each for each in rollouts if each.reward is None]:
            so_far = {"input_ids": [each.prompt + each.completion for each in playing]}
            batch = tokenizer.pad(so_far, padding_side="left", return_tensors="pt").to(model.device)
            output = model.generate(**batch, generation_config=trainer.generation_config)
            replies = output[:, batch["input_ids"].shape[1] :].tolist()
            list(threads.map(Rollout.play, playing, replies))  # which raises any outage
    return {
        "prompt_ids": [each.prompt for each in rollouts],
        "completion_ids": [each.completion for each in rollouts],
        "env_mask": [each.sampled for each in rollouts],
        "logprobs": None,  # the trainer works them out, as the same model sampled
        "reward": [each.reward for each in rollouts],
        "won": [float(each.info["outcome"] == "success") for each in rollouts],
    }


def referee(reward: list[float], **_: Any) -> list[float]:
    return reward


def wins(won: list[float], **_: Any) -> list[float]:
    """Has no weight. It is here to be logged, as `rewards/wins/mean`."""
    return won


def train(options: argparse.Namespace) -> None:
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    on_gpu = torch.cuda.is_available()
    shared = {"output_dir": options.out, "logging_steps": 1, "report_to": "none"}
    shared |= {"use_cpu": not on_gpu, "bf16": on_gpu, "gradient_checkpointing": on_gpu}
    if options.warm_start:
        rounds = Dataset.from_json(options.warm_start).select_columns("messages")
        config = SFTConfig(**shared, num_train_epochs=options.warm_epochs, learning_rate=3e-4)
        SFTTrainer(model, config, train_dataset=rounds, processing_class=tokenizer).train()

    seeds = [str(step % options.subjects) for step in range(options.steps)]
    rewards: list[Any] = [referee, wins]
    trainer = GRPOTrainer(
        model,
        reward_funcs=rewards,
        rollout_func=partial(roll_out, options),
        train_dataset=Dataset.from_dict({"prompt": seeds}),
        processing_class=tokenizer,
        args=GRPOConfig(
            **shared,
            max_steps=options.steps,
            reward_weights=[1, 0],
            num_generations=options.group_size,
            per_device_train_batch_size=options.group_size,
            max_completion_length=options.reply_tokens,  # for each reply
            learning_rate=options.learning_rate,
        ),
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--out", default="q20-grpo", help="the trained model's folder")
    parser.add_argument("--category")
    parser.add_argument("--subjects", type=int, default=10_000, help="only the first so many seeds")
    parser.add_argument("--max-turns", type=int, default=12)
    parser.add_argument("--warm-start", help="won rounds to imitate first, from questioner.py")
    parser.add_argument("--warm-epochs", type=int, default=3)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--group-size", type=int, default=8)
    parser.add_argument("--reply-tokens", type=int, default=24)
    parser.add_argument("--learning-rate", type=float, default=1e-5)
    train(parser.parse_args())
