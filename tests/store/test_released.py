"""What a released schema stored still opens, and reads the same."""

import pytest

from app.game.verify import verify
from tests.referee import Round, Visitor, ok, refusal
from tests.store.samples import SAMPLES, restore

FREE_TO_CHANGE = {"checksum", "current"}  # a later release may add fields, and has its own oracle


def assert_holds(now, then, where):
    if isinstance(then, dict):
        for key in then.keys() - FREE_TO_CHANGE:
            assert_holds(now[key], then[key], f"{where} {key}")
    elif isinstance(then, list):
        if where == "/v1/boards items":  # a later release may add boards of its own
            now = [board for board in now if board["id"] in {old["id"] for old in then}]
        for new, old in zip(now, then, strict=True):
            assert_holds(new, old, where)
    else:
        assert now == then, where


@pytest.mark.parametrize("file", sorted(SAMPLES.iterdir()), ids=lambda file: file.name)
def test_a_released_database_opens_whole(file, tmp_path, database_url, serve, clock):
    sample = restore(file, tmp_path / "data", database_url)
    clock.advance(minutes=1)
    api = serve()
    agent, oracle_id = Visitor(api.http, sample["key"]), api.app.state.referee.oracle_id
    for path, then in sample["replies"].items():
        now = ok(agent.get(path))
        if "waiting_since" in then and then["status"] == "active":  # for a new oracle's adoption
            assert bool(now["waiting_since"]) == (now["oracle"] != oracle_id)
            then["waiting_since"] = now["waiting_since"]
        assert_holds(now, then, path)
        if "audit" in path:
            assert verify(then) is None  # unsigned
            verify(now, key=ok(api.get("/v1/signing-key"))["public_key"])
    unfinished = Round(agent, ok(agent.get(sample["unfinished"])))
    ok(unfinished.send(unfinished.opened["pending"]["raw"]))
    assert unfinished.guess("Mario")["score"] == 2


@pytest.mark.parametrize("file", sorted(SAMPLES.glob("*-contest.*")), ids=lambda file: file.name)
def test_a_released_sealed_board_stays_hidden_until_it_closes(
    file, tmp_path, database_url, serve, clock
):
    sample = restore(file, tmp_path / "data", database_url)
    clock.advance(minutes=1)
    api = serve()
    audit = f"{sample['sealed_round']}/audit"
    assert refusal(api.get(audit)) == (403, "not_revealed")
    ok(api.admin.post("/v1/boards/cup/close"))
    verify(ok(api.get(audit, include="snapshots")))


@pytest.mark.parametrize("file", sorted(SAMPLES.iterdir()), ids=lambda file: file.name)
def test_a_released_correction_gains_its_reach(file, tmp_path, database_url, serve, clock):
    sample = restore(file, tmp_path / "data", database_url)
    clock.advance(minutes=1)
    game = Visitor(serve().http, sample["key"]).practise(edition="1.1", spelling=False)
    assert game.ask("IS IT FAMOUS FOR THING 0")["reply"] == "NO"


@pytest.mark.parametrize("file", sorted(SAMPLES.iterdir()), ids=lambda file: file.name)
def test_a_released_database_gains_each_pools_board(file, tmp_path, database_url, serve):
    restore(file, tmp_path / "data", database_url)
    boards = ok(serve().get("/v1/boards"))["items"]
    assert {board["id"] for board in boards if board["pool"]} == {"world", "deep"}
