"""`q20 eval`: scores the configured oracle on labelled questions or guesses."""

import json
import tempfile
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.output import fail
from app.game.editions import DEFAULT_EDITION, EDITIONS

if TYPE_CHECKING:
    from app.evaluation.report import Report, Tally
    from app.evaluation.trials import Trial

MAX_CONCURRENCY = 256


class Half(StrEnum):
    even = "even"
    odd = "odd"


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
    half: Annotated[Half | None, typer.Option(help="Every other row, counted from 0.")] = None,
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

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from app.evaluation import labels
    from app.evaluation.report import summarise
    from app.evaluation.trials import run_trials
    from app.main import STARTUP_ERRORS, open_oracle, practice_subjects
    from app.oracle.rulings import OracleUnavailable
    from app.settings import load_settings
    from subjects.catalog import read_catalog
    from subjects.pools import WORLD, pool_named

    if edition not in EDITIONS:
        fail(f"there is no edition {edition}; choose {' or '.join(EDITIONS)}")
    if file and guesses:
        fail("--guesses picks the shipped guesses; a FILE of guesses needs no option")
    file = file or (labels.SHIPPED_GUESSES if guesses else labels.SHIPPED_QUESTIONS)
    try:
        settings = load_settings()
        own = read_catalog(subjects) if subjects else []
        rows = labels.read_rows(file, own, practice_subjects(settings), pool_named(WORLD).members())
    except (labels.LabelsError, *STARTUP_ERRORS) as error:
        fail(error)
    rows = (rows[half is Half.odd :: 2] if half else rows)[:limit]
    if not rows:
        fail(f"{file} has one row, so its odd half is empty")
    if misses:
        _check_writable(misses, file)

    trials: list[Trial] = []
    models: dict[str, str] = {}

    async def measure() -> None:
        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        async with open_oracle(settings) as oracle:
            models.update(oracle.models)
            with Progress(
                *columns, console=console, transient=True, disable=not console.is_terminal
            ) as progress:
                task = progress.add_task("Asking", total=len(rows))

                def record(trial: "Trial") -> None:
                    trials.append(trial)
                    progress.advance(task)

                await run_trials(oracle, rows, EDITIONS[edition].answers, concurrency, record)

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
        report = summarise(trials, models, edition, len(rows))
        typer.echo(json.dumps(asdict(report), indent=2) if as_json else _as_text(report))
        _write_misses(trials, misses)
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


def _write_misses(trials: "list[Trial]", path: Path | None) -> None:
    missed = sorted((t for t in trials if t.grade != "right"), key=lambda trial: trial.row.line)
    if not missed and not path:
        return
    text = "".join(json.dumps(trial.as_miss(), ensure_ascii=False) + "\n" for trial in missed)
    try:
        path = path or Path(tempfile.mkdtemp(prefix="q20-eval-")) / "misses.jsonl"
        path.write_text(text, "utf-8", errors="backslashreplace")
    except OSError as error:
        fail(f"cannot write the misses to {path}: {error.strerror}")
    typer.echo(f"Misses, with their excerpts: {len(missed)} in {path}", err=True)


def _as_text(report: "Report") -> str:
    from q20_client.text import scrub

    groups = {
        "Label": report.by_label,
        "Subject": report.by_subject,
        "Kind": report.by_kind,
        "Basis": report.by_basis,
    }
    headline = "Labelled YES or NO"
    width = max(len(name) for group in ([headline], *groups.values()) for name in group)

    def heading(title: str) -> str:
        return f"\n{title:{width}} {'Rows':>6} {'Right':>13} {'Wrong':>13} {'UNKNOWN':>13}"

    def line(name: str, tally: "Tally") -> str:
        counts = (tally.right, tally.wrong, tally.unknown)
        shares = " ".join(f"{count:6} {count / max(tally.rows, 1):6.1%}" for count in counts)
        return f"{name:{width}} {tally.rows:6} {shares}"

    models = ", ".join(dict.fromkeys(report.models.values()))
    lines = [f"{models}, edition {report.edition}: {report.measured} of {report.planned} rows"]
    lines += [heading(""), line(headline, report.overall)]
    for title, group in groups.items():
        if group:
            lines += [heading(title), *(line(name, tally) for name, tally in group.items())]
    lines += ["", *_expenses(report)]
    # Names and kinds come from a file, and must not drive the terminal.
    return "\n".join(scrub(line) for text in lines for line in text.split("\n"))


def _expenses(report: "Report") -> list[str]:
    rows, cost = report.measured, "unknown; set Q20_LLM_PRICE_IN and Q20_LLM_PRICE_OUT"
    if report.cost_usd is not None:
        cost = f"${report.cost_usd:.4f}, ${report.cost_usd / rows * 1000:.2f} a thousand rows"
    lines = [
        f"Latency  median {report.median_seconds:.3f} s, 95% within {report.p95_seconds:.3f} s",
        f"Tokens   {report.prompt_tokens / rows:.0f} prompt and "
        f"{report.completion_tokens / rows:.0f} completion a row",
        f"Cost     {cost}",
    ]
    if report.fallbacks:
        lines.append(f"Warning  the model's replies were unusable for {report.fallbacks} rows")
    for source, count in report.unreachable.items():
        lines.append(f"Warning  {source} was unreachable for {count} rows")
    return lines
