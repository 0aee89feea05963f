"""A write, as data. It stands apart from the connections, which a command has no need to import."""

from collections.abc import Sequence
from typing import Any, NamedTuple

Row = Sequence[Any]


class Statement(NamedTuple):
    sql: str
    rows: Sequence[Row | dict[str, Any]]  # It runs once for each.
