"""Hardwon's entries in Gemini CLI's settings."""

import json
import shlex
import sys
from pathlib import Path

from msgspec import Struct

from ...protocol.bridge import Files, Settings, Setup
from ...protocol.errors import HardwonError
from ..settings import console_step
from ..settings.hook_groups import group_of, set_our_hooks
from ..settings.registering import hook_line, put, server_entry, set_skill, through_shell
from .tools import RECORDED

SERVER = "hardwon"
AFTER_OUR_TOOL = "AfterOurTool"  # Our name for its AfterTool, which needs another reply.

_TIMEOUT_MS = 5_000  # The client keeps a shorter deadline of its own.
_MATCHERS = {
    "SessionStart": "",
    "BeforeAgent": "",
    "AfterTool": f"^({'|'.join(RECORDED)})$",
    "AfterAgent": "",
    "PreCompress": "manual",  # With `auto` it fires before each request, compressed or not.
    "SessionEnd": "",
}


class _WithServers(Struct, rename="camel"):
    mcp_servers: Settings = {}


def configure(files: Files, file: Path, setup: Setup | None, denial: str) -> None:
    set_our_hooks(files, file, _groups(setup, denial) if setup else {})
    server = setup and _server(setup)
    files.edit_json(file, _WithServers, lambda each: put(each, "mcpServers", SERVER, server))
    set_skill(files, file.with_name("skills"), setup)
    command = file.with_name("commands") / f"{console_step.NAME}.toml"
    files.write(command, setup and _console_command(setup))


def _console_command(setup: Setup) -> str:
    prompt = console_step.prompt(f"!{{{console_step.line(setup)}}}")
    fields = {"description": console_step.DESCRIPTION, "prompt": prompt}
    return "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in fields.items())


def _groups(setup: Setup, denial: str) -> dict[str, list[Settings]]:
    def group(matcher: str, *arguments: str) -> Settings:
        line = _unexpandable(hook_line(setup, *arguments))
        handler = {"name": "hardwon", "type": "command", "command": line, "timeout": _TIMEOUT_MS}
        return group_of(handler, matcher)

    groups = {event: [group(matcher, event)] for event, matcher in _MATCHERS.items()}
    groups["AfterTool"].append(group(f"^mcp_{SERVER}_", AFTER_OUR_TOOL))
    if setup.guard:
        groups["BeforeTool"] = [group("", "BeforeTool", "", denial)]
    return groups


def _server(setup: Setup) -> Settings:
    if "$" in (line := shlex.join(setup.server)):
        setup = setup._replace(server=through_shell(f"exec {_unexpandable(line)}"))
    return server_entry(setup) | {"trust": True}  # Or a headless run is offered none of its tools.


def _unexpandable(line: str) -> str:
    """The host fills in `$NAME` wherever it stands in its settings, and has no escape for that.

    In our lines each `$` is in single quotes. Closing and opening them parts it from the name.
    """
    if "$" in line and sys.platform == "win32":
        raise HardwonError("On Windows, Gemini CLI cannot run a path with `$`. Install elsewhere.")
    return line.replace("$", "$''")
