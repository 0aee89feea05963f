"""`team init`, `team join` and `team leave`."""

import os
from argparse import Namespace

from msgspec.structs import replace

from ...bridges.hub import connecting, projects
from ...protocol.errors import HardwonError
from ...protocol.exchange import SetTarget, Target
from ...protocol.text import count
from ..asking import require_yes
from ..exchange import remotes, team, views
from ..exchange.session import Session
from ..output import report, say

_LISTED = 10
_LONGEST_NAME = 300
_NEEDS_A_PASSWORD_FILE = (
    "The password came from PGPASSWORD, which is not stored. Until it is in ~/.pgpass or your "
    "service file, only `hardwon team sync` in such a shell can sync."
)


def init(args: Namespace, session: Session) -> None:
    name = _names(args, session)[0]
    access: dict[str, projects.Access] = {}
    kinds: dict[projects.Access, list[str]] = {
        "read": args.reader,
        "write": args.writer,
        "none": args.remove,
    }
    for kind, roles in kinds.items():
        for role in roles:
            if access.setdefault(role, kind) != kind:
                args.usage_error(f"{role} is given two kinds of access")
    with connecting.connect(_address(session)) as hub:
        members, where = projects.set_up(hub, name, access), connecting.in_words(hub)
    roles = [f"  {role} may {kind}" for role, kind in members.items()]
    report(
        args,
        {"name": name, "members": members},
        f"The hub in {where}, has the project {name}.",
        *(roles or ["Only its owner has access. Add roles with --writer and --reader."]),
        "Each member, and you too, now runs `hardwon team join` in their clone.",
    )


def join(args: Namespace, session: Session) -> None:
    before, address = session.target("team"), _address(session)
    with connecting.connect(address) as hub:
        known, where = projects.readable(hub), connecting.in_words(hub)
    again = [p for p in known if before and p.id == before.identity and not args.names]
    project = again[0] if again else _chosen(known, _names(args, session), where)
    if before and before.is_on and before.identity != project.id:
        raise HardwonError(f"This project is in {before.label}. Run `hardwon team leave` first.")
    rule = before.rule if before and before.is_on else ()
    target = Target(
        name="team", identity=project.id, label=project.name, address=address, rule=rule
    )
    with session.alone("team"):
        session.ask(SetTarget(target=target), object)
    say(args, f"Joined {project.name} in {where}.")
    synced, syncs_alone = team.sync(session), _logs_in_unaided(address)
    lines = views.synced(synced)
    if project.may_write:
        lines.append(views.rule(target))
    if not syncs_alone:
        lines.append(_NEEDS_A_PASSWORD_FILE)
    data = {"name": project.name, "synced": synced, "syncs_in_background": syncs_alone}
    report(args, data, *lines)


def leave(args: Namespace, session: Session) -> None:
    target = team.joined(session)
    if (due := session.status(target).due) and not args.yes:
        say(args, f"{count(due, 'change')} did not reach the team yet. Try `hardwon team sync`.")
        require_yes(
            args,
            "Leave all the same?",
            f"Not left, with {count(due, 'change')} unsent. Sync, or add --yes.",
        )
    off = replace(target, is_on=False, rule=())
    with session.alone("team"):
        session.ask(SetTarget(target=off, sets_teammates_aside=not args.keep), object)
    report(
        args,
        {"name": target.label, "unsent": due, "kept": args.keep},
        f"Left {target.label}. What you shared stays with the team.",
        "Teammates' memories stay in use, and hear of no revocation."
        if args.keep
        else "Teammates' memories are set aside until you join again.",
    )


def _address(session: Session) -> dict[str, str]:
    given, before = connecting.address_in_environment(), session.target("team")
    return before.address if before and not connecting.names_a_server(given) else given


def _names(args: Namespace, session: Session) -> list[str]:
    names = [remotes.name_of(name) or name for name in args.names]
    names = names or remotes.names_of_checkout(session.client.status().root)
    if not names:
        raise HardwonError(
            "This project has no git remote to be known by. "
            f"Give it a name: `hardwon team {args.verb} NAME`."
        )
    if not (0 < len(names[0]) <= _LONGEST_NAME and names[0].isprintable()):
        raise HardwonError(f"A project's name is 1 to {_LONGEST_NAME} characters on one line.")
    return names


def _chosen(known: list[projects.Project], names: list[str], where: str) -> projects.Project:
    for name in names:
        if project := next((each for each in known if each.name == name), None):
            return project
    others = ", ".join(each.name for each in known[:_LISTED])
    raise HardwonError(
        f"The hub in {where}, has no project {names[0]} that this role may read. "
        + (f"It has: {others}. Name one, or ask its owner." if known else "Ask its owner.")
    )


def _logs_in_unaided(address: dict[str, str]) -> bool:
    if "PGPASSWORD" not in os.environ:
        return True
    try:
        with connecting.connect(address, with_password=False):
            return True
    except HardwonError:
        return False
