import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.game.contract import Ask, Guess, Violation, action_schema, parse, serialise
from tests.fake_chat import ask, guess

ASK = json.dumps(ask("Is it red?")).encode()


def with_fields(**fields):
    return json.dumps({"result": ask("Is it red?")["result"] | fields}).encode()


def test_valid_replies_are_trimmed():
    assert parse(b" \n" + json.dumps(ask("  Is it red? ")).encode() + b"\r\n") == Ask("Is it red?")
    assert parse(json.dumps(guess(" Zoë ", "A name\n")).encode()) == Guess("Zoë", "A name")


def test_lengths_are_counted_in_code_points_after_trimming():
    assert parse(with_fields(question=" " + "😀" * 1000 + " ")) == Ask("😀" * 1000)
    assert parse(json.dumps(guess("é" * 200)).encode()).name == "é" * 200


def test_the_last_of_duplicate_keys_counts():
    assert parse(ASK.replace(b'"action"', b'"action":"GUESS","action"')) == Ask("Is it red?")


@pytest.mark.parametrize(
    ("kind", "raw"),
    [
        ("invalid_json", b"Is it red?"),
        ("invalid_json", b"```json\n" + ASK + b"\n```"),
        ("invalid_json", ASK + b" Thanks!"),
        ("invalid_json", ASK + ASK),
        ("invalid_json", b"\xef\xbb\xbf" + ASK),
        ("invalid_json", ASK.replace(b"red", b"r\xe9d")),
        ("invalid_json", ASK.decode().encode("utf-16")),
        ("invalid_json", ASK.replace(b"red", b"\\ud800")),
        ("invalid_json", ASK.replace(b"null", b"NaN")),
        ("invalid_json", b"[" * 40 + b"]" * 40),
        ("invalid_json", b"[" * 8000 + b"]" * 8000),
        ("invalid_action", with_fields(question=" \n")),
        ("invalid_action", with_fields(question="x" * 1001)),
        ("invalid_action", json.dumps(guess("x" * 201)).encode()),
        ("invalid_action", with_fields(name="")),
        ("invalid_action", with_fields(action="ask")),
        ("invalid_action", with_fields(action=["ASK"])),
        ("invalid_action", with_fields(reason="why not")),
        ("invalid_action", ASK.replace(b', "name": null', b"")),
        ("invalid_action", ASK[:-1] + b',"more":1}'),
        ("invalid_action", json.dumps(ask("Is it red?")["result"]).encode()),
        ("invalid_action", b"[" + ASK + b"]"),
        ("invalid_action", ASK.replace(b"null", b"9" * 5000)),
        ("output_limit_exceeded", ASK.ljust(16 * 1024 + 1)),
        ("empty_output", b""),
        ("empty_output", b" \n"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_violation_has_its_kind(kind, raw):
    assert parse(raw).kind == kind


def test_a_reply_of_exactly_16_kib_is_read():
    assert parse(ASK.ljust(16 * 1024)) == Ask("Is it red?")


def test_the_finish_reason_overrules_the_text():
    assert parse(ASK, "length").kind == parse(b"", "length").kind == "output_limit_exceeded"
    assert parse(ASK, "content_filter").kind == "incomplete_output"
    assert parse(ASK, "stop") == Ask("Is it red?")


@given(st.binary(max_size=20), st.integers(0, len(ASK)), st.integers(0, 5))
def test_any_damage_gives_a_move_that_can_be_stored(junk, at, cut):
    move = parse(ASK[:at] + junk + ASK[at + cut :])
    assert (move.detail if isinstance(move, Violation) else serialise(move)).encode()


texts = st.text(min_size=1, max_size=200).map(str.strip).filter(bool)


@given(st.builds(Ask, texts) | st.builds(Guess, texts, texts))
def test_a_recorded_action_reads_back_and_fits_the_schema(action):
    assert parse(serialise(action).encode()) == action
    jsonschema.validate(json.loads(serialise(action)), action_schema())


def test_the_schema_is_fit_for_strict_mode():
    schema = action_schema()
    for shape in (schema, *schema["properties"]["result"]["anyOf"]):
        assert shape["type"] == "object"
        assert shape["additionalProperties"] is False
        assert shape["required"] == list(shape["properties"])
    assert "Length" not in json.dumps(schema)
