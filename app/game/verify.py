"""Checks a saved audit with nothing but the rules. `docs/audits.md` lists the same steps."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import isclose
from typing import Any

from app.game import receipts, scoring, signatures
from app.game.contract import Ask, Guess, Move, Violation, parse
from app.game.editions import EDITIONS
from app.game.rounds import FORFEITS, State, advance, score
from app.game.wire import sha256

Json = Mapping[str, Any]

# The checksum spells these with a decimal point, even when they are whole.
FRACTIONS = {
    "cost_usd",
    "costs_usd",
    "duration_seconds",
    "format_compliance",
    "guesser_seconds",
    "seconds",
    "unitemised_usd",
}
REMEDIES = ("won", "round_excluded", "subject_dropped", "cut_short")
SINCE_SIGNING = "reversed_rescores"  # a field that no audit of an earlier release has
SHIPPED_KINDS = {"q20:description": "description", "q20:dossier": "dossier"}  # by URL


class Unverified(Exception):
    """The first thing in an audit that doesn't hold."""


def verify(audit: Any, kept_receipts: Iterable[str] = (), key: str | None = None) -> str | None:
    """Returns the public key that signed it, if one did. With `key`, that one must have."""
    with _well_formed("audit"):
        _check_kept(kept_receipts, _check_round(_respelt(audit)))
        return _check_signature(audit, key)


def verify_run(
    run: Any, audits: Sequence[Any], kept_receipts: Iterable[str] = (), key: str | None = None
) -> str | None:
    """A run's export: each of its rounds, and the score that they make. Returns as `verify`."""
    chain, signers = [], set()
    with _well_formed("export"):
        for audit in audits:
            try:
                _require("withheld" not in audit, "it is withheld, so it can't be checked")
                chain += _check_round(_respelt(audit))
                signers.add(_check_signature(audit, key))
            except Unverified as error:
                raise Unverified(f"round {audit['id']}: {error}") from error
        _check_run(run, {audit["id"]: audit for audit in audits})
        _check_kept(kept_receipts, chain)
        signer = _check_signature(run, key)
        _require(signers <= {signer}, "the run and its rounds are not signed by one key")
        return signer


def _check_signature(record: Json, key: str | None) -> str | None:
    if "signature" not in record:
        _require(SINCE_SIGNING not in record, "its signature was removed")
        _require(key is None, "it is unsigned, so the referee's key can't vouch for it")
        return None
    _require(signatures.holds(record), "the signature doesn't match: the record was altered")
    signer: str = record["signature"]["public_key"]
    _require(key in (None, signer), f"it is signed by {signer}, which is not the referee's key")
    return signer


