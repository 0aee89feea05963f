"""JSON as people write it: read it, and change its value while the rest of its text stays."""

import json
import re

from ..protocol.bridge import Settings


def read(text: str) -> Settings:
    """Raises json.JSONDecodeError."""
    return json.loads(text if text.strip() else "{}")


def rewrite(original: str, settings: Settings) -> str:
    indent = re.search(r'\n([ \t]+)"', original)
    text = json.dumps(
        settings, indent=indent[1] if indent else 2, ensure_ascii=False, allow_nan=False
    )
    text += "\n" if original.endswith("\n") or not original else ""
    return text.replace("\n", "\r\n") if "\r\n" in original else text
