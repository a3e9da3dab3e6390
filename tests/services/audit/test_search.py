"""Searching a subject's rulings."""

import json

import pytest
import sqlalchemy as sa

from app.main import open_database
from app.store import queries, search
from app.store.tables import StoredRuling
from tests import fake_chat
from tests.referee import ok
from tests.store.samples import SAMPLES, restore

CAT, PLACE, CAFE, TOKYO = "Is it a cat?", "Is it a location?", "Is it in a Café?", "它在东京吗"


@pytest.fixture
def api(serve, chat, tmp_path):
    """Only the ruling on PLACE has an excerpt."""
    lamp = {"name": "Lamp", "category": "thing", "description": "It glows by the harbour."}
    (tmp_path / "catalog.json").write_text(json.dumps([lamp, lamp | {"name": "Torch"}]))
    api = serve(subjects=tmp_path / "catalog.json")
    agent = api.register()
    for name in ("Torch", "Lamp"):
        api.game = agent.practise(name)
        for question in (CAT, PLACE, CAFE, TOKYO):
            chat.respond = fake_chat.referee(cite=[1] if question == PLACE else [])
            api.game.ask(question)
        api.game.resign()
    return api


def found(api, q, subject="Lamp"):
    page = ok(api.get("/v1/rulings", subject=subject, q=q))
    assert page["total"] == len(page["items"])
    return [each["question"] for each in page["items"]]


def test_a_search_finds_whole_words_however_they_are_typed(api):
    expected = {
        **{q: [CAT] for q in ("cat", CAT, '"a cat"', "“CAT”,", "cat* ^a", "cat\t(it)")},
        **{q: [] for q in ("ca", "cat OR location", "cat NOT", "%", '"', "_", "x" * 1000)},
        "cafe": [CAFE],
        "东京": [TOKYO],
        "harbour": [PLACE],
        "location harbour": [PLACE],
        " ".join(map(str, range(270))): [],
    }
    assert {q: found(api, q) for q in expected} == expected
    assert found(api, "cat", subject="Nobody") == []
    first = ok(api.get("/v1/rulings", subject="Lamp", q="is it", limit=2))
    assert (len(first["items"]), first["total"]) == (2, 3)


def test_a_withheld_snapshots_words_find_nothing(api):
    (excerpt,) = api.game.audit()["turns"][1]["excerpts"]
    ok(api.admin.post(f"/v1/snapshots/{excerpt['snapshot']}/withhold", {"reason": "Not ours."}))
    assert (found(api, "harbour"), found(api, "location")) == ([], [PLACE])


def test_a_search_reads_the_index_and_not_every_ruling(api, database_url):
    db = open_database(api.settings)
    with db.transaction() as tx:
        key = tx.all(StoredRuling)[0].subject_key
        query = sa.select(queries.rulings).where(search.holding(tx, [key], "cat"))
        sql = query.compile(tx.connection, compile_kwargs={"literal_binds": True})
        if database_url:
            tx.execute(sa.text("SET LOCAL enable_seqscan = off"))
        explain = "EXPLAIN" if database_url else "EXPLAIN QUERY PLAN"
        plan = str(tx.connection.exec_driver_sql(f"{explain} {sql}").all())
    db.close()
    assert search.INDEX in plan
    assert "Seq Scan on rulings" not in plan and "SCAN rulings" not in plan


def test_a_released_databases_rulings_are_found(tmp_path, database_url, serve):
    restore(SAMPLES / "0001-contest.json.gz", tmp_path / "data", database_url)
    api = serve()
    everything = ok(api.get("/v1/rulings", subject="Kettle"))["items"]
    cited = next(each for each in everything if each["excerpts"])
    assert cited["question"] in found(api, cited["question"], "Kettle")
    assert cited["question"] in found(api, cited["excerpts"][0]["text"], "Kettle")
