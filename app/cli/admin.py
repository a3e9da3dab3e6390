"""`q20 admin`: the operator's routes as commands."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from app.cli.options import LOCAL_REFEREE, RefereeUrl
from app.cli.output import fail, failing_on, show

if TYPE_CHECKING:
    from app.cli.admin_api import AdminApi

SHA256 = re.compile(r"[0-9a-fA-F]{64}")

Agent = Annotated[str, typer.Argument(help="Its name or id.")]
Reason = Annotated[str, typer.Option(help="Shown to everyone.")]
Withheld = Annotated[str, typer.Argument(help="A session's id, or a snapshot's SHA-256.")]
Moment = Annotated[str | None, typer.Option(help="With its zone, such as 2027-03-01T09:00Z.")]
Tier = Literal["self-run", "hosted"]

commands = typer.Typer(no_args_is_help=True)


class Context(typer.Context):
    obj: "AdminApi"


@commands.callback()
def connect(context: Context, url: RefereeUrl = LOCAL_REFEREE) -> None:
    """Run boards, agents and disputes. The key is Q20_ADMIN_KEY, or the one in Q20_DATA_DIR."""
    from app.cli.admin_api import AdminApi

    context.obj = AdminApi(url)


@commands.command(rich_help_panel="Boards")
def boards(context: Context) -> None:
    """List the boards."""
    show(context.obj.items("/v1/boards"))


@commands.command(rich_help_panel="Boards")
def create_board(
    context: Context,
    board: Annotated[str, typer.Argument(help="Its id, such as winter-cup.")],
    catalog: Annotated[Path, typer.Argument(help="Its subjects: JSON, YAML, CSV or .xlsx.")],
    edition: Annotated[str | None, typer.Option(help="Default: 1.0.")] = None,
    sealed: Annotated[
        bool, typer.Option("--sealed", help="Secret subjects, and invited agents only.")
    ] = False,
    draw: Annotated[
        int | None, typer.Option(help="Each run draws this many rounds, evenly by category.")
    ] = None,
    listed: Annotated[bool, typer.Option(help="Whether its list of subjects is public.")] = True,
    opens_at: Moment = None,
    closes_at: Moment = None,
) -> None:
    """Create a board. Without --sealed or --no-listed, its subjects are public at once."""
    from subjects.catalog import CatalogError, read_catalog

    with failing_on(CatalogError):
        entries = [subject.content for subject in read_catalog(catalog)]
    shape = {"edition": edition, "sealed": sealed, "draw": draw, "listed": listed}
    times = {"opens_at": opens_at, "closes_at": closes_at}
    context.obj.post("/v1/boards", id=board, **shape, **times, subjects=entries)


@commands.command(rich_help_panel="Boards")
def schedule(
    context: Context, board: str, opens_at: Moment = None, closes_at: Moment = None
) -> None:
    """Set when a board opens and closes. An empty value removes that time."""
    times = {"opens_at": opens_at, "closes_at": closes_at}
    body = {name: time or None for name, time in times.items() if time is not None}
    show(context.obj.call("PATCH", "/v1/boards/{}", board, body=body))


@commands.command(rich_help_panel="Boards")
def adopt_oracle(
    context: Context,
    board: Annotated[str | None, typer.Argument(help="Default: every open board.")] = None,
    reason: Reason = "The referee's oracle was upgraded.",
) -> None:
    """Rank the current oracle with a board's last one, so that its unfinished runs go on."""
    api = context.obj
    chosen = [board] if board else [b["id"] for b in api.items("/v1/boards") if not b["closed"]]
    route, body = "/v1/boards/{}/adopt-oracle", {"reason": reason}
    show({each: api.call("POST", route, each, body=body)["adoptions"] for each in chosen})


@commands.command(rich_help_panel="Boards")
def gather(
    context: Context,
    board: str,
    skip_unreachable: Annotated[
        bool,
        typer.Option(
            "--skip-unreachable", help="Finish without the pages that can't be fetched, for good."
        ),
    ] = False,
) -> None:
    """Fetch a board's pages ahead of play, and show the progress.

    The referee does the work. It goes on if you stop this command, and after a restart.
    """
    from app.cli.gathering import follow

    follow(context.obj, board, skip_unreachable)


@commands.command(rich_help_panel="Boards")
def invite(
    context: Context,
    board: str,
    agent: Annotated[list[str], typer.Argument(help="Their names or ids.")],
) -> None:
    """Invite agents to a sealed board: all of them, or none."""
    ids = [context.obj.agent_id(each) for each in agent]
    context.obj.post("/v1/boards/{}/invites", board, agent_id=ids[0], agent_ids=ids[1:] or None)


