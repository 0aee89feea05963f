"""The connection to the hub. Where it is and how to log in are libpq's business."""

import os
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from typing import Any

from ...protocol.errors import HardwonError, lacks_extra
from ...protocol.text import one_line

try:
    import psycopg
except ImportError:
    raise lacks_extra("A team", "team") from None

Connection = psycopg.Connection[tuple[Any, ...]]

_SECRET_VARIABLES = ("PGPASSWORD",)
_FILE_VARIABLES = (
    *("PGSERVICEFILE", "PGSYSCONFDIR", "PGPASSFILE", "PGSSLCERT", "PGSSLKEY", "PGSSLROOTCERT"),
    *("PGSSLCRL", "PGSSLCRLDIR"),
)
_WHEREABOUTS = ("PGSERVICE", "PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER")
_LIMITS: dict[str, Any] = {
    "keepalives_idle": 20,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 40_000,
}


def address_in_environment() -> dict[str, str]:
    """The variables that libpq reads, but for the password. A later sync starts elsewhere."""
    known = {each.envvar.decode() for each in psycopg.pq.Conninfo.get_defaults() if each.envvar}
    names = sorted({*known, *_FILE_VARIABLES} - {*_SECRET_VARIABLES})
    address = {name: value for name in names if (value := os.environ.get(name))}
    for name in address.keys() & {*_FILE_VARIABLES}:
        if (name, address[name]) != ("PGSSLROOTCERT", "system"):
            address[name] = os.path.abspath(address[name])
    return address


def names_a_server(address: Mapping[str, str]) -> bool:
    return any(map(address.get, _WHEREABOUTS))


@contextmanager
def _environment(address: Mapping[str, str], with_password: bool) -> Generator[None]:
    """A shell is often set up for another database, which must get none of a sync."""
    before = {name: value for name, value in os.environ.items() if name.startswith("PG")}
    given = address_in_environment()
    is_for_it = all(given.get(name) == address.get(name) for name in _WHEREABOUTS)
    password = {n: before[n] for n in _SECRET_VARIABLES if n in before and is_for_it}
    _replace_variables(
        {"PGCONNECT_TIMEOUT": "10", **address, **(password if with_password else {})}
    )
    try:
        yield
    finally:
        _replace_variables(before)


def _replace_variables(variables: Mapping[str, str]) -> None:
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]
    os.environ.update(variables)


@contextmanager
def connect(address: Mapping[str, str], with_password: bool = True) -> Generator[Connection]:
    """Each statement commits by itself, so a member who goes offline never holds a lock."""
    try:
        with _environment(address, with_password):
            connection: Connection = psycopg.connect(
                autocommit=True,
                prepare_threshold=None,  # A pooler may give each statement another session.
                client_encoding="UTF8",
                fallback_application_name="hardwon",
                **_LIMITS,
            )
        with connection:
            yield connection
    except (psycopg.errors.UndefinedTable, psycopg.errors.InvalidSchemaName):
        raise HardwonError(
            "That database has no hub. Its owner runs `hardwon team init`."
        ) from None
    except psycopg.OperationalError as error:
        remedy = "Nothing is lost. Check the network, libpq's PG variables, and ~/.pgpass."
        raise HardwonError(f"The hub cannot be reached: {_cause(error)}. {remedy}") from None
    except psycopg.Error as error:
        raise HardwonError(f"The hub refused: {_cause(error)}.") from None


def _cause(error: psycopg.Error) -> str:
    said = error.diag.message_primary or str(error).partition("\n")[0]
    return one_line(said, 300).rstrip(".")


def in_words(connection: Connection) -> str:
    info = connection.info
    return f"{info.dbname} at {info.host}:{info.port}, as {info.user}"
