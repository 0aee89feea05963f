"""The process that reads a batch: `hardwon read-batch HOME PROJECT BATCH`.

The historian starts it and holds the other end of its input. It prints portions, one a line.
Transcripts go to the gateway instead, and only their progress is printed.
"""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from ...actors.historian.reading import TRY_LATER
from ...actors.privacy.redactor import Redactor
from ...actors.privacy.rules import load_rules
from ...actors.runtime.crashes import describe, trace
from ...actors.traces import Marks
from ...bridges.hook_client import NotRunning
from ...protocol import paths
from ...protocol.batches import Batch, Item
from ...protocol.errors import HardwonError
from ...protocol.past import Transcript
from ...protocol.sections import Portion, Section
from ...storage import bans, batches, erasure
from ...storage.opening import connect
from ..client import Client
from ..helper_process import begin_as_helper
from ..home import database_file
from . import git, texts
from .replay import Progress, replay
from .sections import Sections

log = logging.getLogger(__name__)

_SECTIONS_AT_ONCE = 16
_COMMITS_AT_ONCE = 500
_TELL_EVERY_S = 0.2


@dataclass
class _Reader:
    home: Path
    batch: Batch
    sections: Sections
    waiting: list[tuple[int, Item]]
    _commits: dict[str, git.Commit] = field(default_factory=dict[str, git.Commit])

    def portions(self) -> Iterator[Portion]:
        for position, item in self.waiting:
            blank = Portion(position=position, key=item.key, stamp=item.stamp)
            try:
                yield from (self._replayed if item.host else self._cut_up)(item, blank)
            except texts.Unfit as why:
                yield replace(blank, is_last=True, failure=str(why))

    def _replayed(self, item: Item, blank: Portion) -> Iterator[Portion]:
        if not os.path.isdir(self.batch.checkout):  # The gateway would take it for a new project.
            raise texts.Unfit("the checkout is gone")
        transcript = Transcript(host=item.host, name=item.name, size=item.size, stamp=item.stamp)
        send = Client(self.home, self.batch.checkout, by="person", starts=False).about_project
        told_at, redactor, done = time.monotonic(), self.sections.redactor, Progress()
        for done in replay(transcript, Path(item.folder), self.batch.id, send, redactor):
            if time.monotonic() - told_at > _TELL_EVERY_S:
                told_at = time.monotonic()
                yield replace(blank, size_done=done.bytes_read)
        yield replace(blank, is_last=True, unreadable=done.unreadable, ignored=done.ignored)

    def _cut_up(self, item: Item, blank: Portion) -> Iterator[Portion]:
        is_commit, done = item.material == "commit", 0
        sections = self._of_commit(blank.position, item) if is_commit else self._of_file(item)
        while len(some := list(islice(sections, _SECTIONS_AT_ONCE))) == _SECTIONS_AT_ONCE:
            done += sum(len(section.body.conclusion) for section in some)
            yield replace(blank, sections=some, size_done=done)
        yield replace(blank, sections=some, is_last=True)

    def _of_file(self, item: Item) -> Iterator[Section]:
        if not item.stamp:
            return iter(())
        file = paths.join(self.batch.checkout, item.name)
        if not os.path.exists(file):
            raise texts.Unfit("deleted before it was read")
        is_alike = paths.real(file) == file and os.path.getsize(file) == item.size
        if (
            not is_alike
            or texts.stamp_of(content := texts.content_of(file, item.size)) != item.stamp
        ):
            raise texts.Unfit("changed before it was read")
        return self.sections.of_file(item, texts.text_of(content))

    def _of_commit(self, position: int, item: Item) -> Iterator[Section]:
        if item.name not in self._commits:
            ids = (e.name for at, e in self.waiting if e.material == "commit" and at >= position)
            try:
                found = git.commits(self.batch.checkout, list(islice(ids, _COMMITS_AT_ONCE)))
            except HardwonError as error:
                raise texts.Unfit(str(error)) from None
            self._commits = {commit.id: commit for commit in found}
        if item.name not in self._commits:
            raise texts.Unfit("deleted before it was read")
        return self.sections.of_commit(self._commits[item.name])


def main(folder: str, project: int, batch_id: str) -> int:
    home = Path(folder)
    begin_as_helper(home, status_if_left_alone=TRY_LATER)
    with closing(connect(database_file(home))) as db:
        marks, banned = erasure.marks_in(db, project), bans.hashes(db, project)
        sections = Sections(Redactor(load_rules()), banned, Marks(marks) if marks else None)
        batch = batches.get(db, project, batch_id)
        reader = _Reader(home, batch, sections, batches.waiting(db, batch_id))
    try:
        for portion in reader.portions():
            sys.stdout.buffer.write(json.encode(portion) + b"\n")
            sys.stdout.buffer.flush()
    except Exception as error:
        log.error("reading %s failed: %s\n%s", batch_id, describe(error), trace(error))
        return TRY_LATER if isinstance(error, HardwonError | ConnectionError | NotRunning) else 1
    return 0
