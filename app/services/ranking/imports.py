"""Deep20Bench's published runs, as `imported` rows on board 1.0.

Each round is replayed through our rules, so a file that disagrees with them is refused.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from app.game import rounds
from app.game.contract import Violation, parse
from app.game.editions import EDITIONS
from app.game.wire import sha256
from app.services import records
from app.services.play.adjudication import normalise
from app.services.ranking import endings
from app.store.database import Database
from app.store.tables import Agent, Board, Json, Run, Session, StoredRuling, Turn
from app.store.transaction import Transaction

EDITION = EDITIONS["1.0"]
CREDIT = "Deep20Bench, by Patrick Heusser and Markus Tuor (CC BY 4.0)"
PROTOCOL_FAILURES = ("too_many_format_errors", "ask_after_limit", "invalid_final_reply")


class ImportFailure(Exception):
    """One line that names the file and the cause."""


@dataclass(frozen=True)
class Imported:
    model: str
    run_id: str
    new: bool


def import_runs(db: Database, folder: Path) -> Iterator[Imported]:
    """Each run is imported whole or not at all, and only once."""
    if (folder / "runs").is_dir():
        folder /= "runs"
    files = sorted(folder.glob("*.json"))
    if not files:
        raise ImportFailure(f"{folder} holds no runs: give the folder with one JSON file a run")
    for file in files:
        with _reading(file) as document, db.transaction() as tx:
            imported = _import_run(tx, document["run"], file.with_suffix(""))
        yield imported


@contextmanager
def _reading(file: Path) -> Iterator[Any]:
    try:
        yield json.loads(file.read_bytes())
    except OSError as error:
        raise ImportFailure(f"can't read {file}: {error.strerror}") from error
    except KeyError as error:
        raise ImportFailure(f"{file} is not as published: it lacks {error}") from error
    except (AttributeError, IndexError, RecursionError, TypeError, ValueError) as error:
        raise ImportFailure(f"{file} is not as published: {error}") from error


def _id(prefix: str, *parts: object) -> str:
    """The same for the same published record, which is what makes a second import do nothing."""
    return f"{prefix}_{sha256(repr(parts))[:24]}"


def _import_run(tx: Transaction, run: Json, folder: Path) -> Imported:
    run_id, name = _id("run", run["execution_id"]), records.storable(run["model_name"])
    board = tx.one(Board, id=EDITION.id, lock=True)
    if tx.find(Run, id=run_id):
        return Imported(name, run_id, new=False)

    models = {each["role"]: each["requested_model"] for each in run["models"]}
    started = datetime.fromisoformat(run["created_at"])
    finished = datetime.fromisoformat(run["completed_at"])
    agent_id = _id("agt", run["model_id"], name)
    tx.add_if_new(
        Agent,
        id=agent_id,
        name=name,
        name_key=agent_id.upper(),  # no registered name can take this: theirs are lower case
        model=models.pop("guesser"),
        tier="imported",
        created_at=started,
    )
    oracle = {"models": models, "prompts": {}, "sources": ["Deep20Bench's live web search"]}
    shared = {"board_id": board.id, "agent_id": agent_id}
    shared["oracle_id"] = records.save_oracle(tx, oracle)

    keys = {records.load_subject(tx, key).name: key for key in board.subject_keys}
    plan = [[key, number + 1] for key in board.subject_keys for number in range(board.rounds)]
    times = {"created_at": started, "deadline": finished}
    tx.add(Run, id=run_id, tier="imported", plan=plan, credit=CREDIT, **times, **shared)
    files = sorted(folder.glob("subjects/*/episodes/*.json"))
    if len(files) != len(plan):
        raise ValueError(f"{folder} holds {len(files)} rounds, not {len(plan)}")
    for file in files:
        with _reading(file) as document:
            episode, number = document["episode"], int(document["trial_id"].rpartition("-")[2])
            place: list[Any] = [keys.get(episode["subject_name"]), number]
            if place not in plan:
                raise ValueError(f"board {board.id} has no round {number} on its subject")
            index = plan.index(place) + 1
            if tx.find(Session, run_id=run_id, run_index=index):
                raise ValueError("another file holds the same round")
            where = {"run_id": run_id, "run_index": index, "subject_key": place[0], "round": number}
            _import_round(tx, episode, {"id": _id("ses", run_id, index), **where, **shared})

    # Its own finishing time stands, and the score is ours, from the rounds.
    endings.end_run(tx, tx.one(Run, id=run_id), "completed", finished)
    return Imported(name, run_id, new=True)


def _import_round(tx: Transaction, episode: Json, session: Json) -> None:
    started = datetime.fromisoformat(episode["started_at"])
    state, turns, rulings = rounds.State(), [], []
    for number, published in enumerate(episode["turns"], 1):
        raw, finish_reason = _reply_of(published)
        kind = published.get("violation_kind")
        move = Violation(kind, "") if kind else parse(raw)
        state, reply = rounds.advance(EDITION, state, move, published.get("answer"))
        ruling_id = None
        if not isinstance(move, Violation):
            ruling_id = _id("rul", session["id"], number)
            rulings.append(
                _ruling_of(published)
                | {name: session[name] for name in ("subject_key", "oracle_id")}
                | {"id": ruling_id, "key": ruling_id, "created_at": started}
                | {"search_text": records.storable(" ".join(normalise(move)))}
            )
        turns.append(
            {"session_id": session["id"], "turn": number, "raw": raw, "raw_size": len(raw)}
            | {"finish_reason": finish_reason, "bound_at": started, "answered_at": started}
            | {"violation": kind, "reply": reply, "counted": state.counted, "ruling_id": ruling_id}
        )
    if state.outcome is None and state.counted == EDITION.limit:
        state = rounds.State(state.counted, outcome="ask_after_limit")  # that ASK isn't published
    ending = "guesser_protocol_failure" if state.outcome in PROTOCOL_FAILURES else state.outcome
    if (ending, state.counted) != (episode["terminal_reason"], episode["counted_questions"]):
        raise ValueError(f"the rules give {state.outcome} after {state.counted} counted turns")

    shown, finished = episode["guesser_disclosure"], datetime.fromisoformat(episode["completed_at"])
    tx.add(
        Session,
        edition=EDITION.id,
        opening=[
            {"role": "system", "content": shown["system_message"]},
            {"role": "user", "content": shown["begin_message"]},
        ],
        created_at=started,
        expires_at=finished,
        finished_at=finished,
        next_turn=len(turns) + 1,
        counted=state.counted,
        outcome=state.outcome,
        score=rounds.score(EDITION, state),
        reported=_usage_of(episode),
        **session,
    )
    tx.add_all(StoredRuling, rulings)
    tx.add_all(Turn, turns)


def _reply_of(published: Json) -> tuple[bytes, str | None]:
    if published["turn_type"] == "action":
        return published["recorded_output"].encode(), None
    for rejected in published["rejected_outputs"][-1:]:
        return (rejected["text"] or "").encode(), rejected["finish_reason"]
    return b"", "length" if published["violation_kind"] == "output_limit_exceeded" else None


def _ruling_of(published: Json) -> Json:
    unchecked = dict.fromkeys(("snapshot", "start", "end", "fetched_at"))
    excerpts = [
        {"text": each["excerpt"], "url": each["source_url"], "kind": "reported", "title": ""}
        | unchecked
        for each in published["evidence"]
    ]
    basis = "evidence" if excerpts else "none" if published["answer"] == "UNKNOWN" else "knowledge"
    return {
        "answer": published["answer"],
        "basis": basis if published["action"] == "ASK" else None,
        "rationale": records.storable(published["validator_explanation"] or ""),
        "excerpts": excerpts,
    }


def _usage_of(episode: Json) -> Json:
    """A round's published oracle cost includes its Reviewer and Judge."""
    telemetry, contract = episode["telemetry"], episode["contract"]
    return {
        "replies": contract["evaluated_outputs"],
        "valid_replies": contract["valid_outputs"],
        "guesser_seconds": telemetry["guesser"]["latency_ms"] / 1000,
        "costs_usd": {role: float(used["cost_usd"]) for role, used in telemetry.items()},
    }
