"""Finishes a ranked run with no model, by guessing each public subject of the right category.

python3 examples/baseline.py [REFEREE_URL [BOARD]]

It scores well on an open board and loses on a sealed one: a list of names is all that it knows.
With Q20_AGENT_KEY set it plays as that agent, and resumes its unfinished run.
"""

import json
import os
import random
import secrets
import sys
import time
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

referee = sys.argv[1].rstrip("/") if len(sys.argv) > 1 else "http://127.0.0.1:8000"
board = sys.argv[2] if len(sys.argv) > 2 else "1.0"
key = os.getenv("Q20_AGENT_KEY")


def call(method: str, path: str, body: Any = None) -> Any:
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    request = Request(f"{referee}/v1{path}", data, headers, method=method)
    while True:
        try:
            return json.load(urlopen(request, timeout=600))
        except HTTPError as error:
            if error.code not in (429, 503):
                sys.exit(f"{path}: {error.code} {error.read().decode(errors='replace')}")
            wait = int(error.headers.get("Retry-After", 5))
            print(f"{error.code}: sending it again in {wait} s", file=sys.stderr)
            time.sleep(wait)


def next_guess(messages: list[dict[str, str]], subjects: list[Any]) -> bytes | None:
    """Made from the conversation alone, so that a round can be taken up at any turn."""
    begin = json.loads(messages[1]["content"])
    candidates = [each for each in subjects if each["category"] == begin["category"]]
    random.Random(begin["variation_token"]).shuffle(candidates)
    tried = sum(message["role"] == "assistant" for message in messages)
    if tried >= len(candidates):
        return None
    name, description = candidates[tried]["name"], candidates[tried]["description"][:1000]
    guess = {"action": "GUESS", "question": None, "name": name, "description": description}
    return json.dumps({"result": guess}).encode()


def play(session: Any, subjects: list[Any]) -> None:
    here = f"/sessions/{session['id']}"
    while session["status"] == "active":
        pending = session["pending"]
        move = pending["raw"].encode() if pending else next_guess(session["messages"], subjects)
        if move:
            call("POST", f"{here}/actions?turn={session['next_turn']}", move)
        else:
            call("POST", f"{here}/resign")
        session = call("GET", here)
    print(f"round {session['index']}: {session['outcome']}, score {session['score']}")


public = call("GET", "/subjects")["items"] + (call("GET", f"/boards/{board}")["subjects"] or [])
subjects = list({subject["name"]: subject for subject in public}.values())
if not key:
    key = call("POST", "/agents", {"name": f"baseline-{secrets.token_hex(4)}"})["api_key"]
    print(f"To resume, or to add a run: export Q20_AGENT_KEY={key}", file=sys.stderr)

runs = call("GET", f"/runs?board={board}")["items"]
unfinished = [run for run in runs if run["status"] == "active"]
run = unfinished[0] if unfinished else call("POST", "/runs", {"board": board})
for index in range(1, run["rounds"] + 1):
    play(call("POST", f"/runs/{run['id']}/sessions?index={index}"), subjects)

run = call("GET", f"/runs/{run['id']}")
print(f"{run['agent']} scored {run['score']:.2f}: {referee}/runs/{run['id']}")
