"""`q20 bench`."""

import json
from typing import Annotated

import typer

from app.cli.options import LOCAL_REFEREE, RefereeUrl, json_object, number, text
from app.cli.output import INTERRUPTED, RESUMABLE, fail
from app.game.editions import DEFAULT_EDITION

PARALLEL = 40  # a whole run on a bundled board at once
MAX_PARALLEL = 256
MAX_PRACTICE = 1000
TIMEOUT_SECONDS = 600
PATIENCE_SECONDS = 900
PLAY, MONEY = "How the model plays (each choice makes its own agent)", "Cost and patience"


def bench(
    base_url: Annotated[str, text("The model's OpenAI-compatible server.")],
    model: Annotated[str, text("The model's name there.")],
    url: RefereeUrl = LOCAL_REFEREE,
    board: Annotated[
        str | None,
        text("Such as deep or world.", show_default="the edition's; with --practice, none"),
    ] = None,
    name: Annotated[str | None, text("The agent's name.", show_default="the model's")] = None,
    practice: Annotated[
        int, number("Unranked rounds to play first; with no --board, only.", max=MAX_PRACTICE)
    ] = 0,
    edition: Annotated[str, text("The rules, for practice with no --board.")] = DEFAULT_EDITION,
    parallel: Annotated[
        int, number("Rounds at once; lower it for a local server.", min=1, max=MAX_PARALLEL)
    ] = PARALLEL,
    hosted: Annotated[
        bool | None,
        typer.Option(
            "--hosted/--self-run",
            help="Whether to send Q20_ADMIN_KEY. It goes unasked only to a referee of your own.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, even on failure.")] = False,
    schema: Annotated[
        bool, typer.Option(help="Ask for replies in the edition's schema.", rich_help_panel=PLAY)
    ] = True,
    reasoning_effort: Annotated[str | None, text("Such as none, low or high.", PLAY)] = None,
    temperature: Annotated[float | None, number("Not sent unless given.", PLAY)] = None,
    top_p: Annotated[float | None, number("Not sent unless given.", PLAY, max=1)] = None,
    seed: Annotated[
        int | None, typer.Option(help="Not sent unless given.", rich_help_panel=PLAY)
    ] = None,
    max_tokens: Annotated[int | None, number("The output cap, with reasoning.", PLAY, 1)] = None,
    body: Annotated[str, text("More fields, as JSON; null removes one.", PLAY)] = "{}",
    headers: Annotated[
        str, text("More headers for the model's server, as JSON.", envvar="Q20_GUESSER_HEADERS")
    ] = "{}",
    max_cost: Annotated[float | None, number("Dollars to spend, plus one reply.", MONEY)] = None,
    price_in: Annotated[float | None, number("Dollars a million prompt tokens.", MONEY)] = None,
    price_out: Annotated[float | None, number("Dollars a million output tokens.", MONEY)] = None,
    timeout: Annotated[float, number("Seconds for one reply.", MONEY, 0.1)] = TIMEOUT_SECONDS,
    patience: Annotated[float, number("Seconds to wait out an outage.", MONEY)] = PATIENCE_SECONDS,
    short_context: Annotated[
        bool,
        typer.Option(
            "--short-context",
            help="Play on when the server cuts a prompt, and resign a round that doesn't fit.",
            rich_help_panel=MONEY,
        ),
    ] = False,
) -> None:
    """Play a whole run with a model, and get its score. The same command resumes a run.

    The model's key is Q20_GUESSER_API_KEY. Q20_AGENT_KEY plays as an existing agent.
    Otherwise each model, provider and choice of how it plays gets an agent, and a row, of its own.
    Their keys are kept in your config folder, under q20/agents.

    Exits 0 if the run finished, 3 if it stopped and can be resumed, 130 on Ctrl-C, 2 on a bad
    option, and 1 on other failures.
    """
    import asyncio

    from app.guesser.bench import Bench
    from app.guesser.cost_cap import CostCap
    from app.guesser.enrolment import key_from
    from app.guesser.halting import HaltingPolicy
    from app.guesser.model import Guesser, model_url
    from app.guesser.screen import note
    from app.guesser.summary import Summary
    from app.llm.client import ChatClient
    from app.llm.endpoint import Endpoint
    from q20_client import AsyncClient, Q20Error
    from q20_common.text import scrub

    summary, retries, status = Summary(), HaltingPolicy(patience, note), RESUMABLE
    try:
        client = AsyncClient(url, "", retries)
        try:
            endpoint = Endpoint(
                model_url(base_url, client.url),
                model,
                api_key=key_from("Q20_GUESSER_API_KEY"),
                reasoning_effort=reasoning_effort,
                temperature=temperature,
                top_p=top_p,
                seed=seed,
                max_tokens=max_tokens,
                timeout_seconds=timeout,
                price_in=price_in,
                price_out=price_out,
                headers=json_object(headers, "--headers", str),
                body=json_object(body, "--body", object),
            )
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None
        chat = ChatClient(endpoint, parallel)
        guesser = Guesser(chat, retries, CostCap(max_cost), schema, short_context)
        board = board or (None if practice else edition)
        steps = Bench(client, guesser, summary, board, practice, parallel)
        asyncio.run(steps.play(edition, name, hosted))
    except Q20Error as stop:
        summary.error = str(stop)
    except KeyboardInterrupt:
        summary.error, status = "interrupted", INTERRUPTED

    if as_json:
        typer.echo(json.dumps(summary.for_scripts(), indent=2))
    elif lines := summary.for_people():
        typer.echo("\n".join(map(scrub, lines)))
    if summary.error is None:
        return
    if (run := summary.run) and run.status == "active":
        note(f"q20: {summary.error}")
        note(
            f"{run.finished_rounds} of {run.rounds} rounds are done. "
            f"The same command goes on with this run, until {run.deadline[:16]} UTC."
        )
    elif status != INTERRUPTED:
        fail(summary.error)
    raise typer.Exit(status)
