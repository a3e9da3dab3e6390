"""A revealed round, whole: every reply, ruling and receipt, and the snapshots behind them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel, Field

from app.game import receipts
from app.game.contract import Violation, serialise
from app.game.conversation import FORMATS, Message
from app.game.editions import EDITIONS
from app.game.rounds import Outcome
from app.game.wire import canonical, json_line, sha256
from app.services import accounts
from app.services.audit import corrections, rulings, signing
from app.services.audit.rulings import Decision, Excerpt, Grounds, Played, Sourced
from app.services.audit.signing import Signature
from app.services.errors import Forbidden, Withheld, found
from app.services.outcomes import results
from app.services.outcomes.figures import GUESSER, Usage, usage
from app.services.play.sessions import RawReply
from app.services.ranking import runs
from app.services.ranking.runs import RunView
from app.services.records import SubjectView, load_subject, move_of
from app.services.referee import Referee
from app.store import audit_queries, correction_queries, queries, ranking_queries, rescore_queries
from app.store.tables import (
    Agent,
    Correction,
    Dispute,
    Remedy,
    Rescore,
    Reversal,
    Session,
    Snapshot,
    StoredOracle,
    StoredRuling,
    Turn,
)
from app.store.transaction import Transaction

AUDIT_FORMAT = 1


class AuditTurn(Grounds, Played, RawReply):
    raw_sha256: str
    raw_size: int = Field(description="In bytes, as it was sent.")
    recorded: str | None = Field(description="A valid reply, as it stands in the conversation.")
    violation: str | None
    violation_detail: str | None
    reply: str | None
    counted: int
    reused: bool = Field(description="Whether the ruling was first made for another turn.")
    tokens: int | None = Field(description="This and `cost_usd` are what the agent reported.")
    cost_usd: float | None
    referee_ms: int
    receipt: str | None
    open_disputes: int
    other_decisions: list[Decision] = Field(description="On other turns that share its ruling.")


class RescoreView(BaseModel):
    remedy: Remedy
    turn: int | None = Field(description="This round's; null if another had the subject dropped.")
    score: int | None = Field(description="Of a round that was won at that turn.")
    reason: str
    created_at: datetime
    dispute: str | None = Field(description="Null while the disputed round can't be read.")
    disputed_here: bool = Field(description="False if the dispute was of another round.")


class ReversedRescore(RescoreView):
    reversal_reason: str
    reversed_at: datetime


class Calls(BaseModel):
    calls: int = 0
    tokens: int | None = Field(default=0, description="Null unless reported for every call.")
    seconds: float = 0


class Audit(Usage):
    format: int = AUDIT_FORMAT
    id: str
    subject: SubjectView
    edition: str
    round: int
    agent: str
    board: str | None
    run: str | None
    oracle: str = Field(description="When the round opened. Each turn names its own.")
    oracle_models: dict[str, str]
    oracle_embedded: bool
    credit: str | None = Field(description="Set if the round was imported. It has no receipts.")
    limit: int
    counted: int
    outcome: Outcome | None = Field(description="Null only for the admin, during play.")
    score: int | None = Field(description="As played, and as the closing receipt signs it.")
    corrected_score: int | None = Field(description="After appeals: the one that counts.")
    excluded: bool = Field(description="Whether an appeal took it out of its run's score.")
    overturned: bool = Field(description="Whether its winning guess has since been ruled wrong.")
    rescores: list[RescoreView] = Field(description="Those that stand.")
    reversed_rescores: list[ReversedRescore]
    format_errors: int
    format_compliance: float | None
    formats: dict[str, str] = Field(description="What a valid reply looks like, by action.")
    calls: dict[str, Calls] = Field(description="By role. A reused ruling makes none.")
    flags: list[str] = Field(description="Those of its turns.")
    created_at: datetime
    finished_at: datetime | None
    duration_seconds: float | None
    opening: list[Message] = Field(description="The system message and the BEGIN event.")
    salt: str | None
    commitment: str | None
    closing_receipt: str | None
    turns: list[AuditTurn]
    unanswered: RawReply | None = Field(description="An action that was bound but never ruled on.")
    signature: Signature | None = None
    checksum: str = ""
    snapshots: dict[str, str | None] | None = Field(
        default=None, description="With `include=snapshots`: each text by hash; null if withheld."
    )


class SignedRun(RunView):
    signature: Signature


class SnapshotView(Sourced):
    sha256: str
    text: str


def read(referee: Referee, session_id: str, admin: bool = False, snapshots: bool = False) -> Audit:
    audit = unsigned(referee, session_id, admin, snapshots)
    audit.signature = signing.sign(referee, audit)
    audit.checksum = receipts.checksum(audit.model_dump(mode="json"))
    return audit


def unsigned(
    referee: Referee, session_id: str, admin: bool = False, snapshots: bool = False
) -> Audit:
    """For a page, which shows neither signature nor checksum."""
    with referee.reading() as tx:
        audit = _audit(tx, readable_session(tx, session_id, admin))
        if snapshots:
            audit.snapshots = {
                stored.sha256: None if stored.withheld_reason else stored.content.decode()
                for stored in tx.among(Snapshot, "sha256", _sources(audit))
            }
        return audit


def snapshot(referee: Referee, session_id: str, digest: str, admin: bool = False) -> SnapshotView:
    """Read only through a session that used it, since its mere existence hints at a subject."""
    with referee.reading() as tx:
        sources = _sources(_audit(tx, readable_session(tx, session_id, admin)))
        source = found(sources.get(digest), "snapshot", "This session's rulings didn't use it.")
        stored = tx.one(Snapshot, sha256=digest)
    if stored.withheld_reason and not admin:
        raise _withheld("snapshot", stored.withheld_reason, f"Its hash is {digest}.")
    return SnapshotView(
        url=source.url,
        kind=source.kind,
        title=source.title,
        fetched_at=source.fetched_at,
        sha256=digest,
        text=stored.content.decode(),
    )


def export(referee: Referee, run_id: str, snapshots: bool) -> Iterator[str]:
    """A revealed run as JSONL: the run, then each round's audit. Refuses before the first line."""
    run = runs.read(referee, run_id)
    if run.subjects is None:
        raise hidden("run")
    dealt = [each.session for subject in run.subjects for each in subject.rounds if each.session]

    def lines() -> Iterator[str]:
        signed = SignedRun(**dict(run), signature=signing.sign(referee, run))
        yield json_line(signed.model_dump_json())
        for session_id in dealt:
            try:
                audit = read(referee, session_id, snapshots=snapshots)
            except Withheld as refusal:
                yield json_line(canonical({"id": session_id, "withheld": refusal.detail}))
            else:
                yield json_line(audit.model_dump_json())

    return lines()


