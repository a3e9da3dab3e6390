import os
import signal
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests import fake_chat
from tests.postgres import Postgres, find_programs
from tests.referee import Clock, serving, settings_for

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A developer's own settings must never point a test at a real database or a paid model.
for name in [name for name in os.environ if name.startswith("Q20_") and name != "Q20_CACHE_DIR"]:
    del os.environ[name]

# A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        pytest.skip("needs PostgreSQL's server programs (initdb, pg_ctl)")
    with Postgres() as server:
        yield server


@pytest.fixture
def database_url():
    """SQLite. Folders whose tests run on both databases override this with `either_database`."""
    return


@pytest.fixture(params=["sqlite", "postgresql"])
def either_database(request):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database()
    return None


@pytest.fixture
def chat():
    """The referee's model: YES to every question, and to a guess of the subject's name."""
    with fake_chat.FakeChat(fake_chat.referee()) as server:
        yield server


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def serve(tmp_path, database_url, chat, clock):
    """Starts a referee with these settings. Several in one test share a database."""
    with ExitStack() as servers:

        def start(**overrides):
            chosen = settings_for(tmp_path / "data", chat, database_url=database_url, **overrides)
            return servers.enter_context(serving(chosen, clock=clock))

        yield start


@pytest.fixture
def api(serve):
    return serve()


@pytest.fixture
def agent(api):
    return api.register()
