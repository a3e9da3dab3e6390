"""The other rounds that sent a disputed move, and got a wrong answer too."""

from pydantic import BaseModel, Field

from app.game.contract import Guess, Violation, caseless, parse, texts
from app.services import accounts
from app.services.adjudication.lookup import is_name_alone
from app.services.records import move_of
from app.store import queries, rescore_queries, search
from app.store.rescore_queries import Sent
from app.store.tables import Agent, Board, Correction, Dispute, Session, StoredSubject, Turn
from app.store.transaction import Transaction


class OtherRound(BaseModel):
    session: str
    turn: int
    agent: str
    board: str | None = Field(description="Null for practice.")
    answer: str = Field(description="The one that it got.")
    description: str | None = Field(description="Of a guess.")
    same_move: bool = Field(
        description="False for a guess of the same name with another description, which may be "
        "of something else."
    )
    rescored: bool
    waiting: bool = Field(
        description="Whether it can't be rescored until it and the disputed round are revealed."
    )


def of(tx: Transaction, disputed: Dispute, admin: bool) -> list[OtherRound]:
    """One for each such turn. Without `admin`, only those that anyone may read."""
    session = tx.one(Session, id=disputed.session_id)
    turn = tx.one(Turn, session_id=session.id, turn=disputed.turn)
    move, identity = move_of(turn), tx.one(StoredSubject, key=session.subject_key).identity
    assert turn.reply and not isinstance(move, Violation)
    correction = tx.find(Correction, dispute_id=disputed.id)
    can_win = isinstance(move, Guess) and disputed.new_answer in (None, "YES")

    def can_be_rescored(sent: Sent) -> bool:
        """Nothing but a win changes a practice round's score."""
        return bool(sent.board_id) or can_win

    def may_be_shown(sent: Sent) -> bool:
        return admin or (sent.revealed and not sent.withheld_reason)

    candidates = [
        sent
        for sent in rescore_queries.sent_with_words(tx, identity, search.words(texts(move)[0]))
        if sent.session_id != session.id and _is_wronged(sent, turn.reply, correction)
        if can_be_rescored(sent) and may_be_shown(sent)
    ]
    agents = {a.id: a for a in tx.among(Agent, "id", {sent.agent_id for sent in candidates})}
    rescored_at = _first_rescored_turns(tx, identity, "won" if can_win else "round_excluded")
    is_revealed = queries.is_revealed(tx, Session, session.id)
    board = tx.one(Board, id=session.board_id) if session.board_id else None
    is_sealed = board is not None and board.sealed and not board.draw

    def must_wait(sent: Sent) -> bool:
        """A changed score shows that two rounds have one subject, which a hidden one must not.

        On a sealed board that isn't drawn, all meet the same subjects, so it shows nothing.
        """
        same_sealed_board = is_sealed and sent.board_id == session.board_id
        return not (same_sealed_board or (is_revealed and sent.revealed))

    def is_rescored(sent: Sent) -> bool:
        """A round that was given a win at a later turn could still win at this one."""
        at = rescored_at.get(sent.session_id)
        return at is not None and (at <= sent.turn or not can_win)

    found = []
    for sent in candidates:
        # The search matched only words. The question, or the guess's name, must be the same.
        other = parse(sent.raw)
        if not isinstance(other, type(move)) or caseless(other)[0] != caseless(move)[0]:
            continue
        same_move = caseless(other) == caseless(move) or (can_win and is_name_alone(other))
        found.append(
            OtherRound(
                session=sent.session_id,
                turn=sent.turn,
                agent=accounts.public_name(agents[sent.agent_id]),
                board=sent.board_id,
                answer=sent.reply,
                description=other.description if isinstance(other, Guess) else None,
                same_move=same_move,
                rescored=is_rescored(sent),
                waiting=must_wait(sent),
            )
        )
    return found


def _is_wronged(sent: Sent, disputed_answer: str, correction: Correction | None) -> bool:
    """Until there is a correction, the only answer that is in doubt is the disputed one."""
    if correction is None:
        return sent.reply == disputed_answer
    if correction.spelling and not sent.spelling:
        return False  # its round bars questions about spelling
    return _plain(sent.reply) != _plain(correction.answer)


def _first_rescored_turns(tx: Transaction, identity: str, remedy: str) -> dict[str, int]:
    """By round of this subject, the earliest turn at which it was given the remedy."""
    first: dict[str, int] = {}
    for each in rescore_queries.standing(tx, rescore_queries.on_subject(identity)):
        if each.remedy == remedy:
            first[each.session_id] = min(each.turn, first.get(each.session_id, each.turn))
    return first


def _plain(answer: str) -> str:
    return answer.removeprefix("RATHER_")
