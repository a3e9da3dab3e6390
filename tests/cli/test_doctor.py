import json
import sqlite3
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import psycopg
import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from app.store.database import Database
from app.store.schema import migrate
from tests import fake_chat
from tests.embedded import CACHE_DIR, embedded_models
from tests.postgres import free_port

STRONG_KEY = "a-key-that-is-long-enough"
NO_CHAT = {"Q20_LLM_BASE_URL": None, "Q20_LLM_MODEL": None}
PAGE = b"<html><body><article><p>A kazoo is a toy that buzzes when hummed into.</p></article>"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def doctor(folder, chat):
    """Runs it on sound settings and these changes. Gives the lines that start each way."""
    chat.respond = fake_chat.says("YES")

    def run(**env):
        sound = {"Q20_DATA_DIR": str(folder), "Q20_SOURCES": "dossier", "Q20_BUDGET_USD": "5"}
        prices = {"Q20_LLM_PRICE_IN": "1", "Q20_LLM_PRICE_OUT": "2"}
        result = CliRunner().invoke(cli, ["doctor"], env=sound | chat.env() | prices | env)
        found = {"ok": "", "warn": "", "FAIL": ""}
        for line in result.stdout.splitlines():
            level, *words = line.split()
            found[level] += " ".join(words) + "\n"
        assert result.exit_code == bool(found["FAIL"]), (result.output, result.exception)
        return found

    return run


def parts(lines):
    return [line.split()[0] for line in lines.splitlines()]


def sqlite_in(folder, *statements):
    folder.mkdir()
    file = folder / "q20.sqlite3"
    with closing(Database(file)) as db:
        migrate(db)
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        for statement in statements:
            connection.execute(statement)
    return file


