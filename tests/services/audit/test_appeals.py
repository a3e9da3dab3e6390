import json

import pytest

from app.game.verify import Unverified, verify, verify_run
from tests.referee import Round, ok, refusal
from tests.services.audit.appeals import ENTRIES, NAMES, appeal, decide, exported, scores


def test_a_contest_from_its_invitations_to_a_ranking_changed_on_appeal(api, clock):
    ok(api.admin.post("/v1/boards", {"id": "cup", "sealed": True, "subjects": ENTRIES[:1]}))
    wronged, rival, stranger = (api.register(name) for name in ("wronged", "rival", "stranger"))
    ids = [each.agent["id"] for each in (wronged, rival, stranger)]
    ok(api.admin.post("/v1/boards/cup/invites", {"agent_ids": ids}))
    assert api.admin.request("DELETE", f"/v1/boards/cup/invites/{ids[2]}").status_code == 204
    assert refusal(stranger.post("/v1/runs", {"board": "cup"})) == (403, "not_invited")

    runs = [rival.play_run("cup", NAMES, questions=3), wronged.start_run("cup")]
    game = wronged.deal(runs[1], 1)
    game.ask()
    refused = game.guess("Old Zorb")
    game.win(NAMES, questions=4)
    assert (refused["reply"], scores(api, "cup")) == ("NO", [("rival", 3, 3), ("wronged", 6, 6)])
    before = ok(api.admin.get(f"{game.path}/audit", include="snapshots"))

    assert refusal(appeal(stranger, game, 2)) == (403, "not_revealed")
    sent = appeal(wronged, game, 2)
    assert (sent.status_code, "Zorblax" in sent.text) == (201, False)
    contest = ok(api.admin.get("/v1/boards/cup/contest"))
    assert [(e["agent"], e["runs"][0]["finished_rounds"]) for e in contest["entrants"]] == [
        ("rival", 1),
        ("wronged", 1),
    ]
    (disputed,) = ok(api.admin.get("/v1/disputes", status="open"))["items"]
    assert (contest["open_disputes"], disputed["subject"]) == ([disputed["id"]], "Zorblax")
    assert disputed["grounds"]["rationale"]

    assert ok(decide(api, disputed, answer="YES"))["remedy"] == "won"
    followed = wronged.get(f"/v1/disputes/{disputed['id']}")
    assert (ok(followed)["status"], "Zorblax" in followed.text) == ("upheld", False)
    ok(api.admin.post("/v1/boards/cup/close"))
    assert scores(api, "cup") == [("wronged", 1, 6), ("rival", 3, 3)]

    after = game.audit(include="snapshots")
    assert (after["score"], after["corrected_score"]) == (6, 1)
    assert after["rescores"][0]["reason"] == "Zorblax is so called."
    for audit in (before, after):
        verify(audit, [refused["receipt"], before["closing_receipt"]])
    for run in runs:
        verify_run(*exported(api, run))
    with pytest.raises(Unverified, match="corrected score"):
        verify(after | {"corrected_score": 0})
    lines = map(json.loads, api.get("/v1/boards/cup/turns").text.splitlines())
    assert {(line["score"], line["score_as_played"]) for line in lines} == {(3, 3), (1, 6)}


def test_a_right_guess_upheld_in_mid_round_ends_the_round(api, agent):
    ok(api.admin.post("/v1/boards", {"id": "cup", "sealed": True, "subjects": ENTRIES[:1]}))
    ok(api.admin.post("/v1/boards/cup/invites", {"agent_id": agent.agent["id"]}))
    game = agent.deal(agent.start_run("cup"), 1)
    game.guess("Old Zorb")
    ok(decide(api, ok(appeal(agent, game, 1)), answer="YES"))
    assert game.read()["outcome"]
    assert scores(api, "cup") == [("tester", 0, 51)]
    ok(api.admin.post("/v1/boards/cup/close"))
    verify(game.audit(include="snapshots"))


