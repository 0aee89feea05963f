"""Requests about many memories. They go in slices, so that hooks find gaps."""

from collections.abc import Iterator

from ...protocol.releases import Change, ReadTexts, RollBack, Step, Texts
from .. import withdrawals
from ..client import Client

_SLICE = 250


def _slices(changes: list[Change]) -> Iterator[list[Change]]:
    return (changes[at : at + _SLICE] for at in range(0, len(changes), _SLICE))


def texts_of(client: Client, changes: list[Change]) -> dict[str, Texts]:
    texts: dict[str, Texts] = {}
    for some in _slices(changes):
        texts |= client.about_project(ReadTexts(changes=some), dict[str, Texts])
    return texts


def preview(client: Client, release: str, changes: list[Change]) -> list[Step]:
    asks = (RollBack(release=release, changes=some, dry_run=True) for some in _slices(changes))
    return [step for ask in asks for step in client.about_project(ask, list[Step])]


def roll_back(client: Client, release: str, changes: list[Change], reason: str) -> Iterator[Step]:
    for some in _slices(changes):
        is_last = some[-1] == changes[-1]
        request = RollBack(release=release, changes=some, reason=reason, is_last=is_last)
        steps = client.about_project(request, list[Step])
        # Or `restore-backup` would take them for superseded still, and revoke them.
        back = (step.id for step in steps if step.outcome == "brought_back")
        withdrawals.note_states(client.home, dict.fromkeys(back, "active"))
        yield from steps
