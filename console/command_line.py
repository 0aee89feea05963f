"""The command line, and how a command's end becomes an exit status."""

import importlib
import io
import os
import sys
from argparse import Namespace

from ..protocol.errors import HardwonError
from .grammar import parse
from .output import complain

_APART = ("help", "version", "completion", "demo", "mcp")  # Nothing is added to what they say.
_NOT_FOR_NEWS = ("export", "updates", "open")
# All others hear of a fault in the settings from the supervisor, which cannot start with one.
_WITHOUT_SUPERVISOR = ("config", "install", "uninstall", "stop", "updates", "semantic")


def run() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if "_ARGCOMPLETE" in os.environ:
        from .commands.completion import complete

        complete()
    try:
        _run(parse(sys.argv[1:]))
    except BrokenPipeError:  # The reader has seen enough, as `head` does.
        pass
    except KeyboardInterrupt:
        return 130
    except HardwonError as error:
        complain(str(error))
        return 1
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        return 1
    except UnicodeEncodeError as error:
        complain(f"{error.object!r} is not valid UTF-8. Rename it.")
        return 1
    finally:
        _drop_what_cannot_be_written()
    return 0


def _run(args: Namespace) -> None:
    if args.id_places:
        from .ids import resolve_in

        resolve_in(args)
    module, function = args.function.split(".")
    getattr(importlib.import_module(f".commands.{module}", __package__), function)(args)
    if args.command not in _APART:
        _add_notices(args)


def _add_notices(args: Namespace) -> None:
    from .client import run_by_agent  # Here, because help does without them.
    from .home import data_folder

    home = data_folder()
    if args.command in _WITHOUT_SUPERVISOR and (home / "config.toml").exists():
        from .settings_editor import read

        for fault in read(home).faults:
            complain(fault.in_words(home / "config.toml"))
    is_for_news = not (args.json or args.command in _NOT_FOR_NEWS or run_by_agent())
    if is_for_news and (home / "updates.json").exists():
        from .install.update_check import tell_and_look

        tell_and_look(home)


def _drop_what_cannot_be_written() -> None:
    """Or Python would try once more as it exits, and complain."""
    for stream in (sys.stdout, sys.stderr):
        try:
            if stream and not stream.closed:
                stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
