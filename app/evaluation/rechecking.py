"""A second model rules again on revealed rulings. It is never shown the first answer."""

import asyncio
from collections.abc import Iterable, Sequence
from importlib.resources import files

from app.clock import system_clock
from app.guesser.cost_cap import CostCap
from app.oracle.chat.forms import VERDICTS, Form, Reply, as_data, question_form
from app.oracle.chat.model import Model, Unusable
from app.oracle.rulings import Opinion
from app.services.audit import rechecks
from app.services.audit.rechecks import Case
from app.services.audit.rulings import Excerpt
from app.store.database import Database
from app.store.tables import Recheck

AT_ONCE = 4
SUPPORT_FORM = Form((files(__package__) / "support.txt").read_text("utf-8"), VERDICTS, cites=False)


class Rechecker:
    def __init__(self, db: Database, model: Model, name: str, cap: CostCap) -> None:
        self.unusable = 0
        self._db, self._model, self._name, self._cap = db, model, name, cap

    async def check_all(self, cases: Sequence[Case]) -> None:
        """Each result is stored as it comes. A failure is raised once the others have stopped."""
        waiting = list(reversed(cases))

        async def work() -> None:
            try:
                while waiting:
                    await self._check(waiting.pop())
            finally:
                waiting.clear()

        for failure in await asyncio.gather(
            *(work() for _ in range(AT_ONCE)), return_exceptions=True
        ):
            if failure:
                raise failure

    async def _check(self, case: Case) -> None:
        bill: list[Opinion] = []
        async with self._cap.one_call():
            try:
                found = await self._opinion(case, bill)
            except Unusable:
                self.unusable += 1
                return
            finally:
                costs = [each.cost_usd for each in bill if each.cost_usd is not None]
                self._cap.charge(sum(costs) if costs else None, replied=bool(bill))
        await self._db.write(rechecks.record, case, found)

    async def _opinion(self, case: Case, bill: list[Opinion]) -> Recheck:
        async def ask(form: Form, subject: dict[str, str], shown: Iterable[Excerpt]) -> Reply:
            # Sorted, so that their order doesn't tell which were cited.
            passages = dict(enumerate(sorted({each.text for each in shown if each.text}), 1))
            data = {"subject": subject, "passages": passages, "question": case.question}
            return await self._model.ask("judge", form, as_data(data), bill)

        grounds, given = case.grounds, _plain(case.ruling.answer)
        named = {"name": case.subject.name, "category": case.subject.category}
        described = named | {"description": case.subject.description}
        own = await ask(question_form(case.answers), described, grounds.excerpts + grounds.uncited)
        agrees, read = _plain(own.answer) == given, None
        if any(each.text for each in grounds.excerpts):
            read = await ask(SUPPORT_FORM, named, grounds.excerpts)
        return Recheck(
            ruling_id=case.ruling.id,
            model=self._name,
            oracle_id=case.ruling.oracle_id,
            answer=own.answer,
            rationale=read.reason if read and agrees else own.reason,
            agrees=agrees,
            supported=read.answer == given if read else None,
            created_at=system_clock(),
        )


def _plain(answer: str) -> str:
    return answer.removeprefix("RATHER_")
