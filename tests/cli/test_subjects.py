import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import pytest
from typer.testing import CliRunner

from app.cli.subjects import commands

PAGE = {
    "pageid": 1,
    "title": "Kazoo",
    "extract": "A kazoo is a buzzing musical toy.",
    "fullurl": "https://en.wikipedia.org/wiki/Kazoo",
    "pageprops": {"wikibase_item": "Q1"},
}
ENTITY = {"id": "Q1", "aliases": {"en": [{"value": "Kazoo flute"}]}, "claims": {}}
KAZOO = {
    "name": "Kazoo",
    "category": "thing",
    "aliases": ["Kazoo flute"],
    "description": PAGE["extract"],
    "reference_url": PAGE["fullurl"],
    "dossier": [],
}


class Wikimedia(BaseHTTPRequestHandler):
    """A Wikipedia and a Wikidata that know one thing."""

    def do_GET(self):
        asked = dict(parse_qsl(urlsplit(self.path).query))
        pages = [PAGE] if asked.get("titles") == "Kazoo" else []
        reply = {"query": {"pages": pages, "search": []}, "entities": {"Q1": ENTITY}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def run():
    with HTTPServer(("127.0.0.1", 0), Wikimedia) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/w/api.php"
        runner = CliRunner(env={"Q20_WIKIPEDIA_URL": url, "Q20_WIKIDATA_URL": url})
        yield lambda *words: runner.invoke(commands, [str(word) for word in words])
        server.shutdown()


def test_check_prints_the_catalog_as_understood(run, tmp_path):
    path = tmp_path / "mine.txt"
    path.write_text("Name\tCategory\tDescription\tAlias\nPelé\tperson\tA star.\tA|B\n", "utf-16")
    result = run("check", path)
    assert result.exit_code == 0
    assert json.loads(result.stdout) == [
        {
            "name": "Pelé",
            "category": "person",
            "aliases": ["A", "B"],
            "description": "A star.",
            "reference_url": None,
            "dossier": [],
        }
    ]


def test_check_names_the_row_and_the_cause_on_stderr(run, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("name,category,description\nMoon,,Our satellite.\n")
    result = run("check", path)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr == f"q20: {path}: row 2: the category of 'Moon' is missing\n"


def test_check_says_when_there_is_no_such_file(run, tmp_path):
    result = run("check", tmp_path / "mine.csv")
    assert result.exit_code == 1
    assert "No such file" in result.stderr


def test_add_prints_a_draft(run):
    assert json.loads(run("add", "Kazoo").stdout) == KAZOO


def test_add_appends_a_subject_once(run, tmp_path):
    path = tmp_path / "mine.json"
    first = run("add", "Kazoo", "--to", path, "--category", "instrument")
    second = run("add", "Kazoo", "--to", path)
    assert (first.exit_code, second.exit_code) == (0, 1)
    assert "already a subject named 'Kazoo'" in second.stderr
    assert json.loads(run("check", path).stdout) == [KAZOO | {"category": "instrument"}]


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["Kazooo"], "has no article"), (["Kazoo", "--category", " "], "category of 'Kazoo'")],
)
def test_a_failed_draft_writes_nothing(run, tmp_path, words, cause):
    result = run("add", *words, "--to", tmp_path / "mine.json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_add_takes_a_whole_catalog_or_none_of_it(run, tmp_path):
    more, mine = tmp_path / "more.csv", tmp_path / "mine.jsonl"
    more.write_text("name,category,description\nMoon,thing,A moon.\nSun,thing,A star.\n")
    assert "give it to --from" in run("add", more, "--to", mine).stderr
    assert len(json.loads(run("add", "--from", more, "--to", mine).stdout)) == 2
    assert json.loads(run("add", "--from", more, "--to", mine).stdout) == []
    more.write_text("name,category,description\nMars,thing,A planet.\nSun,thing,A paper.\n")
    assert "already a subject named 'Sun'" in run("add", "--from", more, "--to", mine).stderr
    assert [entry["name"] for entry in json.loads(run("check", mine).stdout)] == ["Moon", "Sun"]


def test_add_drafts_a_file_of_titles_and_names_those_that_failed(run, tmp_path):
    titles, mine = tmp_path / "titles.txt", tmp_path / "mine.json"
    titles.write_text("Kazooo\r\n\r\nKazoo \r\nKazoo\r\n", "utf-16", newline="")
    for drafted in ([KAZOO], []):
        result = run("add", "--titles", titles, "--to", mine)
        assert (result.exit_code, json.loads(result.stdout)) == (1, drafted)
        assert "'Kazooo': Wikipedia has no article" in result.stderr
    assert json.loads(run("check", mine).stdout) == [KAZOO]