@contextmanager
def _well_formed(thing: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise Unverified(f"this is not a whole {thing}: the field {error} is missing") from error
    except (
        ArithmeticError,
        AttributeError,
        IndexError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise Unverified(f"this is not a well-formed {thing}: {error}") from error


def _respelt(value: Any, fraction: bool = False) -> Any:
    """Numbers as the referee spells them: jq and browsers write 1.0 as 1."""
    if isinstance(value, dict):
        return {key: _respelt(each, fraction or key in FRACTIONS) for key, each in value.items()}
    if isinstance(value, list):
        return [_respelt(each) for each in value]
    if type(value) in (int, float) and value % 1 == 0:
        return float(value) if fraction else int(value)
    return value


def _check_kept(kept_receipts: Iterable[str], chain: Sequence[str]) -> None:
    for kept in kept_receipts:
        _require(kept.strip().lower() in chain, f"the receipt {kept} is not in this audit's chain")


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Unverified(otherwise)


def _check_round(audit: Json) -> list[str]:
    """Returns the chain: the commitment, each turn's receipt, and the closing receipt."""
    _require(isinstance(audit, dict), "this is not an audit: it should be a JSON object")
    _require(not audit.get("credit"), "this round was imported, so it has no receipts to check")
    _require(audit["edition"] in EDITIONS, f"edition {audit['edition']} is unknown")
    edition, salt = EDITIONS[audit["edition"]], audit["salt"]
    _require(audit["outcome"], "the round is not over, so it has no closing receipt")
    chain = [receipts.commitment(salt, audit["subject"]["name"])]
    _require(chain[0] == audit["commitment"], "the commitment doesn't match the salt and subject")

    snapshots = {} if audit.get("snapshots") is None else audit["snapshots"]
    for digest, text in snapshots.items():
        _require(text is None or sha256(text) == digest, f"snapshot {digest} was altered")

    state = State()
    for number, turn in enumerate(audit["turns"], 1):
        try:
            _require(turn["turn"] == number, f"it is numbered {turn['turn']}")
            move = _check_move(turn)
            chain.append(_check_receipt(turn, salt, chain[-1]))
            _check_excerpts(turn, snapshots)
            state, reply = advance(edition, state, move, turn["reply"])
            _require(turn["reply"] == reply, f"the rules give the reply {reply}")
            _require(turn.get("counted", state.counted) == state.counted, "the count is wrong")
        except (Unverified, ValueError) as error:
            raise Unverified(f"turn {number}: {error}") from error

    if state.outcome is None:
        _require(audit["outcome"] in FORFEITS, "the turns stop before the round's outcome")
        state = State(state.counted, outcome=audit["outcome"])
    _require(audit["outcome"] == state.outcome, f"the rules give the outcome {state.outcome}")
    points = score(edition, state)
    _require(audit["score"] == points, f"the rules give the score {points}")
    _require(audit.get("counted", state.counted) == state.counted, "the round's count is wrong")
    _require(audit.get("limit", edition.limit) == edition.limit, f"the limit is {edition.limit}")
    used = {e["snapshot"] for turn in audit["turns"] for e in _passages(turn)}
    _require(snapshots.keys() <= used, "it holds a snapshot that none of its rulings used")
    _check_rescores(audit)
    chain.append(
        receipts.closing_receipt(
            salt, chain[-1], edition=edition.id, outcome=audit["outcome"], score=audit["score"]
        )
    )
    _require(chain[-1] == audit["closing_receipt"], "the closing receipt doesn't match")
    if "checksum" in audit or "signature" in audit:
        _require(
            audit["checksum"] == receipts.checksum(audit),
            "the checksum doesn't match: a field outside the receipts was altered",
        )
    return chain


def _check_rescores(audit: Json) -> None:
    rescores = audit.get("rescores", ())
    for each in [*rescores, *audit.get("reversed_rescores", ())]:
        _check_rescore(audit, each)
    won = [each["score"] for each in rescores if each["remedy"] == "won"]
    corrected, excluded = min(won, default=audit["score"]), len(won) < len(rescores)
    _require(
        (audit.get("corrected_score", corrected), audit.get("excluded", excluded))
        == (corrected, excluded),
        "the corrected score doesn't follow from the appeals",
    )


def _check_rescore(audit: Json, rescore: Json) -> None:
    remedy, number, turns = rescore["remedy"], rescore["turn"], audit["turns"]
    _require(remedy in REMEDIES, f"no appeal has the remedy {remedy}")
    _require(remedy == "won" or audit["run"], "an appeal took a practice round out of a run")
    if remedy == "subject_dropped" and number is None:
        return
    _require(number in range(1, len(turns) + 1), f"an appeal names turn {number}, which it lacks")
    if remedy == "won":
        is_guess = isinstance(_check_move(turns[number - 1]), Guess)
        _require(is_guess, f"an appeal wins at turn {number}, which is no guess")
        # A right guess is free, so the round scores what had been spent before it.
        spent = turns[number - 2]["counted"] if number > 1 else 0
        _require(rescore["score"] == spent, f"a win at turn {number} scores {spent}")


def _check_run(run: Json, audits: Mapping[str, Json]) -> None:
    failure = EDITIONS[run["edition"]].failure_score
    subjects = enumerate(run["subjects"])
    rounds = [(index, each) for index, subject in subjects for each in subject["rounds"]]
    _require(len(rounds) == run["rounds"], f"it lists {len(rounds)} of {run['rounds']} rounds")
    dealt = sorted(each["session"] for _, each in rounds if each["session"])
    _require(dealt == sorted(audits), "its audits are not those of its rounds, one for each")
    counted, as_played = defaultdict(list), defaultdict(list)
    for index, each in rounds:
        score, score_as_played = each["score"], each.get("score_as_played", each["score"])
        if audit := audits.get(each["session"]):
            listed = run["id"], run["edition"], run["subjects"][index]["name"]
            own = audit["run"], audit["edition"], audit["subject"]["name"]
            _require(listed == own, f"{audit['id']} is of another run or subject")
            proved = audit.get("corrected_score", audit["score"]), audit["score"]
            same = (score, score_as_played) == proved and each.get("excluded") == audit.get(
                "excluded"
            )
            _require(same, f"the run's score for {audit['id']} is not its audit's")
        else:
            failed = score == score_as_played == failure
            _require(failed, f"a round that wasn't dealt scores {failure}")
        as_played[index].append(score_as_played)
        if not each.get("excluded"):
            counted[index].append(score)
    _check_mean(run, "score", list(counted.values()))
    _check_mean(run, "score_as_played", list(as_played.values()))


def _check_mean(run: Json, field: str, by_subject: list[list[int]]) -> None:
    mean = scoring.mean([scoring.Sums.of(scores) for scores in by_subject]) if by_subject else None
    given = run.get(field, mean)
    same = given == mean or (mean is not None and isclose(given, mean))
    _require(same, f"its rounds give the {field} {mean}")


def _check_move(turn: Json) -> Move:
    if turn.get("raw_base64") is None:
        raw = turn["raw"].encode()
    else:
        raw = base64.b64decode(turn["raw_base64"], validate=True)
        _require(turn["raw"] == raw.decode(errors="replace"), "raw and raw_base64 differ")
    _require(sha256(raw) == turn["raw_sha256"], "the reply doesn't match its hash")

    move = parse(raw, turn["finish_reason"], turn.get("raw_size"))
    kind = move.kind if isinstance(move, Violation) else None
    _require(turn["violation"] == kind, f"by the contract, its violation is {kind}")
    action = {Ask: "ASK", Guess: "GUESS"}.get(type(move))
    _require(turn.get("action", action) == action, "the action is not the one in the reply")
    played = vars(move) if isinstance(move, Ask | Guess) else {}
    for field in ("question", "name", "description"):
        shown = turn.get(field, played.get(field))
        _require(shown == played.get(field), f"the {field} is not the one in the reply")
    return move


def _check_receipt(turn: Json, salt: str, previous: str) -> str:
    signed = ("turn", "raw_sha256", "reply", "violation", "basis", "excerpts")
    receipt = receipts.turn_receipt(salt, previous, **{field: turn[field] for field in signed})
    _require(receipt == turn["receipt"], "the receipt doesn't match its answer and evidence")
    return receipt


def _passages(turn: Json) -> list[Json]:
    return [*turn["excerpts"], *turn.get("uncited", ())]


def _check_excerpts(turn: Json, snapshots: Json) -> None:
    for excerpt in _passages(turn):
        if kind := excerpt.get("kind"):
            shipped = kind if kind in SHIPPED_KINDS.values() else None
            _require(shipped == SHIPPED_KINDS.get(excerpt["url"]), "an excerpt's kind is wrong")
        digest, start, end = excerpt["snapshot"], excerpt["start"], excerpt["end"]
        _require(
            digest in snapshots,
            f"snapshot {digest} is missing; save the audit with ?include=snapshots",
        )
        text = snapshots[digest]
        if text is None:
            cited = excerpt in turn["excerpts"]
            _require(not cited, f"snapshot {digest} is withheld, so its excerpt can't be checked")
            _require(excerpt["text"] is None, f"snapshot {digest} was removed")
            continue
        _require(
            0 <= start < end <= len(text) and text[start:end] == excerpt["text"],
            f"an excerpt is not the span {start}:{end} of snapshot {digest}",
        )
