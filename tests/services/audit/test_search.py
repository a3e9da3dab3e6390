"""Searching a subject's rulings."""

import json

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from app.main import open_database
from app.store import queries, search
from app.store.tables import StoredRuling
from tests import fake_chat
from tests.referee import ok, refusal
from tests.store.samples import SAMPLES, restore
from tests.web.pages import HOSTILE, uphold, visit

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


def test_the_exact_question_comes_first_and_every_match_is_paged(api, chat):
    game = api.register("other").practise("Lamp")
    chat.respond = fake_chat.referee(cite=[])
    later = [f"Is it a cat of kind {number}?" for number in range(21)]
    for question in ["A cat, is it?", *later]:
        game.ask(question)
    game.resign()
    assert found(api, "is it a cat") == [CAT, *reversed(later), "A cat, is it?"]

    seen, cursor = [], ""
    while cursor is not None:
        page = ok(api.get("/v1/rulings", subject="Lamp", q=CAT, limit=10, cursor=cursor))
        seen, cursor = seen + [each["question"] for each in page["items"]], page["next"]
    assert seen == found(api, CAT)
    assert refusal(api.get("/v1/rulings", subject="Lamp", q=CAT, cursor="x"))[0] == 422


def test_words_in_quotes_must_come_in_that_order(api):
    expected = {
        **{q: [CAT] for q in ("cat a", '"a cat" it', "“A CAT”", '"cat a')},
        **{q: [] for q in ('"cat a"', '"it cat"', '"harbour the"', '"location it"')},
        '"by the harbour" location': [PLACE],
        '"a cafe"': [CAFE],
    }
    assert {q: found(api, q) for q in expected} == expected


def test_a_page_marks_the_matches(api):
    assert visit(api, "/subjects/Lamp", q='"a CAFE" is').texts("//mark") == ["Is", "a Café"]
    assert visit(api, "/subjects/Lamp", q="harbour").texts("//blockquote//mark") == ["harbour"]
    assert not visit(api, "/subjects/Lamp").find("//mark")


@given(st.text(), st.text(max_size=8))
def test_marking_loses_no_text_and_finds_what_the_search_does(text, typed):
    assert "".join(piece for piece, _ in search.Search(typed).pieces(text)) == text
    assert any(hit for _, hit in search.Search(text).pieces(text)) == bool(search.words(text))


def test_disputes_are_searched_by_subject_move_reason_and_decision(api):
    cat = uphold(api, api.game, 1, reason=f"Lamps never purr. {HOSTILE}", decision="Quite so.")
    cafe = uphold(api, api.game, 3, reason="It stands outside.", decision="So it does.")
    unread = ok(api.post("/v1/disputes", {"session": api.game.id, "turn": 2, "reason": "purr"}))

    def ids(q, visitor=api):
        return [each["id"] for each in ok(visitor.get("/v1/disputes", q=q))["items"]]

    assert ids("lamp") == [cafe["id"], cat["id"]]
    assert ids("PURR") == ids('"quite so"') == ids("lamp cat") == [cat["id"]]
    assert ids("cafe") == [cafe["id"]]
    assert ids('"so quite"') == ids("%") == ids("torch") == []
    assert ids("purr", api.admin) == [unread["id"], cat["id"]]
    page = visit(api, "/disputes", q="purr script")
    assert page.texts("//mark") == ["purr", "script", "script"]
    assert HOSTILE in page.text and not page.find("//main//img")
    assert "No decided dispute holds" in visit(api, "/disputes", q="torch").text
