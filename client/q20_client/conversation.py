"""Chat messages, as strict chat templates need them."""

from collections.abc import Iterable, Mapping

from q20_common.replies import Message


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
