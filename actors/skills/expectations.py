"""The test case that an occasion gives, and whether it can count before a person has seen it."""

import math
import os.path
import re
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from ...protocol.errors import HardwonError
from ...protocol.events import CUT, Place
from ...protocol.paths import is_absolute
from ...protocol.runs import Exercise, Start
from ...protocol.skills import TestCase
from ...protocol.text import digest
from ...storage import episodes as stored
from ..actions import SOME_SOURCE, Change
from ..git import ask_git
from ..shell.located import Located
from ..shell.risk import risk_of
from ..shell.vocabulary import CHECKS, TEST_FILE, is_quiet
from .episodes import LONGEST_TRACE
from .occasions import Occasion
from .outcomes import Work, rewrites_files
from .steps import portable, text_of

_LOG = ("log", "--no-patch", "--no-show-signature", "--no-notes", "--no-color", "-n", "20000")
_TESTS = rf"{TEST_FILE}|(?:^|/)(?:tests?|specs?|__(?:test|snapshot)s__|fixtures|testdata)(?:/|$)"
_SETS_UP_CHECKS = (
    r"(?:^|/)(?:(?:GNU)?[Mm]akefile|[Jj]ustfile|package\.json|pyproject\.toml|[^/]*\.(?:ini|cfg)"
    r"|noxfile\.py|\.?ruff\.toml|tsconfig[^/]*|[^/]*\.config\.\w+|\.\w+rc[^/]*|pom\.xml"
    r"|build\.gradle[^/]*|Cargo\.toml|Taskfile[^/]*)$"
)


@dataclass
class Expectations:
    db: sqlite3.Connection
    place: Place
    _heads: dict[tuple[str, bool], list[tuple[int, str]]] = field(
        default_factory=dict[tuple[str, bool], list[tuple[int, str]]]
    )
    _cases: dict[Occasion, TestCase | None] = field(default_factory=dict[Occasion, TestCase | None])

    def case_of(self, occasion: Occasion) -> TestCase | None:
        """None if nothing was seen to pass. It is open, and its skill is yet to be named."""
        if occasion not in self._cases:
            self._cases[occasion] = self._read(occasion)
        return self._cases[occasion]

    def _read(self, occasion: Occasion) -> TestCase | None:
        episode, proof = occasion.episode, occasion.work.proof
        if not proof:
            return None
        check, text = proof[1].command, text_of(proof[1].command)
        # What the agent wrote earlier in the conversation is its own word too.
        until = 0, math.nextafter(proof[1].event.at, math.inf)
        before = stored.work(
            self.db, self.place.project, episode.conversation, until, LONGEST_TRACE
        )
        written = {a.edit.path for a in Work(before).actions if isinstance(a, Change)}
        own = sorted(path for path in written if _bears_on(path, check))
        start = self._start(check.checkout, episode.at)
        doubts: list[str] = []
        if not _is_named(check, episode.request):
            if proof[0] not in occasion.work.cures.values():
                doubts.append("the request does not name the check, nor was it seen to fail first")
            elif own:
                doubts.append(f"the agent wrote what the check rests on: {own[0]}")
            elif len(before) == LONGEST_TRACE or _updates_snapshots(occasion.work):
                doubts.append("the agent may have written what the check rests on")
        if not start.commit:
            doubts.append("it starts from the folder as it is now, and not from a commit")
        if risk := risk_of([text], []):
            doubts.append(f"its check {risk}")
        if CUT in text or re.search(r"(?i)\[(?:redacted|not kept)", text + episode.request):
            doubts.append("a part of it was not kept on record")
        if is_absolute(check.folder) or any(map(is_absolute, _files_of(check))):
            doubts.append("its check reaches outside the checkout")
        request = portable(episode.request, check.checkout)
        prompt = request or occasion.intent.goal
        if not prompt or (occasion.fault and not _is_named(check, prompt)):
            # A recovery lies on the way to something else, which would not lead a run to it.
            prompt = f"{prompt}\nMake `{text}` pass.".strip()
        exercise = Exercise(
            prompt=prompt,
            start=start,
            check=(text,),
            protect=tuple(path for path in _guarded(check) if not _holds_any(path, written)),
        )
        return TestCase(
            skill="",
            name=f"mined-{digest(occasion.label)[:8]}",  # A name must give nothing away.
            exercise=exercise,
            by="hardwon",
            waits="; ".join(doubts),
            lineage=occasion.lineage,
        )

    def _start(self, checkout: str, at: float) -> Start:
        if not os.path.isdir(checkout):  # It was a worktree, and its reflog has gone with it.
            return Start(folder=self.place.checkout)
        for by_reflog in (True, False):
            if (checkout, by_reflog) not in self._heads:
                self._heads[checkout, by_reflog] = _heads(checkout, by_reflog)
            for since, commit in self._heads[checkout, by_reflog]:
                if since <= at:
                    return Start(folder=checkout, commit=commit)
        return Start(folder=checkout)


def _heads(checkout: str, by_reflog: bool) -> list[tuple[int, str]]:
    """The commits that HEAD was at, each with since when. Newest first."""
    how = (
        ("-g", "--date=unix", "--format=%H %gd")
        if by_reflog
        else ("--first-parent", "--format=%H %ct")
    )
    with suppress(HardwonError, OSError):
        if os.path.lexists(f"{checkout}/.git"):
            log = ask_git(checkout, *_LOG, *how, "HEAD", "--").decode(errors="replace")
            lines = re.findall(r"(?m)^(\w+) \D*(\d+)", log)
            return [(int(since), commit) for commit, since in lines]
    return []


def _is_named(check: Located, request: str) -> bool:
    """A file's name alone does not ask for it to be run."""
    call = check.call
    lead = [call.program] if call.purpose in CHECKS else call.lead[-2:]
    words = [word for word in (*lead, *call.arguments) if not is_quiet(word) and word != "run"]
    said = re.findall(r"[!#-&*+\--:=?-_a-~]+", portable(request, check.checkout))
    said = [w.rstrip(".?!:") or w for w in said if not is_quiet(w) and w != "run"]
    wanted, found = (
        " ".join(portable(word, check.checkout).rpartition("./")[2] for word in side)
        for side in (words, said)
    )
    by_name = re.sub(r"(?<!\S)\S*/", "", found)
    return any(f" {wanted} " in f" {each} " for each in (found, by_name))


def _files_of(check: Located) -> list[str]:
    named = filter(None, (check.call.script, *check.call.paths))
    return [check.path(path.partition("::")[0].removesuffix("...")) for path in named]


def _guarded(check: Located) -> list[str]:
    """The files that hold its expectation. Those given to a linter are what it judges."""
    script = [check.path(check.call.script)] if check.call.script else []
    tests = [path for path in _files_of(check) if re.search(_TESTS, path)]
    return [path for path in dict.fromkeys([*script, *tests]) if not is_absolute(path)]


def _holds_any(path: str, files: Iterable[str]) -> bool:
    return any(f"{file}/".startswith(f"{path}/") for file in files)


def _bears_on(path: str, check: Located) -> bool:
    if path == SOME_SOURCE or re.search(_SETS_UP_CHECKS, path):
        return True
    if check.call.purpose == "test" and path in _files_of(check):
        return True
    is_a_test = check.call.purpose not in ("lint", "types", "format") and re.search(_TESTS, path)
    return bool(is_a_test) or any(_holds_any(each, [path]) for each in _guarded(check))


def _updates_snapshots(work: Work) -> bool:
    commands = (run.command for _, run in work.runs())
    return any(each.call.purpose == "test" and rewrites_files(each) for each in commands)