@commands.command(rich_help_panel="Boards")
def withdraw(context: Context, board: str, agent: Agent) -> None:
    """Withdraw an invitation. A run that has begun goes on, unless you void it."""
    context.obj.send("DELETE", "/v1/boards/{}/invites/{}", board, context.obj.agent_id(agent))


@commands.command(rich_help_panel="Boards")
def contest(context: Context, board: str) -> None:
    """Who is invited, how far each run has got, what it has cost, and the open disputes."""
    show(context.obj.call("GET", "/v1/boards/{}/contest", board))


@commands.command(rich_help_panel="Boards")
def close(
    context: Context,
    board: str,
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask first.")] = False,
) -> None:
    """Close a board for good: its unfinished runs end, and its subjects are revealed."""
    warning = f"closing {board} ends its unfinished runs and reveals it, and can't be undone"
    if not yes and not sys.stdin.isatty():
        fail(f"{warning}: add --yes")
    if not yes:
        typer.confirm(f"q20: {warning}. Close it?", abort=True, err=True)
    context.obj.post("/v1/boards/{}/close", board)


@commands.command(rich_help_panel="Agents")
def agents(context: Context, name: str | None = None) -> None:
    """List the agents, or find one by name."""
    show(context.obj.items("/v1/agents", name=name))


@commands.command(rich_help_panel="Agents")
def register(
    context: Context,
    name: str,
    model: Annotated[str | None, typer.Option(help="The model behind it.")] = None,
    homepage: Annotated[str | None, typer.Option(help="Where to read about it.")] = None,
) -> None:
    """Register an agent, even while registration is closed. Its key is shown only now."""
    context.obj.post("/v1/agents", name=name, model=model, url=homepage)


@commands.command(rich_help_panel="Agents")
def set_tier(context: Context, agent: Agent, tier: Tier) -> None:
    """Set the tier of the runs that an agent starts from now on."""
    _change(context.obj, agent, tier=tier)


@commands.command(rich_help_panel="Agents")
def ban(context: Context, agent: Agent) -> None:
    """Refuse an agent's key. Its runs stand, unless you void them."""
    _change(context.obj, agent, banned=True)


@commands.command(rich_help_panel="Agents")
def unban(context: Context, agent: Agent) -> None:
    """Lift a ban."""
    _change(context.obj, agent, banned=False)


@commands.command(rich_help_panel="Agents")
def replace_key(context: Context, agent: Agent) -> None:
    """Give an agent a new key, shown only now. The old one stops working."""
    context.obj.post("/v1/agents/{}/key", context.obj.agent_id(agent))


@commands.command(rich_help_panel="Runs")
def runs(
    context: Context,
    board: Annotated[str | None, typer.Option(help="Default: every board.")] = None,
    agent: Annotated[str | None, typer.Option(help="Its name or id.")] = None,
    status: Literal["active", "finished"] | None = None,
) -> None:
    """List runs."""
    api = context.obj
    agent_id = None if agent is None else api.agent_id(agent)
    chosen = [board] if board else [each["id"] for each in api.items("/v1/boards")]
    lists = (api.items("/v1/boards/{}/runs", each, agent_id=agent_id) for each in chosen)
    show([run for found in lists for run in found if status in (None, run["status"])])


@commands.command(rich_help_panel="Runs")
def start_run(context: Context, board: str, agent: Agent, tier: Tier = "hosted") -> None:
    """Start one run of this tier, which the agent then plays with its own key."""
    context.obj.post("/v1/agents/{}/runs", context.obj.agent_id(agent), board=board, tier=tier)


@commands.command(rich_help_panel="Runs")
def extend(
    context: Context,
    run: str,
    days: Annotated[float | None, typer.Option(help="Default: 7.")] = None,
) -> None:
    """Move an unfinished run's deadline."""
    context.obj.post("/v1/runs/{}/extend", run, days=days)


@commands.command(rich_help_panel="Runs")
def void(context: Context, run: str, reason: Reason) -> None:
    """Make a run count for nothing. On a sealed board, the agent gets its attempt back."""
    context.obj.post("/v1/runs/{}/void", run, reason=reason)


@commands.command(rich_help_panel="Corrections")
def disputes(
    context: Context,
    status: Literal["open", "upheld", "rejected"] | None = None,
    search: Annotated[str | None, typer.Option(help="Whole words, or a quoted phrase.")] = None,
) -> None:
    """List disputes."""
    show(context.obj.items("/v1/disputes", status=status, q=search))


@commands.command(rich_help_panel="Corrections")
def dispute(context: Context, dispute: str) -> None:
    """Show a dispute, with the other rounds that sent the same move."""
    _show_dispute(context.obj.call("GET", "/v1/disputes/{}", dispute))


@commands.command(rich_help_panel="Corrections")
def audit(context: Context, session: str) -> None:
    """Show a round's audit, even if it is hidden or withheld."""
    show(context.obj.call("GET", "/v1/sessions/{}/audit", session))


