"""From the steps of a transcript to observations. Hooks and the import of history both use it."""

import glob
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from ...protocol.events import (
    AnyActivity,
    Compacted,
    Delegated,
    Edited,
    Observation,
    Prompted,
    Started,
    Stopped,
)
from ...protocol.text import digest
from .steps import SHORTENED, Call, Step, steps_in
from .tools import arguments_of, read_command, read_tool, text_of

_FINISHED = r'Task id "([^"\n]+)" finished with result:'


def parent_of(brain: Path, conversation: str) -> str:
    """A subagent has a conversation of its own, and only its parent's folder tells whose it is."""
    if not re.fullmatch(r"[\w-]{1,100}", conversation):
        return ""
    listings = glob.iglob(f"*/.system_generated/subagents/{conversation}.json", root_dir=brain)
    return next((Path(listing).parts[0] for listing in listings), "")


def finished_tasks(step: Step) -> list[tuple[str, str]]:
    """The commands in the background that this step tells the end of: each id and its report."""
    is_message = (step.source, step.type) == ("SYSTEM", "SYSTEM_MESSAGE")
    pieces = re.split(_FINISHED, step.content or "", maxsplit=1) if is_message else []
    return [(pieces[1], pieces[2].partition("</SYSTEM_MESSAGE>")[0])] if pieces[1:] else []


def starts_task(step: Step, task: str) -> bool:
    named = rf"(?<![\w-]){re.escape(task)}(?![\w-])"
    return step.status == "RUNNING" and bool(re.search(named, step.content or ""))


@dataclass
class Conversation:
    id: str
    parent: str  # Empty but for a subagent.
    workspace: str
    transcript: Path
    notes: str  # The folder of the host's own plans and notes.
    _expected: dict[int, Call] = field(default_factory=dict[int, Call])  # By their result's step.
    _running: list[tuple[Step, Call]] = field(default_factory=list[tuple[Step, Call]])

    def observe(self, activity: AnyActivity, step: Step | None = None) -> Observation:
        """Numbers can repeat, so a step is known by what it says as well."""
        said = (step.created_at, step.content or "", activity.kind) if step else ()
        return Observation(
            session=self.parent or self.id,
            agent=self.id if self.parent else "",
            cwd=self.workspace,
            call=f"{step.step_index}-{digest(self.id, *said)}" if step else "",
            activity=activity,
            at=step.at if step else None,
        )

    def opening(self) -> list[Observation]:
        """The same each time, so that the journal keeps it once."""
        first = next(steps_in(self.transcript), None)
        source = "subagent" if self.parent else "startup"
        start = replace(self.observe(Started(source=source), first), call=f"start-{self.id}")
        if self.parent and first and first.is_prompt:
            return [replace(self.observe(Delegated(task=first.request), first), agent=""), start]
        return [start]

    def read(self, steps: Iterable[Step], after: int = -1) -> Iterator[Observation]:
        """Steps up to the number `after` only tell what the later ones answer."""
        for step in steps:
            call = self._expected.pop(step.step_index, None)
            if step.is_response:
                self._expected = dict(enumerate(step.tool_calls or [], step.step_index + 1))
                continue
            call = call if step.source == "MODEL" else None
            if call and step.status == "RUNNING":
                self._running.append((step, call))
            if step.step_index > after:
                yield from self._read_result(call, step) if call else self._read_message(step)

    def answer(self, turn: list[Step]) -> Observation | None:
        last = next((step for step in reversed(turn) if step.is_response), None)
        if not last or last.tool_calls:
            return None
        return self.observe(Stopped(answer=last.content or ""), last)

    def _read_message(self, step: Step) -> Iterator[Observation]:
        if step.is_prompt and not self.parent:  # A subagent's are a model's words, not the user's.
            yield self.observe(Prompted(text=step.request), step)
        elif (step.source, step.type) == ("SYSTEM", "CHECKPOINT"):
            yield self.observe(Compacted(), step)
            yield self.observe(Started(source="compact"), step)
        for task, report in finished_tasks(step):
            for call in [call for start, call in self._running if starts_task(start, task)][-1:]:
                arguments = self._arguments(call)
                if command := text_of(arguments, "CommandLine"):
                    yield self._placed(read_command(command, report), step, arguments)

    def _read_result(self, call: Call, step: Step) -> Iterator[Observation]:
        arguments = self._arguments(call)
        activity = read_tool(call.name, arguments, step)
        is_note = (
            isinstance(activity, Edited)
            and self.notes
            and Path(activity.edits[0].path).is_relative_to(self.notes)
        )
        if activity and not is_note:
            yield self._placed(activity, step, arguments)

    def _arguments(self, call: Call) -> dict[str, object]:
        return arguments_of(call, self.transcript.name == SHORTENED)

    def _placed(
        self, activity: AnyActivity, step: Step, arguments: dict[str, object]
    ) -> Observation:
        folder = Path(self.workspace, text_of(arguments, "Cwd"))
        return replace(self.observe(activity, step), cwd=str(folder))
