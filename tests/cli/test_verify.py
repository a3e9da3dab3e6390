import copy
import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from app.game import receipts
from app.game.verify import FRACTIONS, Unverified, verify
from app.services.audit.audits import Audit
from tests import fake_chat
from tests import relay as relays
from tests.postgres import free_port
from tests.referee import ok
from tests.web.pages import uphold

relay = relays.relay  # a fixture


@pytest.fixture
def game(agent):
    game = agent.practise()
    game.kept = game.ask("Is he a naïve plumber?")["receipt"]
    game.send(b"\xff prose")
    game.guess("Luigi")
    game.guess("Mario")
    return game


def run(*arguments):
    result = CliRunner().invoke(cli, ["verify", *map(str, arguments)])
    assert len(result.output.splitlines()) == 1, result.output
    return result.exit_code, result.output


def test_a_file_an_audits_url_and_a_pages_url_all_verify(api, game, tmp_path):
    file = tmp_path / "audit.json"
    file.write_text(json.dumps(game.audit(include="snapshots"), indent=2), "utf-16")
    for source in (file, f"{api.url}{game.path}/audit", f"{api.url}/sessions/{game.id}"):
        assert run(source, "--receipt", game.kept)[0] == 0
    code, line = run(file, "--receipt", "0" * 64)
    assert (code, "not in this audit's chain" in line) == (1, True)


def test_what_cannot_be_checked_gets_one_line_that_says_why(api, agent, game, tmp_path):
    whole = json.dumps(game.audit(include="snapshots"))
    files = {
        whole[:-1]: "not a whole JSON",
        "": "not a whole JSON",
        "[" * 100_000: "not a whole JSON",
        '{"score": 0,' + whole[1:]: "is given twice",
        "[]": "JSON object",
        "{}": "missing",
        json.dumps(game.audit()): "include=snapshots",
    }
    for text, cause in files.items():
        (tmp_path / "audit.json").write_text(text)
        code, line = run(tmp_path / "audit.json")
        assert (code, cause in line) == (1, True), line
    assert "can't read" in run(tmp_path)[1]
    assert "still hidden" in run(f"{api.url}{agent.practise().path}/audit")[1]


def test_a_download_follows_a_redirect_and_stops_at_the_limit(api, game, relay, monkeypatch):
    moved = {"Location": f"{api.url}{game.path}/audit?include=snapshots"}
    relay.faults = {"GET saved.json": [(302, moved, b"")]}
    assert run(f"{relay.url}/saved.json")[0] == 0
    assert "can't reach" in run(f"http://127.0.0.1:{free_port()}/saved.json")[1]
    assert "not a usable URL" in run("http://[")[1]
    monkeypatch.setattr("app.cli.verify.MAX_AUDIT_BYTES", 100)
    assert "too large" in run(f"{api.url}/sessions/{game.id}")[1]


def rewritten(text, number):
    """As a tool that has one type for all numbers writes it."""
    return json.dumps(json.loads(text, parse_float=number, parse_int=number), indent=1)


def like_jq(text):
    return int(float(text)) if float(text).is_integer() else float(text)


@pytest.mark.parametrize("number", [like_jq, float])
def test_an_audit_verifies_however_its_numbers_are_spelt(agent, chat, tmp_path, number):
    chat.respond = fake_chat.referee(cost=1.0)
    game = agent.practise()
    game.win(questions=1, cost_usd=2, tokens=7)
    text = rewritten(json.dumps(game.audit(include="snapshots")), number)
    (tmp_path / "audit.json").write_text(text)
    assert run(tmp_path / "audit.json")[0] == 0


def test_the_verifier_knows_every_field_that_holds_a_fraction():
    schema = Audit.model_json_schema()
    fields = (
        each
        for model in (schema, *schema["$defs"].values())
        for each in model["properties"].items()
    )
    assert {name for name, kind in fields if '"number"' in json.dumps(kind)} == FRACTIONS


