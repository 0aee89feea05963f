"""The words that a person typed, apart from what hosts and tools put around them."""

import re

# Compiled on first use, like the other patterns about prompts: a cold start does not wait for them.
_WRAPPER = r"<(/?)((?:[a-z]+[-_])+[a-z]+|skill|thinking|think|INSTRUCTIONS)(?: [^<>\n]{0,200})?>"
_KEEPS_ITS_TEXT = ("user_query", "user_message", "user_request", "command-args")
_REQUEST_HEADING = r"(?m)^#+ My request(?: for \w+)?:\s*"
_SYNTHETIC = (
    r"(?i)Base directory for this skill|(?:please )?implement (?:the following|this) plan"
    r"|This session is being continued|Caveat: The messages|# AGENTS\.md instructions"
    r"|\[Request interrupted|\w+ hook feedback|User has approved your plan|API Error\b"
)
_OUR_CARD = r"(?m)^[> ]*\[hardwon\].*(?:\n(?:[> ]*m_\w+ · |  |Seen in \d).*)*"
_GO_ON = frozenset(
    """continue go on ahead keep going carry proceed next resume retry try again do it that this so
    ok okay yes yeah yep sure please thanks thank you good great fine lgtm and then now sounds with
    继续 好 好的 可以 是的 继续吧 请继续 接着 再试一次 谢谢""".split()  # noqa: SIM905
)


def without_private(text: str) -> str:
    """What stands in <private> is dropped, and all the rest if that is never closed."""
    kept: list[str] = []
    depth = 0
    for at, piece in enumerate(
        re.split(r"(?i)<\s?(/?)\s?private\s?>", text) if "<" in text else [text]
    ):
        if at % 2:
            depth = max(depth - 1, 0) if piece else depth + 1
        elif not depth:
            kept.append(piece)
    return "".join(kept)


def own_words(text: str) -> str:
    """Without wrappers, hidden reasoning and Hardwon's own cards."""
    if "<" in text:
        text = _unwrapped(text)
    if "[hardwon]" in text:
        text = re.sub(_OUR_CARD, "", text)
    text = re.split(_REQUEST_HEADING, text)[-1].strip()
    return "" if re.match(_SYNTHETIC, text) else text


def _unwrapped(text: str) -> str:
    kept: list[str] = []
    done = 0
    opened: re.Match[str] | None = None
    for tag in re.finditer(_WRAPPER, text):
        starts_a_line = not text[done : tag.start()].rpartition("\n")[2].strip()
        if not opened and not tag[1] and (starts_a_line or tag[2] == "system-reminder"):
            opened = tag
        elif opened and tag[1] and tag[2] == opened[2]:
            inner = text[opened.end() : tag.start()] if tag[2] in _KEEPS_ITS_TEXT else ""
            kept += [text[done : opened.start()], inner]
            done, opened = tag.end(), None
    return "".join([*kept, text[done:]])


def only_goes_on(prompt: str) -> bool:
    """Is it a bare "continue", which leaves the focus where it was?"""
    return _GO_ON.issuperset(re.findall(r"\w+", prompt[:200].lower()))


def unquoted(prompt: str) -> str:
    """Without fenced blocks, quoted lines and long quotations."""
    prompt = re.sub(r"(?s)```.*?(?:```|$)", "\n", prompt)
    return re.sub(
        r"""(?m)^[^\S\n]*>.*$|["“「](?:[^"“”「」\n]{30,400})["”」]""", " ", prompt
    ).strip()


def is_bare_continue(prompt: str) -> bool:
    """Stricter, for where a mistake keeps an approval: "?" and "👎" are messages."""
    return bool(re.fullmatch(r"\w[\w\s.,!。，！]{0,100}", prompt)) and only_goes_on(prompt)
