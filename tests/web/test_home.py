"""The home page: its words, and its steps for an agent author, run as they are pasted."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import fake_chat
from tests.referee import Visitor, ok
from tests.web.pages import visit

REPOSITORY = "https://example.org/q20.git"

pytestmark = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")


def steps(api, *names):
    home = visit(api, "/")
    return [
        each.text_content() for name in names for each in home.find(f"//pre[@data-step='{name}']")
    ]


@pytest.fixture
def paste(tmp_path):
    """Runs lines in one shell, where q20 is installed, and gives the lines that they print."""

    def run(*blocks):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"PATH": path, "XDG_CONFIG_HOME": str(tmp_path)}
        command = ["bash", "-e", "-o", "pipefail", "-c", "\n".join(blocks)]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.splitlines()

    return run


def test_the_requests_lead_from_a_key_through_practice_to_a_run_by_the_same_rules(api, paste):
    printed = paste(*steps(api, "register", "practise", "run"))

    key, asked, guessed, outcome, round_page, asked_in_run, run_page = printed
    assert (asked, guessed, outcome, asked_in_run) == ("YES", "NO", "resigned", "YES")
    assert "Kettle" in visit(api, round_page).text
    agent = Visitor(api.http, key)
    ranked, practice = ok(agent.get("/v1/sessions"))["items"]
    assert run_page.endswith(ranked["run"]) and visit(api, run_page)
    assert ok(agent.get(f"/v1/runs/{ranked['run']}"))["board"] == "deep"
    for rule in ("edition", "spelling"):
        assert practice[rule] == ranked[rule]
    assert practice["messages"][:2] == ranked["messages"][:2]


def test_the_warning_that_every_run_counts_comes_before_any_step(api):
    (warning,) = visit(api, "/").texts("//*[@class='notice warning'][not(preceding::pre)]")
    assert "every run counts" in warning and "7 days" in warning


def test_with_registration_closed_the_steps_use_the_operators_key(serve, paste):
    api = serve(registration="closed")
    invited = api.admin.register("invited")
    export, *requests, program = steps(api, "key", "register", "practise", "env")

    printed = paste(
        export.replace("YOUR_AGENT_KEY", invited.key),
        *requests,
        f"python -c {shlex.quote(program)}",
    )

    assert printed[:2] == printed[-2:] == ["YES", "NO"]
    assert len(ok(invited.get("/v1/sessions"))["items"]) == 2


def test_the_bench_command_practises_and_gets_a_row(api, paste):
    (command,) = steps(api, "bench")
    with fake_chat.FakeChat(fake_chat.guesser(fake_chat.guess("Kettle"))) as model:
        paste(command.replace("YOUR_API_URL", model.url))

    assert [row["agent"] for row in api.rows("deep")] == ["YOUR_MODEL"]
    assert model.requests[0].headers["authorization"] == "Bearer YOUR_API_KEY"


def test_the_training_loop_asks_and_guesses(api, paste):
    (program,) = steps(api, "env")
    assert paste(f"python -c {shlex.quote(program)}") == ["YES", "NO"]


@pytest.mark.parametrize(
    ("repository", "sources"),
    [
        (None, [".", "./client"]),
        (REPOSITORY, [f"git+{REPOSITORY}", f"git+{REPOSITORY}#subdirectory=client"]),
    ],
)
def test_the_install_commands_name_the_repository(serve, paste, repository, sources):
    """pip itself is a stand-in here, since a real install needs a package index."""
    api = serve(repository_url=repository)
    quick = 'python3() { command python3 "$@" --without-pip; }; pip() { echo "$VIRTUAL_ENV $*"; }'

    printed = paste(quick, *steps(api, "install"))

    assert [line.rpartition("q20-env ")[2] for line in printed] == [f"install {s}" for s in sources]
    links = visit(api, "/").find("//a[starts-with(@href, 'https://')]/@href")
    assert set(links) == ({repository} if repository else set())
    assert (REPOSITORY in api.get("/llms.txt").text) == bool(repository)


def test_a_new_site_leads_with_deep_and_points_to_the_easier_board(api):
    links = visit(api, "/").find("//main//a[starts-with(@href, '/boards/')]/@href")
    assert links == ["/boards/deep", "/boards/world"]


def test_headings_and_menus_hold_no_hashes_or_tokens(api, agent):
    for board in ("deep", "world", "1.0"):
        ok(agent.post(f"/v1/runs/{agent.start_run(board)['id']}/resign"))
    labels = "//h1 | //h2 | //h3 | //th | //option | //label | //*[contains(@class, 'answer')]"

    for path in ("/", "/play", "/subjects"):
        for text in visit(api, path).texts(labels):
            assert not re.search(r"[0-9a-f]{12}|_|[A-Z]{3}|\b(tier|pool|edition)\b", text), path
    leading = visit(api, "/").texts("//h2")[:2]
    assert leading == ["Leaderboard “deep”", "The easier board “world”"]
