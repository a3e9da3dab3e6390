"""Finishes a ranked run with no model, by asking whether the subject is in half of the list.

python examples/halving.py [REFEREE_URL [BOARD]]     (needs q20-client)

It shows what knowing the pool is worth: on `world` it comes close to the yardstick of perfect
halving. The leaderboard marks a row that plays this way.
"""

import json
import secrets
import sys

from q20_client import Client, Q20Error
from q20_client.views import Session, Subject

LONGEST_QUESTION = 1000


def listing(subjects: list[Subject]) -> str:
    return f"Is it one of these: {'; '.join(each.name for each in subjects)}?"


def play(client: Client, session: Session, subjects: list[Subject]) -> Session:
    left = [each for each in subjects if session.category in (each.category, "anything")]
    while left and not session.outcome:
        half = left[: max(1, len(left) // 2)]
        while len(listing(half)) > LONGEST_QUESTION:
            half.pop()
        action: dict[str, str | None] = dict.fromkeys(("question", "name", "description"))
        if len(half) > 1 and session.remaining:
            action |= {"action": "ASK", "question": listing(half)}
        else:  # a guess tells as much as a question about one subject, and may win
            half = half[:1]
            action |= {"action": "GUESS", "name": half[0].name, "description": half[0].description}
        move = json.dumps({"result": action})
        turn = client.act(session, move)
        session = session.after(move, turn)
        left = half if turn.reply in ("YES", "RATHER_YES") else left[len(half) :]
    return session if session.outcome else client.resign(session.id)


def main(referee: str | None = None, board: str = "world") -> None:
    with Client(referee) as client:
        subjects = client.board(board).subjects or client.subjects()
        if not client.key:
            client.register(f"halving-{secrets.token_hex(4)}")
        run = client.start_run(board)
        for index in range(1, run.rounds + 1):
            session = play(client, client.deal(run.id, index), subjects)
            print(f"{session.category}: {session.outcome}, score {session.score}")
        score = client.run(run.id).score
        print(f"{client.me().name} scored {score:.2f}: {client.url}/runs/{run.id}")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:3])
    except Q20Error as error:
        sys.exit(str(error))
