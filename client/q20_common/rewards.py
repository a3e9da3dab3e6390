"""Rewards, each a function of a round's last `info`."""

from typing import Any

from q20_common.replies import FORMAT_ERROR

Info = dict[str, Any]

LOST_TO_FORMAT = ("too_many_format_errors", "invalid_final_reply")


def default_reward(info: Info) -> float:
    """1 for a win at once, falling evenly with each turn spent, to 0 for a loss."""
    return float(1 - info["score"] / (info["limit"] + 1))


def strict_reward(info: Info) -> float:
    """As the default for a win. A loss gets from 0 down to -1, by how malformed it was.

    The share of malformed replies costs up to a half, and losing to them costs the other half.
    """
    if info["outcome"] == "success":
        return default_reward(info)
    replies = [turn["reply"] for turn in info["turns"]]
    malformed_share = replies.count(FORMAT_ERROR) / len(replies)
    ending = -0.5 if info["outcome"] in LOST_TO_FORMAT else 0.0
    return ending - malformed_share / 2
