"""The time, as an argument, so that tests can move it."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

Clock = Callable[[], datetime]

system_clock: Clock = partial(datetime.now, UTC)
