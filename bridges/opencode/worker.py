"""OpenCode, of either generation, at work on a task of an evaluation. It has no sandbox."""

import os
import re
from pathlib import Path

from msgspec import json

from ...protocol.bridge import Settings
from ...protocol.worker import Assignment, Launch, Service, Work
from ..headless import Headless
from ..headless.texts import model_option
from ..headless.working import HostWorker, leaves, logins, matching, record_types, table, variables
from ..settings.files import Draft
from . import BRIDGE
from .headless import INLINE, PROVIDER, inline_config

_DENIED = ("webfetch", "websearch", "task", "subagent", "external_directory")
_SWITCHES = ("AUTOUPDATE", "LSP_DOWNLOAD")


class OpenCode(HostWorker):
    provider: Headless = PROVIDER
    login_advice: str = (
        "Name the model as PROVIDER/MODEL and set its key, such as ANTHROPIC_API_KEY; a login that "
        "OpenCode 2 keeps in its database does not reach a run."
    )

    def service(self, model: str) -> Service:
        theirs: Settings = {}
        for name in ("opencode.json", "opencode.jsonc"):
            theirs |= Draft().read_json(BRIDGE.folder() / name)
        theirs |= (
            Draft().read_json(Path(file)) if (file := os.environ.get("OPENCODE_CONFIG")) else {}
        )
        theirs |= inline_config(os.environ)
        default = str(theirs.get("model", ""))
        name = (model or default).partition("/")[0]
        settings = matching(theirs, "enabled_providers") | {
            key: {name: chosen}
            for key in ("provider", "providers")
            if (chosen := table(theirs, key, name))
        }
        named = re.findall(r"\{env:(\w+)\}", " ".join(value for _, value in leaves(settings)))
        return Service(
            settings,
            variables(f"{name.upper().replace('-', '_')}_*API_KEY", *named),
            logins(BRIDGE.data_folder(), ".local/share/opencode", "auth.json"),
            default,
        )

    def prepare(self, assignment: Assignment) -> Launch:
        permission = dict.fromkeys(_DENIED, "deny")
        config = {**assignment.service.settings, "share": "disabled", "permission": permission}
        # With a title, no model is asked for one.
        arguments = ["run", "--format=json", "--title=Hardwon evaluation"]
        if not re.match(r"\D*[01]\.", assignment.version):
            arguments.append("--standalone")  # Or it leaves a service behind.
        arguments += model_option(assignment.model)
        given = {f"OPENCODE_DISABLE_{switch}": "1" for switch in _SWITCHES}
        # Before it loads a plugin it would fetch a package, in each new home. Ours needs none.
        given |= {INLINE: json.encode(config).decode(), "npm_config_offline": "true"}
        return Launch(arguments, given, assignment.prompt)

    def count_calls(self, out: bytearray) -> int:
        return record_types(out).count("tool_use")

    def read(self, out: bytearray, err: bytearray, status: int | None) -> Work:
        """A provider's run is over with its first step, and this one with its last line."""
        kinds = record_types(out)
        is_whole = kinds.count("step_start") == kinds.count("step_finish")
        work = super().read(out, err, status)
        last = bytearray(out.rstrip().rpartition(b"\n")[2])
        error = super().read(last, err, status).error
        return work._replace(usage=work.usage if is_whole else None, error=error)


WORKER = OpenCode()
