"""Health checks and pruning."""

import pytest
import sqlalchemy as sa

from app.game.verify import verify
from app.store.tables import Recheck, Snapshot, StoredSource, Turn
from tests.fake_chat import ask
from tests.referee import ok, refusal

NOTHING = {"sessions": 0, "rulings": 0, "snapshots": 0}


def played(agent, subject, question="Is it famous?"):
    game = agent.practise(subject)
    game.ask(question)
    game.resign()
    return game


def prune(api, **options):
    return ok(api.admin.post("/v1/prune", options))


def test_old_practice_goes_with_what_only_it_needed(api, agent, clock):
    old = played(agent, "Mario")
    used = {
        each["snapshot"]
        for part in ("excerpts", "uncited")
        for each in old.audit()["turns"][0][part]
    }
    clock.advance(days=29)
    assert prune(api) == NOTHING
    clock.advance(days=2)
    assert prune(api) == NOTHING | {"sessions": 1}
    assert refusal(api.get(f"{old.path}/audit")) == (404, "session_not_found")
    clock.advance(days=30)
    assert prune(api) == {"sessions": 0, "rulings": 1, "snapshots": len(used)}
    verify(played(agent, "Mario").audit(include="snapshots"), [])


def test_what_a_run_a_dispute_a_recheck_or_a_kept_audit_needs_is_kept(api, agent, clock):
    run = agent.start_run()
    ranked = agent.deal(run, 1)
    ranked.ask()
    ok(agent.post(f"/v1/runs/{run['id']}/resign"))
    disputed, rechecked, withheld, plain = (played(agent, "Mario", f"Is it {n}?") for n in range(4))
    for answer in ("NO", "UNKNOWN"):
        raised = ok(api.post("/v1/disputes", {"session": disputed.id, "turn": 1, "reason": "Hm."}))
        ok(
            api.admin.post(
                f"/v1/disputes/{raised['id']}/decision", {"answer": answer, "reason": "So."}
            )
        )
    ok(api.admin.post(f"{withheld.path}/withhold", {"reason": "On request."}))
    with api.app.state.referee.db.transaction() as tx:
        ruling = tx.one(Turn, session_id=rechecked.id).ruling_id
        found = {"answer": "YES", "rationale": "", "agrees": True, "supported": None}
        tx.add(
            Recheck(
                ruling_id=ruling, model="m", oracle_id=run["oracle"], created_at=clock(), **found
            )
        )
    clock.advance(days=29)
    recent, going_on = played(agent, "Mario", "Is it 3?"), played(agent, "Garfield")
    clock.advance(days=40)

    def audits():
        kept = (ranked, disputed, rechecked, withheld, recent, going_on)
        return [ok(api.admin.get(f"{game.path}/audit", include="snapshots")) for game in kept]

    before = audits()
    assert prune(api, days=50) == NOTHING | {"sessions": 1}
    assert api.get(f"{plain.path}/audit").status_code == 404
    assert audits() == before
    assert agent.practise().ask("Is it 0?")["reply"] == "UNKNOWN"


def test_a_page_is_kept_while_it_is_fresh_or_withheld(api, clock):
    with api.app.state.referee.db.transaction() as tx:
        tx.add(Snapshot(sha256="fetched", content=b""))
        tx.add(Snapshot(sha256="withheld", content=b"", withheld_reason="On request."))
        tx.add(StoredSource(key="page", documents=[{"snapshot": "fetched"}], fetched_at=clock()))
    assert prune(api, days=0) == NOTHING
    clock.advance(days=31)
    assert prune(api, days=0) == NOTHING | {"snapshots": 1}


@pytest.mark.parametrize("database_url", [None], ids=["sqlite"])  # only it can be given a size
def test_health_fails_while_the_disk_is_full(api, agent):
    game, engine, limit = agent.practise(), api.app.state.referee.db.engine, [1]

    @sa.event.listens_for(engine, "checkout")
    def cap_the_file(connection, *_):
        connection.execute(f"PRAGMA max_page_count={limit[0]}")  # never below its present size

    big = ask("Is it " + "very " * 190 + "big?")
    while (response := game.send(big)).is_success:
        pass
    assert refusal(response) == (503, "database_unavailable")
    assert [refusal(api.get("/healthz")) for _ in range(2)] == [(503, "database_unavailable")] * 2
    limit[0] = 10**9
    assert api.get("/healthz").is_success
    assert game.send(big).is_success
