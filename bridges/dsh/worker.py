"""DeepSeek Harness at work on a task of an evaluation."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import yaml
from msgspec import json

from ...protocol.bridge import Settings
from ...protocol.errors import HardwonError
from ...protocol.worker import Assignment, Launch, Service
from ..headless import Headless
from ..headless.working import HostWorker, leaves, logins, record_types, table, variables
from ..settings.files import Draft
from . import BRIDGE
from .headless import PROVIDER

_OFF = (
    "session-title-llm",
    "tool-web",
    "tool-subagent",
    "tool-subagent-fork",
    "tool-workflow",
    "tool-plugin-manager",
)


class _Loader(yaml.SafeLoader):
    """A value that only DSH can work out is left out."""


cast(Any, _Loader).add_constructor(None, lambda *_: None)  # pyright: ignore[reportUnknownLambdaType]


def _configs() -> Settings:
    """Those of the rows in the user's patch file, by id."""
    file = BRIDGE.folder() / "cordis.patch.yml"
    try:
        rows: list[Settings] = yaml.load(Draft().read(file), _Loader) or []
        return {str(row.get("id")): table(row, "config") for row in rows if table(row, "config")}
    except (yaml.YAMLError, TypeError, RecursionError):
        raise HardwonError(f"{file} is not one YAML array. Correct it and try again.") from None


class Dsh(HostWorker):
    provider: Headless = PROVIDER
    login_advice: str = "Set DEEPSEEK_API_KEY, or the variable that your provider's row names."

    def service(self, model: str) -> Service:
        configs = _configs()
        usual = table(configs, "agent-default-model")
        default = f"{usual.get('provider')}/{usual['model']}" if "model" in usual else ""
        name = (model or default).partition("/")[0]
        settings = {key: config for key, config in configs.items() if key.startswith("llm-deep")}
        if chosen := table(configs, "llm-pi-ai", "providers", name):
            settings = {"llm-pi-ai": {"providers": {name: chosen}}}
        named = [value for path, value in leaves(settings) if path.endswith("/apiKeyEnv")]
        saved = logins(BRIDGE.folder(), ".dsh", ".credentials.yaml")
        return Service(settings, variables("DEEPSEEK_*", *named), saved, default)

    def at_home(self, home: Path) -> Mapping[str, str]:
        return {"DSH_HOME": str(home / ".dsh")}

    def own_sandbox(self) -> str:
        return (
            "In DSH's sandbox it can read your files and use the network, and write only in its "
            "run and in temporary folders."
        )

    def prepare(self, assignment: Assignment) -> Launch:
        provider, _, model = assignment.model.partition("/")
        chosen = {"agent-default-model": {"provider": provider, "model": model}} if model else {}
        configs = {**assignment.service.settings, **chosen}
        rows = [
            *({"id": name, "config": config} for name, config in configs.items()),
            *({"id": name, "disabled": True} for name in _OFF),
            {"id": "credentials", "disabled": False},
        ]
        (patch := assignment.home / "evaluation.yml").write_bytes(json.encode(rows))
        mode = "workspace-write" if assignment.is_sandboxed else "danger-full-access"
        return Launch(
            ["--profile", "headless", "--patch", str(patch), "--json"],
            {"DSH_PERMISSION_MODE": mode},
            assignment.prompt,
        )

    def count_calls(self, out: bytearray) -> int:
        return record_types(out).count("tool_call")


WORKER = Dsh()
