"""What the console is told: figures, lists, and why each step did or did not get a card."""

import sqlite3
import time
from contextlib import closing, contextmanager

import pytest

from hardwon.protocol.admin import Call
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.insight import (
    Appearance,
    Conversation,
    GetOverview,
    ListAppearances,
    ListConversations,
    ListMemories,
    MemoryPage,
    Overview,
    ShowConversation,
    Timeline,
)
from hardwon.protocol.messages import Hook, ListStumbles, Stumble
from hardwon.storage import ledger, snapshots

from . import test_antigravity
from .faults import rows
from .feed_lab import client_of, hook, replay, send, spool
from .lab import eventually, ids, missing
from .schemas import go_back_before
from .transcripts import ClaudeLog, absorb

DAY = 86_400


def ask(shop, request, expected):
    return client_of(shop).about_project(request, expected)


def overview(shop, days=1):
    return ask(shop, GetOverview(days=days), Overview)


def conversations(shop, limit=50, before=0):
    return ask(shop, ListConversations(limit=limit, before=before), list[Conversation])


def timeline(shop, id_, limit=50, until=0):
    return ask(shop, ShowConversation(id=id_, limit=limit, until=until), Timeline)


def steps(chat):
    return timeline(chat.project, f"{chat.host}:{chat.fields['session_id']}").steps


def totals(shop, *figures):
    """Of some days, since midnight may pass."""
    days = overview(shop, 90).days
    return [sum(getattr(day, figure) for day in days) for figure in figures]


@contextmanager
def stopped_database(shop):
    shop.settle()
    shop.lab.stop()
    with closing(sqlite3.connect(shop.lab.data / "hardwon.db")) as db, db:
        yield db


def test_each_step_says_why_it_got_a_card_or_none(shop):
    shop.learn("pip install pyyaml")
    chat = shop.chat()
    chat.prompt("Tidy the imports.")
    (fix,) = ids(chat.fails("python sync.py", missing("yaml")))
    chat.fails("python sync.py", missing("yaml"))
    chat.passes("ls")
    send(chat, hook(chat, "UserPromptSubmit", waits_s=0, prompt="Go faster."))
    spool(chat, hook(chat, "UserPromptSubmit", prompt="Are you there?"))
    shop.settle()
    found = steps(chat)
    assert [step.cause for step in found] == ["no match", "", "held", "passing", "late", "spooled"]
    assert [bool(step.silence) for step in found] == [bool(step.cause) for step in found]
    assert ([s.memory for s in found[1].pack.shown], found[1].pack.text) == ([fix], "")
    assert [held.rule for held in found[2].pack.held] == ["it is in the context already"]

    id_ = found[0].event.conversation
    last = timeline(shop, id_, limit=4)
    first = timeline(shop, id_, limit=4, until=last.earlier)
    assert (first.steps + last.steps, first.earlier) == (found, 0)
    with closing(sqlite3.connect(shop.lab.data / "hardwon.db")) as db:
        assert snapshots.use_of(db).late == 2  # As an evaluation reports it.
    (seen,) = ask(shop, ListAppearances(id=fix, limit=5), list[Appearance])
    assert (seen.conversation, seen.characters) == (id_, found[1].pack.shown[0].characters)

    past = ClaudeLog(shop.lab.home, shop.path, time.time() - DAY)
    past.prompt("An old request.")
    absorb(shop)
    newest, learner, old = conversations(shop)
    assert (newest.id, newest.events, newest.opening) == (id_, 6, "Tidy the imports.")
    assert learner.opening.startswith("python app.py") and old.opening == "An old request."
    assert conversations(shop, 1, newest.last_at) == [learner]
    assert {step.cause for step in timeline(shop, old.id).steps} == {"absorbed"}

    other = shop.lab.project("other")
    assert conversations(other) == [] and totals(other, "events") == [0]
    for request in (ShowConversation(id=id_, limit=5), ListAppearances(id=fix, limit=5)):
        with pytest.raises(HardwonError, match="This project has no"):
            ask(other, request, object)


def test_a_step_that_the_host_could_not_hear_points_to_the_one_that_carried_it(shop):
    shop.learn("pip install pyyaml")
    talk, chat = test_antigravity.Conversation(shop.lab.home, shop.path), shop.chat()

    def report(event):
        now = int(time.time() * 1000)
        stamp = {"id": f"{event}{now}", "at_ms": now, "deadline_ms": now + 30_000}
        payload = talk.payload().encode()
        reply = send(chat, Hook(host="antigravity", event=event, payload=payload, **stamp))
        replay(shop)  # It waits for what is written behind the reply.
        return ids(reply.decode().replace(r"\n", " ")), timeline(
            shop, f"antigravity:{talk.id}"
        ).steps

    assert [step.cause for step in report("SessionStart")[1]] == ["waiting"]
    talk.prompt("Start the app.")
    _, (start, prompt) = report("PreInvocation")
    assert (start.cause, start.weighed_with) == ("carried", prompt.event.seq) and prompt.pack
    talk.fails(missing("yaml"))
    (fix,), told = report("PreInvocation")
    assert report("PreInvocation") == ([fix], told)  # It is only rendered again.
    assert [s.memory for s in told[-1].pack.shown if s.memory] == [fix]
    assert [card.memory for item in replay(shop) for card in item.cards].count(fix) == 1
    assert client_of(shop).status(7).effects.followed.with_card.failures == 1


