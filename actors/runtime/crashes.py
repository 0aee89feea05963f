"""Words for a crash that are safe to log: an error's own message may quote a secret."""

import sqlite3
import traceback
from typing import cast

import trio

from ...protocol.errors import HardwonError


def _first(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = cast("BaseExceptionGroup[BaseException]", error).exceptions[0]
    return error


def describe(error: BaseException) -> str:
    error = _first(error)
    if isinstance(error, trio.TooSlowError):
        return "it hung"
    if isinstance(error, HardwonError | sqlite3.Error | OSError):
        return str(error)
    return type(error).__name__


def trace(error: BaseException) -> str:
    return "".join(traceback.format_tb(_first(error).__traceback__)).rstrip()
