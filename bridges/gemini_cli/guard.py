"""What Gemini CLI's own tools do, and which paths a call of one may reach."""

import os.path
from urllib.parse import unquote

from ...protocol.tasks import Rule
from ..hooks.payloads import possible_paths, searched_paths
from .tools import SHELL

# Each with the argument that holds its patterns.
_SEARCHES = {
    "glob": "pattern",
    "grep_search": "include_pattern",
    "list_directory": "",
    "read_many_files": "include",
}
_TOUCH_NO_FILE = (
    *("ask_user", "write_todos", "update_topic", "activate_skill", "get_internal_docs"),
    *("invoke_agent", "complete_task"),
)

RULES = (
    Rule("read_file", "read", ("file_path",)),
    # One rule serves all hosts that have a tool of its name, and their `glob` takes a `path`.
    *(Rule(tool, "read", ("path",)) for tool in _SEARCHES),
    *(Rule(tool, "read") for tool in _TOUCH_NO_FILE),
    *(Rule(tool, "write", ("file_path",)) for tool in ("replace", "write_file")),
    Rule(SHELL, "execute"),
    Rule("web_fetch", "network"),
    Rule("google_web_search", "network"),
)


def paths_in(tool: str, given: dict[str, object], cwd: str) -> dict[str, tuple[str, ...]]:
    paths = possible_paths(given)
    if tool in _SEARCHES:
        folder, patterns = given.get("dir_path") or cwd, paths.get(_SEARCHES[tool], ("",))
        # `read_many_files` names no folder, and reaches only what its patterns do.
        first = 1 if tool == "read_many_files" else 0
        reached = (path for each in patterns for path in searched_paths(folder, each)[first:])
        return {"path": _readings(*reached)}
    if "file_path" in paths:
        named = paths["file_path"][0]
        paths["file_path"] = _readings(*paths["file_path"])
        is_there = os.path.isabs(named) or os.path.exists(os.path.join(cwd, named))
        if tool == "replace" and given.get("old_string") and not is_there:
            paths["file_path"] += (cwd,)  # The host looks all over it for a path that ends so.
    return paths


def _readings(*paths: str) -> tuple[str, ...]:
    """The host may drop the `@` of a mention, and decodes a path as if it were a URL."""
    plain = [*paths, *(path[1:].lstrip("/") for path in paths if path.startswith("@"))]
    return tuple(dict.fromkeys([*plain, *(unquote(p.removeprefix("file://")) for p in plain)]))
