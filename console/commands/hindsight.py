"""`hindsight`."""

import os
import re
import textwrap
import time
from argparse import Namespace
from pathlib import Path

from msgspec import structs

from ...protocol.errors import HardwonError, for_people_only
from ...protocol.exchange import SetTarget, Target
from ...protocol.hindsight import MOST_ATTEMPTS, named
from ...protocol.text import ago, count, digest, one_line
from ...storage import hindsight as stored
from ...storage import outbox, targets
from ..asking import require_yes
from ..client import Client
from ..exchange import hindsight as syncing
from ..exchange import hindsight_bank as banks
from ..exchange import hindsight_documents as documents
from ..exchange.session import Session, open_session
from ..grammar.arguments import check_options
from ..output import report, say

_OPTIONS = {
    "enable": ("url", "bank", "key_file", "configure", "dry_run"),
    "sync": ("retry", "dry_run"),
    "disable": ("delete", "dry_run"),
}
_NOT_ON = "This project is not synced with Hindsight. Begin with `hardwon hindsight enable URL`."
_MOST_NAMED = 10


def hindsight(args: Namespace) -> None:
    check_options(args, _OPTIONS)
    client = Client.here()
    if args.verb != "status" and not args.dry_run:
        for_people_only(client.by, "decide what goes to Hindsight")
    with open_session(client) as session:
        run = {"enable": _enable, "status": _status, "sync": _sync, "disable": _disable}
        run[args.verb](args, session)


def _target_from(args: Namespace, session: Session) -> Target:
    """What is not given stays as it was. A key never follows to another server."""
    before = known.address if (known := session.target("hindsight")) else {}
    if not (url := before.get("url") if args.url is None else args.url.strip().rstrip("/")):
        args.usage_error("give the server's address, such as http://127.0.0.1:8888")
    kept = before if before.get("url") == url else {}
    key = kept.get("key", "")
    if args.key_file is not None:
        key = os.path.abspath(os.path.expanduser(args.key_file))
    elif key in ("", banks.KEY):
        key = banks.KEY if os.environ.get(banks.KEY, "").strip() else ""
    root = session.client.status().root
    project = before.get("project") or session.outward_text(Path(root).name)
    # Two projects may have one name.
    own = "-".join(["hardwon", *re.findall(r"\w+", project.lower()[:40]), digest(root)[:6]])
    bank = kept.get("bank", own) if args.bank is None else args.bank.strip()
    return banks.target_for(url or "", bank, key, project)


def _enable(args: Namespace, session: Session) -> None:
    target, before = _target_from(args, session), session.target("hindsight")
    preview = documents.of_first_sync(session, target)
    if args.dry_run:
        _show(args, target, preview)
        return
    with banks.opened(target) as bank:
        changes = banks.inspect(bank, target)
        if changes and not args.configure:
            raise banks.refusal(target, changes)
        say(args, *_terms(session, target, before, preview))
        if changes is None:
            say(args, f"The bank is created, with {banks.in_words(banks.WITHOUT_MODEL)}.")
        elif changes:
            say(args, f"The bank gets {banks.in_words(changes)}, for all who write to it.")
        require_yes(
            args, "Go ahead?", "Nothing was sent. See it with --dry-run; to go ahead, add --yes."
        )
        if changes is None and bank.settings() is None:  # It may have been made meanwhile.
            bank.create(banks.WITHOUT_MODEL)
        elif changes:
            bank.configure(changes)
        banks.check(bank, target)
    with session.alone("hindsight"):
        session.ask(SetTarget(target=target), object)
        syncing.make_due(session, stored.copied(session.db, session.project))
    _tell(args, target, syncing.sync(session))


def _terms(
    session: Session, target: Target, before: Target | None, preview: documents.Preview
) -> list[str]:
    lines = [
        f"This project's published knowledge goes to the {named(target)}: "
        f"{count(len(preview.documents), 'memory', 'memories')} now, and later ones unasked.",
        "Whoever can read that bank can read them. The server embeds each text, and may have an "
        "outside service do that.",
    ]
    if banks.is_in_the_clear(target.address["url"]):
        lines.append("They cross the network unencrypted.")
    if target.address["key"] == banks.KEY:
        lines.append(f"Syncs in the background do not get {banks.KEY}. For them, give --key-file.")
    if before and before.identity != target.identity and stored.copied(session.db, session.project):
        lines.append(
            f"What the {named(before)} has stays there, and hears of no revocation. "
            "To remove it, first run `hardwon hindsight disable --delete`."
        )
    return lines


