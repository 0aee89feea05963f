"""Memories as Markdown. A memory's lines depend on its own text alone, and hold no time or count.

Stored text follows words of ours on its line, escaped, or stands in a fence that it cannot close.
"""

import re
from collections.abc import Iterable

from ...actors.skills import quoting
from ...protocol import cards
from ...protocol.exports import Exported
from ...protocol.identity import has_own_title

FRAME = "Reference from earlier work in this project; check that it applies."

_SECTIONS = ("Notes", "Fixes", "Skills")
# Links and images, emphasis, entities, and the `@path` by which some hosts include a file.
_MARKUP = r"[\[*~<]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<![^\W_])@"
_NOTHING_TO_ESCAPE = re.compile(
    r"(?:[A-Za-z0-9\u4e00-\u9fff][- A-Za-z0-9\u4e00-\u9fff,.:;'/()，。]*)?"
)
_UNVERIFIED = "Unverified: a model wrote this, and no person has confirmed it."


def _prose(text: str) -> str:
    if _NOTHING_TO_ESCAPE.fullmatch(text):  # As for most, and much faster.
        return " ".join(text.split())
    return quoting.prose(cards.inline(text), _MARKUP)


def _code(text: str) -> str:
    # Empty, it would be two ticks that open a span and do not close it.
    return quoting.code(cards.inline(text) or "?")


def item(memory: Exported) -> str:
    body, text = memory.body, memory.body.conclusion
    title = _prose(body.title) if has_own_title(body) else ""
    labelled = {
        "When": body.conditions,
        "Limits": body.limits,
        "Tool": f"{body.tool} {body.version}".strip(),
        "Error": "" if body.fix else body.error,
        "Error code": body.error_code,
        "Environment": body.environment,
        "On": body.on,
        "Files": ", ".join(sorted(body.files)),
    }
    if body.fix:
        title, text = f"{_code(body.command)} failed: {_code(body.error)}", cards.fix_in_words(body)
    elif memory.tier == "skill":  # Hosts read its steps from its own file, when they need them.
        title, text = _code(body.title), ""
    if "\n" in text:
        lines = [f"- {memory.id}: {title}".rstrip(), cards.quoted(quoting.block(text, "text"))]
    else:
        lines = [f"- {memory.id}: {' — '.join(filter(None, [title, _prose(text)]))}"]
    lines += (f"  - {label}: {_prose(value)}" for label, value in labelled.items() if value)
    lines += [f"  - {_UNVERIFIED}"] if memory.unverified else []
    # In code it is no marker of ours, but another tool may search for less than a whole line.
    return re.sub(r"(?i)<(?=!--\s*hardwon)", "‹", "\n".join(lines)) + "\n"


def _section_of(memory: Exported) -> str:
    return "Skills" if memory.tier == "skill" else "Fixes" if memory.body.fix else "Notes"


def document(memories: Iterable[Exported]) -> str:
    """In the order of the ids, which no edit changes and all machines share."""
    items: dict[str, list[str]] = {section: [] for section in _SECTIONS}
    for memory in sorted(memories, key=lambda memory: memory.id):
        items[_section_of(memory)].append(item(memory))
    sections = (f"### {name}\n\n{''.join(some)}\n" for name, some in items.items() if some)
    origin = "`hardwon export` writes this section anew; to change a memory, use `hardwon edit`."
    return f"\n## Project memory\n\n{FRAME}\n{origin}\n\n{''.join(sections)}"


def page(memory: Exported) -> str:
    return f"\n{FRAME}\n\n{item(memory)}"
