"""JSON as people write it: read it, and change its value while the rest of its text stays.

The parser is Python's own. It is given the text with spaces in place of comments and trailing
commas, so that each position which it reports, of a value or of an error, holds in the original.
"""

import json
import re
from dataclasses import dataclass
from typing import Any, NoReturn, cast

from ...protocol.bridge import Settings

# Compiled on first use, since few commands need them.
_STRING = r'"(?:[^"\\]++|\\[\s\S])*+"?'
_COMMENT = r"//[^\r\n]*+|/\*[\s\S]*?\*/"
_TRIVIA = rf"(?:[ \t\r\n]++|{_COMMENT})*+"
# A comma straight after an opening bracket trails nothing, and is left for the parser to refuse.
_PLAIN = rf'(?:[^"/,\[{{]++|{_STRING}|[\[{{](?:{_TRIVIA},)?|,(?!{_TRIVIA}[\]}}]))*+'


def read(text: str, strict: bool = False) -> Settings:
    """Raises json.JSONDecodeError. With `strict`, also for a comment or a trailing comma."""
    bare = text if strict else _bare(text)

    def refuse(_: str) -> NoReturn:
        found = next(m for m in re.finditer(rf"{_STRING}|(-?Infinity|NaN)", bare) if m[1])
        raise json.JSONDecodeError("Expecting value", bare, found.start())

    return json.loads(bare, parse_constant=refuse) if bare.strip() else {}


def rewrite(original: str, settings: Settings) -> str:
    """`original`, changed only where it differs from `settings`. No comment is ever removed."""
    newline = "\r\n" if "\r\n" in original else "\n"
    if not (bare := _bare(original)).strip():
        rest = (newline if original and not original.endswith("\n") else "") + "{}" + newline
        original, bare = original + rest, bare + rest
    indent = re.search(r'\n([ \t]+)"', original)
    editor = _Editor(original, bare, newline, indent[1] if indent else "  ")
    start = len(bare) - len(bare.lstrip())
    root = editor.member_at(start, start, is_named=False)
    return original[:start] + editor.changed(root, settings, newline) + original[root.end :]


def _bare(text: str) -> str:
    return re.sub(
        rf"({_PLAIN})(?:({_COMMENT}|,)|([\s\S]*))",
        lambda found: found[1] + re.sub(r"[^\r\n]", " ", found[2] or "") + (found[3] or ""),
        text,
    )


def _canonical(value: object) -> str:
    """For comparing, since to Python `true` equals 1."""
    return json.dumps(value, sort_keys=True)


@dataclass
class _Member:
    """An element of an array, or a name with its value."""

    lead: str  # Spaces and comments since the bracket or comma before it.
    head: str  # The name and colon.
    text: str
    gap: str = ""  # Spaces and comments before its comma.
    name: str = ""
    value: object = None
    start: int = 0  # Of its value in the original.
    end: int = 0


def _line_break(lead: str) -> str:
    """The newline and indentation that `lead` ends with, if it does."""
    found = re.search(r"\r?\n[ \t]*\Z", lead)
    return found[0] if found else ""


def _ends_in_line_comment(trivia: str) -> bool:
    return "".join(re.findall(_COMMENT, trivia)[-1:]).startswith("//")


@dataclass
class _Brackets:
    """What stands between two brackets. `remove` undoes `insert`, to the byte."""

    members: list[_Member]
    has_trailing_comma: bool
    tail: str
    outer: str  # The line break before what these brackets belong to. Empty within a line.
    newline: str
    indent: str

    def __str__(self) -> str:
        members = ",".join(m.lead + m.head + m.text + m.gap for m in self.members)
        return members + ("," if self.has_trailing_comma and bool(self.members) else "") + self.tail

    def insert(self, at: int, head: str, value: object) -> None:
        lead, is_last = self._separator(), at == len(self.members)
        if not self.members and not self.tail.strip():
            self.tail = self.outer + self.tail
        if is_last and (comments := self.tail.rstrip()):
            # They stay with the member before.
            lead = _line_break(lead) or (self.newline if _ends_in_line_comment(comments) else lead)
            lead, self.tail = comments + lead, self.tail[len(comments) :]
        text = _dumped(value, _line_break(lead), self.indent)
        if at == 0 and self.members and not self.members[0].lead.strip():
            lead, self.members[0].lead = self.members[0].lead, lead
        self.members.insert(at, _Member(lead, head, text))

    def remove(self, at: int) -> None:
        gone = self.members.pop(at)
        after = self.members[at].lead if at < len(self.members) else self.tail
        before = gone.lead + _comments_in(gone.head + gone.text + gone.gap, self._line_after(gone))
        if at == 0 and self.members and not (before + after).strip():
            left = before
        elif _ends_in_line_comment(before) and not re.match(r"[ \t]*\r?\n", after):
            left = before + after  # The comment would swallow what follows it.
        else:
            left = before.rstrip() + after
        if at < len(self.members):
            self.members[at].lead = left
        else:
            self.tail = left if self.members or left.strip() else left.removeprefix(self.outer)

    def _line_after(self, member: _Member) -> str:
        return _line_break(member.lead) or self.newline

    def _separator(self) -> str:
        if not self.members:
            return self.outer and self.outer + self.indent
        last = self.members[-1].lead
        return _line_break(last) or (" " if len(self.members) == 1 or bool(last) else "")


