"""A second model rules again on revealed rulings. It is never shown the first answer."""

from collections.abc import Iterable, Sequence
from contextlib import aclosing
from importlib.resources import files

from app.clock import system_clock
from app.evaluation.labels import direction
from app.guesser.cost_cap import CostCap
from app.guesser.halting import work_through
from app.guesser.screen import note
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


async def recheck(
    db: Database, model: Model, name: str, cap: CostCap, cases: Sequence[Case]
) -> None:
    """Each result is stored as it comes. A ruling with no usable reply stays unchecked."""

    async def check(case: Case) -> None:
        bill: list[Opinion] = []
        async with cap.one_call():
            try:
                found = await _opinion(model, name, case, bill)
            except Unusable as error:
                note(f"Turn {case.seen.turn} of {case.seen.session} stays unchecked: {error}")
                return
            finally:
                costs = [each.cost_usd for each in bill if each.cost_usd is not None]
                cap.charge(sum(costs) if costs else None, replied=bool(bill))
        await db.write(rechecks.record, case, found)

    async with aclosing(model):
        await work_through(cases, check, AT_ONCE)


async def _opinion(model: Model, name: str, case: Case, bill: list[Opinion]) -> Recheck:
    async def ask(form: Form, subject: dict[str, str], shown: Iterable[Excerpt]) -> Reply:
        # Sorted, so that their order doesn't tell which were cited.
        passages = dict(enumerate(sorted({each.text for each in shown if each.text}), 1))
        data = {"subject": subject, "passages": passages, "question": case.seen.question}
        today = {"today": case.ruling.created_at.date().isoformat()}  # as when it was ruled
        return await model.ask("judge", form, as_data(today | data), bill)

    grounds, given = case.seen, direction(case.ruling.answer)
    named = {"name": case.subject.name, "category": case.subject.category}
    described = named | {"description": case.subject.description}
    own = await ask(question_form(case.answers), described, grounds.excerpts + grounds.uncited)
    agrees, read = direction(own.answer) == given, None
    if any(each.text for each in grounds.excerpts):
        read = await ask(SUPPORT_FORM, named, grounds.excerpts)
    return Recheck(
        ruling_id=case.ruling.id,
        model=name,
        oracle_id=case.ruling.oracle_id,
        answer=own.answer,
        rationale=read.reason if read and agrees else own.reason,
        agrees=agrees,
        supported=read.answer == given if read else None,
        created_at=system_clock(),
    )
