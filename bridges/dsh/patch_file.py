"""Hardwon's row in DSH's patch file, between two comments.

The file is edited as text, since it may hold tags that only DSH can load. It must stay one YAML
array, or DSH does not start.
"""

import math
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import yaml

from ...protocol.bridge import Files
from ...protocol.errors import HardwonError

_BEGIN, _END = "# hardwon: begin (`hardwon install` rewrites this block)", "# hardwon: end"
_MARK = re.compile(r"# hardwon: (begin|end)\b.*\n?")


def set_our_row(files: Files, file: Path, row: Mapping[str, object] | None) -> None:
    original = files.read(file)
    before = text = original.replace("\r\n", "\n")
    _array(file, text)
    start, end = _our_block(file, text) or (None, None)
    if start is not None:
        text = text[:start] + text[end:]
    if row:
        text = _with(row, text, _array(file, text), start)
    elif start is not None and not _array(file, text):
        text += "[]\n"
    if text != before:
        _array(file, text)
        files.write(file, text.replace("\n", "\r\n") if "\r\n" in original else text)


def _with(row: Mapping[str, object], text: str, array: Any, at: int | None) -> str:
    """`at` is where the block was, which matters: a later row may change ours."""
    if array and array.flow_style and array.value:
        at = text.index("[", array.start_mark.index) + 1 if at is None else at
        return f"{text[:at]} {_BEGIN}\n{_dump(row, True)},\n{_END}\n{text[at:]}"
    indent = ""
    if array and array.flow_style:  # Nothing may follow `[]`.
        rest = text[array.end_mark.index :].lstrip(" ").removeprefix("\n")
        text = text[: array.start_mark.index] + rest
    elif array:
        indent = " " * array.start_mark.column
    if at is None:
        text += "\n" if text and not text.endswith("\n") else ""
        at = found.start() if (found := re.search(r"(?m)^\.\.\.\s", text)) else len(text)
    return (
        f"{text[:at]}{_BEGIN}\n{textwrap.indent(_dump([row], False), indent)}\n{_END}\n{text[at:]}"
    )


def _dump(value: object, in_one_line: bool) -> str:
    return yaml.safe_dump(
        value, default_flow_style=in_one_line, sort_keys=False, allow_unicode=True, width=math.inf
    ).rstrip()


def _our_block(file: Path, text: str) -> tuple[int, int] | None:
    match marks := list(_MARK.finditer(text)):
        case []:
            return None
        case [begin, end] if (begin[1], end[1]) == ("begin", "end"):
            # After a bracket, a comment needs a space before it.
            return begin.start() - text.endswith("[ ", 0, begin.start()), end.end()
        case _:
            line = text.count("\n", 0, marks[-1].start())
            raise _refusal(file, line, "Hardwon's two comments do not make a pair")


def _array(file: Path, text: str) -> yaml.SequenceNode | None:
    """None if there are only comments."""
    try:
        root: yaml.Node | None = cast(Any, yaml).compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        raise _refusal(file, line, str(error.problem)) from None
    except yaml.reader.ReaderError as error:
        raise _refusal(file, text.count("\n", 0, error.position), error.reason) from None
    except RecursionError:
        raise _refusal(file, 0, "it is nested too deeply") from None
    except (ValueError, OverflowError):
        raise _refusal(file, 0, "an escape stands for no character") from None
    if isinstance(root, yaml.SequenceNode):
        return root
    if root is None or root.start_mark.index == root.end_mark.index:
        return None
    raise _refusal(file, root.start_mark.line, "DSH needs one YAML array here")


def _refusal(file: Path, line: int, problem: str) -> HardwonError:
    remedy = "It was left as it is. Correct it and try again."
    return HardwonError(f"{file}, line {line + 1}: {problem}. {remedy}")
