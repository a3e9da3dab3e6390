"""What `q20 bench` has to say at the end, however it ended."""

from typing import Any

from pydantic import BaseModel

from q20_client.views import Agent, Figures, Report, Row, Run, Session

TURNS = {
    "repeat": "repeated",
    "format_error": "format errors",
    "wrong_guess": "wrong guesses",
    "unknown": "UNKNOWN",
    "named": "named the subject without guessing",
}
PARTS = {
    "questions": "questions",
    "wasted": "wasted turns",
    "failed": "for failed rounds",
    "unplayed": "for unplayed rounds",
}


class Summary(BaseModel):
    agent: Agent | None = None
    practice: list[dict[str, Any]] = []
    run: Run | None = None
    url: str | None = None
    row: Row | None = None
    rivals: int = 0  # the rows of the same tier and oracle, ours included
    report: Report | None = None
    spent_usd: float | None = None
    answered_by: list[str] = []
    error: str | None = None

    def practised(self, sessions: list[Session], referee: str) -> None:
        for each in sessions:
            page = {"url": f"{referee}/sessions/{each.id}"}
            self.practice.append(each.model_dump(include={"id", "outcome", "score"}) | page)

    def for_scripts(self) -> dict[str, Any]:
        """Flat, and always with the same keys."""
        run = {name: self.run and getattr(self.run, name) for name in Run.model_fields}
        return {
            **run,
            "agent": self.agent and self.agent.name,
            "agent_id": self.agent and self.agent.id,
            "rank": self.row and self.row.rank,
            "provisional": self.row and self.row.provisional,
            **self.model_dump(exclude={"agent", "run", "rivals"}),
        }

    def for_people(self) -> list[str]:
        lines = ["Practice  {outcome}, score {score}: {url}".format_map(r) for r in self.practice]
        run, row = self.run, self.row
        if self.agent and run and run.score is not None and not run.void_reason:
            lines += _result(self.agent, run)
        if run and row:
            lines += _standing(run, row, self.rivals)
        if self.answered_by:
            lines.append(f"Model     {', '.join(self.answered_by)}, by its server's account")
        if self.report and self.url:
            lines += _explained(self.report, self.url.rpartition("/runs/")[0])
        if self.url:
            lines.append(f"Run       {self.url}")
        return lines


def _result(agent: Agent, run: Run) -> list[str]:
    lines = [
        f"Agent     {agent.name}",
        f"Score     {_score(run)}; lower is better",
        f"Rounds    {run.rounds}, {run.success_rate or 0:.0%} won",
    ]
    if run.format_compliance is not None:
        lines.append(f"Format    {run.format_compliance:.1%} of replies valid")
    if run.cost_per_round_usd is not None:
        lines.append(f"Cost      ${run.cost_per_round_usd:.4f} a round")
    return lines


def _standing(run: Run, row: Row, rivals: int) -> list[str]:
    lines = [f"Rank      {row.rank} of {rivals} ({row.tier}, board {run.board})"]
    if row.provisional:
        lines.append(
            f"          Provisional: with only {row.rounds} rounds, it ranks after the "
            "established rows. Play more runs to establish it."
        )
    if row.runs > 1:
        lines.append(f"Row       {_score(row)}, over {row.runs} runs")
    return lines


def _explained(report: Report, referee: str) -> list[str]:
    counts = (f"{report.turns[kind]} {words}" for kind, words in TURNS.items())
    lines = [f"Turns     {report.turns['total']}: {', '.join(counts)}"]
    if report.parts:
        parts = (f"{report.parts[part]:.2f} {words}" for part, words in PARTS.items())
        lines.append(f"Parts     {' + '.join(parts)}")
    for name, figures in report.categories.items():
        won = f"{figures.success_rate or 0:.0%} of {figures.rounds} won"
        lines.append(f"Category  {name}: {figures.score or 0:.2f}, {won}")
    for each in report.worst_rounds:
        page = f": {referee}/sessions/{each.session}" if each.session else ""
        lines.append(f"Worst     {each.subject}, {each.outcome}, score {each.score}{page}")
    return lines


def _score(figures: Figures) -> str:
    if figures.ci_low is None or figures.ci_high is None:
        return f"{figures.score or 0:.2f} (no interval, since no subject's rounds varied)"
    return f"{figures.score or 0:.2f} (95% interval {figures.ci_low:.2f} to {figures.ci_high:.2f})"
