"""Claude Code at work on a task of an evaluation."""

import shutil
import sys

from msgspec import Struct

from ...protocol.worker import Assignment, Launch, Service
from ..headless import Headless
from ..headless.texts import model_option, records
from ..headless.working import HostWorker, add_json, logins, matching, table, variables
from ..settings.files import Draft
from . import BRIDGE
from .headless import PROVIDER

_VARIABLES = (
    *("ANTHROPIC_*", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_EFFORT_LEVEL"),
    *("AWS_REGION", "AWS_BEARER_TOKEN_BEDROCK", "CLOUD_ML_REGION"),
)
_SWITCHES = ("DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
_SANDBOX = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}


class _Block(Struct):
    type: str
    id: str = ""


class _Message(Struct):
    content: list[_Block]


class _Record(Struct):
    message: _Message


class ClaudeCode(HostWorker):
    provider: Headless = PROVIDER
    login_advice: str = (
        "Set ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`; a login in "
        "macOS's keychain does not reach a run."
    )

    def service(self, model: str) -> Service:
        theirs = Draft().read_json(BRIDGE.folder() / "settings.json")
        set_there = matching(table(theirs, "env"), *_VARIABLES)
        given = variables(*_VARIABLES) | {name: str(value) for name, value in set_there.items()}
        return Service(
            matching(theirs, "model", "effortLevel", "apiKeyHelper"),
            given,
            logins(BRIDGE.folder(), ".claude", ".credentials.json"),
            given.get("ANTHROPIC_MODEL") or str(theirs.get("model", "")),
        )

    def own_sandbox(self) -> str:
        if sys.platform != "darwin" and not all(map(shutil.which, ("bwrap", "socat"))):
            return ""
        return (
            "In Claude Code's sandbox it can read your files, write only in its run, and use no "
            "network."
        )

    def prepare(self, assignment: Assignment) -> Launch:
        sandbox = {"sandbox": _SANDBOX} if assignment.is_sandboxed else {}
        add_json(
            assignment.home / ".claude/settings.json", {**assignment.service.settings, **sandbox}
        )
        arguments = [
            *("--print", "--output-format=stream-json", "--verbose"),
            *("--permission-mode=acceptEdits", "--allowedTools=Bash"),
            "--disallowedTools=WebFetch,WebSearch,Agent,Task,Workflow,ScheduleWakeup",
            *model_option(assignment.model),
        ]
        return Launch(arguments, dict.fromkeys(_SWITCHES, "1"), assignment.prompt)

    def count_calls(self, out: bytearray) -> int:
        blocks = (block for record in records(out, _Record) for block in record.message.content)
        return len({block.id for block in blocks if block.type == "tool_use"})


WORKER = ClaudeCode()
