"""Set up the hub and its projects, and say which roles may read and write each."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, LiteralString, cast

from msgspec import Struct

from ...protocol.errors import HardwonError
from .connecting import Connection
from .log import MAY_WRITE

Access = Literal["read", "write", "none"]

_OLDEST_SERVER = 13
_ROLE = "(SELECT oid::regrole FROM pg_roles WHERE rolname = %(role)s)"
_GRANT = f"""
INSERT INTO hardwon.members VALUES (%(project)s, {_ROLE}, %(writes)s)
ON CONFLICT (project, role) DO UPDATE SET may_write = excluded.may_write
"""
_REMOVE = f"DELETE FROM hardwon.members WHERE project = %(project)s AND role = {_ROLE}"


class Project(Struct, frozen=True):
    id: str
    name: str
    may_write: bool


def readable(connection: Connection) -> list[Project]:
    select = f"SELECT id::text, name, {MAY_WRITE} FROM hardwon.projects AS p ORDER BY name"
    return [Project(*row) for row in connection.execute(select)]


def set_up(connection: Connection, name: str, access: Mapping[str, Access]) -> dict[str, Access]:
    """Whatever is missing, all or nothing. Returns the project's members."""
    if connection.info.server_version < _OLDEST_SERVER * 10_000:
        raise HardwonError(f"The hub needs PostgreSQL {_OLDEST_SERVER} or later.")
    if connection.info.parameter_status("server_encoding") != "UTF8":
        raise HardwonError("The hub needs a database whose encoding is UTF8.")
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(hashtext('hardwon team init'))")
        if not _one(connection, "SELECT to_regclass('hardwon.changes')"):
            schema = Path(__file__).with_name("schema.sql").read_text("utf-8")
            connection.execute(cast("LiteralString", schema))
        if _one(connection, "SELECT row_security_active('hardwon.changes')"):
            raise HardwonError("Only the role that owns the hub can add projects and members.")
        connection.execute(
            "INSERT INTO hardwon.projects (name) VALUES (%s) ON CONFLICT DO NOTHING", (name,)
        )
        project = _one(connection, "SELECT id FROM hardwon.projects WHERE name = %s", name)
        for role, given in access.items():
            if not _one(connection, "SELECT count(*) FROM pg_roles WHERE rolname = %s", role):
                raise HardwonError(f"PostgreSQL has no role {role!r}. Nothing was changed.")
            values = {"project": project, "role": role, "writes": given == "write"}
            connection.execute(_REMOVE if given == "none" else _GRANT, values)
        members = connection.execute(
            "SELECT rolname, may_write FROM hardwon.members JOIN pg_roles ON pg_roles.oid = role"
            " WHERE project = %s ORDER BY 1",
            (project,),
        )
        return {role: "write" if may_write else "read" for role, may_write in members}


def _one(connection: Connection, select: LiteralString, *values: object) -> object:
    return connection.execute(select, values).fetchall()[0][0]
