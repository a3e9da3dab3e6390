import os
import shutil
import signal
from contextlib import ExitStack

import pytest
from hypothesis import settings

from app.main import open_database
from tests import fake_chat
from tests.postgres import Postgres, find_programs
from tests.referee import Clock, serving, settings_for
from tests.wikimedia import Wikimedia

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


@pytest.fixture(scope="session")
def started_sqlite(tmp_path_factory):
    """A database as a first start leaves it. Copying one is ten times as quick as making one."""
    chosen = settings_for(tmp_path_factory.mktemp("started"))
    open_database(chosen, Clock()).close()
    return chosen.sqlite_file()


@pytest.fixture(scope="session")
def started_postgres(postgres, tmp_path_factory):
    url = postgres.new_database()
    open_database(
        settings_for(tmp_path_factory.mktemp("started"), database_url=url), Clock()
    ).close()
    return url


@pytest.fixture
def serve(tmp_path, database_url, chat, clock, started_sqlite):
    """Starts a referee with these settings. Several in one test share a database."""
    with ExitStack() as servers:

        def start(**overrides):
            chosen = settings_for(tmp_path / "data", chat, database_url=database_url, **overrides)
            if not database_url and not chosen.sqlite_file().exists():
                shutil.copy(started_sqlite, chosen.sqlite_file())
            return servers.enter_context(serving(chosen, clock=clock))

        yield start


@pytest.fixture
def api(serve):
    return serve()


@pytest.fixture
def agent(api):
    return api.register()


@pytest.fixture
def wikimedia(clock):
    with Wikimedia(lambda: clock.now.timestamp()) as stand_in:
        yield stand_in
