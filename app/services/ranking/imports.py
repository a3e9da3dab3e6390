"""Deep20Bench's published runs, as `imported` rows on board 1.0.

Each round is replayed through our rules, so a file that disagrees with them is refused.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from app.game import rounds
from app.game.contract import Violation, parse, texts
from app.game.editions import EDITIONS
from app.game.wire import sha256
from app.services import records
from app.services.outcomes import endings
from app.services.ranking import draws
from app.store import search
from app.store.database import Database
from app.store.tables import Agent, Basis, Board, Json, Run, RunRound, Session, StoredRuling, Turn
from app.store.transaction import Transaction

EDITION = EDITIONS["1.0"]
CREDIT = "Deep20Bench, by Patrick Heusser and Markus Tuor (CC BY 4.0)"
PROTOCOL_FAILURES = ("too_many_format_errors", "ask_after_limit", "invalid_final_reply")


class ImportFailure(Exception):
    """One line that names the file and the cause."""


class Imported(NamedTuple):
    model: str
    run_id: str
    new: bool


class Episode(NamedTuple):
    file: Path
    published: Json
    subject_and_round: tuple[str, int]
    usage: Json


def import_runs(db: Database, folder: Path) -> Iterator[Imported]:
    """Each run is imported whole or not at all, and only once."""
    if (folder / "runs").is_dir():
        folder /= "runs"
    files = sorted(folder.glob("*.json"))
    if not files:
        raise ImportFailure(f"{folder} holds no runs: give the folder with one JSON file a run")
    for file in files:
        with _blaming(file), db.transaction() as tx:
            imported = _import_run(tx, json.loads(file.read_bytes())["run"], file.with_suffix(""))
        yield imported


@contextmanager
def _blaming(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ImportFailure(f"can't read {file}: {error.strerror}") from error
    except KeyError as error:
        raise ImportFailure(f"{file} is not as published: it lacks {error}") from error
    except (AttributeError, IndexError, RecursionError, TypeError, ValueError) as error:
        raise ImportFailure(f"{file} is not as published: {error}") from error


def _id(prefix: str, *parts: object) -> str:
    """One published record always gets the same id, so a second import does nothing."""
    return f"{prefix}_{sha256(repr(parts))[:24]}"


def _import_run(tx: Transaction, run: Json, folder: Path) -> Imported:
    run_id, name = _id("run", run["execution_id"]), records.storable(run["model_name"])
    board = tx.one(Board, id=EDITION.id, lock=True)
    if tx.find(Run, id=run_id):
        return Imported(name, run_id, new=False)
    episodes = _episodes(folder)
    _add_unitemised(run, episodes)

    models = {each["role"]: each["requested_model"] for each in run["models"]}
    started = datetime.fromisoformat(run["created_at"])
    finished = datetime.fromisoformat(run["completed_at"])
    agent = Agent(
        id=(agent_id := _id("agt", run["model_id"], name)),
        name=name,
        name_key=agent_id.upper(),  # no registered name can take this: theirs are lower case
        model=models.pop("guesser"),
        tier="imported",
        created_at=started,
    )
    tx.add_if_new(agent)
    oracle = {"models": models, "prompts": {}, "sources": ["Deep20Bench's live web search"]}
    oracle_id = records.save_oracle(tx, oracle)

    keys = draws.subject_keys(tx, board)
    rounds_of = [(key, number + 1) for key in keys for number in range(board.rounds)]
    plan = {
        (records.load_subject(tx, key).name, number): RunRound(
            run_id=run_id, run_index=index, subject_key=key, round=number
        )
        for index, (key, number) in enumerate(rounds_of, 1)
    }
    added = Run(
        id=run_id,
        board_id=board.id,
        agent_id=agent.id,
        oracle_id=oracle_id,
        ranking=oracle_id,
        tier="imported",
        rounds=len(plan),
        created_at=started,
        deadline=finished,
        credit=CREDIT,
    )
    tx.add(added)
    tx.add_missing(list(plan.values()))
    if len(episodes) != len(plan):
        raise ValueError(f"{folder} holds {len(episodes)} rounds, not {len(plan)}")
    for file, episode, (subject, number), usage in episodes:
        with _blaming(file):
            planned = plan.get((subject, number))
            if planned is None:
                raise ValueError(f"board {board.id} has no round {number} on its subject")
            if tx.find(Session, run_id=run_id, run_index=planned.run_index):
                raise ValueError("another file holds the same round")
            _import_round(tx, episode, added, planned, usage)

    # Its own finishing time stands, and the score is ours, from the rounds.
    endings.end_run(tx, added, "completed", finished)
    return Imported(name, run_id, new=True)


def _episodes(folder: Path) -> list[Episode]:
    found = []
    for file in sorted(folder.glob("subjects/*/episodes/*.json")):
        with _blaming(file):
            document = json.loads(file.read_bytes())
            episode, number = document["episode"], int(document["trial_id"].rpartition("-")[2])
            found.append(
                Episode(file, episode, (episode["subject_name"], number), _usage_of(episode))
            )
    return found


def _add_unitemised(run: Json, episodes: list[Episode]) -> None:
    """A run's published totals can exceed its rounds' costs. Its row must show the published."""
    totals = {role: float(usd) for role, usd in run["totals"]["costs_usd"].items()}
    totals["oracle"] = totals["primary_oracle"] + totals["reviewer"] + totals["judge"]
    for role in ("guesser", "oracle", "validator"):
        rest = totals[role] - sum(each.usage["costs_usd"][role] for each in episodes)
        if round(rest, 4):
            for each in episodes:
                each.usage["unitemised_usd"][role] = rest / len(episodes)


def _import_round(tx: Transaction, episode: Json, run: Run, planned: RunRound, usage: Json) -> None:
    session_id = _id("ses", run.id, planned.run_index)
    started = datetime.fromisoformat(episode["started_at"])
    state, turns, rulings = rounds.State(), [], []
    for number, published in enumerate(episode["turns"], 1):
        raw, finish_reason = _reply_of(published)
        kind = published.get("violation_kind")
        move = Violation(kind, "") if kind else parse(raw)
        state, reply = rounds.advance(EDITION, state, move, published.get("answer"))
        ruling_id = None
        if not isinstance(move, Violation):
            ruling_id = _id("rul", session_id, number)
            ruling = StoredRuling(
                id=ruling_id,
                key=ruling_id,
                subject_key=planned.subject_key,
                oracle_id=run.oracle_id,
                search_text=search.words(*texts(move)),
                quoted_text=search.words(*(each["excerpt"] for each in published["evidence"])),
                answer=published["answer"],
                basis=_basis_of(published),
                rationale=records.storable(published["validator_explanation"] or ""),
                excerpts=_excerpts_of(published),
                created_at=started,
            )
            rulings.append(ruling)
        turn = Turn(
            session_id=session_id,
            turn=number,
            raw=raw,
            raw_size=len(raw),
            finish_reason=finish_reason,
            bound_at=started,
            answered_at=started,
            violation=kind,
            reply=reply,
            counted=state.counted,
            ruling_id=ruling_id,
        )
        turns.append(turn)
    if state.outcome is None and state.counted == EDITION.limit:
        state = rounds.State(state.counted, outcome="ask_after_limit")  # that ASK isn't published
    ending = "guesser_protocol_failure" if state.outcome in PROTOCOL_FAILURES else state.outcome
    if (ending, state.counted) != (episode["terminal_reason"], episode["counted_questions"]):
        raise ValueError(f"the rules give {state.outcome} after {state.counted} counted turns")

    shown, finished = episode["guesser_disclosure"], datetime.fromisoformat(episode["completed_at"])
    session = Session(
        id=session_id,
        agent_id=run.agent_id,
        subject_key=planned.subject_key,
        oracle_id=run.oracle_id,
        board_id=run.board_id,
        run_id=run.id,
        run_index=planned.run_index,
        round=planned.round,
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
        reported=usage,
    )
    tx.add(session)
    tx.add_missing(rulings)
    tx.add_missing(turns)


def _reply_of(published: Json) -> tuple[bytes, str | None]:
    if published["turn_type"] == "action":
        return published["recorded_output"].encode(), None
    for rejected in published["rejected_outputs"][-1:]:
        return (rejected["text"] or "").encode(), rejected["finish_reason"]
    return b"", "length" if published["violation_kind"] == "output_limit_exceeded" else None


def _excerpts_of(published: Json) -> list[Json]:
    unchecked = dict.fromkeys(("snapshot", "start", "end", "fetched_at"))
    return [
        {"text": each["excerpt"], "url": each["source_url"], "kind": "reported", "title": ""}
        | unchecked
        for each in published["evidence"]
    ]


def _basis_of(published: Json) -> Basis | None:
    if published["action"] != "ASK":
        return None
    if published["evidence"]:
        return "evidence"
    return "none" if published["answer"] == "UNKNOWN" else "knowledge"


def _usage_of(episode: Json) -> Json:
    """A round's published oracle cost includes its Reviewer and Judge."""
    telemetry, contract = episode["telemetry"], episode["contract"]
    return {
        "replies": contract["evaluated_outputs"],
        "valid_replies": contract["valid_outputs"],
        "guesser_seconds": telemetry["guesser"]["latency_ms"] / 1000,
        "costs_usd": {role: float(used["cost_usd"]) for role, used in telemetry.items()},
        "unitemised_usd": {},
        "calls": {
            role: {
                "calls": used["calls"],
                "tokens": used["total_tokens"],
                "seconds": used["latency_ms"] / 1000,
            }
            for role, used in telemetry.items()
        },
        "formats": episode["guesser_disclosure"]["required_formats"],
    }
