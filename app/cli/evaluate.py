"""`q20 eval`: scores the configured oracle on labelled questions or guesses."""

import json
import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from app.cli.output import fail, failing_on
from app.game.editions import DEFAULT_EDITION, EDITIONS

MAX_CONCURRENCY = 256


def evaluate(
    file: Annotated[
        Path | None,
        typer.Argument(help="Labelled questions or guesses, as JSONL. Default: the shipped set."),
    ] = None,
    subjects: Annotated[
        Path | None,
        typer.Option(metavar="CATALOG", help="The subjects that FILE names, if they are your own."),
    ] = None,
    guesses: Annotated[bool, typer.Option("--guesses", help="Use the shipped guesses.")] = False,
    edition: Annotated[str, typer.Option(help="1.1 allows RATHER_ answers.")] = DEFAULT_EDITION,
    limit: Annotated[int | None, typer.Option(min=1, help="Stop after this many rows.")] = None,
    half: Annotated[
        Literal["even", "odd"] | None, typer.Option(help="Every other row, from 0.")
    ] = None,
    misses: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where the misses go. Default: a temporary file."),
    ] = None,
    concurrency: Annotated[
        int, typer.Option(min=1, max=MAX_CONCURRENCY, help="Rows asked at once.")
    ] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Score the configured oracle on labelled questions or guesses."""
    import asyncio

    from app.evaluation import labels
    from app.evaluation.report import as_text, summarise
    from app.evaluation.trials import Trial, run_trials
    from app.main import STARTUP_ERRORS, open_oracle, practice_subjects
    from app.oracle.rulings import OracleUnavailable
    from app.settings import load_settings
    from subjects.catalog import read_catalog
    from subjects.pools import POOLS, pool_named

    if edition not in EDITIONS:
        fail(f"there is no edition {edition}; choose {' or '.join(EDITIONS)}")
    if file and guesses:
        fail("--guesses picks the shipped guesses; a FILE of guesses needs no option")
    file = file or (labels.SHIPPED_GUESSES if guesses else labels.SHIPPED_QUESTIONS)
    with failing_on(*STARTUP_ERRORS):
        settings = load_settings()
        own = read_catalog(subjects) if subjects else []
        pooled = [subject for pool in POOLS for subject in pool_named(pool).members()]
        rows = labels.read_rows(file, own, practice_subjects(settings), pooled)
    if half == "even":
        rows = rows[0::2]
    elif half == "odd":
        rows = rows[1::2]
    rows = rows[:limit]
    if not rows:
        fail(f"{file} has one row, so its odd half is empty")
    if misses:
        _check_writable(misses, file)

    trials: list[Trial] = []
    report: dict[str, Any] = {"models": {}, "edition": edition, "planned": len(rows)}

    async def measure() -> None:
        async with open_oracle(settings) as oracle:
            report["models"].update(oracle.models)
            await run_trials(oracle, rows, EDITIONS[edition].answers, concurrency, trials)

    stopped = None
    try:
        asyncio.run(measure())
    except OracleUnavailable as error:
        stopped = f"the model is unavailable: {error}"
    except KeyboardInterrupt:
        stopped = "interrupted"
    except STARTUP_ERRORS as error:
        fail(error)
    if trials:
        report |= summarise(trials)
        typer.echo(json.dumps(report, indent=2) if as_json else as_text(report))
        _write_misses([trial.as_miss() for trial in trials if trial.grade != "right"], misses)
    if stopped:
        fail(f"stopped after {len(trials)} of {len(rows)} rows: {stopped}")


def _check_writable(misses: Path, source: Path) -> None:
    """Before the run, which may be long and paid for."""
    try:
        misses.open("a").close()
        if misses.samefile(source):
            fail(f"--misses would overwrite {source}; give another file")
    except OSError as error:
        fail(f"cannot write {misses}: {error.strerror}")


def _write_misses(missed: list[dict[str, Any]], path: Path | None) -> None:
    if not missed and not path:
        return
    missed.sort(key=lambda miss: miss["line"])
    text = "".join(json.dumps(miss, ensure_ascii=False) + "\n" for miss in missed)
    try:
        path = path or Path(tempfile.mkdtemp(prefix="q20-eval-")) / "misses.jsonl"
        path.write_text(text, "utf-8", errors="backslashreplace")
    except OSError as error:
        fail(f"cannot write the misses to {path}: {error.strerror}")
    typer.echo(f"Misses, with their excerpts: {len(missed)} in {path}", err=True)