def readable_session(tx: Transaction, session_id: str, admin: bool = False) -> Session:
    session = found(tx.find(Session, id=session_id), "session")
    if not admin:
        if not queries.is_revealed(tx, Session, session.id):
            raise hidden("round")
        if session.withheld_reason:
            kept = f"Its closing receipt is {session.closing_receipt or 'unknown'}."
            raise _withheld("round", session.withheld_reason, kept)
    return session


def hidden(thing: str) -> Forbidden:
    return Forbidden(
        "not_revealed",
        f"This {thing} is still hidden. A practice round is revealed when it ends, a run when all "
        "of it has ended, and a sealed board when it closes.",
    )


def _withheld(thing: str, reason: str, kept: str) -> Withheld:
    return Withheld("withheld", f"The operator has withheld this {thing}: “{reason}” {kept}")


def _sources(audit: Audit) -> dict[str, Excerpt]:
    """An excerpt of each snapshot that the round's rulings used, by the snapshot's hash."""
    return {
        e.snapshot: e for turn in audit.turns for e in turn.excerpts + turn.uncited if e.snapshot
    }


def _audit(tx: Transaction, session: Session) -> Audit:
    bound = tx.all(Turn, session_id=session.id)
    turns = [turn for turn in bound if turn.answered_at]
    ruling_ids = {turn.ruling_id for turn in turns if turn.ruling_id}
    grounds = rulings.grounds(tx, tx.among(StoredRuling, "id", ruling_ids))
    used = usage(session, ranking_queries.ruled_turns(tx, session))
    oracle, ended = tx.one(StoredOracle, id=session.oracle_id).description, session.finished_at
    disputed = Counter(d.turn for d in tx.all(Dispute, session_id=session.id, status="open"))
    (rescores, undone), reported = _rescores(tx, session), session.reported or {}
    won = [rescore.score for rescore in rescores if rescore.score is not None]
    public = correction_queries.public(tx, session.subject_key)
    shown = [
        _turn(tx, turn, grounds.get(turn.ruling_id or "", Grounds()), public, disputed[turn.turn])
        for turn in turns
    ]
    return Audit(
        **dict(used),
        id=session.id,
        edition=session.edition,
        round=session.round,
        counted=session.counted,
        outcome=session.outcome,
        score=session.score,
        created_at=session.created_at,
        finished_at=session.finished_at,
        opening=session.opening,
        salt=session.salt,
        commitment=session.commitment,
        closing_receipt=session.closing_receipt,
        subject=SubjectView.of(load_subject(tx, session.subject_key)),
        agent=accounts.public_name(tx.one(Agent, id=session.agent_id)),
        board=session.board_id,
        run=session.run_id,
        oracle=session.oracle_id,
        oracle_models=oracle["models"],
        oracle_embedded=oracle.get("embedded", False),
        credit=rulings.credit(tx, session),
        limit=EDITIONS[session.edition].limit,
        corrected_score=min(won, default=session.score),
        excluded=any(rescore.score is None for rescore in rescores),
        overturned=session.outcome == "success" and not won and _is_overturned(shown[-1]),
        rescores=rescores,
        reversed_rescores=undone,
        format_errors=used.replies - used.valid_replies,
        format_compliance=used.valid_replies / used.replies if used.replies else None,
        formats={kind.upper(): form for kind, form in (reported.get("formats") or FORMATS).items()},
        calls=reported.get("calls", {}) if reported else _calls(turns, grounds, used),
        flags=sorted({flag for each in grounds.values() for flag in each.flags}),
        duration_seconds=(ended - session.created_at).total_seconds() if ended else None,
        turns=shown,
        unanswered=RawReply.of(bound[-1]) if session.pending else None,
    )


