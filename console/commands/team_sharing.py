"""`team share`, `team rule`, `team sync` and `team install`."""

from argparse import Namespace
from collections.abc import Iterable
from typing import get_args

from msgspec.structs import replace

from ...actors import sharing
from ...protocol.errors import HardwonError
from ...protocol.exchange import Change, InstallSkill, SetTarget, Share, SharedTier
from ...protocol.governance import Receipt
from ...protocol.memory import Memory
from ...protocol.spelling import none_of
from ...protocol.text import count
from ...storage import memories, outbox
from ..asking import require_yes
from ..exchange import team, views
from ..exchange.departures import change_for
from ..exchange.session import Session
from ..output import report, say
from ..skills import requests
from ..views import in_full, memory_line

_LISTED = 10


def share(args: Namespace, session: Session) -> None:
    team.joined(session)
    named = [memories.get(session.db, session.project, id_) for id_ in dict.fromkeys(args.names)]
    new = [memory for memory in named if memory.scope != "team"]
    for memory in new:
        if why := sharing.why_not(memory):
            raise HardwonError(f"Nothing was shared. {memory.id} stays here: {why}.")
    if args.dry_run:
        _preview(args, _first_changes(session, new))
        return
    session.ask(Share(revisions={memory.id: memory.revision for memory in new}), object)
    say(args, *map(memory_line, named), "Your later edits and decisions go to the team too.")
    _sync_if_possible(args, session, {"shared": [memory.id for memory in named]})


def rule(args: Namespace, session: Session) -> None:
    tiers = get_args(SharedTier)
    if args.names != ["none"] and (unknown := [n for n in args.names if n not in tiers]):
        args.usage_error(none_of(unknown[0], tiers))
    target = replace(team.joined(session), rule=tuple(t for t in tiers if t in args.names))
    covered = outbox.newly_covered(session.db, session.project, target)
    new = [memory for memory in covered if not sharing.why_not(memory)]
    if args.dry_run:
        _preview(args, _first_changes(session, new))
        return
    if target.rule and not args.yes:
        now = f"That is {count(len(new), 'memory', 'memories')} now, and each later one."
        say(args, views.rule(target), now, *map(memory_line, new[-_LISTED:]))
        if new:
            say(args, "--dry-run prints all that would leave.")
        require_yes(args, f"Send them to {target.label}?")
    else:
        say(args, views.rule(target))
    session.ask(SetTarget(target=target), object)
    _sync_if_possible(args, session, {"rule": target.rule})


def sync(args: Namespace, session: Session) -> None:
    team.joined(session)
    session.client.settle()  # A fix that was only just made goes with it.
    if args.dry_run:
        pages = session.pages("team")
        _preview(args, [change for page in pages for change in team.departures(session, page)[0]])
    else:
        synced = team.sync(session)
        report(args, synced, *views.synced(synced))


def install(args: Namespace, session: Session) -> None:
    client, skill = session.client, memories.get(session.db, session.project, args.names[0])
    if (skill.tier, skill.scope, skill.state) != ("skill", "team", "active"):
        raise HardwonError(f"{skill.id} is no active skill of the team. See `hardwon review`.")
    if not args.yes:
        files = ", ".join(requests.files_to_write(client, skill.body.title))
        say(args, in_full(skill), "", "It has passed no test on this machine.")
        require_yes(
            args,
            f"Write it to {files}, for your agents to follow?",
            "Nothing was installed. To go ahead, add --yes.",
        )
    request = InstallSkill(
        id=skill.id,
        revision=skill.revision,
        checkout=client.status().root,
        folders=requests.folders(client),
    )
    session.ask(request, Receipt)
    files = requests.files_of(client, skill.id)
    lines = (f"{f.path} was left as it is. {f.trouble}" if f.trouble else f.path for f in files)
    report(args, {"id": skill.id, "files": files}, f"Installed {skill.body.title}.", *lines)


def _first_changes(session: Session, new: Iterable[Memory]) -> list[Change]:
    return list(filter(None, (change_for(session, memory, None) for memory in new)))


def _preview(args: Namespace, changes: list[Change]) -> None:
    blocks = [*map(views.change, changes), "The hub adds your database role as the author."]
    report(args, {"changes": changes}, "\n\n".join(blocks) if changes else "Nothing would be sent.")


def _sync_if_possible(args: Namespace, session: Session, data: dict[str, object]) -> None:
    try:
        synced = team.sync(session)
    except HardwonError as error:
        report(args, data | {"trouble": str(error)}, f"It waits for the next sync. {error}")
    else:
        report(args, data | {"synced": synced}, *views.synced(synced))
