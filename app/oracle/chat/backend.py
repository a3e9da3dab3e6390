"""Rulings by chat models: an Oracle, a blind Reviewer, and a blind Judge where they differ."""

import json
import logging
from asyncio import to_thread
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256

from app.llm.endpoint import Endpoint
from app.llm.errors import ChatError, Outage
from app.oracle.chat import prompting
from app.oracle.chat.forms import GUESS_FORM, PROMPTS, Form, Reply, as_data, question_form
from app.oracle.chat.model import Model, Unusable
from app.oracle.chat.prompting import Prompt
from app.oracle.names import is_listed
from app.oracle.pipeline import PRACTICE, Case, Terms
from app.oracle.rulings import Meter, Opinion, OracleUnavailable, Role, Ruling
from retrieval.documents import Passage
from subjects.subject import Subject

METHOD = "version 3"  # part of the oracle id: raise it when the roles would be shown other things
SAMPLING = ("reasoning_effort", "temperature", "top_p", "seed", "max_tokens")
LEAST_ROOM = 120  # tokens beyond the question's, without which a call could show no passage
RETRY_AFTER_OUTAGE = 5.0
RETRY_AFTER_OPERATOR = 60.0  # credit or a setting: someone has to act

log = logging.getLogger(__name__)


@dataclass
class _Hearing:
    """One ruling in the making: all that has been shown and said so far."""

    models: Mapping[str, Model]
    meter: Meter | None
    left: int = 0  # prompt tokens
    opinions: list[Opinion] = field(default_factory=list)
    shown: list[Passage] = field(default_factory=list)

    async def ask(self, role: Role, form: Form, data: str) -> Reply:
        try:
            return await self.models[role].ask(role, form, data, self.opinions, self.meter)
        except Unusable as error:
            log.warning("A fixed rule decided, because the %s was unusable: %s", role, error)
            raise
        except ChatError as error:
            wait = RETRY_AFTER_OPERATOR
            if isinstance(error, Outage):
                wait = max(error.retry_after or RETRY_AFTER_OUTAGE, 1)
            raise OracleUnavailable(f"the {role}: {error}", wait, self.opinions) from error

    def room(self, case: Case, calls: int) -> int:
        """The tokens for data that this many calls have between them, of which two are reviews."""
        forms = [question_form(case.answers, reviews=call < 2) for call in range(calls)]
        return self.left - sum(map(_overhead, forms))

    async def view(self, role: Role, prompt: Prompt) -> Ruling:
        form = question_form(prompt.case.answers, reviews=role != "oracle")
        self.shown += prompt.passages
        self.left -= _overhead(form) + prompting.tokens(prompt.data)
        reply = await self.ask(role, form, prompt.data)
        if reply.answer == "UNKNOWN":
            return Ruling(reply.answer, reply.reason, "none")
        excerpts = prompt.cited(reply.cite) if reply.enough else ()
        return _citing(Ruling(reply.answer, reply.reason), excerpts)


