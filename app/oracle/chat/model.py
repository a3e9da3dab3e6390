"""Getting one usable reply from one model, and keeping a record of every attempt."""

import logging
import time
from dataclasses import replace

from app.llm.client import ChatClient
from app.llm.completion import Completion
from app.llm.endpoint import Endpoint
from app.llm.errors import BadRequest, ChatError, PromptRejected
from app.oracle.chat.forms import PROMPTS, Form, Reply
from app.oracle.rulings import Opinion, Role
from q20_client.text import scrub

ATTEMPTS = 2
DEFAULT_MAX_TOKENS = 2048  # reasoning counts against it
MAX_RATIONALE_CHARS = 500

log = logging.getLogger(__name__)


class Unusable(Exception):
    """The model is up, but gives nothing usable for this prompt. The message is safe to log."""


def capped(endpoint: Endpoint) -> Endpoint:
    """With no cap on its output, a ruling would have no bound on its cost."""
    return replace(endpoint, max_tokens=endpoint.max_tokens or DEFAULT_MAX_TOKENS)


class Model:
    def __init__(self, endpoint: Endpoint, concurrency: int) -> None:
        self._endpoint = capped(endpoint)
        self._client = ChatClient(self._endpoint, concurrency)
        self._takes_schemas = True
        self.aclose = self._client.aclose

    async def ask(self, role: Role, form: Form, data: str, record: list[Opinion]) -> Reply:
        """Appends an opinion to `record` for each attempt. Raises `Unusable` or `ChatError`."""
        for attempt in range(ATTEMPTS):
            started = time.monotonic()
            try:
                completion = await self._complete(role, form, data, again=attempt > 0)
            except ChatError as error:
                bill = Completion("", cost_usd=error.cost_usd)
                prompt_at_fault = isinstance(error, PromptRejected)
                if isinstance(error, BadRequest) and (probe := await self._probe(role, form)):
                    bill, prompt_at_fault = probe, True
                if prompt_at_fault or bill.cost_usd:
                    bill = replace(bill, duration_ms=round((time.monotonic() - started) * 1000))
                    # An audit is public, and an error's message names the operator's server.
                    record.append(self._opinion(role, None, _public(prompt_at_fault), bill))
                if prompt_at_fault:
                    raise Unusable(str(error)) from None
                raise
            if completion.prompt_truncated:
                log.warning("%s cut a prompt short: raise its context size", self._endpoint.label)
            refused = completion.refusal or completion.finish_reason == "content_filter"
            if not refused and (reply := form.read(completion.text)):
                record.append(self._opinion(role, reply.answer, reply.reason, completion))
                return replace(reply, reason=record[-1].rationale)
            said = completion.refusal or completion.text or f"No text: it {_fault(completion)}."
            record.append(self._opinion(role, None, said, completion))
        raise Unusable(f"{self._endpoint.label} {_fault(completion)}")

    async def _complete(self, role: Role, form: Form, data: str, again: bool = False) -> Completion:
        system = f"{form.instructions}\n{PROMPTS['retry']}" if again else form.instructions
        messages = [{"role": "system", "content": system}, {"role": "user", "content": data}]
        if not self._takes_schemas:
            return await self._client.complete(messages)
        try:
            return await self._client.complete(messages, form.schema, name=role)
        except BadRequest as error:
            if error.parameter != "response_format":
                raise
        # The prompt describes the form too, and the reply is checked here in any case.
        completion = await self._client.complete(messages)
        if self._takes_schemas:
            log.warning("%s rejects JSON schemas, so none is sent", self._endpoint.label)
        self._takes_schemas = False
        return completion

    async def _probe(self, role: Role, form: Form) -> Completion | None:
        """Sends a rejected request again, without its data. If that works, the data was at fault.

        Filters and firewalls word their refusals in too many ways to list, and one taken for a
        wrong setting would leave its turn pending for ever.
        """
        try:
            return await self._complete(role, form, "{}")
        except ChatError:
            return None

    def _opinion(self, role: Role, answer: str | None, said: str, bill: Completion) -> Opinion:
        # NUL and lone surrogates can't be stored.
        rationale = scrub(said[:MAX_RATIONALE_CHARS])
        return Opinion(
            role,
            self._endpoint.model,
            answer,
            rationale.strip(),
            bill.prompt_tokens,
            bill.completion_tokens,
            bill.cost_usd,
            bill.duration_ms,
        )


def _public(prompt_at_fault: bool) -> str:
    return "The server rejected this prompt." if prompt_at_fault else "The call failed part-way."


def _fault(completion: Completion) -> str:
    if completion.refusal or completion.finish_reason == "content_filter":
        return "refused to answer"
    if completion.finish_reason == "length":
        return "ran out of output tokens: raise the output cap, or lower the reasoning effort"
    return "did not reply in the JSON asked for: choose a model that supports JSON schemas"
