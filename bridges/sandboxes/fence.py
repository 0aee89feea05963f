"""For an agent whose host has no sandbox: it may read and use the network, but write little.

The host itself runs inside, and must reach its model. So this stops accidents, and no attack.
"""

from collections.abc import Sequence
from pathlib import Path

from .shell import Shell

MAY = "It can read your files and use the network, and write only in its run."

_SEATBELT = '(version 1)(allow default)(deny file-write*)(allow file-write* (subpath "/dev"))'


def around(sandbox: Shell, writable: Sequence[Path]) -> list[str]:
    """The words that go before a program."""
    if sandbox.name == "bubblewrap":
        options = ["--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc"]
        options += ["--die-with-parent", "--new-session", "--cap-drop", "ALL"]
        for folder in filter(Path.is_dir, sandbox.hidden):
            options += ["--tmpfs", str(folder)]
        for place in writable:
            options += ["--bind", str(place), str(place)]
        return [sandbox.program, *options, "--"]
    rules = [("deny file-read-data", place) for place in sandbox.hidden]
    rules += [("allow file-read-data file-write*", place) for place in writable]
    profile = "".join(f'({rule} (subpath (param "P{n}")))' for n, (rule, _) in enumerate(rules))
    places = (word for n, (_, place) in enumerate(rules) for word in ("-D", f"P{n}={place}"))
    return [sandbox.program, "-p", _SEATBELT + profile, *places, "--"]