def _show(args: Namespace, target: Target, preview: documents.Preview) -> None:
    lines: list[str] = []
    for each in preview.documents:
        fields = " ".join(f"{name}={value}" for name, value in each.metadata.items())
        lines += [f"{each.id} · {' '.join(each.tags)} · {fields}", textwrap.indent(each.text, "  ")]
    lines += [f"{id_} would be deleted" for id_ in preview.deletions]
    lines.append(
        f"{count(len(preview.documents), 'document')} would go to the {named(target)}, "
        f"and {len(preview.deletions):,} would be deleted there. Nothing was sent."
    )
    report(args, _where(target) | preview._asdict(), *lines)


def _where(target: Target) -> dict[str, object]:
    return {"url": target.address["url"], "bank": target.address["bank"]}


def _tell(args: Namespace, target: Target, outcome: syncing.Outcome) -> None:
    said = f"Synced the {named(target)}: {outcome.sent:,} sent, {outcome.deleted:,} deleted."
    report(args, _where(target) | structs.asdict(outcome), said)


def _sync(args: Namespace, session: Session) -> None:
    if not (target := session.target("hindsight")) or not target.is_on:
        raise HardwonError(_NOT_ON)
    if args.dry_run:
        _show(args, target, documents.of_next_sync(session, target, args.retry))
        return
    if args.retry:
        syncing.make_due(session, [*stored.parked(session.db, session.project)])
    _tell(args, target, syncing.sync(session, "check"))


def _disable(args: Namespace, session: Session) -> None:
    if not (target := session.target("hindsight")):
        raise HardwonError(_NOT_ON)
    copied = stored.copied(session.db, session.project)
    if args.dry_run:
        _show(args, target, documents.Preview([], copied if args.delete else []))
        return
    question = f"Delete {count(len(copied), 'document')} from the {named(target)}?"
    if args.delete and copied:
        require_yes(args, question)
    syncing.switch_off(session, target)
    with session.alone("hindsight"):  # A sync that is under way ends after its present write.
        copied = stored.copied(session.db, session.project)
    deleted = 0
    if args.delete and copied:
        syncing.make_due(session, copied)
        deleted = syncing.sync(session, "empty").deleted
    left = len(stored.copied(session.db, session.project))
    lines = [f"Nothing more goes to the {named(target)}."]
    if deleted:
        lines.append(f"Deleted there: {count(deleted, 'document')}.")
    if left:
        lines.append(_left_behind(left))
    report(args, _where(target) | {"deleted": deleted, "left": left}, *lines)


def _left_behind(left: int) -> str:
    return (
        f"It keeps {count(left, 'document')}, and hears of no revocation. "
        "To remove them, run `hardwon hindsight disable --delete`."
    )


def _status(args: Namespace, session: Session) -> None:
    if not (target := session.target("hindsight")):
        report(args, {"is_on": False}, _NOT_ON)
        return
    db, project = session.db, session.project
    with session.snapshot():
        found, parked = targets.status(db, project, target), stored.parked(db, project)
        lapsed = [
            id_ for id_ in stored.lapsed(db, project) if not outbox.holds(db, "hindsight", id_)
        ]
        waiting = found.due - len(parked) + len(lapsed)
        left = len(stored.copied(db, project))
    failing = {id_: why for id_, why in found.failing.items() if id_ not in parked}
    last = ago(time.time() - found.synced_at) if found.synced_at else "never"
    lines = [
        f"Hindsight is {'on' if target.is_on else 'off'}: {named(target)}",
        f"{count(found.copies, 'document')} there, {count(waiting, 'change')} waiting. "
        f"Last complete sync: {last}.",
    ]
    if found.trouble and syncing.SEE_STATUS not in found.trouble:
        lines.append(f"The last sync failed. {found.trouble}")
    lines += _listed("To be tried again:", failing)
    lines += _listed(f"Parked after {MOST_ATTEMPTS} attempts:", parked)
    if target.is_on and parked:
        lines.append(syncing.HOW_TO_RESUME)
    elif not target.is_on and left:
        lines.append(_left_behind(left))
    data = {
        "is_on": target.is_on,
        "documents": found.copies,
        "waiting": waiting,
        "synced_at": found.synced_at or None,
        "trouble": found.trouble,
        "failing": failing,
        "parked": parked,
    }
    report(args, _where(target) | data, *lines)


def _listed(heading: str, troubles: dict[str, str]) -> list[str]:
    lines = [f"  {id_} {one_line(why, 300)}" for id_, why in [*troubles.items()][:_MOST_NAMED]]
    if len(troubles) > _MOST_NAMED:
        lines.append(f"  and {len(troubles) - _MOST_NAMED:,} more")
    return [heading, *lines] if troubles else []
