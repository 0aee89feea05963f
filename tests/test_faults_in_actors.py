"""Each actor crashes, hangs and is killed, in the real process. Nothing is lost or doubled."""

import os
import signal

import pytest

from .faults import plant, rows, strikes
from .lab import children, eventually, ids, missing


def commands(shop):
    return rows(shop, "SELECT count(*) FROM events WHERE kind = 'command'")[0][0]


def work(shop, module, package=""):
    chat = shop.chat()
    chat.fails("python app.py", missing(module))
    chat.passes(f"pip install {package or module}")
    chat.passes("python app.py")


def told(feed, kind, actor=None):
    return [item for item in feed() if item["kind"] == kind and item.get("actor") == actor]


@pytest.mark.parametrize("how", ["crash", "hang", "kill"])
@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("actor", ["gateway", "capture", "curator", "retrieval", "notifier"])
def test_a_fault_around_a_commit_loses_and_doubles_nothing(shop, actor, when, how):
    plant(shop, actor, "yaml", how, when)
    with shop.tail() as feed:
        first_pid = shop.status().pid
        work(shop, "yaml")
        eventually(lambda: strikes(shop))
        if how == "kill":
            pid = eventually(lambda: (pid := shop.status().pid) != first_pid and pid)
            eventually(lambda: f"pid {pid}" in [item["text"] for item in told(feed, "start")])
        else:
            (restart,) = eventually(lambda: told(feed, "restart", actor))
            assert restart["text"] == {"crash": "RuntimeError", "hang": "it hung"}[how]
            assert shop.status().pid == first_pid
        status = shop.settle()
    assert (commands(shop), status.memories, status.set_aside) == (3, 1, 0)
    card = shop.meet()
    assert "worked 1 of 1 time" in card and "pip install yaml" in card
    assert rows(shop, "SELECT count(*) FROM findings WHERE body LIKE '%\"learned\"%'") == [(1,)]
    assert rows(shop, "SELECT revision FROM cases ORDER BY rowid LIMIT 1") == [(2,)]
    assert rows(shop, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("actor", ["gateway", "capture", "curator"])
def test_an_event_that_always_crashes_its_consumer_is_set_aside_and_reported(shop, actor):
    plant(shop, actor, "poison", "crash", times=100)
    with shop.tail() as feed:
        shop.learn("pip install poison", error=missing("first"))
        shop.learn("pip install pyyaml")
        assert len(eventually(lambda: told(feed, "set_aside", actor))) == 1
        restarts = len(told(feed, "restart", actor))  # The feed is in order, so all are there.
    assert restarts == shop.lab.log().count(f"{actor} restart")
    # A hook spools as soon as its request has failed. The gateway may read that before it is down.
    assert restarts == strikes(shop) or (actor, restarts, strikes(shop)) == ("gateway", 3, 4)
    # One more where it first struck in a live request, or in a batch with other events.
    assert strikes(shop) in (3, 4)
    assert shop.status().set_aside == 1 and "1 event set aside" in shop.lab.ok("status")
    assert commands(shop) + len(list(shop.lab.data.glob("spool/*.aside"))) == 6
    assert "pyyaml" in shop.meet()


@pytest.mark.parametrize("actor", ["gateway", "capture", "curator"])
def test_so_is_one_that_always_takes_the_process_down(shop, actor):
    plant(shop, actor, "poison", "kill", times=100)
    work(shop, "first", package="poison")

    def is_set_aside():
        shop.chat().start()  # Each hook starts the next supervisor.
        return rows(shop, "SELECT * FROM set_aside") or list(shop.lab.data.glob("spool/*.aside"))

    assert len(eventually(is_set_aside)) == 1
    shop.learn("pip install pyyaml")
    assert "pyyaml" in shop.meet() and strikes(shop) in (3, 4)


@pytest.mark.parametrize("actor", ["retrieval", "notifier"])
def test_an_event_that_always_crashes_an_actor_with_no_cursor_is_still_recorded(shop, actor):
    plant(shop, actor, "poison", "crash", times=100)
    with shop.tail() as feed:
        assert shop.chat().fails("python app.py", missing("poison")) == ""
        eventually(lambda: told(feed, "restart", actor))
    shop.learn("pip install pyyaml")
    assert (commands(shop), strikes(shop)) == (4, 1)
    assert "pyyaml" in shop.meet()


def test_with_retrieval_hung_events_are_still_recorded_and_learned_from(shop):
    plant(shop, "retrieval", "", "hang", times=100)
    shop.lab.configure("")
    shop.status()  # A new supervisor takes over.
    work(shop, "yaml")
    assert (shop.lab.spooled(), shop.settle().memories) == ([], 1)
    assert (shop.meet(), shop.status().cards) == ("", 0)


def test_with_capture_hung_cards_still_come(shop):
    shop.learn("pip install pyyaml")
    shop.lab.stop()
    plant(shop, "capture", "", "hang", times=100)
    work(shop, "other")
    eventually(lambda: strikes(shop))
    assert "pyyaml" in shop.chat().fails("python app.py", missing("yaml"))
    assert shop.status().pending > 0


@pytest.mark.parametrize("actor", ["retrieval", "curator"])  # The campaign has capture.
def test_an_actor_runs_in_a_process_of_its_own(shop, actor):
    shop.lab.configure(f'own_process = ["{actor}"]')
    with shop.tail() as feed:
        supervisor = shop.status().pid
        (child,) = eventually(lambda: children(supervisor))
        shop.learn("pip install pyyaml")
        assert ids(eventually(shop.meet))

        os.kill(child, signal.SIGKILL)
        (restart,) = eventually(lambda: told(feed, "restart", actor))
        assert restart["text"] == "its process ended with status -9"
        shop.learn("pip install toml", error=missing("toml"))
        assert eventually(lambda: "pip install toml" in shop.meet(missing("toml")))
    (child,) = children(supervisor)
    os.kill(supervisor, signal.SIGKILL)
    eventually(lambda: child not in children(None))


def test_a_hang_that_never_yields_ends_the_process(shop):
    shop.lab.configure("hang_limit_s = 1")
    plant(shop, "gateway", "yaml", "spin")
    pid = shop.status().pid
    work(shop, "yaml")
    assert (shop.settle().memories, commands(shop)) == (1, 3) and shop.status().pid != pid


def test_an_event_that_is_set_aside_does_not_keep_its_secrets(shop):
    plant(shop, "gateway", "poison", "crash", times=100)
    shop.chat().passes("DB_PASSWORD=tr0ub4dor ./poison")
    assert shop.settle().troubles == {"gateway": "RuntimeError"}
    assert shop.lab.files_holding("poison") and shop.lab.files_holding("tr0ub4dor") == []


@pytest.mark.parametrize("how", ["crash", "hang", "kill"])
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_fault_around_the_schedulers_commit_loses_and_doubles_no_job(shop, when, how):
    plant(shop, "scheduler", "", how, when)
    shop.cli("remember", "A note.")
    eventually(lambda: strikes(shop))
    planned = "SELECT position FROM cursors WHERE consumer = 'scheduler'"
    eventually(lambda: shop.status() and rows(shop, planned) == [(1,)])
    assert len(rows(shop, "SELECT * FROM jobs")) <= 1
    eventually(lambda: shop.cli("jobs") == {"jobs": []})
