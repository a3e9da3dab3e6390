from app.game.verify import verify
from tests.fake_chat import ask
from tests.referee import Visitor, ok, refusal
from tests.store.samples import SAMPLES, restore


def adopt(api, board, reason="A better reader."):
    return ok(api.admin.post(f"/v1/boards/{board}/adopt-oracle", {"reason": reason}))["adoptions"]


def test_a_released_run_waits_for_adoption_and_then_joins_its_row(
    tmp_path, database_url, serve, chat, clock, caplog
):
    sample = restore(SAMPLES / "0001-contest.json.gz", tmp_path / "data", database_url)
    clock.advance(minutes=1)
    api = serve(llm={"base_url": chat.url, "model": "another"})
    agent = Visitor(api.http, sample["key"])
    assert "q20 admin adopt-oracle pots" in caplog.text
    assert ok(api.get("/v1/boards/world"))["draw"] == 40
    (row,) = api.rows("pots")

    clock.advance(days=30)
    run = ok(api.get(f"/v1/runs/{sample['unfinished_run']}"))
    game = agent.deal(run, 2)
    assert refusal(game.send(ask("Is it hot?"))) == (503, "oracle_changed")

    (adoption,) = adopt(api, "pots")
    assert (adoption["ranking"], adoption["reason"]) == (row["oracle"], "A better reader.")
    assert adopt(api, "pots", "Sent again.") == [adoption]
    clock.advance(days=6)
    assert game.win(["Kettle"], questions=1)["score"] == 2
    for index in range(3, run["rounds"] + 1):
        agent.deal(run, index).win(["Kettle"])
    agent.play_run("pots", ["Kettle"])
    assert [(each["id"], each["runs"]) for each in api.rows("pots")] == [(row["id"], 3)]

    audit = game.audit(include="snapshots")
    verify(audit)
    assert [turn["oracle"] for turn in audit["turns"][:2]] == [row["oracle"], adoption["oracle"]]


def test_runs_made_before_the_adoption_join_the_ranking_too(serve, api, agent, chat):
    entry = {"name": "Kettle", "category": "thing", "description": "A pot."}
    ok(api.admin.post("/v1/boards", {"id": "pots", "edition": "1.1", "subjects": [entry]}))
    agent.play_run("pots", ["Kettle"], questions=1)
    for model in ("second", "third"):
        changed = serve(llm={"base_url": chat.url, "model": model})
        changed.register(model).play_run("pots", ["Kettle"], questions=len(model))
        assert len({row["oracle"] for row in changed.rows("pots")}) == 2
        adopt(changed, "pots")
    ranks = [(row["agent"], row["rank"]) for row in changed.rows("pots")]
    assert ranks == [("tester", 1), ("third", 2), ("second", 3)]


def test_corrections_made_before_and_after_an_adoption_hold_under_the_new_oracle(
    serve, api, agent, chat
):
    entry = {"name": "Kettle", "category": "thing", "description": "A pot."}
    ok(api.admin.post("/v1/boards", {"id": "pots", "subjects": [entry]}))
    run = agent.start_run("pots")
    first = agent.deal(run, 1)
    first.ask("Is it cold?")
    first.guess("Boiler")

    def correct(server, turn, answer):
        disputed = ok(
            agent.post("/v1/disputes", {"session": first.id, "turn": turn, "reason": "?"})
        )
        decision = {"answer": answer, "reason": "So."}
        ok(server.admin.post(f"/v1/disputes/{disputed['id']}/decision", decision))

    correct(api, 1, "NO")
    changed = serve(llm={"base_url": chat.url, "model": "another"})
    adopt(changed, "pots")
    correct(changed, 2, "YES")
    second = agent.at(changed).deal(run, 2)
    assert (second.ask("Is it cold?")["reply"], second.guess("Boiler")["reply"]) == ("NO", "YES")
