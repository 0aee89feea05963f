"""What a person has switched on for one project. With no row, it is off."""

import sqlite3
from typing import Literal

from .statements import Statement

# "rollback" holds the target of one that is under way, and the release that undoes it.
Switch = Literal["paused", "hints", "guard", "releases", "rollback"]


def read(db: sqlite3.Connection, name: Switch, project: int) -> str:
    select = "SELECT value FROM switches WHERE name = ? AND project = ?"
    return next((value for (value,) in db.execute(select, (name, project))), "off")


def is_paused(db: sqlite3.Connection, project: int) -> bool:
    """By `hardwon off`."""
    return read(db, "paused", project) != "off"


def projects_with(db: sqlite3.Connection, name: Switch) -> list[int]:
    select = "SELECT project FROM switches WHERE name = ? AND value != 'off'"
    return [project for (project,) in db.execute(select, (name,))]


def save(name: Switch, project: int, value: str) -> Statement:
    return Statement("INSERT OR REPLACE INTO switches VALUES (?, ?, ?)", [(name, project, value)])
