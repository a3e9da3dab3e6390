import json
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.game.contract import Ask, Guess, Violation, parse
from app.game.conversation import conversation, opening, system_message, variation_token
from app.game.editions import EDITIONS
from app.game.rounds import State, advance, score
from tests.shared import DATA, needs_data

FIRST, SECOND = EDITIONS["1.0"], EDITIONS["1.1"]
ASK, BAD = (Ask("Is it?"), "NO"), (Violation("invalid_json", ""), None)


def guessed(answer):
    return Guess("Someone", "Somebody"), answer


def play(moves, edition=FIRST):
    state, reply = State(), None
    for move, answer in moves:
        state, reply = advance(edition, state, move, answer)
    return state.outcome, state.counted, score(edition, state), reply


@pytest.mark.parametrize(
    ("moves", "ending"),
    [
        ([guessed("YES")], ("success", 0, 0, "YES")),
        ([ASK, BAD, guessed("NO"), guessed("YES")], ("success", 3, 3, "YES")),
        ([(Ask("Is it Mario?"), "YES")], (None, 1, None, "YES")),
        ([ASK] * 50 + [guessed("YES")], ("success", 50, 50, "YES")),
        ([ASK] * 50 + [guessed("NO")], ("limit_exhausted", 50, 51, "NO")),
        ([ASK] * 50 + [guessed("UNKNOWN")], ("validator_unknown", 50, 51, "UNKNOWN")),
        ([ASK, guessed("UNKNOWN")], ("validator_unknown", 2, 51, "UNKNOWN")),
        ([BAD] * 5, ("too_many_format_errors", 5, 51, "FORMAT_ERROR")),
        ([BAD] * 4 + [ASK] + [BAD] * 4, (None, 9, None, "FORMAT_ERROR")),
        ([ASK] * 45 + [BAD] * 5, ("too_many_format_errors", 50, 51, "FORMAT_ERROR")),
        ([ASK] * 51, ("ask_after_limit", 50, 51, None)),
        ([ASK] * 46 + [BAD] * 5, ("invalid_final_reply", 50, 51, None)),
    ],
)
def test_counting_and_endings(moves, ending):
    assert play(moves) == ending


def test_only_edition_1_1_has_rather_answers_and_it_is_shorter():
    rather = (Ask("Is it?"), "RATHER_NO")
    assert play([rather] * 40 + [guessed("NO")], SECOND) == ("limit_exhausted", 40, 41, "NO")
    assert "RATHER_NO" in system_message(SECOND)
    assert "RATHER" not in system_message(FIRST)
    for edition, move in [(FIRST, rather), (SECOND, guessed("RATHER_YES"))]:
        with pytest.raises(ValueError, match="has no answer"):
            play([move], edition)


def test_variation_tokens_are_the_published_ones():
    tokens = [variation_token(number) for number in range(1, 6)]
    assert tokens == ["EAQCORIU", "BKXG3AZI", "AMZAISLM", "BYOMPCJW", "XSZW5TRZ"]


@given(st.lists(st.sampled_from([ASK, ASK, BAD, guessed("NO")]), min_size=41, max_size=41))
def test_every_round_ends_in_time_and_each_conversation_extends_the_last(moves):
    state, played = State(), []
    before = first = opening(SECOND, "thing", 1)
    for move, answer in moves:
        state, reply = advance(SECOND, state, move, answer)
        played.append((move, reply))
        now = conversation(first, played)
        assert now[: len(before)] == before
        before = now
        if state.outcome:
            break
    assert score(SECOND, state) == 41
    assert state.counted <= 40


@needs_data
def test_all_published_rounds_replay_to_their_counts_and_outcomes():
    outcomes = Counter()
    for file in (DATA / "deep20bench/runs").glob("*/subjects/*/episodes/*.json"):
        episode = json.loads(file.read_bytes())["episode"]
        state = State()
        for turn in episode["turns"]:
            if turn["turn_type"] == "action":
                move = parse(turn["recorded_output"].encode())
            else:
                rejected = (turn["rejected_outputs"] or [{"finish_reason": "length"}])[-1]
                move = parse(rejected.get("text", "").encode(), rejected["finish_reason"])
                assert move.kind == turn["violation_kind"]
            state, _ = advance(FIRST, state, move, turn.get("answer"))
            assert state.counted == turn["counted_questions"]
        if len(episode["turns"]) < episode["total_turns"]:  # the last ASK isn't published
            state, _ = advance(FIRST, state, *ASK)
        theirs = state.outcome
        if theirs in ("too_many_format_errors", "ask_after_limit", "invalid_final_reply"):
            theirs = "guesser_protocol_failure"
        assert (theirs, state.counted) == (episode["terminal_reason"], episode["counted_questions"])
        outcomes[state.outcome] += 1
    assert outcomes.total() == 315
    assert outcomes["ask_after_limit"] == 7


@needs_data
@pytest.mark.parametrize(
    ("name", "unpublished", "outcome"),
    [("mario", [], "limit_exhausted"), ("stephen-king", [ASK], "ask_after_limit")],
)
def test_the_two_transcripts_end_as_the_rules_say(name, unpublished, outcome):
    text = (DATA / f"transcripts/{name}-round-4.txt").read_text("utf-8")
    moves = []
    for block in re.split(r"^1 · Guesser ", text, flags=re.MULTILINE)[1:]:
        if block.startswith("reply rejected"):
            moves.append(BAD)
        else:
            raw = re.search(r'^\{"result".*', block, re.MULTILINE)[0]
            moves.append(
                (parse(raw.encode()), re.search(r"2 · .* returns (\w+)", block)[1].upper())
            )
    assert play(moves + unpublished)[:3] == (outcome, 50, 51)
