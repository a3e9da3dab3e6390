"""The Inspect task: `inspect eval q20_client/practice --model MODEL`."""

from typing import Any

import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    ResponseSchema,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from q20_client.client import Client
from q20_client.conversation import alternating
from q20_client.env import AsyncEnv
from q20_client.errors import Misconfigured, Q20Error
from q20_common.replies import Message

ROLES = {"system": ChatMessageSystem, "user": ChatMessageUser, "assistant": ChatMessageAssistant}
OUT_OF_CONTEXT = (
    "the conversation has outgrown the model's context: raise its size, or add "
    "-T short_context=true to resign such rounds"
)


@task
def practice(
    split: str = "test",
    category: str | None = None,
    edition: str | float = "1.1",  # Inspect reads `-T edition=1.0` as a number
    pool: str = "world",
    schema: bool = True,
    short_context: bool = False,
) -> Task:
    """One round on each subject of the split, against the referee at Q20_URL.

    As with `q20 bench`, the model is sent the action's schema, and a conversation that outgrows
    its context is an error. With `short_context`, such a round is resigned instead.
    """
    with Client() as client:
        count = len(client.subjects(pool, split, category))
        action_schema = client.edition(str(edition)).action_schema if schema else None
    if not count:
        raise Misconfigured(f"the {split} split of {pool} has no subject of category {category}")
    # Consecutive seeds deal each subject once. Only the referee knows which is which.
    samples = [
        Sample(f"Seed {seed}", id=seed + 1, metadata={"seed": seed}) for seed in range(count)
    ]
    player = play(pool, split, category, str(edition), action_schema, short_context)
    return Task(samples, solver=player, scorer=referee())


@solver
def play(
    pool: str,
    split: str,
    category: str | None,
    edition: str,
    schema: dict[str, Any] | None = None,
    short_context: bool = False,
) -> Solver:
    form = ResponseSchema(name="action", json_schema=schema, strict=True) if schema else None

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
                output = (await generate(state, tool_calls="none", response_schema=form)).output
                if output.stop_reason == "model_length":  # no reply was made, so none is played
                    if short_context:
                        return state
                    raise Q20Error(OUT_OF_CONTEXT)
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
