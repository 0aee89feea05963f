"""The checks of `hardwon doctor`."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec import Struct


class Symptom(Struct, frozen=True, kw_only=True):
    check: str
    level: Literal["ok", "advice", "fault"] = "advice"
    text: str
    remedy: str = ""
    ids: list[str] = []


class Finding(NamedTuple):
    symptom: Symptom
    fix: Callable[[], object] | None = None  # Only one that can lose nothing.


def ok(check: str, text: str) -> Finding:
    return Finding(Symptom(check=check, level="ok", text=text))


def advice(check: str, text: str, remedy: str) -> Finding:
    return Finding(Symptom(check=check, text=text, remedy=remedy))


def fault(check: str, text: str, remedy: str, fix: Callable[[], object] | None = None) -> Finding:
    remedy = f"`hardwon doctor --fix` {remedy}" if fix else remedy
    return Finding(Symptom(check=check, level="fault", text=text, remedy=remedy), fix)
