"""Whether two short sentences are about one thing."""

from ...protocol.language.words import words_of


def subject_of(sentence: str) -> frozenset[str]:
    return frozenset(word.term for word in words_of(sentence) if word.form != "generic")


def share_a_subject(a: str, b: str) -> bool:
    first, second = subject_of(a), subject_of(b)
    shared, fewer = len(first & second), min(len(first), len(second))
    return shared > 0 and (shared == fewer or (shared >= 2 and shared * 2 >= fewer))
