"""Getting one usable reply from one model, and keeping a record of every attempt."""

import logging
import random
import time
from dataclasses import dataclass, replace
from pathlib import PurePath

import tenacity

from app.llm.client import ChatClient
from app.llm.completion import Completion
from app.llm.endpoint import Endpoint
from app.llm.errors import BadRequest, ChatError, Outage, PromptRejected
from app.llm.metering import worst_case
from app.llm.request import USUAL_MAX_TOKENS, Messages, Schema
from app.oracle.chat.forms import PROMPTS, Form, Reply
from app.oracle.rulings import Meter, Opinion, Role
from q20_common.text import scrub

ATTEMPTS = 2
ROOMY_MAX_TOKENS = 16_384  # for a model that has spent the usual cap on thinking
MAX_RATIONALE_CHARS = 500
# A player is waiting, so an outage is tried only this often, and only for this long.
OUTAGE_ATTEMPTS, OUTAGE_SECONDS = 3, 4

log = logging.getLogger(__name__)


class Unusable(Exception):
    """The model is up, but gives nothing usable for this prompt. The message is safe to log."""


@dataclass(frozen=True)
class _Request:
    role: Role
    form: Form
    data: str
    record: list[Opinion]
    meter: Meter | None
    max_tokens: int
    again: bool = False

    @property
    def messages(self) -> Messages:
        system = self.form.instructions + (f"\n{PROMPTS['retry']}" if self.again else "")
        return [{"role": "system", "content": system}, {"role": "user", "content": self.data}]


def _as_asked(state: tenacity.RetryCallState) -> float:
    """A little more, at random, so that calls which failed together don't come back together."""
    outage = state.outcome.exception() if state.outcome else None
    assert isinstance(outage, Outage)
    return (outage.retry_after or 0) + random.uniform(0.25, 0.5) * state.attempt_number


class Model:
    def __init__(self, endpoint: Endpoint, concurrency: int) -> None:
        self._endpoint = endpoint
        self._client = ChatClient(endpoint, concurrency)
        self._takes_schemas = True
        self.aclose = self._client.aclose

    async def ask(
        self, role: Role, form: Form, data: str, record: list[Opinion], meter: Meter | None = None
    ) -> Reply:
        """Appends an opinion to `record` for each attempt. Raises `Unusable` or `ChatError`."""
        # With no cap on its output, a call would have no bound on its cost.
        request = first = _Request(
            role, form, data, record, meter, self._endpoint.max_tokens or USUAL_MAX_TOKENS
        )
        for _ in range(ATTEMPTS):
            try:
                completion = await self._complete(request)
            except PromptRejected as error:
                record.append(self._rejection(role, Completion("")))
                raise Unusable(str(error)) from None
            except BadRequest as error:
                probe = await self._probe(first)
                if probe is None:
                    raise  # the settings are at fault, and not this prompt
                record.append(self._rejection(role, probe))
                raise Unusable(str(error)) from None
            if completion.prompt_truncated:
                log.warning("%s may cut prompts: check its context size", self._endpoint.label)
            refused = completion.refusal or completion.finish_reason == "content_filter"
            if not refused and (reply := form.read(completion.text)):
                record.append(self._opinion(role, reply.answer, reply.reason, completion))
                return replace(reply, reason=record[-1].rationale)
            said = completion.refusal or completion.text or f"No text: it {_fault(completion)}."
            record.append(self._opinion(role, None, said, completion))
            request = replace(request, again=True)
            if completion.finish_reason == "length" and self._endpoint.max_tokens is None:
                request = replace(request, max_tokens=ROOMY_MAX_TOKENS)
            elif completion.finish_reason == "length" and not completion.text:
                break  # the operator's cap stands, and would give the same again
        raise Unusable(f"{self._endpoint.label} {_fault(completion)}")

    def _rejection(self, role: Role, bill: Completion) -> Opinion:
        """It quotes no error, since an audit is public and an error names the operator's server."""
        return self._opinion(role, None, "The server rejected this prompt.", bill)

    async def _complete(self, request: _Request) -> Completion:
        if self._takes_schemas:
            try:
                return await self._persist(request, request.form.schema)
            except BadRequest as error:
                if error.parameter != "response_format":
                    raise
        # The prompt describes the form too, and the reply is checked here in any case.
        completion = await self._persist(request, None)
        if self._takes_schemas:
            log.warning("%s rejects JSON schemas, so none is sent", self._endpoint.label)
        self._takes_schemas = False
        return completion

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(Outage),
        wait=_as_asked,
        stop=tenacity.stop_after_attempt(OUTAGE_ATTEMPTS)
        | tenacity.stop_before_delay(OUTAGE_SECONDS),
        reraise=True,
    )
    async def _persist(self, request: _Request, schema: Schema | None) -> Completion:
        messages, cap, record = request.messages, request.max_tokens, request.record
        if request.meter:
            await request.meter(worst_case(self._endpoint, messages, schema, cap), record)
        started = time.monotonic()
        try:
            return await self._client.complete(messages, schema, name=request.role, max_tokens=cap)
        except ChatError as error:
            if error.bill.cost_usd or error.bill.prompt_tokens:
                bill = replace(error.bill, duration_ms=int((time.monotonic() - started) * 1000))
                record.append(self._opinion(request.role, None, "The call failed.", bill))
            raise

    async def _probe(self, rejected: _Request) -> Completion | None:
        """Sends a rejected request again, without its data. If that works, the data was at fault.

        Filters and firewalls word their refusals in too many ways to list, and one taken for a
        wrong setting would leave its turn pending for ever.
        """
        try:
            return await self._complete(replace(rejected, data="{}"))
        except ChatError:
            return None

    def _opinion(self, role: Role, answer: str | None, said: str, bill: Completion) -> Opinion:
        model = scrub((bill.model or self._endpoint.model)[:MAX_RATIONALE_CHARS])
        return Opinion(
            role,
            PurePath(model).name if model.startswith("/") else model,  # llama-server names a file
            answer,
            scrub(said[:MAX_RATIONALE_CHARS]).strip(),  # NUL and lone surrogates can't be stored
            bill.prompt_tokens,
            bill.completion_tokens,
            bill.cost_usd,
            bill.duration_ms,
        )


def _fault(completion: Completion) -> str:
    if completion.refusal or completion.finish_reason == "content_filter":
        return "refused to answer"
    if completion.finish_reason == "length":
        return "ran out of output tokens: raise the output cap, or lower the reasoning effort"
    return "did not reply in the JSON asked for: choose a model that supports JSON schemas"
