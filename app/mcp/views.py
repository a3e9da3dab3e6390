"""The services' views, cut down to what is worth a model's context. Names are the API's."""

from itertools import pairwise
from typing import Any

from pydantic import BaseModel

from app.game.contract import parse
from app.game.editions import EDITIONS
from app.services.audit.audits import Audit, AuditTurn
from app.services.audit.rulings import Played
from app.services.play.sessions import SessionView
from app.services.play.turns import TurnView
from app.services.ranking.leaderboard import Leaderboard

Json = dict[str, Any]

MAX_SUMMARY_CHARS = 160  # of each text in an audit's list of turns


def state(session: SessionView) -> Json:
    pending = session.pending
    return present(
        {
            "session_id": session.id,
            "category": session.category,
            "answers": list(EDITIONS[session.edition].answers),
            "next_turn": None if session.outcome else session.next_turn,
            "pending": pending and {"turn": pending.turn, **_played(pending.raw)},
        }
        | _pick(session, "edition status counted remaining outcome score")
        | _pick(session, "commitment closing_receipt")
    )


def moves(session: SessionView) -> list[Json]:
    """The valid moves. A reply of None is a last move that was no guess."""
    messages = [*session.messages, None]
    return [
        _played(said["content"]) | {"reply": answer and answer["content"]}
        for said, answer in pairwise(messages)
        if said and said["role"] == "assistant"
    ]


def turn(view: TurnView) -> Json:
    onward = {} if view.outcome else {"next_turn": view.turn + 1}
    names = "turn reply counted remaining status outcome score receipt closing_receipt"
    return _pick(view, names) | onward


def audit(whole: Audit) -> Json:
    return {
        "subject": _pick(whole.subject, "name category description"),
        **_pick(whole, "edition agent oracle outcome score counted credit"),
        "turns": [_summary(each) for each in whole.turns],
        "page": f"/sessions/{whole.id}",
    }


def evidence(whole: AuditTurn) -> Json:
    return present(
        _pick(whole, "turn question name description reply violation_detail basis rationale")
        | _pick(whole, "flags superseded_answer unreachable missing")
        | {
            "excerpts": [_pick(each, "text kind url") for each in whole.excerpts],
            "opinions": [_pick(each, "role model answer rationale") for each in whole.opinions],
        }
    )


def leaderboard(table: Leaderboard) -> Json:
    columns = (
        "rank agent tier oracle runs provisional lists_names score ci_low ci_high success_rate"
    )
    rows = [_pick(row, columns) for row in table.rows]
    return {"board": table.board, "total_rows": table.total, "rows": rows}


def present(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, [], {})}


def _summary(whole: AuditTurn) -> Json:
    summary = _clipped(_pick(whole, "turn question name reply violation basis flags"))
    if whole.excerpts:
        return summary | {"excerpt": _clipped(_pick(whole.excerpts[0], "text kind"))}
    return summary | _clipped(_pick(whole, "rationale"))


def _pick(view: BaseModel, names: str) -> Json:
    values = {name: getattr(view, name) for name in names.split()}
    return present({n: round(v, 2) if isinstance(v, float) else v for n, v in values.items()})


def _clipped(fields: Json) -> Json:
    return {
        name: f"{value[:MAX_SUMMARY_CHARS]}…"
        if isinstance(value, str) and len(value) > MAX_SUMMARY_CHARS
        else value
        for name, value in fields.items()
    }


def _played(reply: str) -> dict[str, str]:
    return Played.in_move(parse(reply.encode())).model_dump(exclude_none=True)
