"""The referee's limits. `docs/hosting.md` lists them for users."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

MAX_HEADER_BYTES = 64 * 1024  # with the request's first line
HEADER_SECONDS = 10
MAX_BODY_BYTES = 1024 * 1024
BODY_SECONDS = 10
CATALOG_BODY_BYTES = 64 * 1024 * 1024  # the operator's new board: a whole catalog, as JSON
CATALOG_BODY_SECONDS = 120
IDLE_EXPIRY = timedelta(hours=1)
KEY_MEMORY = timedelta(seconds=1)  # how long another replica may take a banned agent's turns
RUN_DEADLINE = timedelta(days=7)
MAX_OPEN_PRACTICE = 128
MAX_DRAW = 500
ESTABLISHED_ROUNDS = 120  # with fewer, a row on a drawn board is provisional
MAX_LISTED_SUBJECTS = 500  # of each board, in a list of boards
PAGE_SIZE = 50
MAX_PAGE_SIZE = 200
MAX_SEARCH_LENGTH = 1000
DRAIN_SECONDS = 25


@dataclass(frozen=True)
class Capacity:
    """Rulings that may be with the model at once, and how many more may wait."""

    at_once: int
    queue: int
    each: int  # of those at once, for one agent's practice, or for its runs


CHAT_CAPACITY = Capacity(at_once=256, queue=1000, each=256)
# The embedded model makes one ruling at a time, so an agent with many there holds up the rest.
EMBEDDED_CAPACITY = Capacity(at_once=8, queue=72, each=2)


@dataclass(frozen=True)
class Rate:
    seconds: int
    by_address: int
    by_agent: int


Activity = Literal["registrations", "sessions", "runs", "turns", "disputes", "reads", "exports"]

RATES: dict[Activity, Rate] = {
    "registrations": Rate(3600, by_address=300, by_agent=30),
    "sessions": Rate(60, by_address=600, by_agent=300),
    "runs": Rate(3600, by_address=300, by_agent=30),
    "turns": Rate(60, by_address=9000, by_agent=3000),
    "disputes": Rate(3600, by_address=120, by_agent=20),
    "reads": Rate(60, by_address=1500, by_agent=300),
    "exports": Rate(60, by_address=120, by_agent=60),
}
