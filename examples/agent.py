"""Any OpenAI-compatible model plays one practice round. Needs q20-client.

python examples/agent.py REFEREE_URL MODEL_BASE_URL MODEL     (its key: Q20_GUESSER_API_KEY)
"""

import asyncio
import secrets
import sys

from chat_model import ChatModel

from q20_client import AsyncClient, Q20Error


async def play(referee: str, base_url: str, name: str) -> None:
    async with AsyncClient(referee) as client:
        if not client.key:
            await client.register(f"example-{secrets.token_hex(4)}")
        session = await client.open_session()
        schema = (await client.edition(session.edition)).action_schema
        strict = {"name": "action", "strict": True, "schema": schema}
        form = {"type": "json_schema", "json_schema": strict}
        model = ChatModel(base_url, name, response_format=form)

        while not session.outcome:
            reply = await model.reply(session.messages)
            turn = await client.act(session, reply)
            print(repr(reply), "->", turn.reply)
            session = session.after(reply, turn)

    print(f"{session.outcome}, score {session.score}: {client.url}/v1/sessions/{session.id}/audit")


if __name__ == "__main__":
    try:
        asyncio.run(play(*sys.argv[1:]) if len(sys.argv) == 4 else sys.exit(__doc__))
    except Q20Error as error:
        sys.exit(str(error))
