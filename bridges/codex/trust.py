"""Codex runs a hook only if the user has accepted it, and keeps a hash of each that they did."""

import hashlib
import json
import re
from pathlib import Path

from ...protocol.bridge import Files
from ..settings.hook_groups import Hook, our_hooks


def trusts_our_hooks(files: Files, config: Path, hooks_file: Path) -> bool:
    settings = files.read_toml(config)
    accepted = settings.get("hooks", {}).get("state", {})
    return all(
        accepted.get(key_of(hook, hooks_file), {}).get("trusted_hash") == hash_of(hook)
        for hook in our_hooks(files, hooks_file)
    )


def _event_of(hook: Hook) -> str:
    return re.sub(r"\B([A-Z])", r"_\1", hook.event).lower()


def key_of(hook: Hook, hooks_file: Path) -> str:
    return ":".join(map(str, [hooks_file, _event_of(hook), *hook.position]))


def hash_of(hook: Hook) -> str:
    group = {"event_name": _event_of(hook), "hooks": [hook.handler | {"async": False}]}
    group |= {"matcher": hook.matcher} if hook.matcher else {}
    text = json.dumps(group, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
