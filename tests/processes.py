"""The `q20` command as real processes."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.referee import ADMIN_KEY, connect, wait_until

Q20 = str(Path(sys.executable).with_name("q20"))


def environment(data_dir, chat=None, database_url=None, **more):
    usual = {
        "Q20_DATA_DIR": str(data_dir),
        "Q20_DATABASE_URL": database_url or "",
        "Q20_ADMIN_KEY": ADMIN_KEY,
        "Q20_SOURCES": "dossier",
        "Q20_RATE_LIMITS": "off",
    }
    return os.environ | usual | (chat.env() if chat else {}) | more


def q20(*arguments, env=None):
    command = [Q20, *map(str, arguments)]
    return subprocess.run(
        command, env=env, capture_output=True, text=True, timeout=300, check=False
    )


def only_line(failed):
    """What a command that failed as it should has to say."""
    assert failed.returncode == 1, failed.stdout + failed.stderr
    (line,) = failed.stderr.splitlines()
    return line


class Server:
    """`q20 serve` on a free port. `ready()` waits for it, and gives a `Visitor`."""

    def __init__(self, env):
        self._env = env

    def __enter__(self):
        self._stack = ExitStack()
        self._log = self._stack.enter_context(tempfile.NamedTemporaryFile())
        self.process = subprocess.Popen(
            [Q20, "serve", "--port", "0"], env=self._env, stdout=self._log, stderr=self._log
        )
        return self

    def __exit__(self, *exception):
        self.kill()
        self._stack.close()

    @property
    def output(self):
        return Path(self._log.name).read_text()

    def ready(self):
        def address():
            assert self.process.poll() is None, self.output
            return re.search(r"ready at (\S+)\n", self.output)

        visitor = self._stack.enter_context(connect(wait_until(address, seconds=900)[1]))
        assert visitor.get("/healthz").status_code == 200
        return visitor

    def kill(self):
        self.process.kill()
        self.process.wait()
