"""The one fake chat server: real HTTP on loopback, OpenAI's shapes, and no model.

    with FakeChat(referee("YES", cost=0.01, delay=2)) as chat:
        chat.url, chat.env(), chat.endpoints()    # ways to point the product at it
        chat.script(outage(), "not JSON")         # sent first, one a request
        chat.respond = out_of_credit()            # a reply, or a function from request to reply
        chat.requests[-1].role, chat.peak

A reply is a `Reply`, the model's text, or a dict that the model sends as JSON. A request that finds
the script empty and `respond` unset gets a 500, and fails the test when the block ends.

As its own process: `python -m tests.fake_chat --port 8090 --delay 2`.
"""

import argparse
import asyncio
import json
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace

from app.llm.endpoint import Endpoint

ROLES = ("oracle", "reviewer", "judge", "validator")


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict  # names in lower case
    body: dict

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def role(self):
        """One of the referee's roles, which name their schemas; or else "guesser"."""
        name = self.body.get("response_format", {}).get("json_schema", {}).get("name")
        return name if name in ROLES else "guesser"

    @property
    def data(self):
        """What the referee gave a role: subject, and passages and question or guess."""
        return json.loads(self.messages[-1]["content"])


@dataclass(frozen=True)
class Reply:
    text: str | None = None
    finish_reason: str | None = "stop"
    refusal: str | None = None
    cost: float | None = None
    prompt_tokens: int | None = None  # by default, a quarter of the characters
    delay: float = 0
    hold: threading.Event | None = None  # nothing is sent until this is set
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes | None = None  # instead of a completion
    wire: bytes | None = None  # instead of an HTTP response; then the server hangs up
    drip: bool = False  # white space, for ever

    def content(self, request):
        if self.body is not None:
            return self.body
        chars = sum(len(str(message["content"])) for message in request.messages)
        tokens = chars // 4 if self.prompt_tokens is None else self.prompt_tokens
        usage = {"prompt_tokens": tokens, "completion_tokens": len(self.text or "") // 4}
        if self.cost is not None:
            usage["cost"] = self.cost
        message = {"role": "assistant", "content": self.text, "refusal": self.refusal}
        choice = {"index": 0, "finish_reason": self.finish_reason, "message": message}
        return json.dumps({"choices": [choice], "usage": usage}).encode()


def says(answer, cite=(), reason="Because.", **options):
    """A role's well-formed reply. `options`, here and below, are fields of `Reply`."""
    return Reply(json.dumps({"fact": reason, "cite": list(cite), "answer": answer}), **options)


def error(status, message="Something went wrong.", headers=None, **fields):
    body = json.dumps({"error": {"message": message, **fields}}).encode()
    return Reply(status=status, headers=headers or {}, body=body)


def outage(retry_after=None):
    return error(503, "Overloaded.", retry_after and {"Retry-After": str(retry_after)})


def out_of_credit():
    return error(429, "You exceeded your current quota.", type="insufficient_quota")


def garbage(**options):
    """The server is well, but its model's text is of no use."""
    return Reply('{"answer": \x00\ud800 oops', **options)


def referee(answer="YES", cite=(1,), **options):
    """Every role gives `answer`, but the validator says YES to the subject's name alone.

    `answer` may be a dict by role, or a function of the question.
    """

    def respond(request):
        data = request.data
        if "guess" in data:
            right = data["guess"]["name"].casefold() == data["subject"]["name"].casefold()
            return says("YES" if right else "NO", **options)
        if callable(answer):
            return says(answer(data.get("question", "")), cite, **options)
        return says(answer[request.role] if isinstance(answer, dict) else answer, cite, **options)

    return respond


def ask(question):
    return {"result": {"action": "ASK", "question": question, "name": None, "description": None}}


def guess(name, description="A well-known subject."):
    result = {"action": "GUESS", "question": None, "name": name, "description": description}
    return {"result": result}


def guesser(*moves, **options):
    """A Guesser's model that plays these `ask`s and `guess`es in each round, repeating the last."""

    def respond(request):
        played = sum(
            (message["role"] == "assistant") + message["content"].count('"event":"FORMAT_ERROR"')
            for message in request.messages
        )
        return replace(_as_reply(moves[min(played, len(moves) - 1)]), **options)

    return respond


def insisting_on_alternation(respond):
    """As Mistral's and Gemma's chat templates do."""

    def checked(request):
        roles = [message["role"] for message in request.messages if message["role"] != "system"]
        if roles != ["user", "assistant"] * (len(roles) // 2) + ["user"]:
            return error(400, "Conversation roles must alternate user/assistant/user/assistant/...")
        return respond(request)

    return checked


def _as_reply(reply):
    if isinstance(reply, Reply):
        return reply
    return Reply(reply if isinstance(reply, str) else json.dumps(reply))


class FakeChat:
    """`respond` runs on the server's one thread, so it must not block: use `delay` or `hold`."""

    def __init__(self, respond=None, port=0):
        self.respond = respond
        self.requests = []
        self.in_flight = self.peak = self.connections = 0
        self._script = deque()
        self._faults = []
        self._port = port

    def script(self, *replies):
        self._script.extend(replies)

    def env(self):
        return {"Q20_LLM_BASE_URL": self.url, "Q20_LLM_MODEL": "fake"}

    def endpoint(self, **settings):
        return Endpoint(**{"base_url": self.url, "model": "fake"} | settings)

    def endpoints(self, **settings):
        return dict.fromkeys(ROLES, self.endpoint(**settings))

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", self._port), backlog=4096)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=(listener,), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        if self._faults:
            raise self._faults[0]

    def _run(self, listener):
        async def serve():
            server = await asyncio.start_server(self._converse, sock=listener, backlog=4096)
            await self._stop.wait()
            server.close()

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(serve())

    async def _converse(self, reader, writer):
        self.connections += 1
        with suppress(OSError, ValueError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while await self._answer(await _read_request(reader), writer):
                await writer.drain()
        writer.close()

    async def _answer(self, request, writer):
        """Says whether the connection stays open."""
        self.requests.append(request)
        reply = self._choose(request)
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            await asyncio.sleep(reply.delay)
            while reply.hold and not reply.hold.is_set():  # noqa: ASYNC110 (another thread sets it)
                await asyncio.sleep(0.05)
        finally:
            self.in_flight -= 1
        if reply.wire is not None:
            writer.write(reply.wire)
            return False
        content = b"" if reply.drip else reply.content(request)
        length = 10**9 if reply.drip else len(content)
        headers = {"Content-Type": "application/json", "Content-Length": length} | reply.headers
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        writer.write(f"HTTP/1.1 {reply.status} Fake\r\n{lines}\r\n".encode() + content)
        while reply.drip:
            writer.write(b" ")
            await writer.drain()
            await asyncio.sleep(0.02)
        return True

    def _choose(self, request):
        if request.path.partition("?")[0] != "/v1/chat/completions":
            return error(404, "No such route.")
        try:
            reply = self._script.popleft() if self._script else self.respond
            assert reply is not None, f"the script ran out at request {len(self.requests)}"
            return _as_reply(reply(request) if callable(reply) else reply)
        except Exception as fault:
            self._faults.append(fault)
            return error(500, repr(fault))


async def _read_request(reader):
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    headers = {name.lower(): value.strip() for name, value in (x.split(":", 1) for x in lines)}
    body = await reader.readexactly(int(headers.get("content-length", 0)))
    return Request(first.split()[1], headers, json.loads(body or b"{}"))


def main():
    parser = argparse.ArgumentParser(
        description="A stand-in for the referee's or a Guesser's model"
    )
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0, help="seconds a reply")
    parser.add_argument("--cost", type=float, help="dollars a reply")
    parser.add_argument("--answer", default="YES", help="what every role answers")
    parser.add_argument("--guess", nargs="+", default=["Mario"], help="a Guesser's guesses")
    given = parser.parse_args()
    options = {"delay": given.delay, "cost": given.cost}
    rule = referee(given.answer, **options)
    play = guesser(ask("Is it real?"), *map(guess, given.guess), **options)
    chat = FakeChat(lambda request: (rule if request.role in ROLES else play)(request), given.port)
    chat.requests = deque(maxlen=1000)
    with chat, suppress(KeyboardInterrupt):
        print(chat.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
