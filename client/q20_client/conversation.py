"""Chat messages, and the replies that become them."""

import json
from collections.abc import Iterable, Mapping

Message = dict[str, str]
Reply = str | bytes | None  # None is what a provider gives for a reply with no text

MAX_BODY_BYTES = 1024 * 1024


def alternating(messages: Iterable[Mapping[str, str]]) -> list[Message]:
    """The conversation with neighbours of one role joined, for a chat API or template.

    The referee leaves a malformed reply out, so two user messages follow each other there, and
    Mistral's and Gemma's templates refuse that.
    """
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1]["role"] == message["role"]:
            joined[-1]["content"] += f"\n\n{message['content']}"
        else:
            joined.append(dict(message))
    return joined


def body_of(reply: Reply) -> bytes:
    body = reply.encode(errors="surrogatepass") if isinstance(reply, str) else reply or b""
    if not isinstance(body, bytes):
        raise TypeError(f"a reply is the model's text, not a {type(reply).__name__}")
    # A longer body would be refused for ever. Cut or whole, it is far over the reply limit.
    return body[:MAX_BODY_BYTES]


def recorded(reply: Reply) -> str:
    """A reply that the referee accepted, as it stands in the conversation."""
    fields = json.loads(body_of(reply), parse_int=float)["result"]
    result = {name: text and text.strip() for name, text in fields.items()}
    return json.dumps({"result": result}, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
