"""A real PostgreSQL of our own, on loopback, for tests and benchmarks."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg


def find_programs():
    """The folder with initdb and pg_ctl, or None."""
    on_path = shutil.which("initdb")
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), on_path]
    return next((Path(path).resolve().parent for path in found if path), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __enter__(self):
        self._programs, self._port = find_programs(), free_port()
        self._folder = tempfile.mkdtemp(prefix="q20-postgres-")
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "q20", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder}"
        # Recovery syncs every database that the tests made, which can take over a minute.
        self._run("pg_ctl", "start", "-w", "-t", "300", "-l", "log", "-o", options)

    def stop(self):
        """As in a crash: the next start has to recover."""
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def new_database(self, like="/template1"):
        """Empty, or a copy of the database with this URL."""
        name, server = f"q20_{secrets.token_hex(4)}", f"postgresql://q20@127.0.0.1:{self._port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {like.rpartition('/')[2]}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        subprocess.run(
            [self._programs / program, *arguments, "-D", f"{self._folder}/data"],
            cwd=self._folder,
            user=self._user,
            check=True,
            stdout=subprocess.DEVNULL,
        )
