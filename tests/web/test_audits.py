"""The pages of rounds, snapshots, subjects and disputes."""

from json import dumps

import pytest
from markupsafe import escape

from app.main import open_database
from app.services.ranking.imports import import_runs
from app.web.audits import RULINGS_A_PAGE
from app.web.ranking import ROWS_AT_HOME
from tests import fake_chat
from tests.referee import ok
from tests.shared import DATA, needs_data
from tests.web.pages import HOSTILE, entry, excerpt_path, new_board, uphold, visit


@pytest.fixture
def session(agent):
    """Won, after one question."""
    session = agent.practise()
    session.win(questions=1)
    return session


def test_a_round_shows_all_that_its_audit_holds(api, agent, chat):
    roles = {"oracle": "YES", "reviewer": "NO", "judge": "NO"}
    chat.respond = fake_chat.referee(roles, cost=0.25)
    session = agent.practise(round=4)
    session.ask("Does he wear a red cap?")
    session.send(b"```json\0\xff")
    session.ask("Does he wear a red cap")
    session.guess("Mario", "A plumber")
    audit = session.audit()
    asked = audit["turns"][0]

    page = visit(api, f"/sessions/{session.id}")

    assert "Edition 1.0, round 4" in page.text
    assert page.texts("//dl[@class='stats']//b")[:3] == ["3", "3", "75%"]
    assert "Judge $0.25" in page.text
    assert "1 format error, which used 1 turn." in page.text
    assert "Guesser 4 calls" in page.text and "Judge 1 call," in page.text
    answers = page.texts("//article/header/span")
    assert answers == ["No", "Format error", "No", "Yes"]
    verbatim = page.find("//pre/code/text()")
    assert {asked["recorded"], *(each["content"] for each in audit["opening"])} <= set(verbatim)
    assert "```json⟨U+0000⟩\ufffd" in verbatim
    opinions = page.texts("//*[@id='turn-1']//li/*[self::b or self::span]")
    assert opinions == ["Oracle", "Yes", "Reviewer", "No", "Judge", "No"]
    passages = asked["excerpts"] + asked["uncited"]
    assert page.find("//*[@id='turn-1']//blockquote/a/@href") == [
        f"{excerpt_path(session, passage)}&turn=1#excerpt" for passage in passages
    ]
    dossiers = sum(passage["kind"] == "dossier" for passage in passages)
    assert page.texts("//*[@id='turn-1']")[0].count("model-written") == dossiers > 0
    assert page.find("//article[contains(., 'Reused ruling')]/@id") == ["turn-3"]
    assert audit["salt"] in page.text and asked["receipt"] in page.text
    assert not page.find("//a[starts-with(@href, 'q20:')]")


@pytest.mark.parametrize(
    ("last", "outcome"),
    [(fake_chat.ask("Is it tall?"), "ask_after_limit"), ("", "invalid_final_reply")],
)
def test_a_bad_final_reply_is_shown_with_its_true_outcome(api, agent, last, outcome):
    session = agent.practise()
    for _ in range(50):
        session.ask()
    session.send(last)

    page = visit(api, f"/sessions/{session.id}")

    assert outcome in page.text
    assert page.texts("//*[@id='turn-51']/header/span") == ["No answer"]
    assert "not published" not in page.text


def test_a_turn_that_was_never_answered_is_shown(api, agent, chat):
    chat.respond = fake_chat.outage(retry_after=120)
    session = agent.practise()
    assert session.send(fake_chat.ask("Is it tall?")).status_code == 503
    session.resign()

    text = visit(api, f"/sessions/{session.id}").text

    assert "the round ended before its answer" in text and "Is it tall?" in text


def test_a_fetched_page_is_shown_as_text_with_its_source_and_time(serve, tmp_path, web_folder):
    fact = f"The lamp was lit in 1901, and {HOSTILE} is carved over its door."
    (tmp_path / "lamp.html").write_text(f"<html><body><p>{escape(fact)}</p></body></html>")
    url = f"{web_folder}/lamp.html"
    (tmp_path / "catalog.json").write_text(dumps([entry("Lamp", reference_url=url)]))
    api = serve(subjects=tmp_path / "catalog.json", sources="reference", fetch_allow="127.0.0.1")
    session = api.register().practise("Lamp")
    session.ask("Is something carved over its door?")
    session.resign()

    page = visit(api, f"/sessions/{session.id}")
    snapshot = visit(api, page.find("//blockquote/a[contains(., 'carved')]/@href")[0])

    for each in (page, snapshot):
        assert f"Reference page {url} fetched 1 Jun 2026, 09:00 UTC" in each.text
        assert set(each.find("//a[@rel]/@href")) == {url}
        assert HOSTILE in each.text and not each.find("//img")


