"""The command line, and how a command's end becomes an exit status."""

import importlib
import io
import os
import sys

from ..protocol.errors import HardwonError
from .grammar import parse
from .output import complain


def run() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    args = parse(sys.argv[1:])
    module, function = args.function.split(".")
    try:
        getattr(importlib.import_module(f".commands.{module}", __package__), function)(args)
    except BrokenPipeError:  # The reader has seen enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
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
    return 0
