"""Antigravity's past conversations."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ...protocol.events import Observation
from ..past import is_within, path_of
from .conversation import Conversation
from .steps import SHORTENED, fullest, steps_in, turns_of
from .tools import arguments_of, text_of


def conversations_in(surface: Path, checkout: Path) -> Iterator[Observation]:
    workspaces = _workspaces(surface / "conversation_summaries.db")
    listings = surface.glob("brain/*/.system_generated/subagents/*.json")
    parents = {listing.stem: listing.parents[2].name for listing in listings}
    for logs in sorted(surface.glob("brain/*/.system_generated/logs")):
        home, transcript = logs.parents[1], fullest(logs / SHORTENED)
        workspace = workspaces.get(home.name) or _first_folder_in(transcript)
        if not is_within(workspace, checkout):
            continue
        parent = parents.get(home.name, "")
        conversation = Conversation(home.name, parent, workspace, transcript, str(home))
        for number, turn in enumerate(turns_of(steps_in(transcript))):
            yield from () if number else conversation.opening()
            yield from conversation.read(turn)
            if answer := conversation.answer(turn):
                yield answer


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
