"""What Gemini CLI puts around a prompt."""

import re

from ..settings import console_step

# The host escapes `<` in a hook's text, so none stands between these tags.
_FROM_A_HOOK = re.compile(r"<hook_context>[^<]*</hook_context>")
_FILES = "--- Content from referenced files ---"  # What follows was named with `@`.


def typed_in(prompt: str) -> str:
    if prompt.startswith("<session_context>"):
        return ""
    typed = _FROM_A_HOOK.sub("", prompt.partition(_FILES)[0]).strip()
    return "" if console_step.is_taken(typed) else typed
