"""A provider that is a host's own program, run once with no terminal."""

import re
import shutil
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import trio
from msgspec import json

from ...protocol.errors import HardwonError
from ...protocol.provider import Access, Answer, Inquiry
from ..answers import Report, judge, without_reply
from .running import Run, run
from .texts import last_words, records

__all__ = ["COMMON_VARIABLES", "Command", "Headless", "Run", "RunPlace", "home_in"]

# Proxies are left out, since their addresses may hold a password.
COMMON_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")

_MODEL_NAME = re.compile(r"(?a)[\w@][\w.:/@#+\[\]~-]{0,255}")
_LARGEST_LISTING = 2**24
_ENDING_TAKES_S = 0.5


class Command(NamedTuple):
    arguments: Sequence[str]
    variables: Mapping[str, str]
    text: str  # Its input.


@dataclass
class RunPlace:
    """Where one run takes place."""

    program: str
    environment: Mapping[str, str]
    scratch: Path
    deadline: float

    @property
    def folder(self) -> Path:
        return self.scratch / "work"

    @property
    def home(self) -> Path:
        return home_in(self.environment)

    def write(self, name: str, content: object) -> str:
        """A file beside the working folder, as JSON unless it is text. Returns its path."""
        file = self.scratch / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else json.encode(content))
        return str(file)

    async def output_of(self, *arguments: str) -> str:
        """For a question to the program itself, which calls no model."""
        argv = [self.program, *arguments]
        seen = await run(
            argv, self.environment, self.folder, self.deadline, largest=_LARGEST_LISTING
        )
        if seen.status != 0:
            asked = " ".join([Path(self.program).name, *arguments])
            raise HardwonError(f"`{asked}` failed: {last_words(seen) or 'it gave no answer'}")
        return seen.out.decode(errors="replace")


class Headless:
    """A provider, but for how its program is called and what that prints."""

    program: str
    overhead: int
    variables: tuple[str, ...]
    models_have_providers: bool = False

    async def command(self, inquiry: Inquiry, place: RunPlace) -> Command:
        """Raises HardwonError if the run cannot be made as it must be."""
        raise NotImplementedError

    def read(self, seen: Run, inquiry: Inquiry) -> Report | None:
        """None while the program has more to say that matters."""
        raise NotImplementedError

    async def tidy(self, place: RunPlace, seen: Run) -> None:
        """Remove what the program keeps of a run, if it cannot be told to keep nothing."""

    def find(self, environment: Mapping[str, str]) -> str | None:
        found = shutil.which(self.program, path=environment.get("PATH", ""))
        return found and str(Path(found).absolute())

    def why_unavailable(self, access: Access, model: str) -> str:
        if model and not _MODEL_NAME.fullmatch(model):
            return f"{model[:80]!r} cannot be the name of a model"
        if model and self.models_have_providers and not all(model.partition("/")):
            return f"{self.program} names a model as PROVIDER/MODEL, which {model!r} is not"
        return "" if self.find(access.environment) else f"{self.program} not on PATH"

    async def ask(
        self, inquiry: Inquiry, access: Access, on_start: Callable[[], Awaitable[None]]
    ) -> Answer:
        if why := self.why_unavailable(access, inquiry.model):
            return without_reply("refused", why)
        place = RunPlace(
            self.find(access.environment) or self.program,
            {**access.environment, "HARDWON_DISABLED": "1"},
            access.scratch.absolute(),
            trio.current_time() + inquiry.limit_s - min(_ENDING_TAKES_S, inquiry.limit_s / 10),
        )
        try:
            place.folder.mkdir()
            command = await self.command(inquiry, place)
        except (HardwonError, OSError, UnicodeError) as error:
            return without_reply("refused", f"{self.program} was not started: {error}")
        seen = await run(
            [place.program, *command.arguments],
            {**place.environment, **command.variables},
            place.folder,
            place.deadline,
            command.text,
            on_start,
            lambda so_far: self.read(so_far, inquiry) is not None,
        )
        await self.tidy(place, seen)
        return self._conclude(seen, inquiry)

    def _conclude(self, seen: Run, inquiry: Inquiry) -> Answer:
        if not seen.started:
            why = last_words(seen) or "the time ran out"
            return without_reply("refused", f"{self.program} could not be started: {why}")
        report, words = self.read(seen, inquiry), last_words(seen)
        if seen.flooded:
            why = f"{self.program} printed too much, and was ended"
            return without_reply("failed", why, report and report.usage)
        if report:
            return judge(report)
        if seen.status is None:
            why = f"{self.program} gave no answer within {inquiry.limit_s:g} s, and was ended"
            return without_reply("failed", why)
        why = f"{self.program} exited with status {seen.status}: {words or 'it gave no answer'}"
        # Whatever it said last, one that was killed or broke off its records may have been served.
        # A launcher tells of a signal by a status above 128.
        began = not 0 <= seen.status <= 128 or any(records(seen.out, dict[str, object]))
        return judge(Report(error=why, began=began, refused=seen.status in (126, 127)))


def home_in(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME") or environment.get("USERPROFILE") or Path.home())
