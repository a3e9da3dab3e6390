"""Collects groups of rollouts, each group on one seed, as JSON Lines. Needs q20-client.

A line is one rollout: seed, reward, outcome, score, audit, messages (the conversation as the model
saw it) and replies (all that it wrote, malformed ones too). A group is written when it is whole.
The referee is Q20_URL, and the model's key Q20_GUESSER_API_KEY.
"""

import argparse
import asyncio
import json
import sys
from pathlib import Path
from typing import Any, TextIO

from chat_model import ChatModel

from q20_client import AsyncEnv, Q20Error, alternating


async def rollout(model: ChatModel, seed: int, options: argparse.Namespace) -> dict[str, Any]:
    async with AsyncEnv(split=options.split, category=options.category) as env:
        messages, info = await env.reset(seed=seed)
        replies, ended = [], False
        while not ended:
            replies.append(await model.reply(messages))
            messages, reward, ended, _, info = await env.step(replies[-1])
    about = {name: info[name] for name in ("seed", "category", "outcome", "score", "audit")}
    return {**about, "reward": reward, "messages": alternating(messages), "replies": replies}


async def collect(options: argparse.Namespace, out: TextIO) -> None:
    model = ChatModel(options.base_url, options.model, temperature=options.temperature)
    seeds = iter(range(options.first_seed, options.first_seed + options.groups))

    async def worker() -> None:
        for seed in seeds:
            group = await asyncio.gather(
                *(rollout(model, seed, options) for _ in range(options.group_size))
            )
            out.writelines(f"{json.dumps(each)}\n" for each in group)
            out.flush()
            print(f"seed {seed}:", *(f"{each['reward']:.2f}" for each in group), file=sys.stderr)

    await asyncio.gather(*(worker() for _ in range(options.parallel)))


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("give 1 or more")
    return int(text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base-url", required=True, help="the model's OpenAI-compatible server")
    parser.add_argument("--model", required=True)
    parser.add_argument("--out", type=Path, default="rollouts.jsonl", help="appended to")
    parser.add_argument("--groups", type=count, default=8)
    parser.add_argument("--group-size", type=count, default=4)
    parser.add_argument("--parallel", type=count, default=4, help="groups at once")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--split", default="train")
    parser.add_argument("--category")
    parser.add_argument("--temperature", type=float, default=1.0)
    options = parser.parse_args()
    try:
        with options.out.open("a", encoding="utf-8") as out:
            asyncio.run(collect(options, out))
    except (OSError, Q20Error) as error:
        sys.exit(str(error))
