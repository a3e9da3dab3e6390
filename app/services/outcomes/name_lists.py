"""Finds the questions that list a board's subjects by name, as one who halves the list does."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

from app.game.contract import Ask
from app.oracle.names import words
from app.services.records import move_of
from app.store import ranking_queries
from app.store.tables import Run
from app.store.transaction import Transaction

SHORTEST_LIST = 8  # of a board's subjects in one question; fewer may be a fair question's examples


class Names:
    """The names and aliases of a board's subjects."""

    def __init__(self, subjects: Iterable[Iterable[str]]) -> None:
        self._subjects = {
            words(name): number for number, names in enumerate(subjects) for name in names
        }
        self._longest = max(map(len, self._subjects))

    def count_in(self, question: str) -> int:
        """How many subjects it names. "Sea lion" names one, even if Sea and Lion are others."""
        said, named, start = words(question), set(), 0
        while start < len(said):
            phrases = (said[start : start + length] for length in range(self._longest, 0, -1))
            name = next((phrase for phrase in phrases if phrase in self._subjects), ())
            if name:
                named.add(self._subjects[name])
            start += len(name) or 1
        return len(named)


# By database and board. A board's subjects are frozen, and thousands are slow to read.
_kept: WeakKeyDictionary[object, dict[str, Names]] = WeakKeyDictionary()


def rounds_with_lists(tx: Transaction, run: Run) -> set[str]:
    """The ids of the run's sessions in which some question was a list of names."""
    found = set()
    for turn in ranking_queries.questions_of(tx, run):
        if turn.session_id not in found and isinstance(move := move_of(turn), Ask):
            named = _names_on(tx, run.board_id).count_in(move.question)
            if named >= SHORTEST_LIST:
                found.add(turn.session_id)
    return found


def _names_on(tx: Transaction, board_id: str) -> Names:
    boards = _kept.setdefault(tx.connection.engine, {})
    if board_id not in boards:
        boards[board_id] = Names(ranking_queries.names_on(tx, board_id))
    return boards[board_id]
