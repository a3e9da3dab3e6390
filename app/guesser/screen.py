"""Writing to a terminal. What a server or a model wrote is text: never markup or control codes."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

from app.guesser.tally import Tally
from q20_client.text import scrub
from q20_client.views import Session


def new_console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")  # not every terminal is UTF-8
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


class Screen:
    """Progress and notes, all on stderr."""

    def __init__(self) -> None:
        self._console = new_console(stderr=True)

    def note(self, text: str) -> None:
        self._console.print(scrub(text), soft_wrap=True)

    @contextmanager
    def progress(
        self, title: str, rounds: int, done: int = 0
    ) -> Iterator[Callable[[Tally, Session], None]]:
        """A bar in a terminal; elsewhere, a line as each round ends."""
        live = self._console.is_interactive
        bar = Progress(
            SpinnerColumn("line"),
            title,
            BarColumn(bar_width=16),
            MofNCompleteColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            transient=True,
            disable=not live,
            refresh_per_second=4,
        )
        task = bar.add_task("", total=rounds, completed=done)

        def changed(tally: Tally, session: Session) -> None:
            finished = max(done, len(tally.finished))
            if live:
                bar.update(task, completed=finished, description=_status(tally))
            elif session.outcome:
                self.note(f"{title} {finished}/{rounds}  {_status(tally)}")

        with bar:
            yield changed


def _status(tally: Tally) -> str:
    score, cost, left = tally.score, tally.cost_usd, tally.seconds_left
    parts = (
        f"{tally.turns} turns",
        score is not None and f"score {score:.1f}",
        cost is not None and f"${cost:.4f}",
        left and f"{timedelta(seconds=round(left))} left",
    )
    return "  ".join(part for part in parts if part)
