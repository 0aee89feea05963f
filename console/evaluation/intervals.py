"""The interval for a mean of paired differences."""

import math
import random
from collections.abc import Sequence
from statistics import NormalDist, fmean

FEWEST_TASKS = 5
RESAMPLES = 10_000

_Z = NormalDist().inv_cdf(0.975)


def bootstrap(differences: Sequence[float], seed: int) -> tuple[float, float] | None:
    """At 95%, with one difference for each task: repeats of a task are not independent.

    Plain percentiles are too narrow for few tasks. So they are widened as Student's interval is
    against the normal one, which is Hesterberg's expanded percentile interval.
    """
    if (n := len(differences)) < FEWEST_TASKS:
        return None
    draw = random.Random(seed).choices
    means = sorted(fmean(draw(differences, k=n)) for _ in range(RESAMPLES))
    tail = int(RESAMPLES * NormalDist().cdf(-math.sqrt(n / (n - 1)) * _student(n - 1)))
    return means[tail], means[-1 - tail]


def _student(freedom: int) -> float:
    """Its 97.5% point by the Cornish-Fisher series, which from 4 on is right within 0.3%."""
    terms = (
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return _Z + sum(term / freedom**power for power, term in enumerate(terms, 1))
