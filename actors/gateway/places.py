"""Which project a folder belongs to. Git's files are read directly: running it is too slow."""

import os.path
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...protocol.events import Place
from ...protocol.paths import canonical
from ...storage import journal, projects
from ...storage.database import Database


class Folders(NamedTuple):
    root: str  # Names the project. All the worktrees of a repository have the same.
    checkout: str


@dataclass
class Places:
    db: Database
    user_home: str

    async def of_conversation(self, conversation: str, cwd: str) -> Place:
        found = self._of_conversation(conversation, cwd, None)
        return found if isinstance(found, Place) else await self._place(found)

    def if_known(self, conversation: str, cwd: str, began_in: Place | None) -> Place | None:
        """The same, but it makes no project. `began_in` is for one that has no event yet."""
        if isinstance(found := self._of_conversation(conversation, cwd, began_in), Place):
            return found
        project = projects.find(self.db.reader, found.root)
        return None if project is None else Place(project=project, checkout=found.checkout)

    def _of_conversation(
        self, conversation: str, cwd: str, began_in: Place | None
    ) -> Place | Folders:
        if repository := self._repository(cwd):
            return repository
        first = journal.first_of(self.db.reader, conversation)
        place = first.place if first else began_in
        return place if place and not self._takes_in_nothing(place.checkout) else Folders(cwd, cwd)

    async def of_command(self, cwd: str) -> Place:
        """Outside git, the nearest folder above in which a conversation began."""
        known = (f for f in self._upwards(cwd) if projects.is_in_use(self.db.reader, f, f == cwd))
        folder = next(known, cwd)
        return await self._place(self._repository(cwd) or Folders(folder, folder))

    def is_known(self, cwd: str) -> bool:
        in_use = (
            projects.is_in_use(self.db.reader, folder, folder == cwd)
            for folder in self._upwards(cwd)
        )
        return bool(self._repository(cwd)) or any(in_use)

    async def _place(self, folders: Folders) -> Place:
        project = projects.find(self.db.reader, folders.root)
        if project is None:
            ((project,),) = await self.db.write(projects.add(folders.root))
        return Place(project=project, checkout=folders.checkout)

    def _takes_in_nothing(self, folder: str) -> bool:
        """The home folder and those above it hold many projects, even if they are under git."""
        is_root = os.path.dirname(folder) == folder  # On Windows each drive has one.
        return is_root or f"{self.user_home}/".startswith(folder.rstrip("/") + "/")

    def _upwards(self, cwd: str) -> list[str]:
        folders = [cwd]
        while not self._takes_in_nothing(parent := os.path.dirname(folders[-1])):
            folders.append(parent)
        return folders

    def _repository(self, cwd: str) -> Folders | None:
        for folder in self._upwards(cwd):
            if os.path.isdir(git := f"{folder}/.git"):
                return Folders(folder, folder)
            if os.path.isfile(git):
                return Folders(_main_checkout(Path(git)) or folder, folder)
        return None


def _main_checkout(link: Path) -> str | None:
    """Where a linked worktree's `.git` file leads. A submodule's leads to no common folder."""
    try:
        own = link.parent / link.read_text("utf-8").removeprefix("gitdir:").strip()
        common = (own / (own / "commondir").read_text("utf-8").strip()).resolve()
        # Or an unpacked archive could name any repository, and so read and write its memory.
        if own.resolve().parent != (common / "worktrees").resolve():
            return None
    except (OSError, ValueError):
        return None
    return canonical(str(common.parent if common.name == ".git" else common))
