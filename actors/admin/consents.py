"""What the admin is handed, and the consents under which it may use that."""

import math
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ...protocol.admin import BatchReview, Policy, Reviewer, ReviewTerms
from ...protocol.provider import Access, Provider
from ...protocol.settings import Settings
from ...storage import models, policies


@dataclass(frozen=True)
class Consent:
    """A person's leave to review one host's work in a project, or one batch of its history."""

    project: int
    name: str  # The host's, or the batch's.
    reviewer: Reviewer
    terms: ReviewTerms
    since: Mapping[str, float]  # For each host that is on. A dispute may have come from several.
    history: BatchReview | None = None

    def covers(self, conversation: str, at: float) -> bool:
        host = conversation.partition(":")[0] or self.name
        return bool(self.history) or at >= self.since.get(host, math.inf)

    @property
    def batch(self) -> str:
        return self.name if self.history else ""

    @classmethod
    def for_batch(cls, project: int, review: BatchReview, policy: Policy) -> "Consent":
        terms = replace(review.terms, daily=policy.terms.daily)
        return cls(project, review.batch, review.reviewer, terms, {}, review)


def consents_of(db: sqlite3.Connection, project: int) -> dict[str, Consent]:
    """Live work comes first."""
    policy = policies.of(db, project)
    since = {host: reviewer.since for host, reviewer in policy.reviewers.items()}
    live = (Consent(project, *each, policy.terms, since) for each in policy.reviewers.items())
    past = (Consent.for_batch(project, r, policy) for r in policies.batch_reviews(db, project))
    return {consent.name: consent for consent in (*live, *past)}


def model_for(db: sqlite3.Connection, consent: Consent, conversation: str) -> str:
    project, reviewer = consent.project, consent.reviewer
    match reviewer.rule:
        case "first":
            return models.first_seen(db, project, reviewer.provider)
        case "conversation":
            return models.last_of(db, project, reviewer.provider, conversation)
        case _:
            return reviewer.model


@dataclass(frozen=True)
class Resources:
    providers: Mapping[str, Provider]
    settings: Settings
    runs: Path  # Holds the scratch folder of the call that is running.

    def access(self, reviewer: Reviewer) -> Access:
        environment = reviewer.environment | self.settings.admin_environment
        return Access(environment, reviewer.endpoint, self.runs)
