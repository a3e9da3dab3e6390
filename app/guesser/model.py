"""A chat model as the Guesser. What it writes is its move; what its provider breaks is not."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace

import httpx

from app.game.contract import FINISH_REASONS, Violation, parse
from app.game.conversation import variation_token
from app.game.wire import canonical
from app.guesser.cost_cap import CostCap
from app.guesser.errors import Stop
from app.guesser.halting import HaltingPolicy
from app.llm.client import ChatClient
from app.llm.completion import Completion
from app.llm.errors import BadRequest, ChatError, ContextOverflow, Filtered, Outage
from app.llm.request import Messages
from q20_client import RetryPolicy, Unavailable, alternating
from q20_client.views import Edition

TRIAL_PATIENCE_SECONDS = 30
PROVIDER = "provider_unavailable"  # the code of an outage that is not the referee's
# The server gave up part-way, through no fault of the model's.
BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


class OutOfContext(Stop):
    """The conversation has outgrown what the model's server will read."""


@dataclass(frozen=True)
class Reply:
    """The Guesser's bytes, and what its provider reported about them."""

    body: bytes
    finish_reason: str | None = None
    tokens: int | None = None
    cost_usd: float | None = None


class Guesser:
    def __init__(
        self,
        chat: ChatClient,
        edition: Edition,
        retries: HaltingPolicy,
        cost_cap: CostCap,
        note: Callable[[str], None],
        *,
        use_schema: bool,
        short_context: bool,
    ) -> None:
        self.short_context = short_context
        self.answered_by: set[str] = set()  # a router or an alias may stand for several models
        self._chat = chat
        self._edition = edition
        self._schema = edition.action_schema if use_schema else None
        self._retries = retries
        self._cost_cap = cost_cap
        self._note = note
        self._noted: set[str] = set()

    async def try_out(self) -> None:
        """One call like a round's first, to find a wrong URL, key, model or setting."""
        begin = {"category": "person", "event": "BEGIN", "variation_token": variation_token(1)}
        messages = [
            {"role": "system", "content": self._edition.system_message},
            {"role": "user", "content": canonical(begin)},
        ]
        reply = self.reply(await self._complete(messages, trial=True))
        self._cost_cap.check()
        reason = FINISH_REASONS.get((reply.finish_reason or "").lower())
        if isinstance(move := parse(reply.body, reason), Violation):
            self._note(f"Warning: the model's trial reply was a format error: {move.detail}")

    async def think(self, messages: Messages, earlier: Completion | None) -> Completion:
        """`earlier` is the round's last completion, whose prompt was shorter."""
        completion = await self._complete(alternating(messages))
        if completion.lost_context_since(earlier or completion):
            cut = f"{self._chat.endpoint.label} read only part of the conversation"
            if self.short_context:
                self._note_once(f"Warning: {cut}.")
            elif not await self._reads_all(messages, earlier or completion):
                raise OutOfContext(
                    f"{cut} ({completion.prompt_tokens} tokens): raise the server's context size "
                    "(for Ollama, OLLAMA_CONTEXT_LENGTH), or add --short-context to play on"
                )
        return completion

    async def _reads_all(self, messages: Messages, earlier: Completion) -> bool:
        """Ollama may leave a cached prefix out of its count, so this asks under a new one."""
        first, *rest = alternating(messages)
        fresh = first | {"content": f"{secrets.token_hex(2)}\n{first['content']}"}
        recount = await self._complete([fresh, *rest])
        return recount.prompt_tokens > earlier.prompt_tokens and not recount.prompt_truncated

    def reply(self, completion: Completion) -> Reply:
        reason = completion.finish_reason
        if reason and reason.lower() not in FINISH_REASONS:
            self._note_once(f"The finish reason {reason[:40]!r} is unknown, so it is left out.")
            reason = None
        return Reply(
            completion.text.encode(errors="surrogatepass"),
            reason,
            completion.prompt_tokens + completion.completion_tokens or None,
            completion.cost_usd,
        )

    async def _complete(self, messages: Messages, trial: bool = False) -> Completion:
        costs: list[float | None] = []

        async def attempt() -> Completion:
            try:
                completion = await self._call(messages, costs)
            except Outage as outage:
                if trial and isinstance(outage.__cause__, httpx.TransportError):
                    raise Stop(outage.explain()) from outage
                raise Unavailable(outage.explain(), PROVIDER, "", outage.retry_after) from outage
            except ChatError as error:
                if trial or not isinstance(error, Filtered):
                    raise _stop(error) from error
                # This prompt will never pass, so it is played as the refusal that it is.
                self._note_once(f"Warning: {error}. That counts as a format error.")
                free = None if self._cost_cap.spent is None else 0  # one gap hides the run's cost
                return Completion("", "content_filter", cost_usd=free)
            if (completion.finish_reason or "").lower() in BROKEN_OFF:
                raise Unavailable(f"{self._chat.endpoint.label} broke off its reply", PROVIDER)
            return completion

        briefly = RetryPolicy(min(self._retries.patience, TRIAL_PATIENCE_SECONDS), self._note)
        completion = await (briefly if trial else self._retries).run(attempt)
        billed = [cost for cost in costs if cost is not None]
        return replace(completion, cost_usd=sum(billed)) if billed else completion

    async def _call(self, messages: Messages, costs: list[float | None]) -> Completion:
        """One attempt. Its cost is charged, and added to `costs`, even if it fails."""
        async with self._cost_cap.one_call():
            self._retries.check()
            try:
                completion = await self._chat.complete(messages, self._schema, name="action")
            except ChatError as error:
                costs.append(error.cost_usd)
                self._cost_cap.charge(error.cost_usd, replied=False)
                raise
            costs.append(completion.cost_usd)
            if completion.model:
                self.answered_by.add(completion.model)
            self._cost_cap.charge(completion.cost_usd, replied=True)
            return completion

    def _note_once(self, text: str) -> None:
        if text not in self._noted:
            self._noted.add(text)
            self._note(text)


def _stop(error: ChatError) -> Stop:
    said = error.explain().replace("API key", "API key in Q20_GUESSER_API_KEY", 1)
    if isinstance(error, ContextOverflow):
        return OutOfContext(f"{said}; or add --short-context to resign such rounds")
    if isinstance(error, BadRequest) and error.parameter == "response_format":
        return Stop(f"{said}; or add --no-schema")
    return Stop(said)
