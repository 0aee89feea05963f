"""A `SKILL.md` that somebody wrote."""

import re
from pathlib import Path
from typing import cast

import yaml

from ...protocol.errors import HardwonError
from ...protocol.memory import Body
from ...protocol.skill_text import LONGEST_DESCRIPTION, LONGEST_NAME, LONGEST_TEXT, is_name
from ...protocol.spelling import nearest
from ...protocol.text import one_line, plain
from .files import text_in

_LONGEST_HEAD = 10_000  # Characters.
_MOST_BRACKETS = 200  # The time of PyYAML grows with the square of their depth.
_PARTS = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
# Without one of these, a host would treat the skill in another way than its author meant.
_POWERS = {
    *("allowedtools", "disallowedtools", "tools", "permission", "permissions", "permissionmode"),
    *("hooks", "shell", "context", "agent", "mcp", "mcpservers", "disablemodelinvocation"),
}


def read_skill(file: Path, name: str = "") -> tuple[Body, list[str]]:
    """With the keys that were dropped. A `name` takes the place of the file's."""
    file = file / "SKILL.md" if file.is_dir() else file
    text = plain(text_in(file))
    try:
        if not (parts := _PARTS.match(text)):
            raise HardwonError("It must begin with a name and a description, between lines of ---")
        head = _front_matter(parts[1], text.count("\n", 0, parts.start(1)) + 1)
        body = Body(
            kind="skill",
            title=name or _text_of(head, "name", LONGEST_NAME),
            conditions=_text_of(head, "description", LONGEST_DESCRIPTION),
            conclusion=parts[2].strip("\n").rstrip(),
        )
        _check(body)
    except HardwonError as error:
        raise HardwonError(f"{file}: {error}.") from None
    return body, [key for key in head if key not in ("name", "description")]


def _check(body: Body) -> None:
    if not is_name(body.title):
        raise HardwonError(
            f"The name {body.title!r} may have only small letters and digits, with single hyphens "
            "between them. Change it, or give --name"
        )
    if not body.conclusion:
        raise HardwonError("It has no text below its front matter")
    if len(body.conclusion) > LONGEST_TEXT:
        raise HardwonError(f"Its text is longer than {LONGEST_TEXT:,} characters. Shorten it")


def _front_matter(text: str, first_line: int) -> dict[str, yaml.Node]:
    """As nodes, so that no tag is acted on, no alias is expanded, and `no` stays a word."""
    if len(text) > _LONGEST_HEAD:
        raise HardwonError(f"Its front matter is longer than {_LONGEST_HEAD:,} characters")
    if text.count("[") + text.count("{") > _MOST_BRACKETS:
        raise HardwonError(f"Its front matter has more than {_MOST_BRACKETS} opening brackets")
    try:
        top = cast(yaml.Node | None, yaml.compose(text, yaml.BaseLoader))  # pyright: ignore[reportUnknownMemberType]
    except yaml.MarkedYAMLError as error:
        line = first_line + (error.problem_mark.line if error.problem_mark else 0)
        raise HardwonError(
            f"Line {line} is not YAML ({error.problem}). Put a text with a colon in quotes"
        ) from None
    except RecursionError:
        raise HardwonError("Its front matter is nested too deeply") from None
    except (yaml.YAMLError, ValueError, OverflowError):  # The last two are of an escape like \U.
        raise HardwonError("Its front matter is not YAML") from None
    if not isinstance(top, yaml.MappingNode):
        raise HardwonError("Its front matter needs the lines `name: …` and `description: …`")
    head: dict[str, yaml.Node] = {}
    for node, value in top.value:
        key = one_line(_words_in(node), 60).lower() if isinstance(node, yaml.ScalarNode) else "?"
        if re.sub(r"[-_ ]", "", key) in _POWERS:
            raise HardwonError(
                f"`{key}` would grant, run or restrict something, and a skill of Hardwon's is only "
                "text. Remove that key"
            )
        if key in head:
            raise HardwonError(f"`{key}` is given twice. Keep one")
        head[key] = value
    return head


def _text_of(head: dict[str, yaml.Node], key: str, longest: int) -> str:
    if key not in head:
        misspelt = f". Is `{given}` meant to be that" if (given := nearest(key, head)) else ""
        raise HardwonError(f"Its front matter has no `{key}`{misspelt}")
    if not isinstance(node := head[key], yaml.ScalarNode):
        raise HardwonError(f"`{key}` must be a text. Put it in quotes")
    if not 0 < len(text := _words_in(node)) <= longest:
        raise HardwonError(f"`{key}` must have 1 to {longest:,} characters")
    return text


def _words_in(node: yaml.ScalarNode) -> str:
    """An escape in quotes can make what the file itself could not hold."""
    return " ".join(plain(node.value.encode(errors="replace").decode()).split())
