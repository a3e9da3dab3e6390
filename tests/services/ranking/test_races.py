"""On PostgreSQL, whatever ends or changes a run while it is being played never deadlocks."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psycopg
import pytest

from app.game.verify import verify
from tests.fake_chat import guess
from tests.referee import ok, wait_until

NAMES = ["Kazoo", "Kettle", "Kite"]
SUBJECTS = [{"name": name, "category": "thing", "description": "A thing."} for name in NAMES]
WAITING = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"  # noqa: E501


@pytest.fixture
def database_url(postgres):
    return postgres.new_database()


class Contest:
    """Two agents, each one right guess from the end of a run, with a dispute open."""

    def __init__(self, api, board):
        self.admin, self.board = api.admin, board
        ok(self.admin.post("/v1/boards", {"id": board, "sealed": True, "subjects": SUBJECTS}))
        self.games, self.runs, self.disputes = [], [], []
        for name in ("one", "two"):
            agent = api.register(f"{name} {board}")
            ok(self.admin.post(f"/v1/boards/{board}/invites", {"agent_id": agent.agent["id"]}))
            run = agent.start_run(board)
            first, second, last = (agent.deal(run, index) for index in (1, 2, 3))
            first.resign(), second.resign()
            last.guess(f"Hooter of {board}")  # a name that an earlier contest upheld would win
            appeal = {"session": last.id, "turn": 1, "reason": "It is one."}
            self.disputes.append(ok(agent.post("/v1/disputes", appeal))["id"])
            self.games.append(last), self.runs.append(f"/v1/runs/{run['id']}")

    def win(self, who=0):
        game = self.games[who]
        name = ok(self.admin.get(f"{game.path}/audit"))["subject"]["name"]
        return game.send(guess(name))

    def resign_round(self, who=0):
        return self.games[who].player.post(f"{self.games[who].path}/resign")

    def resign_run(self, who=0):
        return self.games[who].player.post(f"{self.runs[who]}/resign")

    def void(self, who=0):
        return self.admin.post(f"{self.runs[who]}/void", {"reason": "So."})

    def extend(self, who=0):
        return self.admin.post(f"{self.runs[who]}/extend")

    def rescore(self, who=0, **more):
        decision = {"answer": "YES", "reason": "So.", "rescore": True, **more}
        return self.admin.post(f"/v1/disputes/{self.disputes[who]}/decision", decision)

    def drop_subject(self, who=0):
        return self.rescore(who, drop_subject=True)

    def rescore_all(self, who=0):
        self.rescore(who, rescore=False)
        return self.admin.post(f"/v1/disputes/{self.disputes[who]}/rescore")

    def reverse(self, who=0):
        self.rescore(who)
        return self.admin.post(f"/v1/disputes/{self.disputes[who]}/reversal", {"reason": "No."})

    def schedule(self, who=0):
        closing = {"closes_at": "2026-06-03T00:00Z"}
        return self.admin.request("PATCH", f"/v1/boards/{self.board}", json=closing)

    def close(self, who=0):
        return self.admin.post(f"/v1/boards/{self.board}/close")

    def check(self, responses):
        assert [each.text for each in responses if each.status_code >= 500] == []
        self.close()
        for game in self.games:
            verify(game.audit(include="snapshots"), [])


ACTS = ["win", "resign_round", "resign_run", "void", "extend", "rescore", "drop_subject"]
ACTS += ["rescore_all", "reverse", "schedule", "close"]


@pytest.mark.parametrize("table", ["sessions", "runs"])
def test_a_turn_and_what_ends_its_run_lock_in_one_order(api, database_url, table):
    """A third party holds a row until both are waiting, which makes a wrong order a deadlock."""
    for act in ("resign_run", "void", "rescore", "close"):
        contest = Contest(api, act.replace("_", "-"))
        with (
            ThreadPoolExecutor() as pool,
            psycopg.connect(database_url, autocommit=True) as watcher,
            psycopg.connect(database_url) as holder,
        ):
            holder.execute(f"SELECT 1 FROM {table} FOR NO KEY UPDATE")
            sent = []
            for name in ("win", act) if table == "sessions" else (act, "resign_round"):
                sent.append(pool.submit(getattr(contest, name)))
                wait_until(lambda sent=sent: watcher.execute(WAITING).fetchone()[0] == len(sent))
        contest.check([each.result() for each in sent])


def test_an_adoption_and_a_starting_replica_lock_runs_in_one_order(api, serve, database_url):
    """Each must wait at the run that is held, and so hold none that the other has passed."""
    runs = [api.register(f"agent {number}").start_run() for number in range(8)]
    first = min(runs, key=lambda run: run["agent_id"])
    with (
        ThreadPoolExecutor() as pool,
        psycopg.connect(database_url, autocommit=True) as watcher,
        psycopg.connect(database_url) as holder,
    ):
        holder.execute("SELECT 1 FROM runs WHERE id = %s FOR NO KEY UPDATE", [first["id"]])
        adopted = pool.submit(api.admin.post, "/v1/boards/1.0/adopt-oracle", {"reason": "So."})
        replica = pool.submit(serve)
        wait_until(lambda: watcher.execute(WAITING).fetchone()[0] == 2)
        free = watcher.execute("SELECT 1 FROM runs FOR NO KEY UPDATE SKIP LOCKED").fetchall()
    assert len(free) == len(runs) - 1
    ok(adopted.result())
    ok(replica.result().get("/healthz"))


def test_everything_at_once_never_deadlocks(api):
    def go(start, act):
        start.wait()
        return act()

    for seed in range(6):
        contest, chance = Contest(api, f"cup-{seed}"), random.Random(seed)
        acts = [partial(getattr(contest, name), who) for name in ACTS for who in (0, 1)]
        chosen = chance.sample(acts, 8)
        with ThreadPoolExecutor(8) as pool:
            contest.check(list(pool.map(partial(go, threading.Barrier(8)), chosen)))
