"""The words of a text, each with the terms that it is found by and with how much it says."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Literal, NamedTuple

from Stemmer import Stemmer

from . import chinese
from .common_words import BRANDS, GENERIC_WORDS, STOP_WORDS

Form = Literal["generic", "plain", "pair", "name", "path", "code", "version"]

_LETTERS = r"[a-zA-Z\d_\u00c0-\u1fff]*+"
_TOKEN = re.compile(
    r"[^\x00-\u2fff]{1,200}"  # A run of a script that has no spaces.
    rf"|[^\W\u3000-\U0010ffff]{_LETTERS}(?:[./:@-]++(?=[a-zA-Z\d_]){_LETTERS})*+"
    r"(?:\+\+|#(?!\w)|/)?"
)
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_CODE = re.compile(
    r"[A-Z]{1,4}-?\d{3,5}|ERR_[A-Z_]+|E(?:NO|CONN|ADDR|ACC|PERM|RESOLVE|TIMED|PIPE)[A-Z]*|[45][0-2]\d"
)
_VERSION = re.compile(r"v?\d+(?:\.\d+)+|v\d+")
_FILE = re.compile(
    r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|php|java|kt|swift|cs|[ch](?:pp)?|vue|md|json|ya?ml|toml|sql|sh|css|html|tf|txt|ini|cfg|xml|proto)$"
)
_STOP = frozenset(STOP_WORDS.split())
_BRANDS = frozenset(BRANDS.split())
_LONGEST_TOKEN = 120
_REMEMBERED = 1024  # Tokens. A hash takes a kilobyte, and seldom comes again.


class Word(NamedTuple):
    typed: str
    form: Form
    term: str
    parts: tuple[str, ...] = ()  # Other terms that it is found by.


class _Stemmers(threading.local):
    """Threads cannot share one."""

    def __init__(self) -> None:
        self.stem = Stemmer("english", 0).stemWord


_stemmers = _Stemmers()
_GENERIC = frozenset(map(_stemmers.stem, GENERIC_WORDS.split()))


def words_of(text: str) -> list[Word]:
    return [word for token in _tokens(text) for word in _remembered(token)]


def terms_of(text: str) -> list[str]:
    """With repeats, which a ranking counts."""
    return list(chain.from_iterable(map(_remembered_terms, _tokens(text))))


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text if text.isascii() else unicodedata.normalize("NFKC", text))


@lru_cache(maxsize=_REMEMBERED)
def _remembered(token: str) -> tuple[Word, ...]:
    return tuple(_read(token))


def _terms_in(token: str) -> tuple[str, ...]:
    return tuple(term for word in _read(token) for term in (word.term, *word.parts))


_remembered_terms = lru_cache(maxsize=_REMEMBERED)(_terms_in)
_remembered_in_bulk = lru_cache(maxsize=65_536)(_terms_in)


def remember_more_terms() -> None:
    """For a process that indexes a great deal, and has some 20 MB to spare."""
    global _remembered_terms
    _remembered_terms = _remembered_in_bulk


def _read(token: str) -> Iterator[Word]:
    if token[0] >= "\u3000":
        for run in re.findall(r"\w+", token):
            yield from _unspaced(run)
    elif (token.isalpha() and (token[1:].islower() or (token.isupper() and len(token) < 6))) or len(
        token
    ) == 1:
        yield from _plain(token)
    elif len(token) <= _LONGEST_TOKEN:
        yield from _compound(token)


def _plain(token: str) -> Iterator[Word]:
    if (word := token.lower()) not in _STOP:
        term = _stemmers.stem(word if word.isascii() else _without_accents(word))
        is_generic = term in _GENERIC or len(word) == 1 or word.isdigit()
        yield Word(token, "generic" if is_generic else "plain", term)


def _without_accents(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def _compound(token: str) -> Iterator[Word]:
    """An identifier is found whole and by its parts."""
    whole = re.sub(r"\W+", "_", token.lower().replace("++", "pp").replace("#", "sharp")).strip("_")
    parts = [word for part in _PART.findall(token) for word in _plain(part)]
    terms = tuple(word.term for word in parts if word.term != whole)
    if _CODE.fullmatch(token):
        yield Word(token, "code", whole)
    elif _VERSION.fullmatch(token):
        yield Word(token, "version", whole.removeprefix("v"))
    elif (
        token.isdigit()
        or (token.isalpha() and token.isupper())
        or (token.isalpha() and (whole in _BRANDS or whole in _GENERIC))
    ):
        yield from _plain(token)
    elif token.endswith(("+", "#")) or whole in _BRANDS:
        yield Word(token, "plain", whole)
    elif "/" in token or _FILE.search(token):
        name = re.sub(r"\W+", "_", token.lower().rstrip("/").rpartition("/")[2])
        yield Word(token, "path", whole, terms if name in (whole, *terms) else (name, *terms))
    elif token.replace("-", "").isalpha() and token[1:].islower():  # real-time, pre-commit
        yield Word(token, "generic", whole)
        yield from parts
    elif "." in token and (names := token.split("."))[0].isalpha():  # `caplog.text` names both.
        yield Word(token, "name", whole, terms)
        yield from (word for word in _read(names[0]) if word.form != "generic")
    else:
        yield Word(token, "name", whole, terms)


def _unspaced(run: str) -> Iterator[Word]:
    """A word that the glossary knows is found by its English too, and so across languages."""
    covered: set[str] = set()
    for piece, english in chinese.segments(run):
        if english and (known := [w for part in english.split() for w in _read(part)]):
            yield from (Word(piece, word.form, word.term) for word in known)
        elif english is None and len(piece) > 1:
            covered.update(chinese.pairs(piece))
            yield from (Word(pair, "pair", pair) for pair in chinese.pairs(piece))
    # Words are cut wrongly at times, so each pair is there for a search, though it says little.
    rest = [pair for pair in chinese.pairs(run) if pair not in covered]
    yield Word("", "generic", run[-1], tuple(rest))
