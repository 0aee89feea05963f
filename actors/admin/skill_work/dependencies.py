"""The check of the gate that the programs and files which a skill names are there."""

import os.path
import re
import shutil
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from ....protocol.memory import Body
from ....protocol.runs import Start
from ....protocol.skill_jobs import RunSite
from ....protocol.skills import Check
from ....protocol.text import one_line
from ...patterns import words
from ...shell import vocabulary
from ...shell.parts import Part, parts_of
from ...skills import markdown, starts
from .checks import check_of

_SHELLS = words("sh bash zsh shell console")
_KNOWN = {
    *vocabulary.PROGRAMS,
    *vocabulary.MANAGERS,
    *vocabulary.TASK_RUNNERS,
    *vocabulary.INTERPRETERS,
    *vocabulary.DATABASE_CLIENTS,
    "git",
    "docker",
}
_BUILT_IN = words("""
    . : [ [[ alias cd command declare echo eval exec exit export false local popd printf pushd read
    return set running source test time trap true type ulimit umask unset wait""")
_FUNCTION = re.compile(r"(?m)^[ \t]*(?:function +)?([\w-]+) *(?:\(\)|\{)")
_PLAIN = re.compile(r"[\w./+-]+")  # No placeholder, variable or pattern.


def dependencies(body: Body, site: RunSite, folders: Sequence[Start]) -> Check:
    """What an earlier step may have made or installed is only for a person to look at."""
    faults: list[str] = []
    doubts: list[str] = []
    files, named_before = list(markdown.links_in(body.conclusion)), set[str]()
    known = {*_BUILT_IN, *_FUNCTION.findall(body.conclusion)}
    for part in _commands(body.conclusion):
        program = next(dropwhile(lambda word: "=" in word, part.words), "")
        is_by_name = _PLAIN.fullmatch(program) and "/" not in program and program not in known
        if is_by_name and not shutil.which(program, path=os.pathsep.join(site.path)):
            found = doubts if program in named_before else faults
            found.append(f"{one_line(program, 60)} is not on PATH")
        if part.call.script and _PLAIN.fullmatch(
            script := os.path.join(part.folder, part.call.script)
        ):
            files.append(script)
        named_before.update(part.words[1:])
    for file in dict.fromkeys(map(os.path.normpath, files)):
        is_here = os.path.exists(os.path.join(site.checkout, file))
        if not (is_here or any(starts.holds(folder, file) for folder in folders)):
            doubts.append(f"{one_line(file, 100)} is not in the checkout or in a test case")
    return check_of("dependencies", faults, doubts)


def _commands(text: str) -> Iterator[Part]:
    """Of the blocks that say they are shell, and of other code if it begins as a command does."""
    for code in markdown.code_in(text):
        prompted = re.findall(r"(?m)^\$ (.*)", code.text)
        script = "\n".join(prompted) or code.text
        first, _, rest = script.strip().partition(" ")
        looks_so = first.startswith("./") or (first in _KNOWN and rest)
        if code.language in _SHELLS or (not code.language and looks_so):
            yield from (part for part in parts_of(script) if part.readable)
