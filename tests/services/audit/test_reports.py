import csv
import io
import json
import re
from collections import Counter
from contextlib import closing

import pytest

from app.main import open_database
from app.services.ranking.imports import import_runs
from subjects.bundled import edition_subjects
from tests.referee import ok, refusal
from tests.shared import DATA, needs_data

ENTRIES = [
    {"name": "Kettle", "category": "thing", "description": "A pot.", "aliases": ["Tea urn"]},
    {"name": "Cat", "category": "animal", "description": "A pet."},
]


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
    names = {each.name: "|".join([each.name, *each.aliases]) for each in edition_subjects("1.0")}
    seen = Counter()
    for file, run in zip(sorted(folder.glob("*.json")), imported, strict=True):
        counts = Counter()
        for path in file.with_suffix("").glob("subjects/*/episodes/*.json"):
            episode = json.loads(path.read_bytes())["episode"]
            asked = [t["question"].lower() for t in episode["turns"] if t.get("action") == "ASK"]
            naming = re.compile(rf"\b({names[episode['subject_name']]})\b", re.IGNORECASE)
            counts.update(
                total=len(episode["turns"]),
                repeat=len(asked) - len({question.removesuffix("?") for question in asked}),
                format_error=sum(turn["turn_type"] != "action" for turn in episode["turns"]),
                wrong_guess=episode["guess_count"] - episode["success"],
                unknown=episode["oracle_unknown_count"],
                named=sum(bool(naming.search(question)) for question in asked),
            )
        assert ok(api.get(f"/v1/runs/{run.run_id}/report"))["turns"] == dict(counts), run.model
        seen += counts
    assert len(seen) == 6