class Site(BaseHTTPRequestHandler):
    """One page, and a search engine that knows only the famous."""

    def do_GET(self):
        hits = [{"url": "https://example.org/", "title": "A hit", "content": "Text."}]
        found = json.dumps({"results": [] if "kazoo" in self.path.lower() else hits}).encode()
        searched = self.path.startswith("/search")
        self.send_response(200 if searched or self.path == "/page" else 404)
        self.send_header("Content-Type", "application/json" if searched else "text/html")
        self.end_headers()
        self.wfile.write(found if searched else PAGE)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path):
    """Settings for a catalog whose subject has its page there."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        entry = {"name": "Kazoo", "category": "thing", "description": "A toy."}
        catalog = tmp_path / "catalog.json"
        catalog.write_text(json.dumps([entry | {"reference_url": f"{url}/page"}]))
        yield {"Q20_SUBJECTS": str(catalog), "Q20_SEARXNG_URL": url}
        server.shutdown()


def test_a_fresh_install_passes_and_is_left_untouched(doctor, folder, chat):
    found = doctor()
    assert parts(found["ok"]) == ["settings", "catalog", "database", "model", "budget", "dossier"]
    assert found["warn"] == found["FAIL"] == ""
    assert len(chat.requests) == 1
    assert not folder.exists()


def test_a_bad_setting_is_named(doctor):
    assert "Q20_BUDGET_USD" in doctor(Q20_BUDGET_USD="lots")["FAIL"]


@pytest.mark.parametrize(
    ("env", "advice"),
    [
        ({"Q20_RATE_LIMITS": "off"}, "unset Q20_RATE_LIMITS"),
        ({"Q20_ADMIN_KEY": "secret"}, "could be guessed"),
        ({"Q20_BUDGET_USD": None}, "set Q20_BUDGET_USD"),
        ({"Q20_BUDGET": "5", "Q20_AGENT_KEY": "key"}, "did you mean Q20_BUDGET_USD"),
        ({"Q20_API_KEY": "key", "Q20_GUESSER_API_KEY": "key"}, "did you mean Q20_LLM_API_KEY"),
        ({"Q20_LLM_PRICE_IN": None, "Q20_LLM_PRICE_OUT": None}, "at dear prices"),
        ({"Q20_LLM_PRICE_OUT": None}, "at dear prices"),
    ],
)
def test_a_risk_is_a_warning_and_no_failure(doctor, env, advice):
    found = doctor(**env)
    (warning,) = found["warn"].splitlines()
    assert advice in warning
    assert found["FAIL"] == ""


def test_a_budget_holds_without_prices_if_costs_are_reported(doctor, chat):
    chat.respond = fake_chat.says("YES", cost=0.001)
    found = doctor(Q20_LLM_PRICE_IN=None, Q20_LLM_PRICE_OUT=None)
    assert "reports what each call costs" in found["ok"]


def test_every_failure_is_reported_in_one_go(doctor, chat, tmp_path):
    chat.respond = fake_chat.error(401, "No such key: \x1b[2Jsk-secret")
    (tmp_path / "file").touch()
    found = doctor(
        Q20_SUBJECTS=str(tmp_path / "missing.csv"),
        Q20_DATA_DIR=str(tmp_path / "file" / "data"),
        Q20_LLM_API_KEY="sk-secret",
    )
    assert parts(found["FAIL"]) == ["catalog", "database", "model"]
    assert "No such key" in found["FAIL"]
    assert "sk-secret" not in found["FAIL"]
    assert "\x1b" not in found["FAIL"]


def test_each_distinct_endpoint_is_tried_once(doctor, chat):
    with fake_chat.FakeChat(fake_chat.out_of_credit()) as broke:
        found = doctor(Q20_JUDGE_BASE_URL=broke.url)
    assert (len(chat.requests), len(broke.requests)) == (1, 1)
    assert "model oracle, reviewer, validator:" in found["ok"]
    assert found["FAIL"].startswith("model judge:")


def test_a_chat_oracle_without_the_encoder_is_a_warning(doctor, tmp_path):
    (tmp_path / "file").touch()
    found = doctor(Q20_CACHE_DIR=str(tmp_path / "file"))
    assert "encoder passages are ranked by words alone" in found["warn"]
    assert found["FAIL"] == ""


def test_the_embedded_model_is_loaded_and_tried(doctor):
    embedded_models()
    assert "the embedded model works" in doctor(**NO_CHAT, Q20_CACHE_DIR=str(CACHE_DIR))["ok"]


def test_a_model_cache_that_cannot_be_written_fails(doctor, tmp_path):
    (tmp_path / "file").touch()
    assert "Q20_CACHE_DIR" in doctor(**NO_CHAT, Q20_CACHE_DIR=str(tmp_path / "file"))["FAIL"]


@pytest.mark.parametrize(
    ("statements", "level", "words"),
    [
        ([], "ok", "this release's schema"),
        (["DELETE FROM alembic_version"], "warn", "older schema"),
        (["UPDATE alembic_version SET version_num = '9999'"], "FAIL", "newer release"),
    ],
)
def test_the_schema_is_read_and_never_migrated(doctor, folder, statements, level, words):
    file = sqlite_in(folder, *statements)
    before = file.read_bytes()
    assert words in doctor()[level]
    assert file.read_bytes() == before
    assert list(folder.iterdir()) == [file]


def test_a_file_that_is_no_database_fails(doctor, folder):
    sqlite_in(folder).write_text("This is no database. " * 100)
    assert "not a database" in doctor()["FAIL"]


def test_a_new_postgresql_database_stays_empty_and_wants_a_shared_key(doctor, postgres):
    url = postgres.new_database()
    found = doctor(Q20_DATABASE_URL=url)
    assert "PostgreSQL is new" in found["ok"]
    assert "Q20_ADMIN_KEY" in found["warn"]
    with psycopg.connect(url) as connection:
        assert not connection.execute("SELECT FROM pg_tables WHERE schemaname = 'public'").rowcount

    with closing(Database(url)) as db:
        migrate(db)
    found = doctor(Q20_DATABASE_URL=url, Q20_ADMIN_KEY=STRONG_KEY)
    assert "this release's schema" in found["ok"]
    assert found["warn"] == ""


def test_a_postgresql_user_who_may_not_create_tables_fails(doctor, postgres):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE ROLE guest LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    assert "owner" in doctor(Q20_DATABASE_URL=url.replace("//q20@", "//guest@"))["FAIL"]


def test_an_unreachable_postgresql_fails_without_showing_its_password(doctor):
    found = doctor(Q20_DATABASE_URL=f"postgresql://q20:hunter2@127.0.0.1:{free_port()}/q20")
    assert "Q20_DATABASE_URL" in found["FAIL"]
    assert "hunter2" not in str(found)


def test_the_operators_own_page_is_fetched_through_the_guard(doctor, site):
    assert "Q20_FETCH_ALLOW" in doctor(**site, Q20_SOURCES="reference")["FAIL"]
    found = doctor(**site, Q20_SOURCES="reference", Q20_FETCH_ALLOW="127.0.0.1")
    assert "reference on Kazoo: gave" in found["ok"]


def test_a_source_that_only_lacks_the_operators_subject_is_not_broken(doctor, site):
    found = doctor(**site, Q20_SOURCES="searxng")
    assert (parts(found["warn"]), found["FAIL"]) == (["searxng"], "")


def test_a_source_that_is_down_fails(doctor):
    found = doctor(Q20_SOURCES="searxng", Q20_SEARXNG_URL=f"http://127.0.0.1:{free_port()}")
    assert parts(found["FAIL"]) == ["searxng"]


def test_it_says_when_a_new_oracle_must_be_adopted_and_how(doctor, agent):
    agent.start_run("world")
    assert "adopt" not in doctor()["warn"]
    assert "q20 admin adopt-oracle world" in doctor(Q20_LLM_MODEL="another")["warn"]
