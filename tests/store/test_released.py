"""What a released schema stored still opens, and reads the same.

Before a release with a new schema, `python -m tests.store.test_released` saves a sample of it.
The samples already there are never rewritten.
"""

import gzip
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from app.game.verify import verify
from app.store.copying import copy
from app.store.database import Database
from app.store.schema import migrate
from tests import fake_chat
from tests.referee import Clock, Round, Visitor, ok, serving, settings_for

SAMPLES = Path(__file__).with_name("released")
FREE_TO_CHANGE = {"checksum", "current"}  # a later release may add fields, and has its own oracle


def assert_holds(now, then, where):
    if isinstance(then, dict):
        for key in then.keys() - FREE_TO_CHANGE:
            assert_holds(now[key], then[key], f"{where} {key}")
    elif isinstance(then, list):
        for new, old in zip(now, then, strict=True):
            assert_holds(new, old, where)
    else:
        assert now == then, where


@pytest.mark.parametrize("file", sorted(SAMPLES.iterdir()), ids=lambda file: file.name)
def test_a_released_database_opens_whole(file, tmp_path, database_url, serve, clock):
    sample = json.loads(gzip.decompress(file.read_bytes()))
    stored = settings_for(tmp_path / "data").sqlite_file()
    with closing(sqlite3.connect(stored)) as connection:
        connection.executescript(sample["sql"])
    if database_url:
        with closing(Database(stored)) as source, closing(Database(database_url)) as target:
            migrate(source)
            copy(source, target)

    clock.advance(minutes=1)
    agent = Visitor(serve().http, sample["key"])
    for path, then in sample["replies"].items():
        now = ok(agent.get(path))
        assert_holds(now, then, path)
        if "audit" in path:
            verify(now)
    unfinished = Round(agent, ok(agent.get(sample["unfinished"])))
    ok(unfinished.send(unfinished.opened["pending"]["raw"]))
    assert unfinished.guess("Mario")["score"] == 2


def play_a_little_of_everything(api, chat):
    agent, admin = api.register("Zoë", model="some-model"), api.admin
    entry = {"name": "Kettle", "category": "thing", "description": "A pot.", "aliases": ["Urn"]}
    ok(admin.post("/v1/boards", {"id": "pots", "subjects": [entry]}))
    run = agent.play_run("pots", ["Pan", "Kettle"], questions=1, cost_usd=0.5)
    won, unfinished = agent.practise(), agent.practise()
    won.send(b"\xff")
    won.win(questions=1)
    disputed = ok(api.post("/v1/disputes", {"session": won.id, "turn": 2, "reason": "Wrong."}))
    ok(admin.post(f"/v1/disputes/{disputed['id']}/decision", {"answer": "NO", "reason": "So."}))
    unfinished.ask()
    chat.respond = fake_chat.out_of_credit()
    unfinished.send(fake_chat.ask("Is it pending?"))
    paths = ["/v1/agents/me", "/v1/sessions", "/v1/boards", "/v1/disputes", f"/v1/runs/{run['id']}"]
    paths += [f"{won.path}/audit?include=snapshots", f"/v1/oracles/{run['oracle']}"]
    paths += [f"/v1/compare?board=pots&a={run['row']}&b={run['row']}"]
    replies = {path: ok(agent.get(path)) for path in paths}
    return {"key": agent.key, "unfinished": unfinished.path, "replies": replies}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with (
            fake_chat.FakeChat(fake_chat.referee(cost=0.25)) as model,
            serving(settings_for(folder, model), clock=Clock()) as server,
        ):
            played = play_a_little_of_everything(server, model)
        with closing(sqlite3.connect(server.settings.sqlite_file())) as database:
            (schema,) = database.execute("SELECT version_num FROM alembic_version").fetchone()
            played["sql"] = "\n".join(database.iterdump())
    with gzip.open(SAMPLES / f"{schema}.json.gz", "xt") as out:
        json.dump(played, out)
