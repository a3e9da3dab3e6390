"""The editions, as data."""

from dataclasses import dataclass

GUESS_ANSWERS = ("YES", "NO", "UNKNOWN")


@dataclass(frozen=True)
class Edition:
    id: str
    limit: int  # counted turns allowed before the final guess
    rounds: int  # for each subject of an open board
    answers: tuple[str, ...]  # to an ASK

    @property
    def failure_score(self) -> int:
        return self.limit + 1


EDITIONS = {
    edition.id: edition
    for edition in (
        Edition("1.0", limit=50, rounds=5, answers=GUESS_ANSWERS),
        Edition("1.1", limit=40, rounds=3, answers=(*GUESS_ANSWERS, "RATHER_YES", "RATHER_NO")),
    )
}
DEFAULT_EDITION = "1.0"
