"""Gemini CLI runs no hook in a folder that the user does not trust, and does not say so."""

import os
from pathlib import Path

from msgspec import Struct, convert, field

from ...protocol.bridge import Files


class _Switch(Struct):
    enabled: bool | None = None


class _Security(Struct, rename="camel"):
    folder_trust: _Switch = field(default_factory=_Switch)


class _Hooks(_Switch):
    disabled: list[str] = []


class _Settings(Struct, rename="camel"):
    hooks_config: _Hooks = field(default_factory=_Hooks)
    security: _Security = field(default_factory=_Security)


def why_untrusted(files: Files, folder: Path, checkout: Path) -> str:
    places = (folder / "settings.json", checkout / ".gemini/settings.json")
    users, projects = (convert(files.read_json(file, _Settings), _Settings) for file in places)
    switched_on = False
    for file, settings in zip(places[::-1], (projects, users), strict=True):
        switched_on = switched_on or settings.hooks_config.enabled  # The project has the last word.
        if settings.hooks_config.enabled is False and not switched_on:
            return f"Set `hooksConfig.enabled` to true in {file}."
        if "hardwon" in settings.hooks_config.disabled:
            return f"Remove `hardwon` from `hooksConfig.disabled` in {file}."
    if users.security.folder_trust.enabled is False or _is_trusted(files, folder, checkout):
        return ""
    return f"Gemini CLI runs no hook in {checkout} until you trust it: start `gemini` there."


def _is_trusted(files: Files, folder: Path, checkout: Path) -> bool:
    if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    file = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or folder / "trustedFolders.json"
    answers = files.read_json(Path(file))
    for name in sorted(answers, key=len, reverse=True):  # The longest that applies is the one.
        covered = Path(name).parent if answers[name] == "TRUST_PARENT" else Path(name)
        if checkout.resolve().is_relative_to(covered.resolve()):
            return answers[name] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False