def _comments_in(text: str, line_break: str) -> str:
    return "".join(c + line_break for c in re.findall(rf"{_STRING}|({_COMMENT})", text) if c)


def _dumped(value: object, line_break: str, indent: str) -> str:
    text = json.dumps(
        value, indent=indent if line_break else None, ensure_ascii=False, allow_nan=False
    )
    return text.replace("\n", line_break)


class _Editor:
    def __init__(self, text: str, bare: str, newline: str, indent: str) -> None:
        self._text, self._bare, self._newline, self._indent = text, bare, newline, indent
        self._decode, self._trivia = json.JSONDecoder().raw_decode, re.compile(_TRIVIA)

    def changed(self, old: _Member, new: object, line_break: str) -> str:
        """The text of `old`, with `new` as its value."""
        if old.value == new and _canonical(old.value) == _canonical(new):
            return old.text
        if isinstance(new, dict) and old.text[0] == "{":
            brackets = self._brackets(old, line_break)
            self._change_object(brackets, cast(Settings, new))
        elif isinstance(new, list) and old.text[0] == "[":
            brackets = self._brackets(old, line_break)
            self._change_array(brackets, cast(list[Any], new))
        else:
            comments = _comments_in(old.text, line_break or self._newline)
            return comments + _dumped(cast(object, new), line_break, self._indent)
        return f"{old.text[0]}{brackets}{old.text[-1]}"

    def member_at(self, lead: int, head: int, is_named: bool) -> _Member:
        name, start = "", head
        if is_named:
            name, end = self._decode(self._bare, head)
            start = self._skip(self._skip(end) + 1)
        value, end = self._decode(self._bare, start)
        pieces = (self._text[lead:head], self._text[head:start], self._text[start:end])
        return _Member(*pieces, name=name, value=value, start=start, end=end)

    def _skip(self, at: int) -> int:
        found = self._trivia.match(self._text, at)
        return found.end() if found else at

    def _brackets(self, whole: _Member, outer: str) -> _Brackets:
        members: list[_Member] = []
        at, closing, has_comma = whole.start + 1, whole.end - 1, False
        while (head := self._skip(at)) < closing:
            members.append(member := self.member_at(at, head, is_named=whole.text[0] == "{"))
            at = member.end
            if has_comma := (comma := self._skip(at)) < closing:
                member.gap, at = self._text[at:comma], comma + 1
        tail = self._text[at:closing]
        return _Brackets(members, has_comma, tail, outer, self._newline, self._indent)

    def _change_member(self, member: _Member, new: object) -> None:
        member.text = self.changed(member, new, _line_break(member.lead))

    def _change_object(self, brackets: _Brackets, new: Settings) -> None:
        old = {member.name: member for member in brackets.members}  # Of two alike the last counts.
        gone = [at for at, member in enumerate(brackets.members) if member.name not in new]
        for name, value in new.items():
            if name in old:
                self._change_member(old[name], value)
            else:
                head = f"{json.dumps(name, ensure_ascii=False)}: "
                brackets.insert(len(brackets.members), head, value)
        for at in reversed(gone):
            brackets.remove(at)

    def _change_array(self, brackets: _Brackets, new: list[Any]) -> None:
        from difflib import SequenceMatcher  # Here, because few changes are to an array.

        old = [_canonical(member.value) for member in brackets.members]
        steps = SequenceMatcher(None, old, list(map(_canonical, new))).get_opcodes()
        growth = [
            (new_end - new_start) - (end - start) for _, start, end, new_start, new_end in steps
        ]
        if min(growth) < 0 < max(growth):  # Elements that are alike were taken for each other.
            steps = [("replace", 0, len(old), 0, len(new))]
        for _, start, end, new_start, new_end in reversed(steps):
            paired = min(end - start, new_end - new_start)
            for offset in range(paired):
                self._change_member(brackets.members[start + offset], new[new_start + offset])
            for offset in range(paired, new_end - new_start):
                brackets.insert(start + offset, "", new[new_start + offset])
            for at in reversed(range(start + paired, end)):
                brackets.remove(at)
