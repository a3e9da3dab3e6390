"""A correction is a fact about a subject."""

import json

import pytest

from tests import fake_chat
from tests.referee import ok
from tests.web.pages import visit

QUESTION = "Is he a dentist?"


def correct(api, game, answer, turn=1):
    disputed = ok(api.admin.post("/v1/disputes", {"session": game.id, "turn": turn, "reason": "?"}))
    body = {"answer": answer, "reason": "The source says so."}
    return ok(api.admin.post(f"/v1/disputes/{disputed['id']}/decision", body))


def asked(agent, question=QUESTION, subject="Mario", **options):
    game = agent.practise(subject, **options)
    game.reply = game.ask(question)["reply"]
    game.resign()
    return game


def test_it_holds_under_any_edition_rule_letter_case_and_oracle(api, agent, serve, chat):
    correct(api, asked(agent), "NO")
    assert asked(agent, edition="1.1").reply == "NO"
    assert asked(agent, spelling=False).reply == "NO"
    assert asked(agent, "IS HE  a Dentist").reply == "NO"
    upgraded = serve(llm={"base_url": chat.url, "model": "another"})
    assert asked(agent.at(upgraded)).reply == "NO"
    assert asked(agent, subject="Garfield").reply == "YES"


def test_it_holds_on_boards(api, agent):
    correct(api, asked(agent), "NO")
    run = agent.start_run("1.0")
    replies = [agent.deal(run, index).ask(QUESTION)["reply"] for index in range(1, 36)]
    assert replies.count("NO") == 5


def test_it_holds_for_a_mended_version_but_not_for_a_namesake(serve, tmp_path):
    def referee_with(**fields):
        subject = {"name": "Otto", "category": "person", "description": "A king."} | fields
        (catalog := tmp_path / "own.json").write_text(json.dumps([subject]))
        return serve(subjects=catalog)

    agent = (api := referee_with()).register()
    correct(api, asked(agent, subject="Otto"), "NO")
    assert asked(agent.at(referee_with(dossier=["Otto rode."])), subject="Otto").reply == "NO"
    assert asked(agent.at(referee_with(description="A baker.")), subject="Otto").reply == "YES"


def test_an_edition_without_doubt_gets_the_plain_answer(api, agent):
    correct(api, asked(agent, edition="1.1"), "RATHER_NO")
    assert [asked(agent, edition=each).reply for each in ("1.0", "1.1")] == ["NO", "RATHER_NO"]


def test_it_tells_no_spelling_where_that_is_barred(api, agent):
    question = "Does his name start with the letter B?"
    barred = asked(agent, question, spelling=False)
    correct(api, asked(agent, question), "NO")
    assert [asked(agent, question, spelling=s).reply for s in (True, False)] == ["NO", "UNKNOWN"]
    assert "superseded" not in barred.audit()["flags"]


def test_the_answer_that_was_given_rejects_the_dispute(api, agent):
    game = asked(agent)
    decided = correct(api, game, "YES")
    assert (decided["status"], decided["new_answer"]) == ("rejected", None)
    later = asked(agent).audit()["turns"][0]
    assert later["excerpts"] == game.audit()["turns"][0]["excerpts"] != []


def test_the_latest_stands_and_marks_every_ruling_that_differs(api, agent):
    games = [asked(agent), asked(agent, QUESTION.upper(), edition="1.1")]
    correct(api, games[0], "NO")
    assert [game.audit()["turns"][0]["superseded_answer"] for game in games] == ["NO", "NO"]
    correct(api, corrected := asked(agent), "YES")
    assert asked(agent).reply == "YES"
    assert [game.audit()["flags"] for game in games] == [[], []]
    assert corrected.audit()["flags"] == ["correction", "superseded"]


@pytest.mark.parametrize(
    ("name", "description", "reply"),
    [
        ("gamp", "An old word.", "YES"),
        ("GAMP", "gamp", "YES"),
        ("Gamp", "It keeps the rain off.", "YES"),
        ("Gamp", "The nurse in Dickens.", "NO"),
        ("Gump", "An old word.", "NO"),
    ],
)
def test_an_upheld_name_wins_unless_it_is_described_as_another(
    api, agent, chat, name, description, reply
):
    def judge(request):
        guess = request.data["guess"]
        fits = guess["name"] == "Umbrella" and "nurse" not in guess["description"]
        return fake_chat.says("YES" if fits else "NO")

    chat.respond = judge
    game = agent.practise("Umbrella")
    game.guess("Gamp", "An old word.")
    game.guess("Gamp", "It keeps the rain off.")
    game.resign()
    correct(api, game, "YES")
    assert agent.practise("Umbrella").guess(name, description)["reply"] == reply


def test_letter_case_is_part_of_a_question(agent, chat):
    chat.respond = fake_chat.referee(lambda question: "YES" if "Turkey" in question else "NO")
    replies = [asked(agent, f"Is it a {word}?").reply for word in ("Turkey", "turkey", "Turkey")]
    assert replies == ["YES", "NO", "YES"]


def test_refusing_one_description_leaves_the_name_upheld(api, agent):
    game = agent.practise("Umbrella")
    game.guess("Gamp", "An old word.")
    game.resign()
    correct(api, game, "YES")
    mistaken = agent.practise("Umbrella")
    mistaken.guess("Gamp", "The nurse in Dickens.")
    correct(api, mistaken, "NO")
    descriptions = ("The nurse in Dickens.", "It keeps the rain off.", "Gamp")
    replies = [agent.practise("Umbrella").guess("Gamp", each)["reply"] for each in descriptions]
    assert replies == ["NO", "YES", "YES"]


def test_a_subjects_page_leads_with_the_answer_that_applies(api, agent, clock):
    games = []
    for question, edition in ((QUESTION, "1.0"), (QUESTION, "1.1"), (QUESTION.upper(), "1.0")):
        games.append(asked(agent, question, edition=edition))
        clock.advance(days=1)
    decided = correct(api, games[0], "NO")
    superseded = [f"Superseded Yes {day} Jun 2026, 09:00 UTC" for day in (3, 2, 1)]

    page = visit(api, "/subjects/Mario")
    assert page.texts("//article/header/span") == ["No"]
    assert page.texts("//p[@class='standing']") == superseded
    assert "This is the answer that applies. The operator corrected it on 4 Jun 2026" in page.text

    asked(agent)
    page = visit(api, "/subjects/Mario")
    assert page.texts("//article/header/span") == ["No"]
    assert page.texts("//p[@class='standing']")[1:] == superseded
    listed = ok(api.get("/v1/rulings", subject="Mario"))["items"]
    assert [each["flags"] for each in listed] == [["correction"], *[["superseded"]] * 3]
    assert {each["correction"]["dispute"] for each in listed} == {decided["id"]}


def test_a_dispute_says_what_later_play_gets_only_while_that_is_so(api, agent):
    game = asked(agent)
    first = correct(api, game, "NO")
    rejected, second = correct(api, game, "YES"), correct(api, game, "UNKNOWN")
    pages = [visit(api, f"/disputes/{each['id']}").text for each in (first, rejected, second)]
    assert ["By another decision, later play gets Unknown" in each for each in pages] == [1, 1, 0]
    assert ["Later play gets" in each or "ruling stands" in each for each in pages] == [0, 0, 1]
