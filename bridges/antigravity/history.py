"""Antigravity's past conversations."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ...protocol.events import Observation
from ...protocol.past import Reading, Transcript
from ..transcripts.conversations import files_of, in_files, interleaved
from ..transcripts.reading import is_within, path_of
from .conversation import Conversation, parent_of
from .steps import SHORTENED, fullest, steps_in, turns_of
from .tools import arguments_of, text_of

_SUMMARIES = "conversation_summaries.db"


def listed(host: str, surface: Path, checkout: Path) -> Iterator[Transcript]:
    workspaces = _workspaces(surface / _SUMMARIES)
    listings = surface.glob("brain/*/.system_generated/subagents/*.json")
    parents = {listing.stem: listing.parents[2].name for listing in listings}
    conversations: dict[str, list[Path]] = {}
    for logs in sorted(surface.glob("brain/*/.system_generated/logs")):
        id_, file = logs.parents[1].name, fullest(logs / SHORTENED)
        if is_within(workspaces.get(id_) or _first_folder_in(file), checkout):
            own = conversations.setdefault(parents.get(id_, id_), [])
            own.insert(len(own) if id_ in parents else 0, file)
    for own in conversations.values():
        yield from in_files(host, own)


def read(transcript: Transcript, reading: Reading | None) -> Iterator[Observation]:
    files = files_of(transcript)
    workspaces = _workspaces(files[0].parents[4] / _SUMMARIES)
    return interleaved(files, partial(_read_file, workspaces), reading)


def _read_file(workspaces: dict[str, str], file: Path, reading: Reading) -> Iterator[Observation]:
    home = file.parents[2]
    workspace = workspaces.get(home.name) or _first_folder_in(file)
    parent = parent_of(home.parent, home.name)
    conversation = Conversation(home.name, parent, workspace, file, str(home))
    for number, turn in enumerate(turns_of(steps_in(file, reading))):
        yield from () if number else conversation.opening()
        yield from conversation.read(turn)
        if answer := conversation.answer(turn):
            yield replace(answer, model=next((s.model for s in reversed(turn) if s.model), ""))


def _workspaces(summaries: Path) -> dict[str, str]:
    """By conversation. A transcript itself names no project."""
    select = "SELECT conversation_id, CAST(workspace_uris AS TEXT) FROM conversation_summaries"
    try:
        with closing(sqlite3.connect(f"{summaries.absolute().as_uri()}?mode=ro", uri=True)) as db:
            found = [(id_, re.search(r'file://[^"\n]+', u or "")) for id_, u in db.execute(select)]
    except sqlite3.Error:
        return {}
    return {id_: path_of(uri[0]) for id_, uri in found if uri}


def _first_folder_in(transcript: Path) -> str:
    calls = (call for step in steps_in(transcript) for call in step.tool_calls or ())
    folders = (text_of(arguments_of(call, transcript.name == SHORTENED), "Cwd") for call in calls)
    return next(filter(None, folders), "")
