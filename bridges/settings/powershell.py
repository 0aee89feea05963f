"""A hook's command line on Windows, in what Windows PowerShell 5.1 and PowerShell 7 read alike."""

import ntpath
import os
import re
from collections.abc import Iterable, Sequence

_PLAIN = re.compile(r"-?[A-Za-z][A-Za-z0-9_-]*")
_QUOTE = re.compile("['‘’‚‛]")  # Each of these ends a string.


def hook_line(clients: Iterable[list[str]], arguments: Sequence[str], otherwise: str) -> str:
    """The next client is tried if a program is missing.

    Nothing is redirected, as PowerShell would then pass the reply through a code page. No variable
    is named, as a host may fill those in itself.
    """
    line = _quoted(otherwise) if otherwise else ""
    for client in reversed([*clients]):
        words = [*client, *map(encoded, arguments)]
        call = " ".join(word if _PLAIN.fullmatch(word) else _quoted(word) for word in words)
        line = f"try {{ & {call} }} catch {{ {line} }}"
    return f"{line}; exit 0"


def encoded(argument: str) -> str:
    """Version 5.1 drops an empty argument, and the double quotes in any other."""
    return argument if _PLAIN.fullmatch(argument) else f"hex:{argument.encode().hex()}"


def _quoted(word: str) -> str:
    return "'" + _QUOTE.sub(r"\g<0>\g<0>", word) + "'"


def command(line: str) -> list[str]:
    """By its whole path, because Windows looks for a bare name in the current folder too."""
    windows = os.environ.get("SYSTEMROOT", r"C:\Windows")
    program = ntpath.join(windows, r"System32\WindowsPowerShell\v1.0\powershell.exe")
    return [program, "-NoProfile", "-NonInteractive", "-Command", line]
