"""What the hosts' commands and skills share that open the console."""

import json
import re
import shlex
import sys
from collections.abc import Mapping

from ...protocol.bridge import Setup

NAME = "hardwon-console"
DESCRIPTION = "Open Hardwon's console for this project"
# An answer of one word is too short to be kept as a record of work.
REPORT = "If the console opened, say only “Opened.” If not, tell me why. Do nothing else."

# No host has an escape for what its templates fill in, or for a wildcard in a permission.
_SPECIAL = re.compile(r"[`{}*\n]|\$(\d|ARGUMENTS)")


def command(setup: Setup) -> list[str]:
    """It takes no further word that matters, so to allow it as a prefix is to allow no more."""
    return [*setup.program, "open", str(setup.home)]


def line(setup: Setup) -> str:
    """By its bare name where the paths cannot be written, or the shell is not known."""
    whole = shlex.join(command(setup))
    return "hardwon open" if sys.platform == "win32" or _SPECIAL.search(whole) else whole


def prompt(output: str) -> str:
    """`output` is the host's way to run the line and put what it printed there."""
    return f"{output}\n\n{REPORT}"


def is_taken(prompt: str) -> bool:
    """A host reports the step as a prompt, but it asks for no work and must not become the goal."""
    return prompt.strip() in (f"/{NAME}", f"${NAME}") or prompt.rstrip().endswith(REPORT)


def markdown(body: str, fields: Mapping[str, object]) -> str:
    """A value in JSON is one in YAML."""
    head = {"description": DESCRIPTION, **fields}
    lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in head.items())
    return "\n".join(["---", *lines, "---", "", body, ""])
