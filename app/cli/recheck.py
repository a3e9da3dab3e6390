"""`q20 recheck`."""

from typing import Annotated

import typer

from app.cli.options import number, text
from app.cli.output import RESUMABLE, fail, failing_on


def recheck(
    base_url: Annotated[str, text("The second model's OpenAI-compatible server.")],
    model: Annotated[str, text("The model's name there.")],
    sample: Annotated[int, number("How many rulings it should have checked, in all.", min=1)] = 100,
    oracle: Annotated[str | None, text("Only this oracle's rulings.")] = None,
    max_cost: Annotated[float | None, number("Dollars that this call may spend.")] = None,
    price_in: Annotated[float | None, number("Dollars a million prompt tokens.")] = None,
    price_out: Annotated[float | None, number("Dollars a million output tokens.")] = None,
) -> None:
    """Have a second model rule again, blind, on revealed rulings. The same command resumes.

    It works on the referee's database, also while serving. The model's key is
    Q20_RECHECK_API_KEY. Each disagreement opens a dispute, for q20 admin decide.

    Exits 0 if the sample is done, and 3 if it stopped and can be resumed.
    """
    import asyncio

    from app.cli.database import existing
    from app.evaluation import rechecking
    from app.guesser.cost_cap import CostCap
    from app.guesser.enrolment import key_from
    from app.llm.endpoint import Endpoint
    from app.llm.errors import ChatError
    from app.main import STARTUP_ERRORS, open_database
    from app.oracle.chat.model import Model
    from app.services.audit import rechecks
    from app.settings import load_settings
    from q20_client import Q20Error
    from q20_common.text import scrub

    with failing_on(Q20Error, *STARTUP_ERRORS):
        existing((settings := load_settings()).database()).close()
        db, key = open_database(settings), key_from("Q20_RECHECK_API_KEY")
    endpoint = Endpoint(base_url, model, key, price_in=price_in, price_out=price_out)
    second, cap = Model(endpoint, rechecking.AT_ONCE), CostCap(max_cost)
    with db.transaction(write=False) as tx:
        due = rechecks.due(tx, model, oracle, sample)
    stop = None
    try:
        asyncio.run(rechecking.recheck(db, second, model, cap, due))
    except (ChatError, Q20Error) as error:
        stop = error
    with db.transaction(write=False) as tx:
        lines = rechecks.findings(tx, model, oracle)
    db.close()
    typer.echo("\n".join(map(scrub, lines)) or "there are no revealed rulings to check")
    if cap.spent is not None:
        typer.echo(f"spent ${cap.spent:.4f}")
    if stop:
        fail(f"{stop}. The same command goes on from here.", RESUMABLE)
