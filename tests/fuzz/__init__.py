"""Fuzzers for all that Hardwon parses itself. They spoil what hosts and people really wrote.

As tests they are seeded and quick. With `HARDWON_FUZZ=50` each tries 50 times as many inputs,
and other ones in each run. A failure prints its input.
"""

import copy
import json
import os

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

_FACTOR = int(os.environ.get("HARDWON_FUZZ", 0))

time_limit = [pytest.mark.timeout(0)] if _FACTOR else []

NUMBERS = [0, 1, -1, 255, 2**31, 2**53, 2**63 - 1, 2**63, -(2**63), 2**64 - 1]
FLOATS = [0.5, -0.0, 1e15, 1e308, -1e308]
TEXTS = [
    *("", " ", "\n", "\0", "a\0b", "/", "..", "~", "~nobody", "-", "%", "*", "'", '"', "\\", "{"),
    *("路径", "😀", "İ", "ß", "²", "٣", "\u2028", "\ufeff", "\x1b[2J", "file://%00", "x" * 5_000),
    *("9" * 5_000, "/a" * 3_000, "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"),
    *("0001-01-01T00:00:00", "[" * 2_000, "[hardwon]", "<private>"),
]
_DEEP = "\ue000deep\ue000"  # Stands for what is nested too deeply for `json` to write it.
_VALUES = [None, True, False, [], [None], [[]], [""], {}, {"": []}, 2**70, "\ud83d", _DEEP]
_BYTES = [
    *(b"\0", b"\xff", b"\xc3", b"\xed\xa0\xbd", b"\xef\xbb\xbf", b"\r", b"\n", b"\\", b'"', b"'"),
    *(b"\\ud83d", b"\\u0000", b"\\U00110000", b"[" * 20_000, b"9" * 5_000, b"1e999", b"-", b"."),
    *(b"{", b"}", b"[", b"]", b",", b":", b"=", b"#", b"null", b"\x91" * 20_000, b"\xdd\xff\xff"),
]


def fuzz(times):
    """Call the decorated function at once, so many times, each with another `random.Random`."""

    def run(check):
        wanted = settings(
            max_examples=times * (_FACTOR or 1),
            derandomize=not _FACTOR,
            phases=[Phase.generate],  # A smaller seed makes no smaller input.
            suppress_health_check=list(HealthCheck),
        )
        wanted(given(st.randoms(use_true_random=True))(check))()

    return run


def slots(value):
    """Each place in a JSON value, as the container and the key."""
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from slots(value[key])


def spoil_text(rng, text, marks=TEXTS):
    start = rng.randint(0, len(text))
    end = min(start + rng.choice([0, 1, 4, 30, len(text)]), len(text))
    digits = "".join(each * 5_000 if each.isdigit() else each for each in text[start:end][:9])
    middle = rng.choice(["", text[start:end] * 2, digits, *rng.choices(marks, k=4)])
    return text[:start] + middle + text[end:]


def spoil_value(rng, value):
    """A copy, with up to three places removed, repeated, swapped or filled with something odd."""
    top = [copy.deepcopy(value)]
    for _ in range(rng.randint(1, 3)):
        container, key = rng.choice(places := list(slots(top)))
        old, (other, other_key) = container[key], rng.choice(places)
        match rng.randrange(6), old:
            case 0, _ if container is not top:
                del container[key]
            case 1, _:
                container[key] = copy.deepcopy(other[other_key])
            case 2 | 3, str():
                container[key] = spoil_text(rng, old)
            case 4, str():
                container[key] = rng.choice(TEXTS)
            case 2 | 3 | 4, int() | float():
                container[key] = rng.choice(NUMBERS + FLOATS)
            case 2 | 3, list():
                container[key] = copy.deepcopy(old[::-1]) + old
            case _:
                container[key] = copy.deepcopy(rng.choice(rng.choice([_VALUES, TEXTS, NUMBERS])))
    return top[0]


def spoil_bytes(rng, data):
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 0, 1, 1, 8, len(data)])
        middle = rng.choice([b"", rng.randbytes(1), data[start:end] * 2, *rng.choices(_BYTES, k=3)])
        data = data[:start] + middle + data[end:]
    return data


def spoil_json(rng, value):
    """Its bytes, spoilt as a rule in its structure, which gets further than a broken syntax."""
    if rng.random() < 0.2:
        return spoil_bytes(rng, json.dumps(value).encode())
    text = json.dumps(spoil_value(rng, value), separators=(",", ":"))
    return text.replace(json.dumps(_DEEP), "[" * 20_000 + "]" * 20_000).encode()


def spoil_lines(rng, data):
    """JSON Lines, with some of them spoilt, lost or moved."""
    whole = data.splitlines()
    lines = list(whole)
    for at in rng.choices(range(len(whole)), k=rng.randint(1, 1 + len(whole) // 5)):
        is_spoilt = rng.random() < 0.85
        lines[at] = spoil_json(rng, json.loads(whole[at])) if is_spoilt else rng.choice(whole)
    return b"\n".join(lines) + b"\n"
