"""What a page offers for download opens as it is."""

import csv
import io
import json

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from tests.web.pages import new_board, visit

AGENTS = ["Zoë-β", "Müller bot"]
QUESTIONS = ["Is it\u2028alive?", "Is it a café?", "Is it\x85red?", "Is it\u2029big?"]


@pytest.fixture
def run(api):
    new_board(api, names=["Kettle"])
    for name in AGENTS:
        agent = api.register(name)
        run = agent.start_run("cup")
        game = agent.deal(run, 1)
        for question in QUESTIONS:
            game.ask(question)
        agent.play_run(run=run, names=["Kettle"])
    return run


def test_the_run_pages_download_verifies(api, run, tmp_path):
    (link,) = visit(api, f"/runs/{run['id']}").find("//a[contains(@href, '/export')]/@href")
    (file := tmp_path / "run.jsonl").write_bytes(api.get(link).content)
    result = CliRunner().invoke(cli, ["verify", str(file)])
    assert result.exit_code == 0, result.output


def test_no_question_splits_a_record_of_json_lines(api, run):
    _, *audits = map(json.loads, api.get(f"/v1/runs/{run['id']}/export").iter_lines())
    assert [turn["question"] for each in audits for turn in each["turns"][:-1]] == QUESTIONS
    turns = map(json.loads, api.get("/v1/boards/cup/turns").text.splitlines())
    assert [turn["question"] for turn in turns if turn["question"]] == QUESTIONS * 2


def test_the_csv_links_tell_excel_their_encoding_and_programs_get_no_mark(api, run):
    links = visit(api, "/boards/cup").find("//a[contains(@href, 'format=csv')]/@href")
    assert len(links) == 2
    for link in links:
        marked = api.get(link).content
        assert marked == b"\xef\xbb\xbf" + api.get(link.replace("&bom=true", "")).content
        rows = csv.DictReader(io.StringIO(marked.decode("utf-8-sig"), newline=""))
        assert {row["agent"] for row in rows} == set(AGENTS)
