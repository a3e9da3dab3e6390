"""`q20 play`: a person as the Guesser."""

import asyncio
import io
import re
import sys
from contextlib import suppress
from typing import Any

from rich.padding import Padding
from rich.text import Text

from app.game.contract import Action, Ask, Guess, Violation, parse, serialise
from app.guesser.enrolment import Enrolment, connect
from app.guesser.screen import Screen, new_console
from q20_client import Client, Refused, RetryPolicy
from q20_client.text import scrub
from q20_client.views import Audit, AuditTurn, Excerpt, Session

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
    retries = RetryPolicy(note=Screen().note)
    key = asyncio.run(_enrol(url, retries, name, choice["edition"]))
    with Client(url, key, retries) as client:
        session = client.open_session(**choice)
        if not (choice["subject"] or choice["pool"]):
            for pool in client.pools():
                Screen().note(
                    f"For {pool.subjects:,} more subjects, add --pool {pool.id}, "
                    f"or --category and one of: {', '.join(pool.categories)}."
                )
        _Round(client, session).play()


async def _enrol(url: str, retries: RetryPolicy, name: str | None, edition: str) -> str:
    async with connect(url, retries) as client:
        await client.edition(edition)  # first, so that a misspelt one registers nothing
        enrolment = Enrolment(client, Screen().note, name, "player", {"played_by": "a person"})
        if not await enrolment.find():
            await enrolment.register()
        return client.key


class _Round:
    def __init__(self, client: Client, session: Session) -> None:
        self._client = client
        self._session = session
        self._console = new_console()

    def play(self) -> None:
        _prepare_stdin()
        category = self._session.category.replace("_", " ")
        self._say(f"I have hidden a subject. Its category: {category}.", "bold")
        self._say(f"You have {self._session.remaining} turns, then one last guess.")
        self._console.print(f"\n{HELP}\n", style="dim", soft_wrap=True)
        with suppress(EOFError, KeyboardInterrupt):
            while not self._session.outcome and (action := self._next_action()):
                self._send(action)
        if not self._session.outcome:
            self._console.print()
            self._client.resign(self._session.id)
        self._reveal(self._client.audit(self._session.id))

    def _next_action(self) -> Action | None:
        """None to resign. A slip of the keyboard is caught here, and costs no turn."""
        while True:
            line = self._read_line()
            word = line.lower().removeprefix("/")
            if word in RESIGN:
                return None
            if word in ("help", "?") or (line.startswith("/") and not GUESS.match(line)):
                self._console.print(HELP, style="dim", soft_wrap=True)
            elif line:
                move = parse(serialise(_action(line)).encode(errors="replace"))
                if isinstance(move, Violation):
                    self._say(f"Not sent: {move.detail}.", "yellow")
                elif isinstance(move, Ask) and not self._session.remaining:
                    self._say("No questions are left. Type: guess NAME", "yellow")
                else:
                    return move

    def _read_line(self) -> str:
        left = self._session.remaining
        line = input(f"[{left} left] " if left else "[last guess] ").strip()
        if not sys.stdin.isatty():  # nothing else echoes it
            self._say(line)
        return line

    def _send(self, action: Action) -> None:
        session, reply = self._session, serialise(action)
        try:
            with self._console.status("", spinner="simpleDots"):
                turn = self._client.act(session, reply)
        except Refused as refusal:
            if refusal.code != "session_finished":
                raise
            self._session = self._client.session(session.id)
            return
        self._say(f"  {turn.reply}", _colour(turn.reply))
        self._session = session.after(reply, turn)

    def _reveal(self, audit: Audit) -> None:
        self._console.print()
        ending = ENDINGS.get(audit.outcome or "", f"The round is over: {audit.outcome}.")
        self._say(f"{ending} Score: {audit.score} (lower is better).", "bold")
        self._say(f"It was {audit.subject.name}. {audit.subject.description}")
        for turn in audit.turns:
            self._console.print()
            asked = scrub(f"{turn.turn}. {turn.question or f'Guess: {turn.name}'}  ")
            self._say(Text.assemble(asked, (scrub(turn.reply or ""), _colour(turn.reply))))
            for line, style in _grounds(turn):
                self._say(line, style, indent=3)
        self._console.print()
        if audit.oracle_models:
            self._say(f"Ruled by {', '.join(dict.fromkeys(audit.oracle_models.values()))}.", "dim")
        page = f"{self._client.url}/sessions/{self._session.id}"
        self._console.print(f"The whole audit: {page}", soft_wrap=True)

    def _say(self, text: str | Text, style: str = "", indent: int = 0) -> None:
        line = Text(scrub(text), style) if isinstance(text, str) else text
        if self._console.is_terminal:
            self._console.print(Padding.indent(line, indent))
        else:  # unwrapped, for grep
            self._console.print(Text(" " * indent) + line, soft_wrap=True)


def _prepare_stdin() -> None:
    sys.stdin = sys.stdin or io.StringIO()  # None if it is closed
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives `input` history and editing)


def _action(line: str) -> Action:
    if guess := GUESS.match(line):
        name, _, description = guess["rest"].partition(": ")
        return Guess(name, description or name)
    return Ask(line)


def _colour(reply: str | None) -> str:
    return COLOURS.get(reply or "", "yellow")


def _grounds(turn: AuditTurn) -> list[tuple[str, str]]:
    lines = []
    for excerpt in turn.excerpts:
        lines.append((f'"{excerpt.text}"' if excerpt.text else "(withheld)", ""))
        lines.append((f"  - {_source(excerpt)}", "dim"))
    if not turn.excerpts and (why := BASES.get(turn.basis or "") or turn.rationale):
        lines.append((why, "dim"))
    if turn.flags:
        lines.append((f"Flagged: {', '.join(turn.flags)}", "yellow"))
    return lines


def _source(excerpt: Excerpt) -> str:
    return SOURCES.get(excerpt.kind, excerpt.url)
