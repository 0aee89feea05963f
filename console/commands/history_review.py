"""`history review`. It has a consent and limits of its own, whatever the admin is allowed."""

import time
from argparse import Namespace

from msgspec.structs import replace

from ...protocol.admin import BatchReview, Preview, ReviewBatch, Reviewer
from ...protocol.batches import Account, ListBatches
from ...protocol.errors import HardwonError, for_people_only
from ...protocol.settings import load_settings
from ...protocol.text import count
from ..admin.requests import order, read_status
from ..admin.reviewers import describe, reviewer_from, terms_from
from ..asking import require_yes
from ..client import Client
from ..history import views
from ..install.sites import installed
from ..output import report, say
from . import admin


def review(args: Namespace, client: Client) -> None:
    if args.names[1:] or not (args.calls and args.minutes):
        args.usage_error("review takes one batch, and at least one call and one minute")
    for_people_only(client.by, "have a model review history")
    batch = _account(client, "".join(args.names).strip().lower())
    policy = read_status(client).policy
    hosts = (Reviewer(provider=site.host) for site in installed(client.home))
    usual = next(iter([*policy.reviewers.values(), *hosts]), Reviewer(provider=""))
    if not (usual.provider or args.provider or args.endpoint):
        raise HardwonError("Say who is to review it, with --provider or --endpoint.")
    asked = BatchReview(
        batch=batch.id,
        reviewer=reviewer_from(args, usual, load_settings(client.home).admin_environment),
        calls=args.calls,
        limit_s=args.minutes * 60,
        terms=terms_from(args, replace(policy.terms, publish=False, summaries=False)),
    )
    if args.dry_run:
        previewing = ReviewBatch(review=asked, dry_run=True)
        admin.show_previews(args, client.about_project(previewing, list[Preview]))
        return
    if not args.yes:
        say(args, *_consent(asked))
        require_yes(args, "Allow that?", "Nothing was sent. To go ahead, add --yes.")
    client.settle()
    asked = replace(asked, reviewer=replace(asked.reviewer, since=time.time()))
    order(client, ReviewBatch(review=asked, dry_run=False))
    status, batch = admin.follow(args, client), _account(client, batch.id)
    waiting = status.waiting if batch.id in status.batches else ""
    waiting = waiting.removesuffix(".")  # It may be a host's own sentence.
    end = f"It waits: {waiting}." if waiting else "It has ended. Run it again for what is left."
    lines = [views.headline(batch), *views.outcome(batch), f"{end} See `hardwon admin status`."]
    report(args, {"batch": batch, "waiting": waiting}, *lines)


def _account(client: Client, id_: str) -> Account:
    if accounts := client.about_project(ListBatches(id=id_), list[Account]):
        return accounts[0]
    raise HardwonError("Nothing has been absorbed here. Run `hardwon history absorb` first.")


def _consent(review: BatchReview) -> list[str]:
    terms = review.terms
    most = review.calls * (terms.batch_input + terms.batch_output)
    return [
        f"The conversations, documents and source of {review.batch} are sent, redacted, to "
        f"{describe(review.reviewer)}.",
        f"That is at most {count(review.calls, 'call')} and {most:,} tokens, of which "
        f"{terms.daily:,} a day, begun within {count(int(review.limit_s // 60), 'minute')}.",
        "Proven solutions and sourced facts are published without your review."
        if terms.publish
        else "Each lesson waits for you in `hardwon review`.",
    ]
