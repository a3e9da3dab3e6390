"""How a batch of rounds is going."""

import time
from collections.abc import Callable
from statistics import fmean

from q20_client.views import Session


class Tally:
    def __init__(
        self, rounds: int, parallel: int, limit: int, changed: Callable[["Tally", Session], None]
    ) -> None:
        self.rounds = rounds
        self.parallel = parallel
        self.sessions: dict[str, Session] = {}
        self._limit = limit
        self._changed = changed
        self._moved_at: dict[str, float] = {}
        self._turn_seconds = 0.0
        self.turns = 0  # played by this command

    def dealt(self, session: Session) -> None:
        self.sessions[session.id] = session
        self._moved_at[session.id] = time.monotonic()

    def moved(self, session: Session) -> None:
        self.turns += 1
        self._turn_seconds += time.monotonic() - self._moved_at[session.id]
        self.dealt(session)
        self._changed(self, session)

    @property
    def finished(self) -> list[Session]:
        return [session for session in self.sessions.values() if session.outcome]

    @property
    def score(self) -> float | None:
        """The mean so far. It starts low, since good rounds end first."""
        return fmean(each.score or 0 for each in self.finished) if self.finished else None

    @property
    def cost_usd(self) -> float | None:
        costs = [each.cost_usd for each in self.sessions.values() if each.cost_usd is not None]
        return sum(costs) if costs else None

    @property
    def seconds_left(self) -> float | None:
        if not self.turns:
            return None
        lengths = [session.next_turn - 1 for session in self.finished]
        played = [each.next_turn - 1 for each in self.sessions.values() if not each.outcome]
        played += [0] * (self.rounds - len(self.sessions))
        to_go = {so_far: self._turns_to_go(so_far, lengths) for so_far in set(played)}
        turns = [to_go[so_far] for so_far in played]
        in_a_row = max([sum(turns) / self.parallel, *turns])
        return in_a_row * self._turn_seconds / self.turns

    def _turns_to_go(self, so_far: int, lengths: list[int]) -> float:
        """As in the finished rounds that got this far; with none, half-way to the limit."""
        longer = [length - so_far for length in lengths if length > so_far]
        return fmean(longer) if longer else max(1, (self._limit - so_far) / 2)
