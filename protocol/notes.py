"""Notes, on their way from a person or a file to the curator."""

from msgspec import Struct

from .memory import Body, Category, Digested, Kind


class Note(Struct, frozen=True, kw_only=True, omit_defaults=True):
    key: str
    title: str = ""
    text: str
    conditions: str = ""
    limits: str = ""
    on: str = ""
    error: str = ""
    command: str = ""
    files: dict[str, str] = {}  # Paths, with the SHA-256 of their content.
    # The rest is what an export has.
    kind: Kind = "note"
    waits: bool = False  # For a person's approval.
    signature: str = ""  # The fault's key, where the one line of `error` does not tell it.
    category: Category | None = None
    tool: str = ""
    version: str = ""
    error_code: str = ""
    environment: str = ""
    words: str = ""


class ReadyNote(Struct, frozen=True, kw_only=True):
    """Cleaned, and with what is slow to work out."""

    key: str
    body: Body
    waits: bool
    fault: str | None
    fingerprint: str
    digested: Digested
    triggers: frozenset[str]


class AddNotes(Struct, tag="add_notes", frozen=True, kw_only=True):
    notes: list[Note] = []
    ready: list[ReadyNote] = []
    file: str = ""  # The name of the file that they were imported from, if any.
    everywhere: bool = False


class NotesAdded(Struct, frozen=True, kw_only=True):
    ids: dict[str, str]
    without_signature: list[str]  # Keys of the notes whose `error` states no fault.
    withheld: dict[str, str]  # Keys of those that were withdrawn before, each with what happened.
    agents_are_at_work: bool = False  # Then more should come in small slices: hooks wait for each.
