"""What the user has asked never to be recorded."""

import os.path
import posixpath
import sqlite3
from dataclasses import dataclass
from fnmatch import fnmatchcase

from msgspec.structs import replace

from ...protocol.events import Edited, Event, Place, Ran, Read
from ...storage import projects, switches
from ..shell.located import in_checkout, locate


def is_off(db: sqlite3.Connection, place: Place, cwd: str) -> bool:
    """Also in a folder below one that is, which may count as a project of its own."""
    return any(
        project == place.project
        or any(f"{cwd}/".startswith(f"{root}/") for root in projects.roots_of(db, project))
        for project in switches.projects_with(db, "paused")
    )


@dataclass
class Ignoring:
    paths: tuple[str, ...]
    commands: tuple[str, ...]

    def without_ignored(self, event: Event) -> Event | None:
        if not (self.paths or self.commands):
            return event
        if self._has_path(event, "."):
            return None
        match activity := event.activity:
            case Read() if self._has_path(event, activity.path):
                return None
            case Edited():
                edits = tuple(e for e in activity.edits if not self._has_path(event, e.path))
                return replace(event, activity=Edited(edits=edits)) if edits else None
            case Ran() if self._has_command(event, activity):
                return None
            case _:
                return event

    def _has_command(self, event: Event, ran: Ran) -> bool:
        """One part is enough, since the output of a line cannot be told apart."""
        lines = [ran.command]
        for command in locate(event, ran):
            part, folder = command.part, posixpath.join(command.checkout, command.folder)
            lines += [" ".join(part.words), " ".join([part.call.program, *part.call.arguments])]
            words = (".", *part.words, *(path for _, path in part.redirects))
            paths = (os.path.expanduser(word.rpartition("=")[2]) for word in words)
            if any(self._has_path(event, posixpath.join(folder, path)) for path in paths):
                return True
        return any(_matches(line, pattern, " *") for line in lines for pattern in self.commands)

    def _has_path(self, event: Event, path: str) -> bool:
        absolute = posixpath.normpath(posixpath.join(event.cwd, path))
        inside = f"/{in_checkout(absolute, event.place.checkout)}"
        return any(
            _matches(absolute, pattern, "/*")
            if pattern.startswith("/")
            else _matches(inside, f"*/{pattern.removeprefix('./').removeprefix('**/')}", "/*")
            for pattern in (os.path.expanduser(each).rstrip("/") for each in self.paths)
        )


def _matches(text: str, pattern: str, more: str) -> bool:
    text, pattern = text.casefold(), pattern.strip().casefold()
    return fnmatchcase(text, pattern) or fnmatchcase(text, pattern + more)
