"""From the beginning of an id, as a user types it, to the id. All that follows is exact."""

import re
from argparse import Namespace

from ..protocol.errors import HardwonError
from ..protocol.messages import FindIds
from ..protocol.text import one_line
from .client import Client
from .grammar.parser import Ids

_WHOLE = r"[a-z]_[0-9a-z]{12,}"
_LISTED = 5
_SHORTEST_TO_ERASE = 6


def places_in(args: Namespace) -> list[Ids]:
    return [place for place in args.id_places if not place.verbs or args.verb in place.verbs]


def resolve_in(args: Namespace) -> None:
    """Before the command begins, so that an ambiguous one among several changes nothing."""
    for argument, kinds, _ in places_in(args):
        given: list[str] | str | None = getattr(args, argument)
        if isinstance(given, list):
            setattr(args, argument, [_resolved(args, word, kinds) for word in given])
        elif given:
            setattr(args, argument, _resolved(args, given, kinds))


def beginning_with(client: Client, word: str, kinds: str, limit: int) -> dict[str, str]:
    """Each with its title. `word` may leave out the letter of its kind."""
    has_kind = word[1:2] == "_"
    prefixes = [word if has_kind else f"{kind}_{word}" for kind in kinds]
    wanted = {prefix for prefix in prefixes if prefix[0] in kinds}
    return client.about_project(FindIds(prefixes=sorted(wanted), limit=limit), dict[str, str])


def _resolved(args: Namespace, word: str, kinds: str) -> str:
    """One that matches nothing is left for the command to refuse, in its own words."""
    word = word.strip().lower()
    if re.fullmatch(_WHOLE, word) or not (typed := re.fullmatch(r"(?:[a-z]_)?([0-9a-z]+)", word)):
        return word
    if args.command == "forget" and args.yes and len(typed[1]) < _SHORTEST_TO_ERASE:
        raise HardwonError(
            f"Nothing was erased. With --yes, give at least {_SHORTEST_TO_ERASE} characters of "
            "the id after its m_."
        )
    found = beginning_with(Client.here(), word, kinds, _LISTED + 1)
    if len(found) > 1:
        listed = [f"{id_} ({one_line(title, 40)})" for id_, title in found.items()][:_LISTED]
        more = " and others" if len(found) > _LISTED else ""
        raise HardwonError(
            f"{word} is the beginning of {', '.join(listed)}{more}. Give more of it."
        )
    return next(iter(found), word)
