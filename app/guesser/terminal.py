"""`q20 play`: a person as the Guesser."""

import asyncio
import io
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from app.game.contract import Action, Ask, Guess, Violation, parse, serialise
from app.guesser.enrolment import Enrolment, check_referee
from app.guesser.screen import note
from q20_client import AsyncClient, Client, RetryPolicy
from q20_client.errors import SuppressRefusal
from q20_client.views import Audit, AuditTurn, Session
from q20_common.text import scrub

HELP = """\
  Is it alive?               ask a yes-or-no question; it costs a turn
  guess NAME                 name the subject; free if you are right
  guess NAME: DESCRIPTION    the same, where the name alone is ambiguous
  resign                     give up, and see the answer"""
GUESS = re.compile(r"/?guess\b[\s:]*(?P<rest>.*)", re.IGNORECASE | re.DOTALL)
RESIGN = ("resign", "quit", "exit", "give up", "q")
COLOURS = {"YES": "bold green", "RATHER_YES": "green", "NO": "bold red", "RATHER_NO": "red"}
ENDINGS = {
    "success": "You won!",
    "limit_exhausted": "Your last guess was wrong.",
    "validator_unknown": "That guess identified nothing, which loses the round.",
    "resigned": "You resigned.",
    "expired": "The round was idle for too long.",
}
BASES = {
    "knowledge": "From the model's own knowledge; no source settled it.",
    "absence": "No source supports it, so it was taken to be false.",
    "none": "Nothing settled it.",
}
SOURCES = {"dossier": "dossier, model-written", "description": "the subject's description"}


def play(url: str, name: str | None, choice: dict[str, Any]) -> None:
    """`choice` holds arguments of `Client.open_session`."""
    retries = RetryPolicy(note=note)
    key = asyncio.run(_enrol(url, retries, name, choice["edition"]))
    with Client(url, key, retries) as client:
        session = client.open_session(**choice)
        if not (choice["subject"] or choice["pool"]):
            for pool in client.pools():
                note(
                    f"For {pool.subjects:,} more subjects, add --pool {pool.id}, "
                    f"and, if you like, --category with one of: {', '.join(pool.categories)}."
                )
        _prepare_stdin()
        _say(
            f"I have hidden a subject. Its category: {session.category.replace('_', ' ')}.", "bold"
        )
        _say(f"You have {session.remaining} turns, then one last guess.")
        Console().print(Text(f"\n{HELP}\n", "dim"), soft_wrap=True)
        with suppress(EOFError, KeyboardInterrupt):
            while not session.outcome and (action := _next_action(session.remaining)):
                session = _send(client, session, serialise(action))
        if not session.outcome:
            print()
            client.resign(session.id)
        _reveal(client.audit(session.id))
        print(f"The whole audit: {client.url}/sessions/{session.id}")


async def _enrol(url: str, retries: RetryPolicy, name: str | None, edition: str) -> str:
    async with AsyncClient(url, "", retries) as client:
        await check_referee(client)
        await client.edition(edition)  # first, so that a misspelt one registers nothing
        enrolment = Enrolment(client, name, "player", {"played_by": "a person"})
        if not await enrolment.find():
            await enrolment.register()
        return client.key


def _prepare_stdin() -> None:
    sys.stdin = sys.stdin or io.StringIO()  # None if it is closed
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` history and editing)


def _next_action(turns_left: int) -> Action | None:
    """None to resign. A slip of the keyboard is caught here, and costs no turn."""
    while True:
        line = input(f"[{turns_left} left] " if turns_left else "[last guess] ").strip()
        if not sys.stdin.isatty():  # nothing else echoes it
            _say(line)
        word = line.lower().removeprefix("/")
        if word in RESIGN:
            return None
        if word in ("help", "?") or (line.startswith("/") and not GUESS.match(line)):
            Console().print(Text(HELP, "dim"), soft_wrap=True)
        elif line:
            move = parse(serialise(_action(line)).encode(errors="replace"))
            if isinstance(move, Violation):
                _say(f"Not sent: {move.detail}.", "yellow")
            elif isinstance(move, Ask) and not turns_left:
                _say("No questions are left. Type: guess NAME", "yellow")
            else:
                return move


def _action(line: str) -> Action:
    if guess := GUESS.match(line):
        name, _, description = guess["rest"].partition(": ")
        return Guess(name, description or name)
    return Ask(line)


def _send(client: Client, session: Session, move: str) -> Session:
    with SuppressRefusal("session_finished"):
        with Console().status("", spinner="simpleDots"):
            turn = client.act(session, move)
        _say(Text("  ") + _coloured(turn.reply))
        return session.after(move, turn)
    return client.session(session.id)


def _reveal(audit: Audit) -> None:
    print()
    ending = ENDINGS.get(audit.outcome or "", f"The round is over: {audit.outcome}.")
    _say(f"{ending} Score: {audit.score} (lower is better).", "bold")
    _say(f"It was {audit.subject.name}. {audit.subject.description}")
    for turn in audit.turns:
        print()
        asked = scrub(f"{turn.turn}. {turn.question or f'Guess: {turn.name}'}  ")
        _say(Text(asked) + _coloured(turn.reply))
        for line, style in _grounds(turn):
            _say(line, style, indent=3)
    print()
    if audit.oracle_models:
        _say(f"Ruled by {', '.join(dict.fromkeys(audit.oracle_models.values()))}.", "dim")


def _grounds(turn: AuditTurn) -> Iterator[tuple[str, str]]:
    for excerpt in turn.excerpts:
        yield f'"{excerpt.text}"' if excerpt.text else "(withheld)", ""
        yield f"  - {SOURCES.get(excerpt.kind, excerpt.url)}", "dim"
    if not turn.excerpts and (why := BASES.get(turn.basis or "") or turn.rationale):
        yield why, "dim"
    if turn.flags:
        yield f"Flagged: {', '.join(turn.flags)}", "yellow"


def _coloured(reply: str | None) -> Text:
    return Text(scrub(reply or ""), COLOURS.get(reply or "", "yellow"))


def _say(text: str | Text, style: str = "", indent: int = 0) -> None:
    line = Text(scrub(text), style) if isinstance(text, str) else text
    if (console := Console()).is_terminal:
        console.print(Padding.indent(line, indent))
    else:  # unwrapped, for grep
        print(" " * indent + line.plain)