def test_the_overview_counts_each_day_and_times_hooks_without_a_write_for_each(shop):
    shop.learn("pip install pyyaml")
    card = shop.meet()
    shop.meet()
    codex = shop.codex()
    send(codex, hook(codex, "UserPromptSubmit", ago_s=3 * DAY, prompt="Go on."))
    assert rows(shop, "SELECT * FROM timings") == []
    shop.lab.stop()
    assert rows(shop, "SELECT sum(hooks) FROM timings") == [(6,)]
    shop.cli("dispute", shop.remember("Use tabs."), "--reason", "It is spaces.")

    seen, cost = overview(shop, 7), len(card.split("\n", 1)[1])
    assert totals(shop, "events", "learned", "reused", "characters") == [6, 1, 2, 2 * cost]
    assert seen.days[0].events == 0 and 1 in (seen.days[2].events, seen.days[3].events)
    assert len(seen.days) == 7 and seen.days[-1].at <= time.time() < seen.days[-1].at + DAY + 3_600
    timed = [day for day in seen.days if day.median_ms is not None]
    assert timed[-1].median_ms <= timed[-1].slow_ms == 260_000_000  # The one from three days ago.
    assert (sorted(seen.last_event_at), seen.waiting) == (["claude-code", "codex"], 1)
    (stumble,) = ask(shop, ListStumbles(top_faults=5), list[Stumble])
    assert (stumble.conversations, [stumble.memory]) == (3, ids(card))


def test_memories_are_listed_newest_first_by_page_and_by_filter(shop):
    def listed(**filters):
        page = ask(shop, ListMemories(**{"limit": 50} | filters), MemoryPage)
        return [memory.id for memory in page.memories], page.before

    shop.learn("pip install pyyaml")
    (fix,) = ids(shop.meet())
    notes = list(shop.load(*({"key": n, "text": f"Note number {n}."} for n in range(4))).values())
    shop.cli("revoke", notes[0], "--reason", "wrong")
    shop.cli("expire", notes[1], "--reason", "old")
    shop.cli("expire", notes[2], "--on", "2999-01-01", "--reason", "later")
    first, before = listed(limit=2)
    assert (first, listed(limit=2, before=before)) == ([notes[3], notes[2]], ([fix], 0))
    assert listed(tiers=("recovery",)) == listed(kind="fix") == ([fix], 0)
    assert (listed(state="revoked")[0], listed(state="expired")[0]) == ([notes[0]], [notes[1]])
    assert shop.status().memories == 3


def test_forgetting_leaves_no_title_in_a_pack_or_in_the_feed(shop):
    shop.learn("pip install pyyaml")
    kept, chat = shop.chat(), shop.chat()
    kept.fails("python sync.py", missing("yaml"))
    text = "Invoices for the big account go by post."
    (note,) = shop.load({"key": "a", "title": "Quokka invoices", "text": text}).values()
    assert note in chat.prompt("How do invoices for the big account go?")
    shop.cli("forget", note, "--yes")
    assert shop.lab.files_holding("quokka") == []
    assert [step.cause for step in steps(chat) + steps(kept)] == ["not kept", ""]


def test_packs_and_news_expire_with_their_events_and_the_figures_stay(shop):
    chat = shop.chat()
    send(chat, hook(chat, "SessionStart", ago_s=60 * DAY, source="startup"))
    with stopped_database(shop) as db:
        db.execute("UPDATE news SET at = 1")
        assert db.execute("SELECT count(*) FROM packs").fetchone() == (1,)
    shop.lab.configure("keep_events_days = 30")
    eventually(lambda: not (shop.status().events or rows(shop, "SELECT * FROM news WHERE at = 1")))
    assert rows(shop, "SELECT * FROM packs") == conversations(shop) == []
    assert totals(shop, "events") == [1]


def test_linked_projects_add_up_and_a_forgotten_one_leaves_no_figures(lab, shop):
    other, third = lab.project("other"), lab.project("third")
    for project in (shop, other):
        project.learn("pip install pyyaml")
        project.meet()
    other.cli("project", "link", str(shop.path))
    assert totals(shop, "events", "reused") == [8, 2] and len(conversations(shop)) == 4
    assert (shop.status().events, shop.status().cards) == (8, 2)
    assert {item.project for item in replay(shop)} == {None, shop.status().project}

    shop.cli("project", "forget", "--yes")
    for table in ("days", "timings", "conversations", "packs", "news WHERE project"):
        assert rows(shop, f"SELECT * FROM {table}") == []
    third.learn("pip install pyyaml")  # Its rows get the numbers of those that are gone.
    third.meet()
    assert totals(third, "events", "learned", "reused") == [4, 1, 1]


def test_an_older_database_gets_its_figures_and_its_ledger_in_the_feed(shop):
    shop.learn("pip install pyyaml")
    shop.meet()
    figures, known = ("events", "learned", "reused", "characters"), conversations(shop)
    before, at = totals(shop, *figures), known[0].last_at - 0.001
    fields = {"provider": "codex", "model": "", "state": "ended", "ending": "answered"}
    call = Call(id="1", project=1, packet="k_1", at=at, reserved=1_500, **fields)
    with stopped_database(shop) as db:
        db.executemany(*ledger.save(call))
        go_back_before(db, "console")
        db.execute("ALTER TABLE events DROP was_spooled")
    assert (totals(shop, *figures, "tokens"), conversations(shop)) == ([*before, 1_500], known)
    assert [step.cause for step in timeline(shop, known[0].id).steps] == ["not kept"]
    *_, review, last = (item for item in replay(shop) if item.project)
    assert (review.text, last.seq) == ("k_1 answered, 1,500 tokens.", 4)
