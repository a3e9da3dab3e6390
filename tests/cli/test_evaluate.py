import json
import os

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from subjects.pools import pool_named
from tests.fake_chat import FakeChat, out_of_credit, referee

ROWS = [
    {"subject": "Mario", "question": "Is he a plumber?", "answer": "YES", "kind": "plain"},
    {"subject": "Mario", "question": "Is he a cat?", "answer": "NO", "kind": "plain"},
    {"subject": "Moon", "question": "What is it?", "answer": "NO"},
    {"subject": "Moon", "question": "Is it lovely?", "answer": "UNKNOWN"},
]


@pytest.fixture
def chat():
    with FakeChat(referee("YES", cost=0.01)) as server:
        yield server


@pytest.fixture
def run(chat, tmp_path):
    def run(rows, *options, **settings):
        path = tmp_path / "rows.jsonl"
        if isinstance(rows, list):
            rows = "\n".join(map(json.dumps, rows)).encode()
        if rows is not None:
            path.write_bytes(rows)
        env = {name: None for name in os.environ if name.startswith("Q20_")}
        env |= chat.env() | {"Q20_SOURCES": "dossier"} | settings
        file = [] if rows is None else [str(path)]
        misses = ["--misses", str(tmp_path / "misses.jsonl")]
        return CliRunner().invoke(cli, ["eval", *file, *misses, *options], env=env)

    return run


def report(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_the_headline_counts_rows_labelled_yes_or_no(run, chat):
    measured = report(run(ROWS, "--json", "--concurrency", "3"))
    assert measured["overall"] == {"rows": 3, "right": 1, "wrong": 1, "unknown": 1}
    assert measured["by_label"]["UNKNOWN"]["wrong"] == 1
    assert measured["by_subject"]["Moon"] == {"rows": 1, "right": 0, "wrong": 0, "unknown": 1}
    assert measured["by_kind"]["plain"]["rows"] == 2
    assert measured["cost_usd"] == pytest.approx(0.01 * len(chat.requests))
    assert measured["prompt_tokens"] > 0


def test_the_text_report_says_where_the_misses_went(run, tmp_path):
    result = run(ROWS)
    assert "Labelled YES or NO 3 1 33.3% 1 33.3% 1 33.3%" in " ".join(result.stdout.split())
    assert f"3 in {tmp_path / 'misses.jsonl'}" in result.stderr


def test_misses_hold_their_excerpts_and_can_be_evaluated_again(run, tmp_path):
    run(ROWS)
    written = (tmp_path / "misses.jsonl").read_bytes()
    first = json.loads(written.splitlines()[0])
    assert (first["line"], first["answer"], first["got"]) == (2, "NO", "YES")
    assert "Mario" in first["excerpts"][0]["text"]
    assert report(run(written, "--json"))["measured"] == 3


def test_a_doubtful_answer_counts_by_its_direction(run, chat):
    chat.respond = referee("RATHER_YES")
    overall = report(run(ROWS[:2], "--json", "--edition", "1.1"))["overall"]
    assert (overall["right"], overall["wrong"]) == (1, 1)


def test_every_shape_of_label_is_read(run):
    rows = [
        {"subject": "Mario", "question": "Who is it?", "accept": ["NO", "UNKNOWN"]},
        {"subject": "Mario", "name": "Mario", "description": "A plumber", "verdict": "YES"},
        {"Subject": "jumpman", "name": "Luigi", "description": "A plumber", "wins": False},
    ]
    assert report(run(rows, "--json"))["overall"]["right"] == 3


def test_a_half_is_taken_before_the_limit(run, chat):
    assert report(run(ROWS, "--json", "--half", "odd", "--limit", "1"))["measured"] == 1
    assert {request.data["question"] for request in chat.requests} == {"Is he a cat?"}


@pytest.mark.parametrize("options", [(), ("--guesses",)])
def test_the_shipped_sets_need_no_file(run, options):
    assert report(run(None, "--json", "--limit", "2", *options))["measured"] == 2


def test_a_file_saved_on_windows_reads_the_same(run):
    saved = "\r\n\r\n".join(map(json.dumps, ROWS)).encode("utf-16")
    assert report(run(saved, "--json"))["overall"] == report(run(ROWS, "--json"))["overall"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("subject,question", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[1]", "not a JSON object"),
        ('{"subject": "Zelda", "question": "Is it?", "answer": "NO"}', "--subjects"),
        ('{"subject": "Mario", "question": "Is it?", "answer": "MAYBE"}', "MAYBE"),
        ('{"subject": "Mario", "question": "Is it?"}', "exactly one of"),
        ('{"subject": "Mario", "question": "\\ud800", "answer": "NO"}', "surrogate"),
        ('{"subject": "Mario", "name": "Mario", "wins": true}', '"description"'),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_named_before_anything_is_paid_for(run, chat, line, cause):
    result = run(f"{json.dumps(ROWS[0])}\n{line}".encode())
    [message] = result.stderr.splitlines()
    assert (result.exit_code, chat.requests) == (1, [])
    assert "line 2" in message
    assert cause in message


@pytest.mark.parametrize(
    ("options", "settings", "cause"),
    [
        (("--edition", "2"), {}, "choose 1.0 or 1.1"),
        (("--misses", "{}/rows.jsonl"), {}, "would overwrite"),
        (("--misses", "{}/no/such/folder"), {}, "cannot write"),
        ((), {"Q20_SOURCES": "rumour"}, "Q20_SOURCES"),
    ],
)
def test_a_bad_option_or_setting_is_one_line(run, tmp_path, options, settings, cause):
    result = run(ROWS, *(option.format(tmp_path) for option in options), **settings)
    [message] = result.stderr.splitlines()
    assert result.exit_code == 1
    assert cause in message


def test_what_was_measured_survives_a_model_that_goes_down(run, chat):
    well = chat.respond
    chat.respond = lambda ask: out_of_credit() if "cat" in ask.data["question"] else well(ask)
    result = run(ROWS, "--json")
    assert result.exit_code == 1
    assert json.loads(result.stdout)["overall"]["right"] == 1
    assert "stopped after 1 of 4 rows: the model is unavailable" in result.stderr


def test_a_private_catalog_comes_before_the_bundled_subjects(run, chat, tmp_path):
    catalog = tmp_path / "private.csv"
    catalog.write_text("name,category,description\nMario,person,The caretaker of our school.\n")
    assert report(run(ROWS[:1], "--json", "--subjects", str(catalog)))["measured"] == 1
    assert "caretaker" in json.dumps(chat.requests, default=str)


def test_a_catalog_that_cannot_be_read_is_named(run, tmp_path):
    result = run(ROWS, "--subjects", str(tmp_path / "absent.csv"))
    assert result.exit_code == 1
    assert "absent.csv: can't read the file" in result.stderr


def test_subjects_of_the_pool_are_known_by_name(run):
    name = pool_named("world").members("test", "thing")[0].name
    rows = [{"subject": name.upper(), "question": "Is it real?", "answer": "YES"}]
    assert list(report(run(rows, "--json"))["by_subject"]) == [name]
