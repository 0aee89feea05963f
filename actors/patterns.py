"""Long patterns and vocabularies, written as lists that can be read."""

import re


def any_of(*alternatives: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile("|".join(alternatives), flags)


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
