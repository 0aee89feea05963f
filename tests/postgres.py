"""A real PostgreSQL of a test's own, on loopback, where each role logs in with a password."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from .lab import children, eventually

OWNER = "owner"
ABSENT = "PostgreSQL's server is not installed: no initdb on PATH or in /usr/lib/postgresql"


def programs():
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default="")
    return Path(found).resolve().parent if found else None


def password_of(role):
    return f"Pw9-{role}-x7Qk"


class Postgres:
    def __init__(self, *settings):
        # Not among a test's files: the server refuses to run as root, and must reach its folder.
        self.folder = Path(tempfile.mkdtemp(prefix="hardwon-pg-"))
        self._user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        self._settings, self._server = settings, None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (self.folder / "password").write_text(password_of("postgres"))
        if self._user:
            shutil.chown(self.folder, "nobody")
        options = ["-Upostgres", "-EUTF8", "--no-locale", "--no-sync", "-Ascram-sha-256"]
        self._start_program("initdb", "-Ddata", "--pwfile=password", *options).wait()
        self.start()
        self.add_roles(OWNER)

    def _start_program(self, name, *words):
        with (self.folder / "log").open("a") as log:
            command = [programs() / name, *words]
            return subprocess.Popen(
                command, cwd=self.folder, env={}, stdout=log, stderr=log, **self._user
            )

    def start(self):
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories="]
        words = [f"--{each}" for each in (*settings, *self._settings)]

        def is_ready():
            if not self._server or self._server.poll() is not None:  # Old backends may linger.
                self._server = self._start_program("postgres", "-Ddata", *words)
            with suppress(psycopg.OperationalError), self.connect():
                return True

        eventually(is_ready, limit_s=60)

    def kill(self):
        """Each of its processes, with no chance to tidy up."""
        self._server.send_signal(signal.SIGSTOP)  # Or it would start more meanwhile.
        for pid in (*children(self._server.pid), self._server.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self._server.wait()

    def close(self):
        if self._server.poll() is None:
            self._server.send_signal(signal.SIGQUIT)
            self._server.wait()
        shutil.rmtree(self.folder)

    def connect(self, database="postgres", role="postgres"):
        where = {"host": "127.0.0.1", "port": self.port, "dbname": database}
        return psycopg.connect(**where, user=role, password=password_of(role), autocommit=True)

    def add_roles(self, *roles):
        with self.connect() as db:
            for role in roles:
                with suppress(psycopg.errors.DuplicateObject):
                    db.execute(f"CREATE ROLE \"{role}\" LOGIN PASSWORD '{password_of(role)}'")

    def new_database(self):
        name = f"hub_{uuid.uuid4().hex[:8]}"
        with self.connect() as db:
            db.execute(f"CREATE DATABASE {name} OWNER {OWNER}")
        return name

    def variables(self, database, role):
        return {
            "PGHOST": "127.0.0.1",
            "PGPORT": str(self.port),
            "PGDATABASE": database,
            "PGUSER": role,
        }


@contextmanager
def running(*settings):
    server = Postgres(*settings)
    try:
        yield server
    finally:
        server.close()
