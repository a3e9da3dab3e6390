"""Databases as a release wrote them, with what its routes replied.

Before a release with a new schema, `python -m tests.store.samples` saves one. Those already
there are never rewritten. Release 0.1.0 wrote those of schema 0001, and 0.2.0 that of 0004.
"""

import base64
import gzip
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from app.store.copying import copy
from app.store.database import Database
from app.store.schema import migrate
from tests import fake_chat
from tests.referee import Clock, ok, serving, settings_for

SAMPLES = Path(__file__).with_name("released")


def restore(file, data_dir, database_url=None):
    """Puts the sample's database where a referee will find it, and returns the sample."""
    sample = json.loads(gzip.decompress(file.read_bytes()))
    stored = settings_for(data_dir).sqlite_file()
    if "file" in sample:  # a dump can't restore a search index
        stored.write_bytes(base64.b64decode(sample["file"]))
    else:
        with closing(sqlite3.connect(stored)) as connection:
            connection.executescript(sample["sql"])
    if database_url:
        with closing(Database(stored)) as source, closing(Database(database_url)) as target:
            migrate(source)
            copy(source, target)
    return sample


def play_a_little_of_everything(api, chat):
    agent, admin = api.register("Zoë", model="some-model"), api.admin
    entry = {"name": "Kettle", "category": "thing", "description": "A pot.", "aliases": ["Urn"]}
    ok(admin.post("/v1/boards", {"id": "pots", "subjects": [entry]}))
    run = agent.play_run("pots", ["Pan", "Kettle"], questions=1, cost_usd=0.5)
    unfinished_run = agent.start_run("pots")
    agent.deal(unfinished_run, 1).win(["Kettle"], questions=2)
    agent.deal(unfinished_run, 2).ask()

    secret = {"name": "Sundial", "category": "thing", "description": "It tells the time."}
    ok(admin.post("/v1/boards", {"id": "cup", "sealed": True, "subjects": [secret]}))
    ok(admin.post("/v1/boards/cup/invites", {"agent_id": agent.agent["id"]}))
    sealed_run = agent.start_run("cup")
    sealed_round = agent.deal(sealed_run, 1)
    sealed_round.win(["Clock", "Sundial"], questions=1)

    dishes = [{"name": name, "category": "food", "description": "A dish."} for name in "ABCD"]
    ok(admin.post("/v1/boards", {"id": "dishes", "draw": 3, "subjects": dishes}))
    drawn_run = agent.start_run("dishes")
    appealed, excluded = agent.deal(drawn_run, 1), agent.deal(drawn_run, 2)
    appealed.ask()
    appealed.guess("Gamp", "An old word for it.")
    excluded.ask("Is it BIG?")
    ok(agent.post(f"/v1/runs/{drawn_run['id']}/resign"))
    for played, turn, answer in ((appealed, 2, "YES"), (excluded, 1, "NO")):
        raised = ok(agent.post("/v1/disputes", {"session": played.id, "turn": turn, "reason": "?"}))
        decision = {"answer": answer, "reason": "It is.", "rescore": True}
        ok(admin.post(f"/v1/disputes/{raised['id']}/decision", decision))

    won, unfinished = agent.practise(), agent.practise()
    won.send(b"\xff")
    won.win(questions=1)
    disputed = ok(api.post("/v1/disputes", {"session": won.id, "turn": 2, "reason": "Wrong."}))
    ok(admin.post(f"/v1/disputes/{disputed['id']}/decision", {"answer": "NO", "reason": "So."}))
    undecided = ok(api.post("/v1/disputes", {"session": won.id, "turn": 3, "reason": "Odd."}))
    unfinished.ask()
    chat.respond = fake_chat.out_of_credit()
    unfinished.send(fake_chat.ask("Is it pending?"))

    paths = ["/v1/agents/me", "/v1/sessions", "/v1/boards", "/v1/disputes"]
    paths += [f"/v1/runs/{each['id']}" for each in (run, unfinished_run, sealed_run, drawn_run)]
    audited = [won.id, appealed.id, excluded.id]
    audited += [each["session"] for each in run["subjects"][0]["rounds"]]
    paths += [f"/v1/sessions/{each}/audit?include=snapshots" for each in audited]
    paths += [f"/v1/oracles/{run['oracle']}"]
    paths += [f"/v1/compare?board=pots&a={run['row']}&b={run['row']}"]
    paths += [f"/v1/disputes/{undecided['id']}", "/v1/rulings?subject=Mario"]
    return {
        "key": agent.key,
        "unfinished": unfinished.path,
        "unfinished_run": unfinished_run["id"],
        "sealed_round": sealed_round.path,
        "replies": {path: ok(agent.get(path)) for path in paths},
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with (
            fake_chat.FakeChat(fake_chat.referee(cost=0.25)) as model,
            serving(settings_for(folder, model), clock=Clock()) as server,
        ):
            played = play_a_little_of_everything(server, model)
        with closing(sqlite3.connect(server.settings.sqlite_file())) as database:
            (schema,) = database.execute("SELECT version_num FROM alembic_version").fetchone()
            played["file"] = base64.b64encode(database.serialize()).decode()
    with gzip.open(SAMPLES / f"{schema}-contest.json.gz", "xt") as out:
        json.dump(played, out)
