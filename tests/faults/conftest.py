from contextlib import ExitStack

import pytest

from tests.processes import Server, environment


@pytest.fixture
def start(tmp_path, chat, either_database):
    """Starts a `q20 serve` process. All those of one test share a database."""
    with ExitStack() as servers:
        yield lambda **more: servers.enter_context(
            Server(environment(tmp_path, chat, either_database, **more))
        )
