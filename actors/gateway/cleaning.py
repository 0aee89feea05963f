"""Make what a host reported fit to store: redacted, judged and cut to size."""

from msgspec.structs import replace

from ...protocol.errors import UnreadablePayload
from ...protocol.events import (
    CUT,
    AnyActivity,
    Delegated,
    Edit,
    Edited,
    Loaded,
    Observation,
    Prompted,
    Ran,
    Read,
    Started,
    Stopped,
)
from ...protocol.paths import LONGEST_PATH, canonical
from ...protocol.text import plain
from ..faults.excerpt import excerpt
from ..privacy import private_files
from ..privacy.redactor import Redactor
from ..prompts.typed import own_words, without_private
from ..shell.parts import parts_of
from .verdict import judge

# In characters. Past _READ a text is cut before it is read, so that no size can slow a hook.
_READ = 64_000
_KEPT_OUTPUT = 4_000
_KEPT_MESSAGE = 16_000
_KEPT_COMMAND = 8_000
_KEPT_LINES = 20  # Of each side of an edit, and of a here-document.
_KEPT_LINE = 300
_KEPT_EDITS = 50
_LONGEST_ID = 1_000

NOT_KEPT = "[not kept: it may hold secrets]"


def check_names(seen: Observation) -> Observation:
    """Ids and paths cannot be cut, as texts are. No host has ones so long."""
    ids, files = [seen.session, seen.agent, seen.call, seen.model], [seen.cwd]
    match activity := seen.activity:
        case Started():
            ids.append(activity.source)
        case Read():
            files.append(activity.path)
        case Edited():
            files += [edit.path for edit in activity.edits[:_KEPT_EDITS]]
        case _:
            pass
    for what, texts, longest in (("an id", ids, _LONGEST_ID), ("a path", files, LONGEST_PATH)):
        if max(map(len, texts)) > longest:
            raise UnreadablePayload(f"{what} in it is longer than {longest:,} characters")
    return seen


def clean(activity: AnyActivity, redactor: Redactor) -> AnyActivity:
    match activity:
        case Ran():
            return _clean_command(activity, redactor)
        case Edited():
            edits = activity.edits[:_KEPT_EDITS]
            return Edited(edits=tuple(_clean_edit(edit, redactor) for edit in edits))
        case Read():
            return replace(activity, path=canonical(activity.path))
        case Loaded():
            (name,) = redactor.redact(plain(activity.name[:_KEPT_LINE]))
            return Loaded(name=name, folder=canonical(activity.folder[:_KEPT_COMMAND]))
        case Prompted():
            return replace(activity, text=_clean_message(activity.text, redactor))
        case Delegated():
            return Delegated(task=_clean_message(activity.task, redactor))
        case Stopped():
            return Stopped(answer=_clean_message(activity.answer, redactor))
        case _:
            return activity


def _readable(text: str) -> str:
    return plain(excerpt(text, _READ)).strip("\n")


def _clean_message(text: str, redactor: Redactor) -> str:
    (text,) = redactor.redact(own_words(_readable(without_private(text))))
    return excerpt(text, _KEPT_MESSAGE)


def _clean_command(ran: Ran, redactor: Redactor) -> Ran:
    command = _parsable(ran.command)
    parts = parts_of(command)
    if private_files.prints_secrets(command, parts):
        output = NOT_KEPT
    elif any(part.call.program == "hardwon" for part in parts):
        output = ""  # Memory must not come back as something that was observed.
    else:
        output = private_files.without_private_lines(_readable(ran.output).rstrip())
    command = private_files.without_private_content(command, parts)
    command, output = redactor.redact(command, output)
    ran = replace(ran, command=_without_file_bodies(command), output=output)
    verdict = judge(ran)
    fault_line = verdict.fault.line[:60] if verdict.fault else ""
    return replace(ran, output=excerpt(output, _KEPT_OUTPUT, fault_line), verdict=verdict)


def _parsable(command: str) -> str:
    """The parser's time grows with the square of a line that is not Bash, so cut it first.

    A long line is a here-document as a rule, and its ends hold the commands.
    """
    short = plain(excerpt(command, _KEPT_COMMAND)).strip()
    lost_its_target = len(command) > _KEPT_COMMAND and private_files.is_written_in(command)
    return NOT_KEPT if lost_its_target else short


def _without_file_bodies(command: str) -> str:
    """A here-document is often a whole file."""
    for part in parts_of(command):
        if len(lines := part.stdin.split("\n")) > _KEPT_LINES + 1:
            command = command.replace(part.stdin, "\n".join([*lines[:_KEPT_LINES], CUT, ""]))
    return command


def _clean_edit(edit: Edit, redactor: Redactor) -> Edit:
    edit = replace(edit, path=canonical(edit.path))
    if private_files.is_private(edit.path):
        return Edit(path=edit.path, created=edit.created)
    sides = (_readable("\n".join(lines)) for lines in (edit.removed, edit.added))
    removed, added = map(_short, redactor.redact(*sides))
    return replace(edit, removed=removed, added=added)


def _short(side: str) -> tuple[str, ...]:
    lines = [line[:_KEPT_LINE] for line in side.split("\n") if line.strip()]
    return tuple(lines if len(lines) <= _KEPT_LINES else [*lines[:_KEPT_LINES], CUT])
