"""What Gemini CLI puts around a prompt."""

import re

# The host escapes `<` in a hook's text, so none stands between these tags.
_FROM_A_HOOK = re.compile(r"<hook_context>[^<]*</hook_context>")
_FILES = "--- Content from referenced files ---"  # What follows was named with `@`.


def typed_in(prompt: str) -> str:
    if prompt.startswith("<session_context>"):
        return ""
    return _FROM_A_HOOK.sub("", prompt.partition(_FILES)[0]).strip()
