"""Finishes a ranked run with no model, by guessing down the list of the round's category.

python examples/baseline.py [REFEREE_URL [BOARD]]     (needs q20-client)

A list of names is all that it knows. That wins a small open board, and loses on `world`.
With Q20_AGENT_KEY set it plays as that agent, and resumes its unfinished run.
"""

import json
import random
import secrets
import sys
from concurrent.futures import ThreadPoolExecutor

from q20_client import Client, Q20Error
from q20_client.views import Session, Subject


def next_guess(session: Session, subjects: list[Subject]) -> str | None:
    """Made from the conversation alone, so that a round can be taken up at any turn."""
    candidates = [each for each in subjects if session.category in (each.category, "anything")]
    random.Random(session.messages[1]["content"]).shuffle(candidates)
    moves = [
        json.loads(each["content"]) for each in session.messages if each["role"] == "assistant"
    ]
    tried = sum(move["result"]["action"] == "GUESS" for move in moves)
    if tried >= len(candidates):
        return None
    name, description = candidates[tried].name, candidates[tried].description[:1000]
    guess = {"action": "GUESS", "question": None, "name": name, "description": description}
    return json.dumps({"result": guess})


def play(client: Client, session: Session, subjects: list[Subject]) -> Session:
    while not session.outcome:
        if move := session.pending.body if session.pending else next_guess(session, subjects):
            session = session.after(move, client.act(session, move))
        else:
            session = client.resign(session.id)
    return session


def main(referee: str | None = None, board: str = "world") -> None:
    with Client(referee) as client:
        subjects = client.board(board).subjects or client.subjects()
        if not client.key:
            client.register(f"baseline-{secrets.token_hex(4)}")
            print(f"To resume, or to add a run: export Q20_AGENT_KEY={client.key}", file=sys.stderr)
        run = client.start_run(board)
        dealt = (client.deal(run.id, index) for index in range(1, run.rounds + 1))
        with ThreadPoolExecutor(8) as threads:
            for session in threads.map(lambda each: play(client, each, subjects), dealt):
                print(f"{session.category}: {session.outcome}, score {session.score}")
        score = client.run(run.id).score
        print(f"{client.me().name} scored {score:.2f}: {client.url}/runs/{run.id}")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:3])
    except Q20Error as error:
        sys.exit(str(error))