def test_a_runs_export_verifies_with_its_score_and_no_round_can_go(api, agent, tmp_path):
    entry = {"name": "Kettle", "category": "thing", "description": "A pot."}
    ok(api.admin.post("/v1/boards", {"id": "pots", "edition": "1.1", "subjects": [entry]}))
    started, file = agent.start_run("pots"), tmp_path / "run.jsonl"
    kept = agent.deal(started, 1).win(["Kettle"], questions=2)["receipt"]
    agent.deal(started, 2).win(["Kettle"])
    ok(agent.post(f"/v1/runs/{started['id']}/resign"))
    lines = api.get(f"/v1/runs/{started['id']}/export", include="snapshots").text.splitlines()
    for text in ("\n".join(rewritten(line, like_jq) for line in lines), f"[{','.join(lines)}]"):
        file.write_text(text)
        code, line = run(file, "--receipt", kept)
        assert (code, f"3 rounds, given_up, score {43 / 3};" in line) == (0, True), line
    assert run(f"{api.url}/runs/{started['id']}")[0] == 0

    head, first, second = lines
    forgeries = {
        "give the score": [json.dumps(json.loads(head) | {"score": 1}), first, second],
        "not its audit's": [head.replace('"score":2,', '"score":1,'), first, second],
        "wasn't dealt": [head.replace('"score":41,', '"score":1,'), first, second],
        "not those of its rounds": [head, first],
        "receipt doesn't match": [head, *(x.replace('"YES"', '"NO"') for x in (first, second))],
    }
    for cause, forged in forgeries.items():
        file.write_text("\n".join(forged))
        code, line = run(file)
        assert (code, cause in line) == (1, True), line


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else ()
    for key, child in enumerate(value) if isinstance(value, list) else children:
        yield (*path, key)
        yield from places(child, (*path, key))


def edited(audit, path, edit):
    audit = holder = copy.deepcopy(audit)
    for key in path[:-1]:
        holder = holder[key]
    edit(holder, path[-1])
    return audit


def test_changing_or_removing_any_one_value_fails(game):
    audit = game.audit(include="snapshots")

    def alter(holder, key):
        value = holder[key]
        holder[key] = (
            value + (" " if isinstance(value, str) else 1) if type(value) in (str, int) else "x"
        )

    for path in places(audit):
        for edit in (alter, lambda holder, key: holder.pop(key)):
            with pytest.raises(Unverified):
                verify(edited(audit, path, edit))


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        (("subject", "name"), "Luigi", "commitment"),
        (("turns", 0, "reply"), "NO", "turn 1: the receipt"),
        (("turns", 0, "question"), "Is he tall?", "turn 1: the question"),
        (("turns", 2, "raw"), "{}", "turn 3: the reply doesn't match its hash"),
        (("turns", 0, "excerpts", 0, "text"), "He is.", "turn 1: an excerpt"),
        (("turns", 0, "excerpts", 0, "url"), "https://a.example", "turn 1: the receipt"),
        (("turns",), [], "the turns stop"),
        (("outcome",), "resigned", "outcome success"),
        (("score",), 1, "score 3"),
    ],
)
def test_the_first_failure_is_named_even_if_the_checksum_is_forged(game, path, value, named):
    forged = edited(
        game.audit(include="snapshots"), path, lambda at, key: at.__setitem__(key, value)
    )
    with pytest.raises(Unverified, match=named):
        verify(forged | {"checksum": receipts.checksum(forged)})


def as_released(audit):
    """Without what signing brought, and without the checksum, which anyone can delete."""
    return {
        k: v for k, v in audit.items() if k not in ("signature", "checksum", "reversed_rescores")
    }


