"""Any OpenAI-compatible model plays one practice round. Needs only Python.

python3 examples/agent.py REFEREE_URL MODEL_BASE_URL MODEL     (its key: Q20_GUESSER_API_KEY)
"""

import json
import os
import secrets
import sys
import time
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen


def call(url: str, key: str | None = None, body: Any = None) -> Any:
    """A GET, or a POST of bytes or JSON. 429 and 503 cost nothing, so it waits and resends."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    bearer = {"Authorization": f"Bearer {key}"} if key else {}
    headers = {"Content-Type": "application/json", "User-Agent": "q20-example", **bearer}
    give_up_at = time.monotonic() + 120
    while True:
        try:
            return json.load(urlopen(Request(url, data, headers), timeout=600))
        except HTTPError as error:
            wait = float(error.headers.get("Retry-After", 5))
            if error.code not in (429, 502, 503) or time.monotonic() + wait > give_up_at:
                sys.exit(f"{url}: {error.code} {error.read().decode(errors='replace')}")
            time.sleep(wait)


referee, base_url, model = sys.argv[1:] if len(sys.argv) == 4 else sys.exit(__doc__)
api, name = f"{referee.rstrip('/')}/v1", f"example-{secrets.token_hex(4)}"
key = os.getenv("Q20_AGENT_KEY") or call(f"{api}/agents", body={"name": name})["api_key"]
session = call(f"{api}/sessions", key, {})
here = f"{api}/sessions/{session['id']}"
schema = call(f"{api}/editions/{session['edition']}")["action_schema"]
form = {"type": "json_schema", "json_schema": {"name": "action", "strict": True, "schema": schema}}

while session["status"] == "active":
    prompt = {"model": model, "messages": session["messages"], "response_format": form}
    completion = call(f"{base_url}/chat/completions", os.getenv("Q20_GUESSER_API_KEY"), prompt)
    move = (completion["choices"][0]["message"]["content"] or "").encode(errors="surrogatepass")
    turn = call(f"{here}/actions?turn={session['next_turn']}", key, move)
    print(repr(move.decode(errors="replace")), "->", turn["reply"])
    session = call(here, key)

print(f"{session['outcome']}, score {session['score']}: {here}/audit")
