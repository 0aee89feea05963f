"""What the rest of Hardwon needs from a host."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from .events import Loaded, Observation
from .past import Reading, Transcript
from .tasks import Rule, ToolCall

Settings = dict[str, Any]

SHARED_SKILLS = ".agents/skills"  # Most hosts read it, so one file serves them all.


class Setup(NamedTuple):
    """What a host is to run."""

    home: Path  # The data folder.
    # The hook client, which takes `EVENT [TEXT ON FAILURE [DENIAL]]` and the payload as its input.
    # The first is fast. The second is for when the first cannot start, as after an upgrade.
    clients: tuple[list[str], list[str]]
    server: list[str]  # The MCP server.
    guard: bool  # Whether each tool call must be asked about.
    program: tuple[str, ...] = ("hardwon",)  # The command line.


class Files(Protocol):
    """Changes to a host's files. None is made before all are known, and the user can see them."""

    def read(self, file: Path) -> str:
        """As it would be now, with no byte order mark. Empty if there is no such file."""
        ...

    def write(self, file: Path, text: str | None) -> None:
        """None removes it."""
        ...

    def read_json(self, file: Path, shape: type = dict, strict: bool = False) -> Settings:
        """`shape` is what the file must be. Empty if there is no such file.

        `strict` is for a host that takes neither comments nor trailing commas.
        """
        ...

    def read_toml(self, file: Path) -> Settings: ...

    def edit_json(
        self, file: Path, shape: type, change: Callable[[Settings], None], strict: bool = False
    ) -> None: ...

    def edit_toml(self, file: Path, change: Callable[[Settings], None]) -> None: ...


class Bridge(Protocol):
    name: str
    program: str  # Its command.
    skills_folder: str  # Where it finds a project's skills, from the top of the checkout.
    after_install: str  # What the user must still do.
    # How long a card stays before the model if no compaction is reported. 0 is for one call.
    context_lasts_s: float
    guard_event: str  # The hook that can deny a tool call. Empty if the guard does not work here.
    rules: tuple[Rule, ...]  # What its own tools do.

    def translate(self, event: str, payload: str) -> list[Observation]:
        """What a hook's payload reports, oldest first. Raises UnreadablePayload."""
        ...

    def skills_called(self, prompt: str) -> list[Loaded]:
        """Those that the host loads, with no tool call, for a prompt if it has such skills."""
        ...

    def hears(self, event: str) -> bool:
        """Can the reply to this hook reach the model? If not, a card waits for the next."""
        ...

    def reply(self, event: str, context: str) -> bytes:
        """What a hook must print so that `context`, which may be empty, reaches the model."""
        ...

    def intent(self, payload: str) -> ToolCall | None:
        """The call that the guard's event asks about, unless it only reaches Hardwon's tools."""
        ...

    def denial(self, reason: str) -> bytes: ...

    def session_of_call(self, meta: Mapping[str, Any], environment: Mapping[str, str]) -> str:
        """The host's id for the conversation that an MCP call came from, or ""."""
        ...

    def folder(self) -> Path:
        """Where it keeps the user's settings. If that is there, the host is."""
        ...

    def configure(self, files: Files, setup: Setup | None, project: Path | None) -> None:
        """Make hooks, server and instruction be as `setup` says or, with None, be gone.

        For one project, or with None for the user. Raises HardwonError if that cannot be done.
        """
        ...

    def installed_hook(self, files: Files, project: Path | None) -> list[str]:
        """One of its hooks as it stands in the host's files, ready to run. Empty if none does."""
        ...

    def why_untrusted(self, files: Files, project: Path | None, checkout: Path) -> str:
        """What the user must do before the host runs the hooks in `checkout`, or ""."""
        ...

    def transcripts(self, checkout: Path) -> Iterator[Transcript]:
        """The past conversations that began at or under `checkout`. Only their heads are read."""
        ...

    def read_transcript(
        self, transcript: Transcript, checkout: Path, reading: Reading | None = None
    ) -> Iterator[Observation]:
        """Its steps and its subagents' in the order of time, without hidden reasoning.

        A call has the same id here as from its hook, where the host gives one. Files are streamed,
        and what cannot be read is skipped.
        """
        ...