@pytest.mark.parametrize(
    ("appeal", "named"),
    [
        ({"remedy": "won", "turn": 1, "score": 0}, "turn 1, which is no guess"),
        ({"remedy": "won", "turn": 2, "score": 1}, "turn 2, which is no guess"),
        ({"remedy": "won", "turn": 0, "score": 0}, "turn 0, which it lacks"),
        ({"remedy": "won", "turn": 3, "score": 0}, "a win at turn 3 scores 2"),
        ({"remedy": "round_excluded", "turn": 1, "score": None}, "a practice round"),
        ({"remedy": "pardon", "turn": 1, "score": None}, "no appeal has the remedy"),
    ],
)
def test_an_appeal_against_the_rules_is_refused_even_unsigned(game, appeal, named):
    forged = as_released(game.audit(include="snapshots"))
    with pytest.raises(Unverified, match=named):
        verify(forged | {"rescores": [appeal], "corrected_score": appeal["score"]}, [game.kept])


def test_a_dossiers_excerpt_cannot_pass_for_an_articles_even_unsigned(game):
    forged = as_released(game.audit(include="snapshots"))
    forged["turns"][0]["excerpts"][0]["kind"] = "wikipedia"
    with pytest.raises(Unverified, match="kind is wrong"):
        verify(forged)


def test_the_key_is_the_published_one_or_the_one_given(api, game, tmp_path):
    file, saved = tmp_path / "audit.json", tmp_path / "key.json"
    file.write_text(json.dumps(game.audit(include="snapshots")))
    saved.write_bytes(api.get("/v1/signing-key").content)
    key = json.loads(saved.read_text())["public_key"]
    ways = [(file, "--key", each) for each in (key, key.upper(), saved, api.url)]
    for arguments in [*ways, [f"{api.url}/sessions/{game.id}"]]:
        code, line = run(*arguments)
        assert (code, f"Signed by the referee's key {key}" in line) == (0, True), line
        assert "forged" not in line
    wrong = {"ab" * 32: "not the referee's key", "abc": "--key takes", file: "not a signing key"}
    for given, cause in wrong.items():
        code, line = run(file, "--key", given)
        assert (code, cause in line) == (1, True), line


def test_a_referee_is_held_to_the_key_that_it_publishes(api, game, relay):
    url = f"{relay.url}/sessions/{game.id}"
    relay.faults = {"GET signing-key": [(200, {}, json.dumps({"public_key": "ab" * 32}).encode())]}
    assert "not the referee's key" in run(url)[1]
    unsigned = json.dumps(as_released(game.audit(include="snapshots"))).encode()
    relay.faults = {"GET audit": [(200, {}, unsigned)]}
    assert "not verified: it is unsigned" in run(url)[1]
    earlier_release = [(404, {}, api.get("/v1/no-such-route").content)]
    relay.faults = {"GET audit": [(200, {}, unsigned)], "GET signing-key": earlier_release}
    code, line = run(url)
    assert (code, "It is unsigned" in line) == (0, True), line


def test_without_the_key_it_says_what_could_be_forged_and_credits_no_appeal(api, game, tmp_path):
    uphold(api, game, turn=3, answer="YES", rescore=True)
    audit, file = game.audit(include="snapshots"), tmp_path / "audit.json"
    for record, said in ((as_released(audit), "It is unsigned"), (audit, "give --key")):
        file.write_text(json.dumps(record))
        code, line = run(file, "--receipt", game.kept)
        assert (code, said in line, "Not checked: that the referee made it" in line) == (0, 1, 1)
        assert "score 3 as played (it claims 2 after appeals)" in line
    assert "score 2 (3 as played)" in run(file, "--key", api.url)[1]


def test_the_documented_test_vector_verifies():
    page = (Path(__file__).parents[2] / "docs/audits.md").read_text("utf-8")
    vector = json.loads(re.search(r"## Test vector.*?```json\n(.*?)```", page, re.DOTALL)[1])
    assert verify(vector) == vector["signature"]["public_key"]
    with pytest.raises(Unverified):
        verify(vector | {"score": 0})
