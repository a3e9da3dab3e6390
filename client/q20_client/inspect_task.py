"""The Inspect task: `inspect eval q20_client/practice --model MODEL`."""

import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from q20_client.client import Client
from q20_client.conversation import Message, alternating
from q20_client.env import AsyncEnv
from q20_client.errors import Misconfigured

ROLES = {"system": ChatMessageSystem, "user": ChatMessageUser, "assistant": ChatMessageAssistant}


@task
def practice(
    split: str = "test",
    category: str | None = None,
    edition: str | float = "1.1",  # Inspect reads `-T edition=1.0` as a number
    pool: str = "world",
) -> Task:
    """One round on each subject of the split, against the referee at Q20_URL."""
    with Client() as client:
        count = len(client.subjects(pool, split, category))
    if not count:
        raise Misconfigured(f"the {split} split of {pool} has no subject of category {category}")
    # Consecutive seeds deal each subject once. Only the referee knows which is which.
    samples = [
        Sample(f"Seed {seed}", id=seed + 1, metadata={"seed": seed}) for seed in range(count)
    ]
    return Task(samples, solver=play(pool, split, category, str(edition)), scorer=referee())


@solver
def play(pool: str, split: str, category: str | None, edition: str) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        env = AsyncEnv(pool, split, category, edition=edition)
        try:
            deal = {"seed": state.metadata["seed"], "options": {"round": state.epoch}}
            messages, info = await env.reset(**deal)
            while True:
                state.metadata |= info
                state.messages = _chat(messages)
                if "outcome" in info:
                    return state
                output = (await generate(state, tool_calls="none")).output
                reason = None if output.stop_reason == "unknown" else output.stop_reason
                messages, *_, info = await env.step(output.completion, reason)
        finally:
            with anyio.move_on_after(5, shield=True):  # a cancelled sample frees its session too
                await env.close()

    return solve


@scorer(metrics={"turns": [mean(), stderr()], "success": [mean(), stderr()]})
def referee() -> Scorer:
    """A loss counts as the limit plus one. So does a round that a limit of Inspect's cut short."""

    async def score(state: TaskState, target: Target) -> Score:
        info = state.metadata
        outcome, url = info.get("outcome", "resigned"), Client().url
        return Score(
            value={
                "turns": info.get("score", info["limit"] + 1),
                "success": int(outcome == "success"),
            },
            explanation=f"{outcome}: [the audit]({url}/sessions/{info['session']})",
            metadata={"outcome": outcome, "audit": f"{url}/v1/sessions/{info['session']}/audit"},
        )

    return score


def _chat(messages: list[Message]) -> list[ChatMessage]:
    return [ROLES[each["role"]](content=each["content"]) for each in alternating(messages)]
