"""Work out what a batch would read, and what it would leave out. It changes nothing."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ...actors.gateway.ignoring import Ignoring
from ...actors.privacy.redactor import Redactor
from ...actors.privacy.rules import load_rules
from ...bridges.hosts import HOSTS
from ...protocol import paths, skill_text
from ...protocol.batches import MATERIALS, Absorbed, Item, LeftOut, Material
from ...protocol.errors import HardwonError, for_people_only
from ...protocol.settings import load_settings
from ...protocol.text import count
from ..home import holds_many_projects
from . import git, names, texts, tree


class Limits(NamedTuple):
    files: int
    file_size: int
    size: int
    commits: int


class Plan(NamedTuple):
    items: list[Item]  # To be read.
    outdated: list[Item]  # Files that were read before, and whose text is to go.
    unchanged: int
    left_out: list[LeftOut]


@dataclass
class Survey:
    home: Path
    checkout: str
    by: str
    limits: Limits
    before: Absorbed
    _chosen: list[Item] = field(default_factory=list[Item])
    _left_out: list[LeftOut] = field(default_factory=list[LeftOut])
    _files: int = 0
    _size: int = 0

    def __post_init__(self) -> None:
        self._ignoring = Ignoring(load_settings(self.home).ignore_paths, ())
        self._redactor = Redactor(load_rules())
        self._known = {item.key: item for item in self.before.items}

    def plan(self, named: Sequence[str]) -> Plan:
        files = dict(self._files_here())
        files |= dict.fromkeys([*self._named_before(), *map(self._named, named)], "named")
        self._left_out = [each for each in self._left_out if each.name not in files]
        self._chosen += self._transcripts()
        for material in MATERIALS:
            if material == "commit" and git.is_repository(self.checkout):
                self._choose_commits()
            for path in sorted((p for p in files if files[p] == material), key=names.rank):
                self._choose_file(path, material)
        new = [item for item in self._chosen if not self._is_known(item)]
        left_out = [LeftOut(*self._redactor.redact(_shown(e.name), e.why)) for e in self._left_out]
        return Plan(new, list(self._outdated()), len(self._chosen) - len(new), left_out)

    def _is_known(self, item: Item) -> bool:
        return item.key in self._known and self._known[item.key].stamp == item.stamp

    def _forbids(self, absolute: str) -> str:
        if any(f"{absolute}/".startswith(f"{folder}/") for folder in self.before.off):
            return "hardwon off"
        if f"{absolute}/".startswith(f"{paths.canonical(str(self.home))}/"):
            return "Hardwon's own data"
        return "ignore_paths" if self._ignoring.has_path(absolute, self.checkout) else ""

    def _files_here(self) -> Iterator[tuple[str, Material]]:
        for path, why in tree.walk(self.checkout, self._forbids):
            if why:
                self._left_out.append(LeftOut(path, why))
            else:
                yield path, names.material_of(path)

    def _named(self, name: str) -> str:
        file = paths.real(name)
        path = paths.in_checkout(file, self.checkout)
        if paths.is_absolute(path):
            for_people_only(self.by, "absorb a file from outside the project")
        if not os.path.isfile(file):
            cause = "is no file" if os.path.exists(file) else "does not exist"
            raise HardwonError(f"{name} {cause}. Name the files that are to be read as well.")
        return path

    def _named_before(self) -> Iterator[str]:
        """They are kept up to date, unless one has become a link or is not the caller's to read."""
        for item in (item for item in self.before.items if item.material == "named"):
            file = paths.join(self.checkout, item.name)
            if paths.is_absolute(item.name) and self.by != "person":
                self._chosen.append(item)
            elif paths.real(file) == file and os.path.isfile(file):
                yield item.name

    def _choose_file(self, path: str, material: Material) -> None:
        try:
            item = self._examined(Item(material=material, name=path, stamp=""))
        except texts.Unfit as why:
            self._left_out.append(LeftOut(path, str(why)))
        else:
            self._chosen.append(item)
            self._files, self._size = self._files + 1, self._size + item.size

    def _examined(self, item: Item) -> Item:
        """Raises Unfit. What was read under wider limits stays, for as long as it is unchanged."""
        path, file = item.name, paths.join(self.checkout, item.name)
        if _shown(path) != path:
            raise texts.Unfit("its name is not UTF-8")
        if why := self._forbids(file):
            raise texts.Unfit(why)
        is_full, known = self._files >= self.limits.files, self._known.get(item.key)
        if is_full and not known:
            raise texts.Unfit("over --max-files")
        if names.is_secret(path) or self._redactor.redact(path) != [path]:
            raise texts.Unfit("secret")
        content = texts.content_of(file, max(self.limits.file_size, known.size if known else 0))
        item = replace(item, stamp=texts.stamp_of(content), size=len(content))
        if self._is_known(item):
            return item
        text = texts.decoded(content)
        against = {
            "empty": not text.strip(),
            "holds a model's hidden reasoning": texts.holds_reasoning(path, text),
            "generated": item.material in ("document", "source")
            and texts.is_generated(text, item.material == "source"),
            "a skill that Hardwon wrote": bool(skill_text.unedited(text)),
            "over --max-files": is_full,
            "over --max-file-size": item.size > self.limits.file_size,
            "over --max-size": self._size + item.size > self.limits.size,
        }
        if why := next(filter(against.get, against), ""):
            raise texts.Unfit(why)
        return item

    def _choose_commits(self) -> None:
        try:
            newest = git.newest_commits(self.checkout, self.limits.commits)
            older, why = git.count_commits(self.checkout), "over --max-commits"
        except HardwonError as error:
            self._left_out.append(LeftOut("git log", str(error)))
            return
        for commit in newest:
            size = len(commit.message.encode())
            if self._size + size > self.limits.size:
                why = "over --max-size"
                break
            self._chosen.append(Item(material="commit", name=commit.id, stamp="fixed", size=size))
            self._size, older = self._size + size, older - 1
        if older > 0:
            self._left_out.append(LeftOut(f"git log: the oldest {count(older, 'commit')}", why))

    def _folders(self) -> list[str]:
        """All of the project's, but for those that lie in another of them."""
        roots = self.before.roots
        every = {self.checkout, *roots, *(each for r in roots for each in git.worktrees(r))}
        every = {folder for folder in every if not holds_many_projects(folder)}
        return sorted(f for f in every if not any(f.startswith(f"{other}/") for other in every))

    def _transcripts(self) -> Iterator[Item]:
        for folder in self._folders():
            if why := self._forbids(folder):
                self._left_out.append(LeftOut(f"the transcripts of {folder}", why))
                continue
            found = (each for host in HOSTS.values() for each in host.transcripts(Path(folder)))
            for each in sorted(found, key=lambda each: each.changed_at):
                yield Item(
                    material="transcript",
                    name=each.name,
                    stamp=each.stamp,
                    size=each.size,
                    host=each.host,
                    folder=folder,
                )

    def _outdated(self) -> Iterator[Item]:
        chosen = {item.key for item in self._chosen}
        linked = [root for root in self.before.roots if self.checkout not in git.worktrees(root)]
        for item in self.before.items:
            if item.material in ("transcript", "commit") or item.key in chosen:
                continue
            here, *elsewhere = (
                os.path.lexists(Path(f, item.name)) for f in (self.checkout, *linked)
            )
            if here or not any(elsewhere):
                yield Item(material=item.material, name=item.name, stamp="")


def _shown(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")