def _calls(turns: list[Turn], grounds: dict[str, Grounds], used: Usage) -> dict[str, Calls]:
    told = [turn.tokens for turn in turns if turn.tokens is not None]
    tokens = sum(told) if len(told) == len(turns) else None
    by_role: dict[str, Calls] = defaultdict(Calls)
    by_role[GUESSER] = Calls(calls=len(turns), tokens=tokens, seconds=used.guesser_seconds)
    made = (grounds[turn.ruling_id] for turn in turns if turn.ruling_id and not turn.reused)
    for opinion in (opinion for ruling in made for opinion in ruling.opinions):
        sums = by_role[opinion.role]
        sums.calls += 1
        sums.tokens = (sums.tokens or 0) + opinion.prompt_tokens + opinion.completion_tokens
        sums.seconds += opinion.duration_ms / 1000
    return by_role


def _rescores(tx: Transaction, session: Session) -> tuple[list[RescoreView], list[ReversedRescore]]:
    """Those that stand, and those that were reversed."""
    where = {"board_id": session.board_id} if session.board_id else {"session_id": session.id}

    def views(found: list[Rescore]) -> Iterator[tuple[Rescore, RescoreView]]:
        for each in results.bearing_on(found, session.id, session.subject_key):
            yield each, _rescore(tx, each, session)

    undone = []
    for each, view in views(rescore_queries.undone(tx, **where)):
        reversal = tx.one(Reversal, dispute_id=each.dispute_id, undoes="rescores")
        why, when = reversal.reason, reversal.created_at
        undone.append(ReversedRescore(**dict(view), reversal_reason=why, reversed_at=when))
    return [view for _, view in views(rescore_queries.standing(tx, **where))], undone


def _rescore(tx: Transaction, rescore: Rescore, session: Session) -> RescoreView:
    is_public = audit_queries.is_public_dispute(tx, rescore.dispute_id)
    return RescoreView(
        remedy=rescore.remedy,
        score=rescore.score,
        reason=rescore.reason,
        created_at=rescore.created_at,
        turn=rescore.turn if rescore.session_id == session.id else None,
        dispute=rescore.dispute_id if is_public else None,
        disputed_here=tx.one(Dispute, id=rescore.dispute_id).session_id == session.id,
    )


def _is_overturned(winning: AuditTurn) -> bool:
    if winning.correction and winning.correction.same_move:
        return winning.correction.answer != "YES"
    return "reversed" in winning.flags


def _turn(
    tx: Transaction, turn: Turn, grounds: Grounds, public: list[Correction], open_disputes: int
) -> AuditTurn:
    assert turn.answered_at and turn.counted is not None
    move = move_of(turn)
    own = [d for d in grounds.decisions if (d.session, d.turn) == (turn.session_id, turn.turn)]
    correction = corrections.standing(tx, public, move, turn.reply) if turn.ruling_id else None
    return AuditTurn(
        **dict(RawReply.of(turn)),
        **dict(Played.in_move(move)),
        **dict(grounds.model_copy(update={"decisions": own, "correction": correction})),
        other_decisions=[each for each in grounds.decisions if each not in own],
        raw_size=turn.raw_size,
        violation=turn.violation,
        reply=turn.reply,
        counted=turn.counted,
        reused=turn.reused,
        tokens=turn.tokens,
        cost_usd=turn.cost_usd,
        receipt=turn.receipt,
        raw_sha256=sha256(turn.raw),
        recorded=None if isinstance(move, Violation) else serialise(move),
        violation_detail=move.detail if isinstance(move, Violation) else None,
        referee_ms=round((turn.answered_at - turn.bound_at).total_seconds() * 1000),
        open_disputes=open_disputes,
    )
