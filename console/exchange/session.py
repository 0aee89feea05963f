"""What a sync works with. It reads the store itself, and has the curator write."""

import os
import sqlite3
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from ...actors import sharing
from ...actors.privacy.redactor import Redactor
from ...actors.privacy.rules import load_rules
from ...bridges import hook_client
from ...protocol import paths
from ...protocol.errors import HardwonError
from ...protocol.exchange import (
    Book,
    Booking,
    EndSync,
    Exchange,
    Exchanging,
    Target,
    TargetName,
    TargetStatus,
)
from ...protocol.memory import Body
from ...storage import outbox, projects, targets
from ...storage.opening import connect
from ..client import Client
from ..home import database_file

T = TypeVar("T")

_PAGE = 250
_WAIT_FOR_ANOTHER_S = 120


@dataclass
class Session:
    client: Client
    project: int
    db: sqlite3.Connection

    def ask(self, request: Exchanging, expected: type[T]) -> T:
        client = self.client
        message = Exchange(
            project=self.project, by=client.by, request=request, in_background=not client.starts
        )
        return client.ask(message, expected)

    def target(self, name: TargetName) -> Target | None:
        return targets.of(self.db, self.project).get(name)

    def status(self, target: Target) -> TargetStatus:
        return targets.status(self.db, self.project, target)

    def pages(self, name: TargetName) -> Iterator[list[outbox.Due]]:
        """Once through the outbox."""
        after = 0
        while True:
            with self.snapshot():
                page = outbox.page(self.db, self.project, name, after, _PAGE)
            if not page:
                return
            yield page
            after = page[-1].number

    @contextmanager
    def snapshot(self) -> Generator[None]:
        self.db.execute("BEGIN")
        try:
            yield
        finally:
            self.db.execute("ROLLBACK")

    def book(self, name: TargetName, bookings: list[Booking]) -> None:
        if bookings:
            self.ask(Book(target=name, bookings=bookings), object)

    @cached_property
    def redactor(self) -> Redactor:
        return Redactor(load_rules())

    @cached_property
    def _rewrite(self) -> Callable[[str], str]:
        checkouts = projects.roots_of(self.db, self.project)
        return sharing.without_own_folders(checkouts, paths.real(str(Path.home())))

    def outward(self, body: Body) -> Body:
        """As it may leave: scanned for secrets again, and without this machine's folders."""
        return sharing.cleaned(body, self.redactor, self._rewrite)

    def outward_text(self, text: str) -> str:
        return sharing.cleaned_texts([text], self.redactor, self._rewrite)[0]

    @contextmanager
    def syncing(self, name: TargetName) -> Generator[None]:
        """One at a time for each target. How it ends is kept for `status`."""
        with self.alone(name):
            try:
                yield
            except HardwonError as error:
                with suppress(HardwonError):  # The supervisor may be what failed.
                    self.ask(EndSync(target=name, trouble=str(error)), object)
                raise
            self.ask(EndSync(target=name, trouble=""), object)

    @contextmanager
    def alone(self, name: TargetName) -> Generator[None]:
        folder = self.client.home / "syncs" / f"{self.project}-{name}"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        give_up = time.monotonic() + _WAIT_FOR_ANOTHER_S
        while (lock := hook_client.take_lock(str(folder))) is None:
            if time.monotonic() > give_up:
                raise HardwonError("Another sync of this project is under way. Try again later.")
            time.sleep(0.02)
        try:
            yield
        finally:
            os.close(lock)


@contextmanager
def open_session(client: Client, project: int | None = None) -> Generator[Session]:
    """By default for the project of the client's folder."""
    project = client.status().project if project is None else project
    with closing(connect(database_file(client.home))) as db:
        db.execute("PRAGMA query_only = ON")
        yield Session(client, project, db)
