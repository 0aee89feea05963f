"""Codex at work on a task of an evaluation."""

import sys

from msgspec import Struct

from ...protocol.bridge import Settings
from ...protocol.worker import Assignment, Launch, Service
from ..headless import Headless
from ..headless.texts import model_option, records
from ..headless.working import HostWorker, leaves, logins, matching, table, variables
from ..settings.files import Draft
from ..settings.hook_groups import our_hooks
from . import BRIDGE
from .headless import PROVIDER
from .trust import hash_of, key_of

_CARRIED = ("model", "model_provider", "model_reasoning_effort", "*_base_url", "forced_*")
_SETTINGS: Settings = {
    "approval_policy": "never",
    "web_search": "disabled",
    "check_for_update_on_startup": False,
    "agents": {"enabled": False},
    "features": {"plugins": False, "apps": False},
    "sandbox_workspace_write": {"network_access": False, "exclude_slash_tmp": True},
    "shell_environment_policy": {"ignore_default_excludes": False},  # Commands get no key.
}
_NO_CALLS = ("agent_message", "reasoning", "error")


class _Item(Struct):
    id: str
    type: str


class _Record(Struct):
    item: _Item


class Codex(HostWorker):
    provider: Headless = PROVIDER
    login_advice: str = (
        "Set CODEX_API_KEY, or run `codex login` so that it writes auth.json; a login in the "
        "system's keyring does not reach a run."
    )

    def service(self, model: str) -> Service:
        theirs = Draft().read_toml(BRIDGE.folder() / "config.toml")
        settings, name = matching(theirs, *_CARRIED), str(theirs.get("model_provider"))
        if chosen := table(theirs, "model_providers", name):
            settings["model_providers"] = {name: chosen}
        named = [value for path, value in leaves(chosen) if path.startswith("/env_")]
        return Service(
            settings,
            variables("CODEX_API_KEY", "CODEX_CA_CERTIFICATE", "OPENAI_*", *named),
            logins(BRIDGE.folder(), ".codex", "auth.json"),
            str(settings.get("model", "")),
        )

    def own_sandbox(self) -> str:
        said = (
            "In Codex's sandbox it can read your files, write only in its run, and use no network."
        )
        return "" if sys.platform == "win32" else said

    def prepare(self, assignment: Assignment) -> Launch:
        folder, draft = assignment.home / ".codex", Draft()
        # Ours alone, where the option that skips the question would trust any hook.
        trusted = {
            key_of(hook, folder / "hooks.json"): {"trusted_hash": hash_of(hook)}
            for hook in our_hooks(draft, folder / "hooks.json")
        }
        settings = {**assignment.service.settings, **_SETTINGS, "hooks": {"state": trusted}}
        draft.edit_toml(folder / "config.toml", lambda config: config.update(settings))
        draft.commit()
        sandbox = "workspace-write" if assignment.is_sandboxed else "danger-full-access"
        arguments = ["exec", "--json", f"--sandbox={sandbox}", *model_option(assignment.model), "-"]
        return Launch(arguments, {}, assignment.prompt)

    def count_calls(self, out: bytearray) -> int:
        items = (record.item for record in records(out, _Record))
        return len({item.id for item in items if item.type not in _NO_CALLS})


WORKER = Codex()
