"""What is known of a move before any model is asked: a stored ruling, or a correction."""

from dataclasses import dataclass
from datetime import datetime

from app.game.contract import Action, Guess, caseless, normalise
from app.game.editions import EDITIONS
from app.services import records
from app.store import correction_queries, play_queries
from app.store.play_queries import LiveRuling
from app.store.tables import Board, Correction, Session, StoredRuling
from app.store.transaction import Transaction


@dataclass(frozen=True)
class Hearing:
    """A move that needs a ruling."""

    session: Session
    turn: int
    action: Action  # as it was sent
    board: Board | None
    recipe: str | None  # of the gathered pages that the round gets
    key: str
    shown: Action  # as the oracle is shown it
    # The operator has upheld this guess's name, so the oracle is shown the subject's own.
    name_upheld: bool
    correction: LiveRuling | None

    @property
    def hidden(self) -> bool:
        """Whether nothing, its time included, may depend on what other rounds have done."""
        return self.board is not None and self.board.hides_subjects


def hearing(
    tx: Transaction,
    session: Session,
    turn: int,
    action: Action,
    board: Board | None,
    recipe: str | None,
    oracle_id: str,
) -> Hearing:
    on_topic, shown = correction_queries.reaching(tx, session, action), normalise(action)
    correction = on_this_move(on_topic, action)
    # An upheld name is as good as the subject's own: only its description is left to be judged.
    name_upheld = not correction and upholding_name(on_topic, action) is not None
    key = play_queries.ruling_key(session, board, oracle_id, shown)
    if name_upheld and isinstance(shown, Guess):
        shown = Guess(records.load_subject(tx, session.subject_key).name, shown.description)
        key += " upheld"
    corrected = _ruling_of(tx, correction, session) if correction else None
    return Hearing(session, turn, action, board, recipe, key, shown, name_upheld, corrected)


def known_ruling(tx: Transaction, heard: Hearing, now: datetime) -> LiveRuling | None:
    """One that can be given at once. In a hidden round, only what that round has met already."""
    if not heard.hidden:
        return heard.correction or play_queries.live_ruling(tx, heard.key, now)
    if heard.board and heard.board.draw and (own := play_queries.live_ruling(tx, heard.key, now)):
        return heard.correction or own
    return None


def on_this_move(on_topic: list[Correction], action: Action) -> Correction | None:
    """The correction that answers the move, of those on its topic, which come newest first."""
    if not on_topic:
        return None
    key = correction_queries.move_key(action)
    if exact := [each for each in on_topic if each.move_key == key]:
        return exact[0]
    return upholding_name(on_topic, action) if is_name_alone(action) else None


def upholding_name(on_topic: list[Correction], action: Action) -> Correction | None:
    """A later NO to the name under another description refuses that description, not the name."""
    if not isinstance(action, Guess):
        return None
    latest: dict[str, Correction] = {}
    for each in on_topic:
        latest.setdefault(each.move_key, each)
    return next((each for each in latest.values() if each.answer == "YES"), None)


def is_name_alone(action: Action) -> bool:
    """Whether it is a guess whose description only repeats its name."""
    return isinstance(action, Guess) and len(set(caseless(action))) == 1


def _ruling_of(tx: Transaction, correction: Correction, session: Session) -> LiveRuling:
    ruling, answer = tx.one(StoredRuling, id=correction.ruling_id), correction.answer
    if answer not in EDITIONS[session.edition].answers:
        answer = answer.removeprefix("RATHER_")
    return LiveRuling(ruling.id, answer, ruling.basis, ruling.excerpts, None, None)