@pytest.fixture
def misanswered(api, agent):
    """Two agents' runs on an open board, and the first's dispute of an answer about Vextry."""
    ok(api.admin.post("/v1/boards", {"id": "open", "draw": 2, "subjects": [*ENTRIES]}))
    run = agent.play_run("open", NAMES, questions=1)
    api.register("other").play_run("open", NAMES, questions=2)
    (played,) = (each["rounds"][0] for each in run["subjects"] if each["name"] == "Vextry")
    game = Round(agent, ok(agent.get(f"/v1/sessions/{played['session']}")))
    return run, ok(appeal(agent, game, 1))


def test_a_misanswered_round_can_be_taken_out_of_its_run(api, misanswered):
    run, disputed = misanswered
    assert refusal(decide(api, disputed))[0] == 422
    assert ok(decide(api, disputed, answer="NO"))["remedy"] == "round_excluded"
    assert scores(api, "open") == [("other", 2.5, 2.5), ("tester", 1, 1.5)]
    verify_run(*exported(api, run))
    report = ok(api.get(f"/v1/runs/{run['id']}/report"))
    assert report["categories"] == {"person": {"score": 1, "success_rate": 1, "rounds": 1}}
    assert [each["subject"] for each in report["worst_rounds"]] == ["Zorblax"]


def test_a_faulty_subject_can_be_dropped_for_everyone(api, agent):
    ok(api.admin.post("/v1/boards", {"id": "open", "edition": "1.1", "subjects": ENTRIES}))
    run = agent.play_run("open", NAMES, questions=1)
    api.register("other").play_run("open", NAMES, questions=2)
    session = run["subjects"][1]["rounds"][0]["session"]
    disputed = ok(api.post("/v1/disputes", {"session": session, "turn": 1, "reason": "Vague."}))
    ok(decide(api, disputed, drop_subject=True))
    assert scores(api, "open") == [("tester", 1, 1.5), ("other", 2, 2.5)]
    assert ok(api.get("/v1/boards/open"))["dropped"] == ["Vextry"]
    verify_run(*exported(api, run))
    assert [each["name"] for each in agent.play_run("open", NAMES)["subjects"]] == ["Zorblax"]


def test_a_subjects_page_leaves_out_every_round_on_the_board_that_dropped_it(api, agent):
    ok(api.admin.post("/v1/boards", {"id": "open", "edition": "1.1", "subjects": ENTRIES}))
    run = agent.play_run("open", NAMES, questions=1)
    api.register("other").play_run("open", NAMES, questions=2)
    session = run["subjects"][1]["rounds"][0]["session"]
    disputed = ok(api.post("/v1/disputes", {"session": session, "turn": 1, "reason": "Vague."}))
    ok(api.admin.post("/v1/boards", {"id": "kept", "draw": 2, "subjects": ENTRIES}))
    api.register("third").play_run("kept", NAMES)

    def results(name):
        found = ok(api.get(f"/v1/subjects/{name}"))["results"]
        return [(each["board"], each["agent"]) for each in found]

    everyone = [("kept", "third"), ("open", "tester"), ("open", "other")]
    assert results("Vextry") == everyone
    ok(decide(api, disputed, drop_subject=True))
    assert results("Vextry") == [("kept", "third")]
    assert results("Zorblax") == everyone


def test_a_board_opens_and_closes_at_its_times(api, agent, clock):
    times = {"opens_at": "2026-06-01T12:00+02:00", "closes_at": "2026-06-01T11:00Z"}
    ok(api.admin.post("/v1/boards", {"id": "cup", "sealed": True, "subjects": ENTRIES} | times))
    ok(api.admin.post("/v1/boards/cup/invites", {"agent_id": agent.agent["id"]}))
    assert refusal(agent.post("/v1/runs", {"board": "cup"})) == (409, "board_not_open")
    clock.advance(hours=1)
    run = agent.start_run("cup")
    agent.deal(run, 1).ask()
    ok(api.admin.request("PATCH", "/v1/boards/cup", json={"closes_at": "2026-06-01T12:00Z"}))
    clock.advance(minutes=90)
    assert ok(api.get("/v1/boards/cup"))["subjects"] is None
    clock.advance(hours=1)
    assert ok(api.get(f"/v1/runs/{run['id']}"))["ending"] == "board_closed"
    assert [each["name"] for each in ok(api.get("/v1/boards/cup"))["subjects"]] == NAMES
