"""What several texts have in common, with a gap where they differ."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from ...protocol.language import chinese
from .gist import UNSPACED

GAP = "<…>"

_MOST_PIECES = 600


def common(texts: Sequence[str]) -> str:
    if len(set(texts)) == 1:
        return texts[0]
    first, *others = (_pieces(text)[:_MOST_PIECES] for text in texts)
    kept, gaps = set(range(len(first))), set[int]()
    for other in others:
        keys = ([piece.strip().lower() for piece in side] for side in (first, other))
        for what, start, end, _, _ in SequenceMatcher(None, *keys, autojunk=False).get_opcodes():
            if what != "equal":
                kept -= set(range(start, end))
                gaps.add(start)
    text = ""
    for at, piece in enumerate(first):
        gap = piece.removesuffix(piece.lstrip()) + GAP
        if at in gaps or at not in kept:
            text += gap
        if at in kept:
            text += piece
    if len(first) in (*gaps, _MOST_PIECES):
        text += f" {GAP}"
    return re.sub(rf"{GAP}(?:[\s_./-]*{GAP})+", GAP, text).strip()


def _pieces(text: str) -> list[str]:
    """Words, versions and marks, each with the space before it."""
    pieces: list[str] = []
    spaced = rf"v(?=\d+\.\d)|\d+(?:\.\d+)+|[^\W_{UNSPACED}]+|[^\s{UNSPACED}]"
    for piece in re.findall(rf"[{UNSPACED}]+|\s*(?:{spaced})|\s+", text):
        is_unspaced = re.match(f"[{UNSPACED}]", piece)
        pieces += [word for word, _ in chinese.segments(piece)] if is_unspaced else [piece]
    return pieces
