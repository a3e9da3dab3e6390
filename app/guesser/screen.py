"""Progress and notes, on stderr. What a server or a model wrote is text, never control codes."""

import sys
from datetime import timedelta
from statistics import fmean

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, ProgressColumn, SpinnerColumn

from q20_client.views import Session
from q20_common.text import scrub


def note(text: str) -> None:
    print(scrub(text), file=sys.stderr)


def progress_bar(title: str, last_column: ProgressColumn | str = "{task.description}") -> Progress:
    """Shown only in a terminal, and gone at the end."""
    console = Console(stderr=True)
    columns = SpinnerColumn("line"), title, BarColumn(16), MofNCompleteColumn()
    hidden = not console.is_interactive
    return Progress(*columns, last_column, console=console, transient=True, disable=hidden)


class Tally:
    """How a batch of rounds is going: a bar in a terminal; elsewhere, a line as each round ends."""

    def __init__(self, title: str, rounds: int, parallel: int, limit: int, done: int = 0) -> None:
        self.rounds = rounds
        self.parallel = parallel
        self.done = done
        self.sessions: dict[str, Session] = {}
        self.bar = progress_bar(title)
        self._task = self.bar.add_task("", total=rounds, completed=done)
        self._title = title
        self._limit = limit
        self._turn_seconds: list[float] = []  # of the turns that this command played

    @property
    def finished(self) -> list[Session]:
        return [session for session in self.sessions.values() if session.outcome]

    def moved(self, session: Session, seconds: float) -> None:
        self.sessions[session.id] = session
        self._turn_seconds.append(seconds)
        self.done = max(self.done, len(self.finished))
        if not self.bar.disable:
            self.bar.update(self._task, completed=self.done, description=self._status())
        elif session.outcome:
            note(f"{self._title} {self.done}/{self.rounds}  {self._status()}")

    def _status(self) -> str:
        status = f"{len(self._turn_seconds)} turns"
        if self.finished:  # the mean starts low, since good rounds end first
            status += f"  score {fmean(each.score or 0 for each in self.finished):.1f}"
        if costs := [each.cost_usd for each in self.sessions.values() if each.cost_usd is not None]:
            status += f"  ${sum(costs):.4f}"
        if turns := self._turns_in_a_row():
            status += f"  {timedelta(seconds=round(turns * fmean(self._turn_seconds)))} left"
        return status

    def _turns_in_a_row(self) -> float:
        """A round goes on like the finished ones that got as far; else half-way to the limit."""
        lengths = [session.next_turn - 1 for session in self.finished]
        played = [each.next_turn - 1 for each in self.sessions.values() if not each.outcome]
        played += [0] * (self.rounds - len(self.sessions))
        to_go = {}
        for so_far in set(played):
            longer = [length - so_far for length in lengths if length > so_far]
            to_go[so_far] = fmean(longer) if longer else max(1, (self._limit - so_far) / 2)
        turns = [to_go[so_far] for so_far in played]
        return max([sum(turns) / self.parallel, *turns])
