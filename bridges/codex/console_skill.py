"""The skill that opens the console. Codex has no commands of the user's own."""

import json
from pathlib import Path

from ...protocol.bridge import Files, Setup
from ..settings import console_step

_UNLISTED = "policy:\n  allow_implicit_invocation: false\n"


def set_console_skill(files: Files, folder: Path, setup: Setup | None) -> None:
    skill = folder / "skills" / console_step.NAME
    files.write(skill / "SKILL.md", setup and _skill(setup))
    files.write(skill / "agents/openai.yaml", setup and _UNLISTED)
    files.write(folder / "rules/hardwon.rules", setup and _rule(setup))


def _skill(setup: Setup) -> str:
    body = console_step.prompt(
        f"Run this in the project's folder:\n\n    {console_step.line(setup)}"
    )
    return console_step.markdown(body, {"name": console_step.NAME})


def _rule(setup: Setup) -> str:
    """In the sandbox the command could reach neither the supervisor nor the browser."""
    words = json.dumps(console_step.command(setup), ensure_ascii=False)
    return f'prefix_rule(pattern = {words}, decision = "allow")\n'
