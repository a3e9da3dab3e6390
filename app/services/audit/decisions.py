"""What the operator does about a dispute: decides it, rescores other rounds, or reverses it."""

from pydantic import Field

from app.game.contract import Ask, Violation
from app.game.editions import EDITIONS, GUESS_ANSWERS
from app.services.audit import corrections, disputes, other_rounds, rescoring
from app.services.audit.disputes import DisputeView
from app.services.errors import Conflict, Invalid, found
from app.services.fields import Line, Reason, Request
from app.services.records import move_of
from app.services.referee import Referee
from app.store import rescore_queries
from app.store.tables import Dispute, Reversal, Session, Turn, Undone
from app.store.transaction import Transaction

MAX_ROUNDS_NAMED = 1000


class NewDecision(Request):
    answer: Line | None = Field(
        default=None,
        description="The right answer, for later play. Without it, or if it is the one that was "
        "given, the ruling stands.",
    )
    reason: Reason = Field(description="Shown to everyone, once the round is revealed.")
    rescore: bool = Field(
        default=False,
        description="A guess that should have won ends its round at that turn. Any other wrong "
        "answer takes its round out of the run's score.",
    )
    drop_subject: bool = Field(
        default=False, description="With `rescore`: drops the subject from the board, for everyone."
    )


class NewRescore(Request):
    sessions: list[Line] | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_ROUNDS_NAMED,
        description="Only these rounds, however they described their guess. Without it, the "
        "disputed round and all of `other_rounds` that sent the same move and aren't waiting.",
    )
    any_description: bool = Field(
        default=False, description="Also those that gave the guess's name another description."
    )


class NewReversal(Request):
    reason: Reason = Field(description="Shown to everyone, once the round is revealed.")
    keep_correction: bool = Field(
        default=False, description="Undoes only the rescores. Later play keeps the new answer."
    )


def decide(referee: Referee, dispute_id: str, new: NewDecision) -> DisputeView:
    if new.drop_subject and not new.rescore:
        raise Invalid("drop_subject: it changes scores, so send rescore too")
    with referee.writing() as tx:
        disputed, now = _locked(tx, dispute_id), referee.clock()
        if disputed.decided_at:
            raise Conflict(
                "dispute_decided", "This dispute is decided. Reverse it, or open another."
            )
        session, turn = tx.one(Session, id=disputed.session_id), _turn(tx, disputed)
        move = move_of(turn)
        answer = None if new.answer == turn.reply else new.answer  # the same one corrects nothing
        assert not isinstance(move, Violation)
        allowed = EDITIONS[session.edition].answers if isinstance(move, Ask) else GUESS_ANSWERS
        if answer and answer not in allowed:
            raise Invalid(f"answer: choose one of {', '.join(allowed)}")
        if new.rescore and not (answer or new.drop_subject):
            raise Invalid(
                "rescore: give the right answer too, which must differ from the one given"
            )
        with tx.changing(disputed):
            disputed.new_answer, disputed.decision, disputed.decided_at = answer, new.reason, now
            disputed.status = "upheld" if answer or new.drop_subject else "rejected"
        if new.drop_subject:
            rescoring.drop_subject(tx, disputed, session, now)
        elif new.rescore:
            rescoring.rescore(tx, disputed, [turn], now)
        if answer:
            corrections.add(tx, disputed, session, move)
    return disputes.read(referee, dispute_id, disputes.OPERATOR)


def rescore(referee: Referee, dispute_id: str, new: NewRescore) -> DisputeView:
    """It skips what is rescored already, so it can be sent again as more rounds are revealed."""
    with referee.writing() as tx:
        upheld = _locked(tx, dispute_id)
        if not upheld.new_answer or tx.find(Reversal, dispute_id=upheld.id):
            raise Conflict(
                "dispute_not_upheld",
                "Only a dispute that was upheld with a new answer, and not reversed, rescores.",
            )
        first_turns = _turns_to_rescore(tx, upheld, new)
        locked = (tx.find(Turn, session_id=s, turn=t, lock=True) for s, t in first_turns.items())
        turns = [turn for turn in locked if turn]  # an old practice round may just have been pruned
        rescoring.rescore(tx, upheld, turns, referee.clock())
    return disputes.read(referee, dispute_id, disputes.OPERATOR)


def reverse(referee: Referee, dispute_id: str, new: NewReversal) -> DisputeView:
    with referee.writing() as tx:
        upheld, now = _locked(tx, dispute_id), referee.clock()
        done = {each.undoes for each in tx.all(Reversal, dispute_id=upheld.id)}
        standing = rescore_queries.standing(tx, dispute_id=upheld.id)
        undoes_rescores = bool(standing) and "rescores" not in done
        undoes_correction = (
            upheld.new_answer and "correction" not in done and not new.keep_correction
        )
        if not (undoes_rescores or undoes_correction):
            raise Conflict("nothing_to_reverse", "This dispute has nothing of that kind to undo.")

        def reversal(undoes: Undone) -> Reversal:
            return Reversal(dispute_id=upheld.id, undoes=undoes, reason=new.reason, created_at=now)

        if undoes_rescores:
            rescoring.undo(tx, reversal("rescores"))
        if undoes_correction:
            tx.add(reversal("correction"))
    return disputes.read(referee, dispute_id, disputes.OPERATOR)


def _turns_to_rescore(tx: Transaction, upheld: Dispute, new: NewRescore) -> dict[str, int]:
    """By round, the first turn that was wronged."""
    others = other_rounds.of(tx, upheld, admin=True)
    if new.sessions:
        if unknown := set(new.sessions) - {upheld.session_id, *(each.session for each in others)}:
            raise Invalid(f"sessions: {min(unknown)} is not among this dispute's other_rounds")
        others = [each for each in others if each.session in new.sessions]
        if waiting := [each.session for each in others if each.waiting]:
            raise Conflict(
                "rescore_must_wait",
                f"Rescoring {waiting[0]} now could give a hidden subject away. Send this again "
                "once it and the disputed round are revealed.",
            )
    else:
        others = [e for e in others if not e.waiting and (e.same_move or new.any_description)]
    chosen: dict[str, int] = {}
    for each in others:
        if not each.rescored:
            chosen.setdefault(each.session, each.turn)
    wants_disputed_round = not new.sessions or upheld.session_id in new.sessions
    if wants_disputed_round and _is_due(tx, upheld):
        chosen[upheld.session_id] = upheld.turn
    return chosen


def _is_due(tx: Transaction, upheld: Dispute) -> bool:
    """Whether the disputed round itself can be rescored, and hasn't been."""
    session = tx.one(Session, id=upheld.session_id)
    remedy = rescoring.remedy_for(upheld, _turn(tx, upheld))
    made = rescore_queries.standing(tx, session_id=session.id, remedy=remedy)
    can_change = remedy == "won" or session.board_id is not None
    return can_change and all(each.turn != upheld.turn for each in made)


def _locked(tx: Transaction, dispute_id: str) -> Dispute:
    return found(tx.find(Dispute, id=dispute_id, lock=True), "dispute")


def _turn(tx: Transaction, disputed: Dispute) -> Turn:
    return tx.one(Turn, session_id=disputed.session_id, turn=disputed.turn)
