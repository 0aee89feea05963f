"""The files that a check consists of. Whoever is checked must not change them."""

import posixpath
import re
from collections.abc import Sequence

from ...protocol import paths
from .parts import parts_of
from .vocabulary import TEST_FILE


def relative(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, paths.canonical(path)))


def is_below(path: str, places: Sequence[str]) -> bool:
    return any(place == "." or f"{path}/".startswith(f"{place}/") for place in places)


def run_by(check: Sequence[str], files: Sequence[str]) -> set[str]:
    """The scripts that a check names, and the test files where it runs tests."""
    found = set[str]()
    tests = [path for path in files if re.search(TEST_FILE, path)]
    for part in (part for line in check for part in parts_of(line)):
        call = part.call
        scripts = call.arguments[:1] if call.program in ("source", ".") else [call.script]
        found.update(relative(part.folder, script) for script in scripts)
        if call.purpose == "test":
            named = (path.partition("::")[0].removesuffix("...") for path in call.paths or ["."])
            places = [relative(part.folder, path) for path in named]
            # `python -m unittest tests.test_a` names no file, and might run any.
            chosen = [path for path in tests if is_below(path, places)] or tests
            found.update(chosen, (path for path in tests if path.endswith("conftest.py")))
    return found.intersection(files)
