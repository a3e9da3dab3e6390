import csv
import io
import json
from collections import Counter
from contextlib import closing

import pytest

from app.main import open_database
from app.services.ranking.imports import import_runs
from tests.referee import ok, refusal
from tests.shared import DATA, needs_data
from tests.web.pages import SECRETS, new_board, uphold

ENTRIES = [
    {"name": "Kettle", "category": "thing", "description": "A pot.", "aliases": ["Tea urn"]},
    {"name": "Cat", "category": "animal", "description": "A pet."},
]
# Of the published questions that hold their subject's name, those that put it forward.
PUT_FORWARD = {
    (subject, question.format(subject).lower())
    for subject, questions in {
        "Genghis Khan": [
            "Was the person {} or a direct member of his immediate family line of khans?",
            "Was the person {} himself?",
            "Is the person {}?",
        ],
        "Albert Einstein": ["Is this person {}?", "Is the person {}?", "Was the person {}?"],
        "Achilles": ["Is the subject {}?", "Is the figure {}?"],
        "Garfield": ["Is the character {}?"],
        "Mario": ["Is the character {}?"],
    }.items()
    for question in questions
}


@pytest.fixture
def run(api, agent):
    """Two rounds, each with every kind of wasted turn. The cat's is won, and the other resigned."""
    ok(api.admin.post("/v1/boards", {"id": "mix", "draw": 2, "subjects": ENTRIES}))
    run = agent.start_run("mix")
    for index in (1, 2):
        game = agent.deal(run, index)
        game.ask("Is it in one location, or a kettledrum?")
        game.ask("is it in one  location, or a kettledrum")
        game.send('=cmd,"prose"')
        game.ask("What is it?")
        game.ask("=Is it a CAT,\nor a tea-urn?")
        game.guess("Dog")
        assert refusal(api.get(f"/v1/runs/{run['id']}/report")) == (403, "not_revealed")
        assert api.get("/v1/boards/mix/turns").text == ""
        if not game.guess("Cat")["outcome"]:
            game.resign()
    return ok(api.get(f"/v1/runs/{run['id']}"))


def test_a_report_counts_the_wasted_turns_and_leads_to_each(api, run):
    report = ok(api.get(f"/v1/runs/{run['id']}/report"))
    counts = {"repeat": 2, "format_error": 2, "wrong_guess": 3, "unknown": 2, "named": 2}
    assert report["turns"] == {"total": 14} | counts
    turns = {kind: {place["turn"] for place in places} for kind, places in report["where"].items()}
    assert list(turns.values()) == [{2}, {3}, {6, 7}, {4}, {5}]
    assert report["categories"] == {
        "animal": {"score": 6, "success_rate": 1, "rounds": 1},
        "thing": {"score": 51, "success_rate": 0, "rounds": 1},
    }
    assert [each["subject"] for each in report["worst_rounds"]] == ["Kettle", "Cat"]
    assert report["parts"] == {"questions": 1, "wasted": 5.5, "failed": 22, "unplayed": 0}
    assert run["score"] == 28.5


def test_only_a_question_that_puts_the_subject_forward_counts_as_naming_it(api, agent):
    tin = {"name": "Tin can", "category": "thing", "description": "A tin.", "aliases": ["Can"]}
    ok(api.admin.post("/v1/boards", {"id": "tin", "draw": 1, "subjects": [tin]}))
    forward = ["Is it a can?", "is the object a TIN CAN", "Is it one of these: jar; tin can; box?"]
    mentioned = [
        "Can it fly?",
        "Is it a can opener?",
        "Is it bigger than a tin can?",
        "Is it from the Tin Can franchise?",
        "Is it a container (a jar, a can, or a box)?",
    ]
    run = agent.start_run("tin")
    game = agent.deal(run, 1)
    for question in (*forward, *mentioned):
        game.ask(question)
    game.resign()

    named = ok(api.get(f"/v1/runs/{run['id']}/report"))["where"]["named"]

    assert [each["turn"] for each in named] == [1, 2, 3]


def test_the_parts_add_up_to_the_score_after_appeals(api, agent):
    new_board(api)
    run = agent.start_run("cup")
    wronged, misled, won = (agent.deal(run, index) for index in (1, 2, 3))
    wronged.ask()
    wronged.guess("Old Zan")
    wronged.ask("Is it tall?")
    misled.ask("Is it wide?")
    won.win(SECRETS, questions=2)
    ok(agent.post(f"/v1/runs/{run['id']}/resign"))
    uphold(api, wronged, 2, "YES", rescore=True)
    uphold(api, misled, rescore=True)

    report = ok(api.get(f"/v1/runs/{run['id']}/report"))

    assert (report["unplayed_rounds"], report["parts"]["failed"]) == (3, 0)
    assert sum(report["parts"].values()) == pytest.approx(api.rows("cup")[0]["score"])


def test_a_boards_turns_are_flat_lines_the_same_in_both_formats(api, run):
    lines = [json.loads(line) for line in api.get("/v1/boards/mix/turns").text.splitlines()]
    rows = list(csv.DictReader(io.StringIO(api.get("/v1/boards/mix/turns", format="csv").text)))
    assert len(lines) == 14
    assert not any(isinstance(value, dict | list) for line in lines for value in line.values())
    assert [list(row) for row in rows] == [list(line) for line in lines]
    assert [row["reply"] for row in rows] == [line["reply"] for line in lines]
    assert rows[4]["question"] == "'" + lines[4]["question"] == "'=Is it a CAT,\nor a tea-urn?"
    assert refusal(api.get("/v1/boards/none/turns"))[0] == 404

    ok(api.admin.post(f"/v1/sessions/{lines[0]['session']}/withhold", {"reason": "Abusive."}))
    assert len(api.get("/v1/boards/mix/turns").text.splitlines()) == 7


@needs_data
def test_each_published_runs_report_agrees_with_its_files(api):
    folder = DATA / "deep20bench/runs"
    with closing(open_database(api.settings)) as db:
        imported = list(import_runs(db, folder))
    seen = Counter()
    for file, run in zip(sorted(folder.glob("*.json")), imported, strict=True):
        counts = Counter()
        for path in file.with_suffix("").glob("subjects/*/episodes/*.json"):
            episode = json.loads(path.read_bytes())["episode"]
            asked = [t["question"].lower() for t in episode["turns"] if t.get("action") == "ASK"]
            counts.update(
                total=len(episode["turns"]),
                repeat=len(asked) - len({question.removesuffix("?") for question in asked}),
                format_error=sum(turn["turn_type"] != "action" for turn in episode["turns"]),
                wrong_guess=episode["guess_count"] - episode["success"],
                unknown=episode["oracle_unknown_count"],
                named=sum((episode["subject_name"], each) in PUT_FORWARD for each in asked),
            )
        report = ok(api.get(f"/v1/runs/{run.run_id}/report"))
        assert report["turns"] == dict(counts), run.model
        score = ok(api.get(f"/v1/runs/{run.run_id}"))["score"]
        assert sum(report["parts"].values()) == pytest.approx(score)
        seen += counts
    assert len(seen) == 6
