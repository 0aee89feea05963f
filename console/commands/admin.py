"""`admin`."""

import time
from argparse import Namespace

from msgspec.structs import replace

from ...bridges.hosts import HOSTS
from ...protocol.admin import (
    AdminStatus,
    DisableAdmin,
    EnableAdmin,
    Preview,
    RetryAdmin,
    Reviewer,
    ReviewTerms,
    RunAdmin,
)
from ...protocol.errors import HardwonError, for_people_only
from ...protocol.settings import load_settings
from ...protocol.spelling import none_of
from ..admin import views
from ..admin.requests import order, read_status
from ..admin.reviewers import reviewer_from, terms_from
from ..asking import confirmed, require_yes
from ..client import Client
from ..install.sites import installed
from ..output import report, say

_POLL_S = 0.2
_OF_ENABLE = ("provider", "endpoint", "model", *ReviewTerms.__struct_fields__)
_TIERS = "Publish proven solutions and sourced facts without your review?"


def admin(args: Namespace) -> None:
    _check_usage(args)
    client = Client.here()
    if args.verb != "status":
        for_people_only(client.by, "direct the admin")
    match args.verb:
        case "enable":
            order(client, _enabling(args, client))
        case "disable":
            order(client, DisableAdmin(hosts=args.names))
        case "run" if args.dry_run:
            client.settle()
            show_previews(args, client.about_project(RunAdmin(dry_run=True), list[Preview]))
            return
        case "run":
            client.settle()
            order(client, RunAdmin(dry_run=False))
        case "retry":
            for packet in args.names or [""]:
                order(client, RetryAdmin(packet=packet, saved=args.saved))
        case _:
            pass
    status = follow(args, client) if args.verb in ("run", "retry") else read_status(client)
    report(args, status, *views.status(status))


def _check_usage(args: Namespace) -> None:
    if args.verb != "enable" and any(getattr(args, name) is not None for name in _OF_ENABLE):
        args.usage_error("those options go with `enable`")
    if args.dry_run and args.verb != "run":
        args.usage_error("--dry-run goes with `run`")
    if args.saved and not (args.verb == "retry" and args.names):
        args.usage_error("--saved goes with `retry PACKET`")
    hosts = HOSTS if args.verb in ("enable", "disable") else ()
    if args.verb != "retry" and (unknown := [name for name in args.names if name not in hosts]):
        args.usage_error(none_of(unknown[0], hosts) if hosts else "too many words")


def follow(args: Namespace, client: Client) -> AdminStatus:
    """Until nothing more is sent for now."""
    said = ""
    while (status := read_status(client)).is_busy:
        if status.waiting != said and status.waiting.startswith(("asking", "another")):
            say(args, f"{status.waiting.capitalize()}… It goes on if you press Ctrl-C.")
        said = status.waiting
        time.sleep(_POLL_S)
    return status


def show_previews(args: Namespace, previews: list[Preview]) -> None:
    lines = [line for preview in previews for line in views.preview(preview)]
    report(args, {"calls": previews}, *(lines or ["There is no new evidence to send."]))


def _enabling(args: Namespace, client: Client) -> EnableAdmin:
    status, given = read_status(client), load_settings(client.home).admin_environment
    policy = status.policy
    hosts = args.names or [*policy.reviewers] or [s.host for s in installed(client.home)]
    if not hosts:
        raise HardwonError("Hardwon is installed in no host. Run `hardwon install`, or name one.")
    reviewers: dict[str, Reviewer] = {}
    for host in hosts:
        before = policy.reviewers.get(host, Reviewer(provider=host, since=time.time()))
        reviewer = reviewers[host] = reviewer_from(args, before, given)
        if reviewer.rule == "conversation" and reviewer.provider != host:
            raise HardwonError(
                f"{reviewer.provider} cannot use the model of a {host} conversation."
            )
    terms = terms_from(args, policy.terms)
    if not args.yes:
        say(args, *views.consent(reviewers, terms, status.cap))
        require_yes(args, "Allow that?")
        if args.publish is None and not policy.reviewers:
            terms = replace(terms, publish=bool(confirmed(args, _TIERS)))
    return EnableAdmin(reviewers=reviewers, terms=terms)
