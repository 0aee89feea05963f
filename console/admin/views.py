"""The admin's settings, ledger and packets as lines for a person."""

from msgspec import json

from ...protocol.admin import AdminStatus, Call, Preview, Review, Reviewer, ReviewTerms
from ...protocol.text import count, date
from .reviewers import describe


def _reviewers(reviewers: dict[str, Reviewer]) -> list[str]:
    return [f"Work in {host} is reviewed by {describe(each)}." for host, each in reviewers.items()]


def consent(reviewers: dict[str, Reviewer], terms: ReviewTerms, cap: int) -> list[str]:
    return [
        *_reviewers(reviewers),
        "From now on it is sent this project's prompts, answers, commands and edits, redacted.",
        f"That may cost its account {min(terms.daily, cap):,} tokens a day.",
    ]


def status(status: AdminStatus) -> list[str]:
    policy, terms = status.policy, status.policy.terms
    lines = _reviewers(policy.reviewers) or ["The admin is off here: see `hardwon admin --help`."]
    if policy.reviewers:
        published = "Proven solutions and sourced facts are published"
        lines.append(
            f"A review is due after {count(terms.stages, 'stage')}. "
            f"{published if terms.publish else 'Each lesson waits for you'}."
        )
    lines += [f"The review of {batch} is on." for batch in status.batches]
    if policy.reviewers or status.batches or status.reviews:
        parked = "".join(f"; {number} parked: {why}" for why, number in status.parked.items())
        lines += [
            f"Today  {status.spent:,} of {terms.daily:,} tokens; "
            f"in all projects {status.spent_everywhere:,} of {status.cap:,}",
            f"Cases  {status.open_cases} to review{parked}",
            f"Now    {status.waiting}",
        ]
    lines += [line for review in status.reviews for line in _review(review)]
    if any(ruling.result in ("waits", "proposed") for r in status.reviews for ruling in r.rulings):
        lines += ["", "Decide on what waits with `hardwon review`."]
    return lines


def _review(review: Review) -> list[str]:
    lines = ["", f"{review.id}  {date(review.at)}  {review.state}", *map(_call, review.calls[-3:])]
    for ruling in review.rulings:
        lines.append("  " + " ".join(filter(None, [ruling.result, ruling.id, ruling.reason])))
    if review.state == "reviewed" and not review.rulings:
        lines.append("  It found nothing to keep.")
    if review.state in ("failed", "rejected"):
        lines.append(f"  It is sent again only by `hardwon admin retry {review.id}`.")
    return lines


def _call(call: Call) -> str:
    if usage := call.usage:
        tokens = f"{usage.input:,} tokens in ({usage.cached:,} cached), {usage.output:,} out"
    else:
        tokens = f"{call.charged:,} tokens reserved" if call.charged else "no tokens"
    who = f"{call.provider} {call.model}".strip()
    line = f"  {who}: {call.ending or call.state}, {tokens}"
    return f"{line}; {call.reason}" if call.reason else line


def preview(preview: Preview) -> list[str]:
    more = f" {count(preview.cases_left, 'case')} would follow." if preview.cases_left else ""
    return [
        f"To {preview.provider}, model {preview.model or 'default'}, "
        f"with {preview.reserved:,} tokens reserved.{more} Nothing was sent.",
        *("", "Instructions:", preview.instructions),
        *("", "Schema:", json.encode(preview.schema).decode()),
        *("", "Packet:", json.format(preview.packet), ""),
    ]
