"""A chat model as the Guesser. What it writes is its move; what its provider breaks is not."""

import secrets
from dataclasses import dataclass, field, replace
from functools import cache

import httpx

from app.game.contract import FINISH_REASONS, Violation, parse
from app.game.conversation import variation_token
from app.game.wire import canonical
from app.guesser.cost_cap import CostCap
from app.guesser.halting import HaltingPolicy, Stop
from app.guesser.screen import note
from app.llm.client import ChatClient
from app.llm.completion import Completion
from app.llm.errors import BadRequest, ChatError, ContextOverflow, Filtered, Outage
from app.llm.request import Messages
from q20_client import Q20Error, RetryPolicy, Unavailable, alternating
from q20_client.views import Edition
from q20_common.replies import body_of
from q20_common.urls import host, web_url

TRIAL_PATIENCE_SECONDS = 30
PROVIDER = "provider_unavailable"  # the code of an outage that is not the referee's
# The server gave up part-way, through no fault of the model's.
BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


class OutOfContext(Stop):
    """The conversation has outgrown what the model's server will read."""


def model_url(typed: str, referee: str) -> str:
    if (parsed := web_url(typed)) is None:
        raise Stop("--base-url is not a usable URL: give one like https://api.openai.com/v1")
    if parsed.userinfo or parsed.fragment:
        raise Stop("--base-url can't hold a password or a #: keys go in the environment")
    url, mark, query = str(parsed).partition("?")  # Azure's has `?api-version=`
    url = url.rstrip("/").removesuffix("/chat/completions")
    if _place(url.removesuffix("/v1")) == _place(referee):
        # Easily done, as vLLM's default port is also ours; and the model's key would go there.
        raise Stop("--base-url is the referee's address: give the model's server")
    return url + mark + query


def _place(url: str) -> tuple[str, int | None, str]:
    return host(url), httpx.URL(url).port, httpx.URL(url).path.rstrip("/")


@dataclass
class Guesser:
    chat: ChatClient
    retries: HaltingPolicy
    cost_cap: CostCap
    use_schema: bool
    short_context: bool
    edition: Edition = field(init=False)  # once the referee has said which

    def __post_init__(self) -> None:
        self.answered_by: set[str] = set()  # a router or an alias may stand for several models
        self._tried = False
        self._note_once = cache(note)

    async def try_out(self) -> None:
        """One call like a round's first, to find a wrong URL, key, model or setting."""
        if self._tried:
            return
        self._tried = True
        begin = {"category": "person", "event": "BEGIN", "variation_token": variation_token(1)}
        messages = [
            {"role": "system", "content": self.edition.system_message},
            {"role": "user", "content": canonical(begin)},
        ]
        reply = await self._complete(messages, trial=True)
        self.cost_cap.check()
        reason = FINISH_REASONS.get((reply.finish_reason or "").lower())
        if isinstance(move := parse(body_of(reply.text), reason), Violation):
            note(f"Warning: the model's trial reply was a format error: {move.detail}")

    async def think(self, messages: Messages, earlier: Completion | None) -> Completion:
        """`earlier` is the round's last completion, whose prompt was shorter."""
        completion = await self._complete(alternating(messages))
        if completion.lost_context_since(earlier or completion):
            cut = f"{self.chat.endpoint.label} read only part of the conversation"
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

    async def _complete(self, messages: Messages, trial: bool = False) -> Completion:
        """Its cost is that of all the attempts, since one that fails may be billed."""
        schema = self.edition.action_schema if self.use_schema else None
        costs: list[float | None] = []

        async def attempt() -> Completion:
            async with self.cost_cap.one_call():
                self.retries.check()
                try:
                    completion = await self.chat.complete(messages, schema, name="action")
                except ChatError as error:
                    costs.append(self.cost_cap.charge(error.cost_usd, replied=False))
                    if isinstance(error, Filtered) and not trial:
                        return self._as_refusal(error)
                    raise _translated(error, trial) from error
                costs.append(self.cost_cap.charge(completion.cost_usd, replied=True))
            return self._checked(completion)

        briefly = RetryPolicy(min(self.retries.patience, TRIAL_PATIENCE_SECONDS), note)
        completion = await (briefly if trial else self.retries).run(attempt)
        billed = [cost for cost in costs if cost is not None]
        return replace(completion, cost_usd=sum(billed)) if billed else completion

    def _as_refusal(self, error: Filtered) -> Completion:
        """This prompt will never pass, so it is played as the refusal that it is."""
        self._note_once(f"Warning: {error}. That counts as a format error.")
        free = None if self.cost_cap.spent is None else 0  # one gap hides the run's cost
        return Completion("", "content_filter", cost_usd=free)

    def _checked(self, completion: Completion) -> Completion:
        if completion.model:
            self.answered_by.add(completion.model)
        reason = (completion.finish_reason or "").lower()
        if reason in BROKEN_OFF:
            raise Unavailable(f"{self.chat.endpoint.label} broke off its reply", PROVIDER)
        if reason and reason not in FINISH_REASONS:
            self._note_once(f"The finish reason {reason[:40]!r} is unknown, so it is left out.")
            return replace(completion, finish_reason=None)
        return completion


def _translated(error: ChatError, trial: bool) -> Q20Error:
    # On the trial call, a server that can't be reached more likely has another URL.
    if isinstance(error, Outage) and not (
        trial and isinstance(error.__cause__, httpx.TransportError)
    ):
        return Unavailable(error.explain(), PROVIDER, "", error.retry_after)
    said = error.explain().replace("API key", "API key in Q20_GUESSER_API_KEY", 1)
    if isinstance(error, ContextOverflow):
        return OutOfContext(f"{said}; or add --short-context to resign such rounds")
    if isinstance(error, BadRequest) and error.parameter == "response_format":
        return Stop(f"{said}; or add --no-schema")
    return Stop(said)
