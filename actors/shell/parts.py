"""The simple commands of a line, each with what the line's exit code says about it."""

import posixpath
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from msgspec import Struct

from .invocation import Invocation, read_invocation
from .syntax import Group, Simple, Token, tokenize

_MOST_PARTS = 100
_LONGEST_PARSED = 16_000  # On some lines the time of the grammar grows with the square.
_LONGEST_REMEMBERED = 1000
_SHELLS = {"sh", "bash", "zsh"}
_THROWAWAY = re.compile(r"^/dev/|^/(private/|var/)?tmp/[^/]*$|^\$\{?TMP|\.(log|out)$")


class Part(Struct, frozen=True, kw_only=True):
    text: str  # Enough to run it again: with what feeds it, without what only filters its output.
    typed: str  # As it stands in the line, without its redirections.
    words: tuple[str, ...]
    call: Invocation
    folder: str = ""  # Where the `cd`s before it lead, from the folder that the line began in.
    statement: int = 0  # Alike for parts that `&&`, `||` and `|` join.
    exposed: bool = False  # If the line exits 0, so did this part.
    piped: bool = False  # It reads the output of the part before.
    redirects: tuple[tuple[str, str], ...] = ()
    stdin: str = ""
    readable: bool = True

    @property
    def edits_in_place(self) -> bool:
        in_place = (re.match(r"-[a-z]*i|--in-place", word) for word in self.words)
        return self.call.program in ("sed", "gsed", "perl") and any(in_place)

    @property
    def writes(self) -> list[str]:
        """The files that its output goes to, but for logs and scratch files."""
        files = [path for operator, path in self.redirects if operator.endswith((">", ">|"))]
        if self.call.program == "tee":
            files += [word for word in self.call.arguments if not word.startswith("-")]
        return [path for path in files if not _THROWAWAY.search(path)]


def parts_of(line: str) -> tuple[Part, ...]:
    """A line that is not Bash, or is beyond reason, is one part that cannot be read."""
    return _remembered(line) if len(line) <= _LONGEST_REMEMBERED else _remembered_briefly(line)


def _read(line: str) -> tuple[Part, ...]:
    reader = _Reader()
    with suppress(RecursionError, _TooManyParts):
        if len(line) <= _LONGEST_PARSED and (tokens := tokenize(line)) is not None:
            reader.sequence(tokens, exposed=True)
            return tuple(reader.parts)
    words = tuple(line.split()[:_MOST_PARTS])
    return (Part(text=line, typed=line, words=words, call=read_invocation(words), readable=False),)


_remembered = lru_cache(maxsize=256)(_read)  # Capture reads each line once for every later one.
_remembered_briefly = lru_cache(maxsize=8)(_read)


class _TooManyParts(Exception):
    pass


def _split(tokens: list[Token], operators: tuple[str, ...]) -> list[tuple[list[Token], str]]:
    """The pieces between `operators`, each with the one that follows it."""
    pieces: list[tuple[list[Token], str]] = []
    piece: list[Token] = []
    for token in [*tokens, ""]:
        if isinstance(token, str) and token in (*operators, ""):
            if piece:
                pieces.append((piece, token))
            piece = []
        else:
            piece.append(token)
    return pieces


def _gives_up(tokens: list[Token]) -> bool:
    """Is this the `exit 1` of `make || exit 1`, which passes the failure on?"""
    last = next((token for token in reversed(tokens) if not isinstance(token, str)), None)
    if isinstance(last, Group):
        return _gives_up(last.tokens)
    return last is not None and last.words[:1] in (["exit"], ["false"]) and "0" not in last.words


@dataclass
class _Reader:
    parts: list[Part] = field(default_factory=list[Part])
    folder: str = ""
    statement: int = 0
    errexit: bool = False
    pipefail: bool = False

    def sequence(self, tokens: list[Token], exposed: bool) -> None:
        statements = _split(tokens, (";", "&"))
        for number, (statement, after) in enumerate(statements, 1):
            self.statement += number > 1
            last = number == len(statements)
            stops_the_line = last or (self.errexit and "&&" not in statement)
            self._chain(statement, exposed and after != "&" and stops_the_line)

    def _chain(self, tokens: list[Token], exposed: bool) -> None:
        links = _split(tokens, ("&&", "||"))
        # In `a || b && c`, exit 0 says nothing of a or b, and that c passed.
        rescues = [
            number + 1
            for number, (_, after) in enumerate(links[:-1])
            if after == "||" and not _gives_up(links[number + 1][0])
        ]
        for number, (link, _) in enumerate(links):
            self._pipeline(link, exposed and number > max(rescues, default=-1))

    def _pipeline(self, tokens: list[Token], exposed: bool) -> None:
        stages = [token for token in tokens if not isinstance(token, str)]
        fed_by = ""
        for number, stage in enumerate(stages, 1):
            decides = exposed and (self.pipefail or number == len(stages))
            if isinstance(stage, Group):
                self._group(stage, decides)
            elif inner := _script(stage):
                self._group(Group(inner, subshell=True), decides)
            else:
                self._simple(stage, decides, fed_by, piped=number > 1)
                fed_by = f"{self.parts[-1].text} | " if self.parts else ""

    def _group(self, group: Group, exposed: bool) -> None:
        outside = (self.folder, self.errexit, self.pipefail)
        self.sequence(group.tokens, exposed and group.certain)
        if group.subshell:
            self.folder, self.errexit, self.pipefail = outside

    def _simple(self, simple: Simple, exposed: bool, fed_by: str, piped: bool) -> None:
        if len(self.parts) >= _MOST_PARTS:
            raise _TooManyParts
        words = tuple(simple.words)
        self.parts.append(
            Part(
                text=fed_by + _with_redirects(simple),
                typed=simple.text,
                words=words,
                call=read_invocation(words),
                folder=self.folder,
                statement=self.statement,
                exposed=exposed,
                piped=piped,
                redirects=tuple(simple.redirects),
                stdin=simple.stdin,
            )
        )
        match words:
            case ("cd" | "pushd", *_, folder):
                restart = folder.startswith(("~", "$"))
                self.folder = folder if restart else posixpath.join(self.folder, folder)
            case ("popd",):
                self.folder = ""
            case ("set", *options):
                self.errexit |= any(re.match(r"-[a-z]*e|errexit", option) for option in options)
                self.pipefail |= "pipefail" in options
            case _:
                pass


def _script(simple: Simple) -> list[Token] | None:
    """What `bash -c '…'` runs, unless that is only known once it runs."""
    match simple.words:
        case [shell, "-c" | "-lc", script] if posixpath.basename(shell) in _SHELLS:
            return None if script.startswith(("$", "`")) else tokenize(script)
        case _:
            return None


def _with_redirects(simple: Simple) -> str:
    text = simple.text
    for operator, path in simple.redirects:
        if operator in ("<", ">", ">>") and not _THROWAWAY.search(path):
            text += f" {operator} {path if path.startswith(('~', '$')) else shlex.quote(path)}"
    if simple.stdin and "<<" not in text:
        text += f" <<'EOF'\n{simple.stdin.rstrip()}\nEOF"
    return text