class ChatBackend:
    """`concurrency` is for each distinct endpoint: roles that are set alike share it."""

    def __init__(
        self,
        endpoints: Mapping[str, Endpoint],
        concurrency: int,
        prompt_tokens: int = prompting.PROMPT_TOKENS,
    ) -> None:
        self._prompt_tokens = prompt_tokens
        distinct = {endpoint: Model(endpoint, concurrency) for endpoint in endpoints.values()}
        self._models = {role: distinct[endpoint] for role, endpoint in endpoints.items()}
        self.models: Mapping[str, str] = {role: at.model for role, at in endpoints.items()}
        self.prompts: Mapping[str, str] = PROMPTS | {
            "method": f"{METHOD}, in {prompt_tokens} prompt tokens",
            "sampling": "\n".join(f"{role}: {_sampling(at)}" for role, at in endpoints.items()),
        }

    async def rule(self, case: Case) -> Ruling:
        hearing = _Hearing(self._models, case.terms.meter, self._prompt_tokens)
        try:
            view = await _adjudicate(await case.with_pages(), hearing)
        except Unusable:
            view = Ruling("UNKNOWN", "The model gave no usable reply.", "none", fallback=True)
        uncited = tuple(p for p in dict.fromkeys(hearing.shown) if p not in view.excerpts)
        return replace(view, uncited=uncited, opinions=tuple(hearing.opinions))

    async def judge(
        self, subject: Subject, name: str, description: str, terms: Terms = PRACTICE
    ) -> Ruling:
        hearing = _Hearing(self._models, terms.meter)
        data = prompting.guess_data(subject, name, description)
        try:
            reply = await hearing.ask("validator", GUESS_FORM, data)
        except Unusable:
            answer = "YES" if is_listed(subject, name) else "NO"
            rationale = "The model gave no usable reply, so the name alone was compared."
            return Ruling(answer, rationale, opinions=tuple(hearing.opinions), fallback=True)
        return Ruling(reply.answer, reply.reason, opinions=tuple(hearing.opinions))

    async def aclose(self) -> None:
        for model in set(self._models.values()):
            await model.aclose()


def _sampling(endpoint: Endpoint) -> str:
    values = {name: getattr(endpoint, name) for name in SAMPLING}
    if endpoint.body:  # the description is public, and these may not be
        values["body"] = sha256(json.dumps(endpoint.body, sort_keys=True).encode()).hexdigest()[:12]
    return as_data({name: value for name, value in values.items() if value is not None})


def _overhead(form: Form) -> int:
    return prompting.tokens(form.instructions) + prompting.FRAME_TOKENS


async def _adjudicate(case: Case, hearing: _Hearing) -> Ruling:
    oracle = await _research(case, hearing)
    if oracle.answer == "UNKNOWN":
        return oracle
    blind = prompting.review_prompt(case, oracle.excerpts, hearing.room(case, 2) // 2)
    reviewer = await hearing.view("reviewer", blind)
    if reviewer.answer != oracle.answer:
        return await hearing.view("judge", blind)
    # What stands is what the Reviewer found to be enough, if the Oracle had cited any of it.
    shared = [each for each in oracle.excerpts if each in reviewer.excerpts]
    excerpts = tuple(dict.fromkeys([*shared, *reviewer.excerpts])) if shared else ()
    return _citing(oracle, excerpts)


def _citing(view: Ruling, excerpts: tuple[Passage, ...]) -> Ruling:
    return replace(view, basis="evidence" if excerpts else "knowledge", excerpts=excerpts)


async def _research(case: Case, hearing: _Hearing) -> Ruling:
    """The Oracle's view of the subject's own pages, unless only a search gives it evidence."""
    least = prompting.tokens(prompting.review_prompt(case, (), 0).data) + LEAST_ROOM
    searches = case.can_search and hearing.room(case, 4) >= 4 * least
    later = 3 if searches else 2
    room = hearing.room(case, 1 + later)
    room -= later * max(least, int(room * prompting.LATER_SHARE))
    first = await hearing.view("oracle", await to_thread(prompting.first_prompt, case, room))
    if first.excerpts or not searches or not (found := await case.search()):
        return first
    prompt = await to_thread(prompting.search_prompt, case, found, hearing.room(case, 3) // 3)
    second = await hearing.view("oracle", prompt) if prompt else first
    return second if second.excerpts else first


async def check_endpoint(endpoint: Endpoint) -> str | None:
    """None if the model can judge a trivial guess; else one line that says what to fix."""
    model = Model(endpoint, concurrency=1)
    apple = Subject("Apple", "thing", "The fruit of the apple tree.")
    try:
        await model.ask(
            "validator", GUESS_FORM, prompting.guess_data(apple, "Apple", "A fruit."), []
        )
    except ChatError as error:
        return error.explain()
    except Unusable as error:
        return str(error)
    finally:
        await model.aclose()
    return None
