"""Runs `q20` as its users do, against a live referee and a stand-in for their model."""

import json
import os
import subprocess

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from tests.fake_chat import FakeChat, ask, guess, guesser
from tests.processes import Q20
from tests.referee import ok

NAMES = ("Ada Lovelace", "Grace Hopper")
MOVES = (ask("Is she real?"), *map(guess, NAMES))
ROUNDS, TURNS = 10, 25  # of a run on the small board, played with `MOVES`


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    """So that no test touches the developer's own keys."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return tmp_path / "config" / "q20"


@pytest.fixture
def model():
    with FakeChat(guesser(*MOVES)) as server:
        yield server


@pytest.fixture
def bench(api, model):
    return Bench(api, model)


def add_board(api, board="small", **options):
    subjects = [{"name": n, "category": "person", "description": "A programmer."} for n in NAMES]
    ok(api.admin.post("/v1/boards", {"id": board, "subjects": subjects, **options}))


def invoke(*arguments, env=None, typed=None):
    """In this process, which saves starting one."""
    return CliRunner().invoke(cli, arguments, env=env, input=typed, catch_exceptions=False)


class Bench:
    """`q20 bench` on a board of two subjects. A later option overrides an earlier one."""

    def __init__(self, api, model):
        self.api = api
        self.practice = ["bench", "--url", api.url, "--base-url", model.url, "--model", "tiny"]
        self.command = [*self.practice, "--board", "small"]
        add_board(api)

    def __call__(self, *options, **env):
        return invoke(*self.command, *options, env=env)

    def report(self, *options, exit_code=0, **env):
        result = self("--json", *options, **env)
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout)

    def spawn(self, *options, **env):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([Q20, *self.command, *options], env=os.environ | env, **pipes)

    def runs(self):
        return ok(self.api.get("/v1/boards/small/runs"))["items"]

    def agents(self):
        return ok(self.api.admin.get("/v1/agents"))["items"]

    def audits(self, report):
        lines = self.api.get(f"/v1/runs/{report['id']}/export").text.split("\n")[1:-1]
        return [json.loads(line) for line in lines]

    def turns(self, report):
        return [turn for audit in self.audits(report) for turn in audit["turns"]]
