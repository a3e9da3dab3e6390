"""A board's subjects, and the secret order of rounds that each run gets from them."""

import itertools
import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from app.services.errors import Invalid
from app.store import ranking_queries, rescore_queries
from app.store.tables import Board, Member, RunRound
from app.store.transaction import Transaction
from subjects.subject import Subject

_random = secrets.SystemRandom()


def add_members(tx: Transaction, board_id: str, subjects: Sequence[Subject]) -> None:
    numbers: dict[str, Iterator[int]] = defaultdict(itertools.count)
    members = [
        Member(
            board_id=board_id,
            position=position,
            subject_key=subject.key,
            category=subject.category,
            number=next(numbers[subject.category]),
        )
        for position, subject in enumerate(subjects)
    ]
    tx.add_missing(members)


def subject_keys(tx: Transaction, board: Board) -> list[str]:
    return [member.subject_key for member in tx.all(Member, board_id=board.id)]


def dropped(tx: Transaction, board: Board) -> set[str]:
    rescores = rescore_queries.standing(tx, board_id=board.id, remedy="subject_dropped")
    return {rescore.subject_key for rescore in rescores}


def check_draw(draw: int, categories: Mapping[str, int]) -> None:
    each, left_over = divmod(draw, len(categories))
    if left_over or not each:
        raise Invalid(
            f"draw: a run takes the same number from each category, and there are "
            f"{len(categories)}: choose a multiple, such as {(each + 1) * len(categories)}"
        )
    smallest = min(categories, key=categories.__getitem__)
    if categories[smallest] < each:
        raise Invalid(
            f"draw: a run takes {each} from each category, and {smallest!r} has only "
            f"{categories[smallest]}"
        )


def plan(tx: Transaction, board: Board, run_id: str) -> list[RunRound]:
    gone = dropped(tx, board)
    if board.draw:
        each = board.draw // len(board.categories)
        keys = [key for name in board.categories for key in _draw(tx, board, name, each, gone)]
    else:
        keys = [key for key in subject_keys(tx, board) if key not in gone]
    rounds = [(key, number) for key in keys for number in range(1, board.rounds + 1)]
    _random.shuffle(rounds)
    return [
        RunRound(run_id=run_id, run_index=index, subject_key=key, round=number)
        for index, (key, number) in enumerate(rounds, 1)
    ]


def _draw(tx: Transaction, board: Board, category: str, count: int, gone: set[str]) -> list[str]:
    size = board.categories[category]
    numbers = _random.sample(range(size), min(size, count + len(gone)))
    drawn = ranking_queries.members_at(tx, board.id, category, numbers)
    return _random.sample([m.subject_key for m in drawn if m.subject_key not in gone], count)