def test_a_snapshot_is_whole_and_refuses_a_span_outside_it(api, session):
    (excerpt,) = session.audit()["turns"][0]["excerpts"]
    path = f"/sessions/{session.id}/snapshots/{excerpt['snapshot']}"
    text = api.get(f"/v1{path}").text

    for span in ({}, {"start": 3, "end": 9}):
        page = visit(api, path, **span)
        assert page.find("string(//*[@id='snapshot'])") == text
        assert page.find("//mark/text()") == ([text[3:9]] if span else [])
    for start, end in [(-1, 2), (5, 4), (0, len(text) + 1)]:
        assert f"from 0 to {len(text)}" in visit(api, path, 422, start=start, end=end).text


def test_what_is_withheld_says_so_and_keeps_its_hash(api, session):
    (excerpt,) = session.audit()["turns"][0]["excerpts"]

    ok(api.admin.post(f"/v1/snapshots/{excerpt['snapshot']}/withhold", {"reason": "Copyright."}))
    page = visit(api, f"/sessions/{session.id}")
    assert f"withheld this snapshot. Its hash is {excerpt['snapshot']}" in page.text
    assert excerpt["text"] not in page.texts("//blockquote")
    assert "Copyright." in visit(api, excerpt_path(session, excerpt), 451).text

    ok(api.admin.post(f"{session.path}/withhold", {"reason": "Abuse."}))
    assert "Abuse." in visit(api, f"/sessions/{session.id}", 451).text
    assert "thing 0" not in visit(api, "/subjects/Mario").text


def test_only_decided_disputes_are_listed_and_they_flag_the_round(api, session):
    ok(api.post("/v1/disputes", {"session": session.id, "turn": 1, "reason": "Unread spam."}))
    assert "No dispute has been decided" in visit(api.admin, "/disputes").text

    decided = uphold(api, session, reason="He is not.", decision="Quite right.")

    listed = visit(api, "/disputes").text
    assert "He is not." in listed and "Quite right." in listed and "spam" not in listed
    (turn,) = visit(api, f"/sessions/{session.id}").texts("//*[@id='turn-1']")
    assert "? Yes " in turn and "Later play gets No" in turn and "Quite right." in turn
    assert "The disputer wrote: He is not." in turn and "spam" not in turn
    links = visit(api, f"/sessions/{session.id}").find("//*[@id='turn-1']//a/@href")
    assert f"/disputes/{decided['id']}" in links


def test_a_subjects_rulings_are_revealed_ones_paged_and_searched(api, agent):
    agent.practise().win(questions=RULINGS_A_PAGE + 1)
    agent.practise().ask("Is this round still hidden?")
    questions = "//article/header/h3"

    first = visit(api, "/subjects/mario")
    second = visit(api, "/subjects/mario" + first.find("//a[@rel='next']/@href")[0])

    assert len(set(first.texts(questions) + second.texts(questions))) == RULINGS_A_PAGE + 2
    assert "tester Practice, edition 1.0 26.0 1 of 1" in first.text
    found = visit(api, "/subjects/Mario", q="17 FAMOUS")
    assert found.texts(questions) == ["Is it famous for thing 17?"]
    assert "No ruling holds" in visit(api, "/subjects/Mario", q="hidden").text


