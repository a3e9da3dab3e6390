"""Scores to measure a board's rows against, so that even the first of them means something."""

from functools import lru_cache
from statistics import fmean

from pydantic import BaseModel, Field

from app.game import scoring
from app.game.editions import EDITIONS
from app.store.tables import Board
from subjects.pools import DEEP, WORLD

# Measured, on the embedded oracle. `docs/boards.md` has the method.
STRONG_MODEL = {DEEP: 23.1, WORLD: 9.4}
CACHED_BOARDS = 64


class Yardsticks(BaseModel):
    """Mean scores. The first two players know the list of subjects."""

    halving: float = Field(description="Each question halves what is left; then a guess wins.")
    guessing: float = Field(description="No questions: it guesses down the list.")
    strong_model: float | None = Field(
        description="A strong language model that has not seen the list. Null unless measured."
    )


def of(board: Board) -> Yardsticks:
    sizes, limit = tuple(board.categories.values()), EDITIONS[board.edition].limit
    halving, guessing = _computed(sizes, bool(board.draw), board.tells_category, limit)
    return Yardsticks(
        halving=halving, guessing=guessing, strong_model=STRONG_MODEL.get(board.pool or "")
    )


@lru_cache(CACHED_BOARDS)
def _computed(
    sizes: tuple[int, ...], drawn: bool, tells_category: bool, limit: int
) -> tuple[float, float]:
    weights = None if drawn else sizes  # a draw takes as many from each category
    lists = [[1.0] * size for size in sizes]
    if not tells_category:  # one list, in which a small category's subjects are the likelier
        lists, weights = [[1 / size if drawn else 1.0 for size in sizes for _ in range(size)]], None
    return (
        fmean([scoring.by_halving(chances) for chances in lists], weights),
        fmean([scoring.by_guessing(chances, limit) for chances in lists], weights),
    )
