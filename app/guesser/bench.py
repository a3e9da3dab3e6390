"""`q20 bench`, step by step: check everything, find the agent, practise, play the run, report."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from app.guesser.enrolment import Enrolment, admin_key_for, check_referee, holding
from app.guesser.halting import Stop
from app.guesser.keyring import Slot
from app.guesser.model import Guesser
from app.guesser.rounds import play_rounds
from app.guesser.screen import Tally, note
from app.guesser.summary import Summary
from q20_client import AsyncClient, Q20Error, Refused
from q20_client.errors import SuppressRefusal
from q20_client.views import Agent, Run, Session
from q20_common.urls import host

# What can change how a model plays. Another value makes another agent, and so another row.
SETTINGS = ("model", "reasoning_effort", "temperature", "top_p", "seed", "max_tokens")
TIDY_UP_SECONDS = 3


@dataclass
class Bench:
    client: AsyncClient
    guesser: Guesser
    summary: Summary  # filled in as play goes, so that it is true after a `Stop` or a Ctrl-C too
    board: str | None  # None to practise only
    practice: int
    parallel: int

    async def play(self, edition: str, name: str | None, hosted: bool | None) -> None:
        """`edition` is for practice without a board."""
        async with self.client, self.guesser.chat:
            await check_referee(self.client)
            edition = await self._edition_of(self.board) if self.board else edition
            self.guesser.edition = await self.client.edition(edition)
            admin_key = await admin_key_for(self.client, hosted)
            try:
                self.summary.agent = agent = await self._agent(name, admin_key)
                if self.board:
                    await self._play_ranked(self.board, agent, admin_key)
                else:
                    await self._warm_up()
            finally:
                self.summary.spent_usd = self.guesser.cost_cap.spent
                self.summary.answered_by = sorted(self.guesser.answered_by)

    async def _edition_of(self, board: str) -> str:
        with SuppressRefusal("board_not_found"):
            return (await self.client.board(board)).edition
        boards = ", ".join(each.id for each in await self.client.boards())
        raise Stop(f"there is no board {board}: choose from {boards}")

    async def _agent(self, name: str | None, admin_key: str | None) -> Agent:
        endpoint = self.guesser.chat.endpoint
        settings = {setting: getattr(endpoint, setting) for setting in SETTINGS}
        # Without the port, which often changes when a local server is restarted.
        settings |= {"provider": host(endpoint.base_url), "schema": self.guesser.use_schema}
        if endpoint.body:  # only then, so that agents from before this option are still found
            settings["body"] = dict(endpoint.body)
        enrolment = Enrolment(self.client, name, endpoint.model, settings)
        if known := await enrolment.find():
            return known
        await self.guesser.try_out()  # first, so that a misspelt model registers nothing
        return await enrolment.register(endpoint.model, admin_key)

    async def _warm_up(self) -> None:
        await self.guesser.try_out()
        if not self.practice:
            return
        # A pool's board has the pool's name, and practice for it is played as it is.
        pooled = self.board in [pool.id for pool in await self.client.pools()]
        like: dict[str, Any] = {"pool": self.board, "spelling": False} if pooled else {}
        edition = self.guesser.edition

        async def deal(number: int) -> Session:
            return await self.client.open_session(edition=edition.id, round=number, **like)

        tally = Tally("Practice", self.practice, self.parallel, edition.limit)
        try:
            await play_rounds(self.client, self.guesser, deal, tally)
        finally:
            self.summary.practised(tally.finished, self.client.url)
            # Practice is not resumed, and open sessions would count against the agent's quota.
            with suppress(Q20Error, TimeoutError):
                async with asyncio.timeout(TIDY_UP_SECONDS):
                    for session in tally.sessions.values():
                        if not session.outcome:
                            await self.client.resign(session.id)
        if self.board and all(each.outcome == "too_many_format_errors" for each in tally.finished):
            raise Stop(
                "every practice round was lost to format errors, so no run was started: "
                "their pages show the replies. To play anyway, leave out --practice"
            )

    async def _play_ranked(self, board: str, agent: Agent, admin_key: str | None) -> None:
        # The run stays on record until it is reported: a crash at its end must not start another.
        slot = Slot("runs", {"agent": agent.id, "board": board})
        async with slot.locked(f"another q20 bench is playing board {board} as {agent.name}"):
            entry = slot.read()
            run = await self.client.unfinished_run(board)
            if run is None and entry.run:
                with suppress(Refused):  # a referee restored from a backup may not have it
                    run = await self.client.run(entry.run)
            if run:
                note(f"Resuming {run.id}: {run.finished_rounds} of {run.rounds} are done.")
            else:
                await self._warm_up()
                run = await self._start(board, agent, admin_key)
                note(f"Started {run.id}: {run.rounds} rounds as {agent.name}, {run.tier}.")
            if admin_key and run.tier != "hosted":
                note(f"This run began as {run.tier}, and a run's tier is fixed.")
            slot.write(entry.model_copy(update={"run": run.id}))
            run = await self._play_run(run)
            await self._read_results(run)
            slot.write(entry.model_copy(update={"run": None}))
        if run.ending not in (None, "completed"):
            why = f"{run.ending}: {run.void_reason}" if run.void_reason else run.ending
            raise Stop(f"the run ended early ({why}); the same command starts another")

    async def _start(self, board: str, agent: Agent, admin_key: str | None) -> Run:
        with SuppressRefusal("not_invited"):
            if not admin_key:
                return await self.client.start_run(board)
            # An unfinished run is our own request's, if that was sent twice.
            with SuppressRefusal("run_unfinished"), holding(self.client, admin_key):
                granted = {"board": board, "tier": "hosted"}
                await self.client.request("POST", f"/v1/agents/{agent.id}/runs", granted)
            if run := await self.client.unfinished_run(board):
                return run
            raise Stop("the run was ended as soon as it began")
        raise Stop(
            f"board {board} is sealed: ask its operator to invite agent {agent.id} "
            f"({agent.name}), then run the same command again"
        )

    async def _play_run(self, run: Run) -> Run:
        self.summary.run, self.summary.url = run, f"{self.client.url}/runs/{run.id}"
        if run.status == "active":
            deal, limit = partial(self.client.deal, run.id), self.guesser.edition.limit
            tally = Tally("Rounds", run.rounds, self.parallel, limit, run.finished_rounds)
            try:
                with SuppressRefusal("run_finished"):
                    await play_rounds(self.client, self.guesser, deal, tally)
            finally:
                run.finished_rounds = tally.done
            self.summary.run = run = await self.client.run(run.id)
        return run

    async def _read_results(self, run: Run) -> None:
        rows = await self.client.leaderboard(run.board)
        self.summary.row = ours = next((row for row in rows if row.id == run.row), None)
        if ours:
            self.summary.rivals = sum((r.tier, r.oracle) == (ours.tier, ours.oracle) for r in rows)
        with suppress(Refused):  # a sealed board's runs are revealed only when it closes
            self.summary.report = await self.client.report(run.id)
