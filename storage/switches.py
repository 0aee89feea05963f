"""What a person has switched on for one project. With no row, it is off."""

import sqlite3
from typing import Literal

from .database import Statement

Switch = Literal["hints", "guard"]


def read(db: sqlite3.Connection, name: Switch, project: int) -> str:
    select = "SELECT value FROM switches WHERE name = ? AND project = ?"
    return next((value for (value,) in db.execute(select, (name, project))), "off")


def is_on_anywhere(db: sqlite3.Connection, name: Switch) -> bool:
    select = "SELECT 1 FROM switches WHERE name = ? AND value != 'off' LIMIT 1"
    return bool(db.execute(select, (name,)).fetchall())


def save(name: Switch, project: int, value: str) -> Statement:
    return Statement("INSERT OR REPLACE INTO switches VALUES (?, ?, ?)", [(name, project, value)])
