"""The folders of one run.

They lie among the temporary files, because hosts read instructions from each folder above a
workspace, and the user's home may hold some.
"""

import tempfile
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...actors.git import ask_git
from ...actors.skills.trees import remove
from ..client import Client
from ..system import clear_away, needed_environment
from .folder import copy_tree
from .processes import undisturbed

PREFIX = "hardwon-eval-"

_PASSED_ON = ("LANG", "LC_ALL", "SHELL", "USER", "LOGNAME", "TZ")
_COMMITTER = ("user.name=dev", "user.email=dev@example.invalid", "commit.gpgsign=false")


@dataclass
class Scratch:
    path: Path

    @classmethod
    def new(cls) -> "Scratch":
        made = cls(Path(tempfile.mkdtemp(prefix=PREFIX)).resolve())
        for folder in (made.home, made.data, made.path / "tmp"):
            folder.mkdir(mode=0o700)
        return made

    @property
    def work(self) -> Path:
        return self.path / "work"

    @property
    def home(self) -> Path:
        return self.path / "home"

    @property
    def data(self) -> Path:
        return self.path / "data"

    @property
    def environment(self) -> dict[str, str]:
        return {
            **needed_environment(*_PASSED_ON),
            **dict.fromkeys(("HOME", "USERPROFILE"), str(self.home)),
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.path / "tmp")),
            "PWD": str(self.work),
            "TERM": "dumb",
            "PYTHONDONTWRITEBYTECODE": "1",
            "HARDWON_HOME": str(self.data),
        }

    def stop(self) -> None:
        Client(self.data, "/").stop()

    def remove(self) -> None:
        if self.data.is_dir():
            self.stop()
            clear_away(self.data)
        remove(self.path)


@contextmanager
def scratch() -> Generator[Scratch]:
    made = Scratch.new()
    try:
        yield made
    finally:
        with undisturbed():
            made.remove()


def check_out(tree: Path, into: Path) -> None:
    """As a repository with one commit, so that no later one gives an answer away."""
    copy_tree(tree, into)
    committer = [word for setting in _COMMITTER for word in ("-c", setting)]
    ask_git(str(into), "init", "--quiet", "--template=")
    ask_git(str(into), "add", "--all")
    ask_git(str(into), *committer, "commit", "--quiet", "--allow-empty", "--message=Start")
