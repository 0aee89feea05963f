"""Antigravity's `agy` at work on a task. It is built from documented shapes, and has not run."""

from msgspec import Struct, json

from ...protocol.worker import Assignment, Launch, Service
from ..headless import Headless
from ..headless.texts import model_option, records
from ..headless.working import HostWorker, variables
from .headless import PROVIDER


class _Step(Struct):
    step_index: int
    step_type: str = ""
    tool_name: str = ""


class _Record(Struct):
    step_update: _Step


class Antigravity(HostWorker):
    provider: Headless = PROVIDER
    login_advice: str = "Sign in with `agy`, which keeps its login in the system's keyring."

    def service(self, model: str) -> Service:
        return Service({}, variables(*PROVIDER.variables), {})

    def prepare(self, assignment: Assignment) -> Launch:
        arguments = [
            *("--input-format=stream-json", "--output-format=stream-json", "--print-timeout=24h"),
            *("--disable-slash-commands", "--dangerously-skip-permissions"),
            *model_option(assignment.model),
        ]
        content = [{"type": "text", "text": assignment.prompt}]
        message = {"event": "user", "message": {"content": content}}
        return Launch(arguments, {}, json.encode(message).decode() + "\n")

    def count_calls(self, out: bytearray) -> int:
        steps = (record.step_update for record in records(out, _Record))
        return len(
            {step.step_index for step in steps if step.tool_name or step.step_type == "tool"}
        )


WORKER = Antigravity()