@commands.command(rich_help_panel="Corrections")
def decide(
    context: Context,
    dispute: str,
    reason: Reason,
    answer: Annotated[
        str | None, typer.Option(help="What later play gets. Without it, the ruling stands.")
    ] = None,
    rescore: Annotated[
        bool,
        typer.Option(
            "--rescore", help="A right guess wins its round; a misanswered round stops counting."
        ),
    ] = False,
    drop_subject: Annotated[
        bool, typer.Option("--drop-subject", help="Drop its subject from the board, for everyone.")
    ] = False,
) -> None:
    """Decide a dispute. Turns never change, and scores only with --rescore or --drop-subject."""
    remedy = {"rescore": rescore or drop_subject, "drop_subject": drop_subject}
    body = {"reason": reason, "answer": answer and answer.upper(), **remedy}
    _show_dispute(context.obj.call("POST", "/v1/disputes/{}/decision", dispute, body=body))


@commands.command(rich_help_panel="Corrections")
def rescore(
    context: Context,
    dispute: str,
    session: Annotated[
        list[str] | None, typer.Option(help="Only this round. Give it once for each.")
    ] = None,
    any_description: Annotated[
        bool,
        typer.Option("--any-description", help="Also guesses of that name, described otherwise."),
    ] = False,
) -> None:
    """Rescore every round that sent an upheld dispute's move, and got the wrong answer."""
    body = {"sessions": session, "any_description": any_description}
    _show_dispute(context.obj.call("POST", "/v1/disputes/{}/rescore", dispute, body=body))


@commands.command(rich_help_panel="Corrections")
def reverse(
    context: Context,
    dispute: str,
    reason: Reason,
    keep_correction: Annotated[
        bool, typer.Option("--keep-correction", help="Undo only the rescores.")
    ] = False,
) -> None:
    """Undo a dispute's rescores and its correction. The decision and the reversal both show."""
    route = "/v1/disputes/{}/reversal"
    context.obj.post(route, dispute, reason=reason, keep_correction=keep_correction)


@commands.command(rich_help_panel="Corrections")
def withhold(context: Context, what: Withheld, reason: Reason) -> None:
    """Hide a round's audit, or a snapshot's text. Its hash stays public."""
    _withhold(context.obj, what, reason)


@commands.command(rich_help_panel="Corrections")
def restore(context: Context, what: Withheld) -> None:
    """Show a withheld round or snapshot again."""
    _withhold(context.obj, what, None)


@commands.command(rich_help_panel="Monitoring")
def spending(
    context: Context,
    days: Annotated[int | None, typer.Option(help="Default: 30.")] = None,
) -> None:
    """What the referee's models cost, by day, role and agent."""
    show(context.obj.call("GET", "/v1/spending", days=days))


@commands.command(rich_help_panel="Monitoring")
def metrics(context: Context) -> None:
    """One replica's metrics, in Prometheus's text format."""
    typer.echo(context.obj.send("GET", "/metrics"), nl=False)


@commands.command(rich_help_panel="Monitoring")
def prune(
    context: Context,
    days: Annotated[float, typer.Option(help="Keep what is newer than this.")] = 30,
) -> None:
    """Delete old practice rounds and unused snapshots. What runs and disputes need is kept."""
    context.obj.post("/v1/prune", days=days)


def _show_dispute(dispute: dict[str, Any]) -> None:
    """And tells the operator, on stderr, what is left to do for the other rounds."""
    show(dispute)
    if not dispute["new_answer"] or dispute["reversals"]:
        return
    left = [each for each in dispute["other_rounds"] if not each["rescored"]]
    ready = [each for each in left if not each["waiting"]]
    command = f"q20 admin rescore {dispute['id']}"
    advice = {
        f"sent the same move; to rescore them: {command}": [e for e in ready if e["same_move"]],
        f"described that name otherwise; if they fit: {command} --any-description": [
            each for each in ready if not each["same_move"]
        ],
        "can be rescored once they and this round are revealed": [e for e in left if e["waiting"]],
    }
    for words, turns in advice.items():
        if rounds := {each["session"] for each in turns}:
            typer.echo(f"q20: {len(rounds)} other round(s) {words}", err=True)


def _change(api: "AdminApi", agent: str, **changes: object) -> None:
    show(api.call("PATCH", "/v1/agents/{}", api.agent_id(agent), body=changes))


def _withhold(api: "AdminApi", what: str, reason: str | None) -> None:
    kind, name = ("snapshots", what.lower()) if SHA256.fullmatch(what) else ("sessions", what)
    show(api.call("POST", "/v1/{}/{}/withhold", kind, name, body={"reason": reason}))
