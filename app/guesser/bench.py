"""`q20 bench`, step by step: check everything, find the agent, practise, play the run, report."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from app.guesser.cost_cap import CostCap
from app.guesser.enrolment import Enrolment, admin_key_for, connect, holding
from app.guesser.errors import Stop
from app.guesser.halting import HaltingPolicy
from app.guesser.keyring import Slot
from app.guesser.model import Guesser
from app.guesser.rounds import RoundRunner
from app.guesser.screen import Screen
from app.guesser.summary import PracticeRound, Summary
from app.guesser.tally import Tally
from app.llm.client import ChatClient
from app.llm.endpoint import Endpoint
from q20_client import AsyncClient, Q20Error, Refused
from q20_client.urls import host
from q20_client.views import Agent, Board, Edition, Run, Session

# What can change how a model plays. Another value makes another agent, and so another row.
SETTINGS = ("model", "reasoning_effort", "temperature", "top_p", "seed", "max_tokens")
TIDY_UP_SECONDS = 3


@dataclass(frozen=True)
class Plan:
    url: str
    endpoint: Endpoint
    board: str | None  # None to practise only
    edition: str  # for practice without a board
    name: str | None
    practice: int
    parallel: int
    use_schema: bool
    short_context: bool
    hosted: bool | None
    max_cost: float | None
    patience_seconds: float


async def bench(plan: Plan, screen: Screen, summary: Summary) -> None:
    """Fills in `summary` as it goes, so that it is true after a `Stop` or a Ctrl-C too."""
    retries, cost_cap = HaltingPolicy(plan.patience_seconds, screen.note), CostCap(plan.max_cost)
    async with (
        connect(plan.url, retries) as client,
        # The Guesser does its own retrying, to tell the user and to mind the cost cap.
        ChatClient(plan.endpoint, plan.parallel) as chat,
    ):
        board = await _board(client, plan.board) if plan.board else None
        edition = await client.edition(board.edition if board else plan.edition)
        options = {"use_schema": plan.use_schema, "short_context": plan.short_context}
        guesser = Guesser(chat, edition, retries, cost_cap, screen.note, **options)
        runner = RoundRunner(client, guesser, retries)
        try:
            await _Bench(plan, screen, summary, client, edition, guesser, runner).play()
        finally:
            summary.spent_usd, summary.answered_by = cost_cap.spent, sorted(guesser.answered_by)


async def _board(client: AsyncClient, board_id: str) -> Board:
    try:
        return await client.board(board_id)
    except Refused as refusal:
        if refusal.code != "board_not_found":
            raise
    boards = ", ".join(board.id for board in await client.boards())
    raise Stop(f"there is no board {board_id}: choose from {boards}")


@dataclass
class _Bench:
    plan: Plan
    screen: Screen
    summary: Summary
    client: AsyncClient
    edition: Edition
    guesser: Guesser
    runner: RoundRunner

    async def play(self) -> None:
        admin_key = await admin_key_for(self.client, self.plan.hosted)
        enrolment = self._enrolment()
        known = await enrolment.find()
        if not known:
            await self.guesser.try_out()  # first, so that a misspelt model registers nothing
        agent = known or await enrolment.register(self.plan.endpoint.model, admin_key)
        self.summary.agent = agent

        async def warm_up() -> None:
            if known:
                await self.guesser.try_out()
            if self.plan.practice:
                await self._practise()

        if not (board := self.plan.board):
            await warm_up()
            return
        # The run stays on record until it is reported: a crash at its end must not start another.
        slot = Slot("runs", {"agent": agent.id, "board": board})
        async with slot.locked(f"another q20 bench is playing board {board} as {agent.name}"):
            entry = slot.read()
            run = await self._run_to_resume(board, entry.run)
            if run is None:
                await warm_up()
                run = await self._start(board, agent, admin_key)
            if admin_key and run.tier != "hosted":
                self.screen.note(f"This run began as {run.tier}, and a run's tier is fixed.")
            slot.write(entry.model_copy(update={"run": run.id}))
            run = await self._play_run(run)
            await self._read_results(run)
            slot.write(entry.model_copy(update={"run": None}))
        if run.ending not in (None, "completed"):
            why = f"{run.ending}: {run.void_reason}" if run.void_reason else run.ending
            raise Stop(f"the run ended early ({why}); the same command starts another")

    def _enrolment(self) -> Enrolment:
        endpoint = self.plan.endpoint
        settings = {name: getattr(endpoint, name) for name in SETTINGS}
        # Without the port, which often changes when a local server is restarted.
        settings |= {"provider": host(endpoint.base_url), "schema": self.plan.use_schema}
        if endpoint.body:  # only then, so that agents from before this option are still found
            settings["body"] = dict(endpoint.body)
        return Enrolment(self.client, self.screen.note, self.plan.name, endpoint.model, settings)

    async def _practise(self) -> None:
        # A pool's board has the pool's name, and practice for it is played as it is.
        pooled = self.plan.board in [pool.id for pool in await self.client.pools()]
        like: dict[str, Any] = {"pool": self.plan.board, "spelling": False} if pooled else {}

        async def deal(number: int) -> Session:
            return await self.client.open_session(edition=self.edition.id, round=number, **like)

        with self.screen.progress("Practice", self.plan.practice) as changed:
            tally = Tally(self.plan.practice, self.plan.parallel, self.edition.limit, changed)
            try:
                await self.runner.play(deal, tally)
            finally:
                self.summary.practice = [
                    PracticeRound(**each.model_dump(), url=f"{self.client.url}/sessions/{each.id}")
                    for each in tally.finished
                ]
                await self._resign_unfinished(tally)
        hopeless = all(each.outcome == "too_many_format_errors" for each in tally.finished)
        if hopeless and self.plan.board:
            raise Stop(
                "every practice round was lost to format errors, so no run was started: "
                "their pages show the replies. To play anyway, leave out --practice"
            )

    async def _resign_unfinished(self, tally: Tally) -> None:
        """Practice is not resumed, and open sessions would count against the agent's quota."""
        with suppress(Q20Error, TimeoutError):
            async with asyncio.timeout(TIDY_UP_SECONDS):
                for session in tally.sessions.values():
                    if not session.outcome:
                        await self.client.resign(session.id)

    async def _run_to_resume(self, board: str, unreported: str | None) -> Run | None:
        run = await self.client.unfinished_run(board)
        if run is None and unreported:
            with suppress(Refused):  # a referee restored from a backup may not have it
                run = await self.client.run(unreported)
        if run:
            self.screen.note(f"Resuming {run.id}: {run.finished_rounds} of {run.rounds} are done.")
        return run

    async def _start(self, board: str, agent: Agent, admin_key: str | None) -> Run:
        try:
            if admin_key:
                run = await self._start_hosted(board, agent, admin_key)
            else:
                run = await self.client.start_run(board)
        except Refused as refusal:
            if refusal.code == "not_invited":
                raise Stop(
                    f"board {board} is sealed: ask its operator to invite agent {agent.id} "
                    f"({agent.name}), then run the same command again"
                ) from refusal
            raise
        self.screen.note(f"Started {run.id}: {run.rounds} rounds as {agent.name}, {run.tier}.")
        return run

    async def _start_hosted(self, board: str, agent: Agent, admin_key: str) -> Run:
        try:
            with holding(self.client, admin_key):
                granted = {"board": board, "tier": "hosted"}
                await self.client.request("POST", f"/v1/agents/{agent.id}/runs", granted)
        except Refused as refusal:
            if refusal.code != "run_unfinished":  # our own request, if it was sent twice
                raise
        if run := await self.client.unfinished_run(board):
            return run
        raise Stop("the run was ended as soon as it began")

    async def _play_run(self, run: Run) -> Run:
        self.summary.run, self.summary.url = run, f"{self.client.url}/runs/{run.id}"
        if run.status == "active":
            with self.screen.progress("Rounds", run.rounds, run.finished_rounds) as changed:
                tally = Tally(run.rounds, self.plan.parallel, self.edition.limit, changed)
                try:
                    await self.runner.play(partial(self.client.deal, run.id), tally)
                except Refused as refusal:
                    if refusal.code != "run_finished":
                        raise
                finally:
                    run.finished_rounds = max(run.finished_rounds, len(tally.finished))
            self.summary.run = run = await self.client.run(run.id)
        return run

    async def _read_results(self, run: Run) -> None:
        rows = await self.client.leaderboard(run.board)
        self.summary.row = ours = next((row for row in rows if row.id == run.row), None)
        if ours:
            self.summary.rivals = sum((r.tier, r.oracle) == (ours.tier, ours.oracle) for r in rows)
        with suppress(Refused):  # a sealed board's runs are revealed only when it closes
            self.summary.report = await self.client.report(run.id)
