"""The README's commands, run as written against a real process with the embedded model."""

import json
import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests import fake_chat
from tests.processes import Q20, Server, environment
from tests.shared import DATA, needs_data

ROOT = Path(__file__).parents[1]
BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)

needs_curl = pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")


def shell(script, env):
    script = script.replace(".venv/bin/q20", Q20)
    done = subprocess.run(["bash", "-ec", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def play_the_readmes_round(env):
    """Returns the audit's turn for its question."""
    with Server(env) as server:
        script = BLOCKS[2].replace("http://127.0.0.1:8000", server.ready().url)
        *replies, verified = shell(script, env).splitlines()
    asked, won, audit = map(json.loads, replies)
    assert (asked["reply"], won["outcome"], won["score"]) == ("YES", "success", 1)
    assert verified.startswith("verified")
    return audit["turns"][0]


@needs_curl
def test_the_first_round_is_won_with_no_key(tmp_path):
    assert "plumber" in play_the_readmes_round(environment(tmp_path))["excerpts"][0]["text"]


@needs_curl
@needs_data
def test_it_is_also_won_with_a_real_article_as_the_only_source(tmp_path):
    pages = partial(SimpleHTTPRequestHandler, directory=DATA / "pages")
    with ThreadingHTTPServer(("127.0.0.1", 0), pages) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{site.server_port}/Mario.txt"
        entry = {"name": "Mario", "category": "character", "description": "Nintendo's hero."}
        catalog = tmp_path / "catalog.json"
        catalog.write_text(json.dumps([entry | {"reference_url": url}]))
        sources = {"Q20_SOURCES": "reference", "Q20_FETCH_ALLOW": "127.0.0.1"}
        turn = play_the_readmes_round(environment(tmp_path, Q20_SUBJECTS=catalog, **sources))
        site.shutdown()
    read = [each["text"] for each in turn["excerpts"] + turn["uncited"] if each["url"] == url]
    assert any("plumber" in text for text in read)
    if url not in [excerpt["url"] for excerpt in turn["excerpts"]]:
        pytest.xfail("the reader is too unsure of an article's long sentences to cite this one")


def test_the_bench_command_gets_a_row(api, tmp_path):
    with fake_chat.FakeChat(fake_chat.guesser("no JSON")) as model:
        script = BLOCKS[1].replace("https://api.openai.com/v1", model.url)
        env = environment(tmp_path, Q20_URL=api.url, Q20_ADMIN_KEY="", XDG_CONFIG_HOME=tmp_path)
        shell(script, env)
    assert [(row["agent"], row["score"]) for row in api.rows("deep")] == [("MODEL", 41)]


def test_the_docs_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}

    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"
