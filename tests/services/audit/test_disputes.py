import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.game.verify import Unverified, verify
from tests.referee import ok, refusal


@pytest.fixture
def game(agent):
    game = agent.practise()
    game.ask("Is he a dentist?")
    game.send("prose")
    game.guess("Jumpman")
    game.guess("Mario")
    return game


def dispute(visitor, session_id, turn=1, reason="He isn't."):
    return visitor.post("/v1/disputes", {"session": session_id, "turn": turn, "reason": reason})


def decide(api, disputed, answer):
    body = {"answer": answer, "reason": "The source says so."}
    return api.admin.post(f"/v1/disputes/{disputed['id']}/decision", body)


def test_a_superseded_ruling_changes_later_play_and_leaves_the_past(api, agent, game, chat, clock):
    before, disputed = game.audit(), ok(dispute(api, game.id))
    assert ok(api.get("/v1/disputes"))["items"] == []
    (listed,) = ok(api.admin.get("/v1/disputes", status="open"))["items"]
    assert listed | {"grounds": None} == disputed
    assert listed["grounds"]["excerpts"] == before["turns"][0]["excerpts"]
    assert refusal(decide(api, disputed, "RATHER_NO"))[0] == 422
    assert ok(decide(api, disputed, "NO"))["status"] == "upheld"
    assert refusal(decide(api, disputed, "YES")) == (409, "dispute_decided")

    chat.respond = None
    clock.advance(days=400)
    later = agent.practise()
    assert later.ask("is he a dentist")["reply"] == "NO"
    later.resign()
    assert later.audit()["flags"] == ["correction"]

    after = game.audit(include="snapshots")
    verify(after, [before["closing_receipt"]])
    turn = after["turns"][0]
    assert (turn["reply"], turn["superseded_answer"], after["flags"]) == (
        "YES",
        "NO",
        ["superseded"],
    )
    assert turn["decisions"][0]["decision"] == "The source says so."
    assert [each["new_answer"] for each in ok(api.get("/v1/disputes"))["items"]] == ["NO"]


def test_corrections_of_one_ruling_may_arrive_together(api, agent, game):
    disputes = [ok(dispute(api, game.id, reason=reason)) for reason in "ABCD"]
    with ThreadPoolExecutor(len(disputes)) as pool:
        decided = list(pool.map(lambda disputed: decide(api, disputed, "NO"), disputes))
    assert [ok(each)["status"] for each in decided] == ["upheld"] * len(disputes)
    assert agent.practise().ask("Is he a dentist?")["reply"] == "NO"


def test_a_verdict_on_a_guess_can_be_corrected(api, agent, game):
    disputed = ok(dispute(agent, game.id, turn=3))
    assert (disputed["agent"], disputed["name"], disputed["answer"]) == ("tester", "Jumpman", "NO")
    ok(decide(api, disputed, "YES"))
    assert agent.practise().guess("Jumpman")["outcome"] == "success"
    assert game.audit()["score"] == 3


def test_a_rejected_dispute_changes_nothing(api, agent, game):
    assert ok(decide(api, ok(dispute(api, game.id)), None))["status"] == "rejected"
    assert game.audit()["flags"] == []
    assert agent.practise().ask("Is he a dentist?")["reply"] == "YES"


def test_a_dispute_sent_twice_is_one_and_shows_on_its_turn(api, game):
    assert ok(dispute(api, game.id)) == ok(dispute(api, game.id))
    assert [turn["open_disputes"] for turn in game.audit()["turns"]] == [1, 0, 0, 0]


def test_only_an_answered_turn_can_be_disputed(api, game):
    assert {refusal(dispute(api, game.id, turn))[0] for turn in (2, 9)} == {422}


def test_a_correction_flags_the_runs_that_it_touched_and_keeps_their_scores(api, agent):
    entry = {"name": "Kettle", "category": "thing", "description": "A pot."}
    ok(api.admin.post("/v1/boards", {"id": "pots", "subjects": [entry]}))
    run = agent.play_run("pots", ["Kettle"], questions=1)
    ok(decide(api, ok(dispute(api, run["subjects"][0]["rounds"][0]["session"])), "NO"))
    flagged = ok(api.get(f"/v1/runs/{run['id']}"))
    assert (flagged["flags"]["superseded"], flagged["score"]) == (5, run["score"])
    assert flagged["subjects"][0]["rounds"][4]["flags"] == ["superseded"]


def test_a_subjects_rulings_can_be_searched(api, agent, game):
    agent.practise().ask("Is he a hidden dentist?")
    (found,) = ok(api.get("/v1/rulings", subject="mario", q="DENTIST he"))["items"]
    assert (found["question"], found["session"], found["turn"]) == ("Is he a dentist?", game.id, 1)
    assert ok(api.get("/v1/rulings", subject="mario", q="%"))["items"] == []
    (result,) = ok(api.get("/v1/subjects/Mario"))["results"]
    assert (result["agent"], result["rounds"], result["score"]) == ("tester", 1, 3)


def test_a_withheld_round_keeps_its_hash_and_can_be_restored(api, game):
    receipt = game.audit()["closing_receipt"]
    ok(decide(api, ok(dispute(api, game.id)), None))
    ok(api.admin.post(f"{game.path}/withhold", {"reason": "Abusive."}))
    hidden = api.get(f"{game.path}/audit")
    assert refusal(hidden) == (451, "withheld")
    assert "Abusive." in hidden.text
    assert receipt in hidden.text
    assert (
        "dentist" not in api.get("/v1/rulings", subject="Mario").text + api.get("/v1/disputes").text
    )
    ok(api.admin.post(f"{game.path}/withhold", {"reason": None}))
    assert game.audit()["closing_receipt"] == receipt


def test_a_withheld_snapshot_keeps_its_hash_but_none_of_its_text(api, game):
    excerpt = game.audit()["turns"][0]["excerpts"][0]
    ok(api.admin.post(f"/v1/snapshots/{excerpt['snapshot']}/withhold", {"reason": "Not ours."}))
    assert refusal(api.get(f"{game.path}/snapshots/{excerpt['snapshot']}")) == (451, "withheld")
    audit = game.audit(include="snapshots")
    assert audit["turns"][0]["excerpts"][0] == excerpt | {"text": None}
    assert excerpt["text"] not in json.dumps([audit["turns"], audit["snapshots"]])
    with pytest.raises(Unverified, match="withheld"):
        verify(audit)
