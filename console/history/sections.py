"""A file or a commit as the sections that are stored: with no secret, and nothing withdrawn."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...actors.privacy.private_files import without_private_lines
from ...actors.privacy.redactor import DROPPED, Redactor
from ...actors.traces import Marks
from ...protocol.batches import Item
from ...protocol.identity import claim_of, line_of_file
from ...protocol.memory import Body
from ...protocol.sections import Section
from ...protocol.text import digest, one_line, plain
from ...storage.curation import digested
from ..markdown.blocks import without_exports
from . import cutting, names
from .git import Commit
from .texts import Unfit, may_be_a_conversation, without_private_parts

_STRUCK = "[withdrawn]"
_SHORTEST_CLAIM = 8  # Bytes.
_LONGEST_SUBJECT = 100
_LINE = r".+"
_SENTENCE = r"(?m)\S[^\n]*?(?:[.!?](?!\S)|[。！？]|$)"
_PARAGRAPH = r".+(?:\n.+)*"


@dataclass
class Sections:
    redactor: Redactor
    banned: set[str]
    forgotten: Marks | None

    def of_file(self, item: Item, text: str) -> Iterator[Section]:
        path, is_source = item.name, names.material_of(item.name) == "source"
        text = without_exports(text)
        text = self._clean(without_private_parts(text) if may_be_a_conversation(path) else text)
        cuts = (cutting.at_definitions if is_source else cutting.at_headings)(text)
        for cut in self._struck_at_seams(list(cuts)):
            lines = f"{cut.first}-{cut.last}" if cut.last > cut.first else cut.first
            body = Body(
                kind="source" if is_source else "document",
                title=self._struck_in_parts(cut.title, path) or path,
                conclusion=self._struck(cut.text, path),
                files={path: item.stamp},
                location=f"{path}:{lines}",
            )
            yield _section(body, path)

    def of_commit(self, commit: Commit) -> Iterator[Section]:
        message = self._struck(self._clean(plain(commit.message)).strip(), "")
        for cut in cutting.by_length(message):
            body = Body(
                kind="commit",
                title=one_line(message.partition("\n")[0], _LONGEST_SUBJECT),
                conclusion=cut.text,
                location=f"commit {commit.id[:10]} of {commit.day}",
            )
            yield _section(body, commit.day)  # A rebase changes the id, and not the day.

    def _clean(self, text: str) -> str:
        """As a whole, since a key that was cut in two would not be known for one."""
        (cleaned,) = self.redactor.redact(
            without_private_lines(text, keep_lines=True), keep_lines=True
        )
        if cleaned == DROPPED:
            raise Unfit("redaction failed")
        return cleaned

    def _struck(self, text: str, path: str) -> str:
        """A text that is withdrawn as a whole is left for the curator to know and refuse."""
        is_left = not self.banned or claim_of(text) in self.banned
        return text if is_left else self._struck_in_parts(text, path)

    def _struck_in_parts(self, text: str, path: str) -> str:
        def is_banned(piece: str) -> bool:
            hashes = (claim_of(piece), line_of_file(path, piece))
            return not self.banned.isdisjoint(hashes) and len(piece.encode()) >= _SHORTEST_CLAIM

        for unit in (_PARAGRAPH, _LINE, _SENTENCE):
            text = _strike(text, unit, is_banned)
        for unit in (_SENTENCE, _LINE, _PARAGRAPH, r"(?s).+"):  # No more than it takes.
            if not (self.forgotten and self.forgotten.are_in(text)):
                break
            text = _strike(text, unit, self.forgotten.are_in)
        return text

    def _struck_at_seams(self, cuts: list[cutting.Cut]) -> list[cutting.Cut]:
        """A forgotten sentence that was cut in two is in neither section."""
        if not self.forgotten:
            return cuts
        for at in range(1, len(cuts)):
            above, gap, tail = cuts[at - 1].text.rpartition("\n\n")
            head, other_gap, below = cuts[at].text.partition("\n\n")
            holds = self.forgotten.are_in
            if holds(f"{tail}\n{head}") and not (holds(tail) or holds(head)):
                cuts[at - 1] = cuts[at - 1]._replace(text=above + gap + _STRUCK)
                cuts[at] = cuts[at]._replace(text=_STRUCK + other_gap + below)
        return cuts


def _strike(text: str, unit: str, is_withdrawn: Callable[[str], bool]) -> str:
    return re.sub(unit, lambda found: _STRUCK if is_withdrawn(found[0]) else found[0], text)


def _section(body: Body, origin: str) -> Section:
    fingerprint = digest(body.kind, origin, body.conclusion)
    return Section(fingerprint=fingerprint, body=body, digested=digested(body, fingerprint))
