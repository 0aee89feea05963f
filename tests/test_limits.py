"""The limits that are cheap to reach. `python -m benchmarks.limits` tries them all."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs prlimit")


def test_at_a_limit_the_job_is_done_and_beyond_it_the_cause_is_named(shop):
    from .limits import CHEAP, DONE, cap

    shop.lab.forks = False  # A forked supervisor has more in its address space.
    for limit in CHEAP:
        cap(shop.status().pid)
        assert limit.trial(shop, limit.most) == DONE, limit.name
        assert limit.cause in limit.trial(shop, limit.beyond or limit.most + 1), limit.name