@needs_data
def test_imported_rounds_are_credited_and_unchecked(api):
    db = open_database(api.settings)
    imported = list(import_runs(db, DATA / "deep20bench" / "runs"))
    db.close()
    runs = [ok(api.get(f"/v1/runs/{each.run_id}")) for each in imported]
    by_outcome = {
        each["outcome"]: each["session"]
        for run in runs
        for subject in run["subjects"]
        for each in subject["rounds"]
    }

    assert visit(api, "/").agents == [row["agent"] for row in api.rows()[:ROWS_AT_HOME]]
    assert "CC BY 4.0" in visit(api, f"/runs/{runs[0]['id']}").text
    assert "ask_after_limit" in by_outcome
    for outcome, session_id in by_outcome.items():
        page = visit(api, f"/sessions/{session_id}")
        assert "Patrick Heusser and Markus Tuor (CC BY 4.0)" in page.text
        assert page.text.count("Reported, unchecked") == len(page.find("//blockquote")) > 0
        assert ("it was not published" in page.text) == (outcome == "ask_after_limit")
        assert not page.find("//blockquote/a | //button[@data-dispute]")

    # The round in transcripts/mario-round-4.txt.
    (mistral,) = (run for run in runs if "Mistral" in run["agent"])
    (mario,) = (each for each in mistral["subjects"] if each["name"] == "Mario")
    session_id = mario["rounds"][3]["session"]
    page = visit(api, f"/sessions/{session_id}")
    assert "2 format errors, which used 2 turns." in page.text
    assert page.find("//*[@id='format-errors']/a/@href") == ["#turn-48"]
    assert '"question":"<non-empty yes-or-no property question>"' in page.text
    assert "Guesser 51 calls, 512,481 tokens" in page.text and "Oracle 24 calls" in page.text
    ways = {"https://en.wikipedia.org/wiki/Mario", f"/runs/{mistral['id']}#{session_id}"}
    assert ways <= set(page.find("//div[@class='about']//a/@href"))
    run_page = visit(api, f"/runs/{mistral['id']}")
    assert "Cost a round$0.446" in run_page.text and run_page.find(f"//td[@id='{session_id}']")


@pytest.mark.parametrize(("answer", "words"), [("YES", "From knowledge"), ("UNKNOWN", "No basis")])
def test_a_ruling_that_cites_nothing_says_what_it_rests_on(api, agent, chat, answer, words):
    chat.respond = fake_chat.referee(answer, cite=())
    session = agent.practise()
    session.win(questions=1)

    page = visit(api, f"/sessions/{session.id}")
    assert words in page.texts("//*[@id='turn-1']/p/b")[0]
    assert "bears it out" not in page.text
    read = [each["text"] for each in session.audit()["turns"][0]["uncited"]]
    assert page.texts("//*[@id='turn-1']//blockquote") == read
    assert page.texts("//*[@id='turn-1']//blockquote[not(ancestor::details)]") == read[:2] != []


def test_a_reference_page_that_answered_404_is_named_on_its_turn(serve, tmp_path, web_folder):
    lamp = entry("Lamp", reference_url=f"{web_folder}/gone.html")
    (tmp_path / "catalog.json").write_text(dumps([lamp]))
    api = serve(subjects=tmp_path / "catalog.json", sources="reference", fetch_allow="127.0.0.1")
    session = api.register().practise("Lamp")
    session.win(["Lamp"], questions=1)

    for path in (f"/sessions/{session.id}", "/subjects/Lamp"):
        assert "The reference address has no such page (HTTP 404)." in visit(api, path).text


def test_a_win_that_was_overturned_is_not_headed_won(api, session):
    uphold(api, session, turn=2)

    page = visit(api, f"/sessions/{session.id}")

    assert page.texts("//p[@class='lead']/span") == ["Win overturned"]
    assert page.find("//meta[@name='description']/@content")[0].startswith("Win overturned")


def test_a_doubtful_answer_is_given_in_words(api, agent, chat):
    chat.respond = fake_chat.referee("RATHER_YES")
    session = agent.practise(edition="1.1")
    session.win(questions=1)
    decided = uphold(api, session, answer="RATHER_NO")

    for path in (f"/sessions/{session.id}", "/subjects/Mario", f"/disputes/{decided['id']}"):
        page = visit(api, path)
        said = page.texts("//main//*[contains(@class, 'answer')]") + page.find("//@aria-label")
        assert {"Probably yes", "Probably no"} <= set(said) and "RATHER" not in " ".join(said)


def test_two_subjects_of_one_name_each_have_a_page(api, agent):
    played = {"planet": "The first planet.", "metal": "A liquid metal."}
    for board, description in {**played, "unplayed": "A Roman god."}.items():
        new_board(api, board, ["Zercury"], description=description)
    new_board(api, "secret", ["Zercury"], sealed=True, description="A hidden singer.")
    runs = {board: api.register(board).play_run(board, ["Zercury"], 1) for board in played}

    for board, run in runs.items():
        (link,) = visit(api, f"/runs/{run['id']}").find("//th/a/@href")
        page = visit(api, link)
        assert page.texts("//p[@class='lead']") == [played[board]]
        assert page.texts("//tbody//a") == [board] and "2 rulings" in page.text
        assert page.text.count("Another subject has this name") == 2
        assert "singer" not in page.text
    (link,) = visit(api, "/boards/unplayed").find("//dd/a[contains(@href, '/subjects/')]/@href")
    assert "No round on this subject" in visit(api, link).text
