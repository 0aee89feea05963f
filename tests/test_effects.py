"""Shown, declared used, and what followed: each is counted on its own, and only what was seen."""

import random
import re
import time
from contextlib import closing

import pytest
from msgspec.structs import astuple, replace

from hardwon.actors.capture.actor import Capture
from hardwon.actors.gateway.verdict import judge
from hardwon.protocol import events as e
from hardwon.protocol.memory import Body, Draft, Source
from hardwon.protocol.messages import DeclareUse
from hardwon.protocol.packs import Pack, Shown
from hardwon.storage import (
    curation,
    effects,
    failures,
    journal,
    packs,
    retention,
    showings,
    whole_projects,
)
from hardwon.storage.opening import prepare

from .feed_lab import client_of, hook, passing, send, spool
from .lab import AS_AGENT, ids, missing
from .schemas import go_back_before
from .test_insight import DAY, stopped_database
from .web_lab import console_of

NOW = time.time()
NONE = (0, 0, 0, None)  # Failures, passed, no pass seen, median calls.


def ran(command, output="", code=0):
    command = e.Ran(command=command, output=output, exit_code=code)
    return replace(command, verdict=judge(command))


YAML, TOML = ran("python app.py", missing("yaml"), 1), ran("python app.py", missing("toml"), 1)
PASS, INSTALL, READ = ran("python app.py"), ran("pip install pyyaml"), e.Read(path="/shop/app.py")


class Store:
    """Capture on a real database, with no supervisor around it."""

    def __init__(self, db):
        self.db, self.clock, self.capture = db, NOW - 600, Capture(None, None, None)

    def write(self, *statements):
        for statement in statements:
            self.db.executemany(*statement)

    def event(self, activity, conversation="codex:1", project=1, **fields):
        self.clock += 1
        place = e.Place(project=project, checkout="/shop")
        fields = {"at": self.clock, "host": "codex", "cwd": "/shop"} | fields
        return e.Event(conversation=conversation, place=place, activity=activity, **fields)

    def append(self, event):
        sql, (row,) = journal.append(event, str(event.at), "", None)
        return replace(event, seq=self.db.execute(sql, row).fetchall()[0][0])

    def learn(self, *events):
        self.write(*self.capture._effects(self.db, [event.seq for event in events]))

    def does(self, *activities, **fields):
        events = [self.append(self.event(activity, **fields)) for activity in activities]
        self.learn(*events)
        return events[-1]

    def fix_for(self, failure):
        source = Source(label="1", evidence="tool_success", at=0)
        key, body = failure.verdict.fault.key, Body(kind="fix", title="A fix")
        fields = {"tier": "recovery", "origin": "agent", "body": body, "source": source}
        self.write(*curation.add(1, [Draft(fingerprint=key, fault=key, **fields)]))
        return self.db.execute("SELECT id FROM memories WHERE fault = ?", (key,)).fetchone()[0]

    def show(self, event, memory, form="card", carrying=()):
        """As the gateway writes it down, here only after capture has read the event."""
        fields = {"key": "", "revision": 1, "title": "", "characters": 1, "why": ""}
        pack = Pack(at=event.at + 0.01, shown=[Shown(memory=memory, form=form, **fields)])
        self.write(
            *showings.record(event, pack),
            packs.keep(event, pack, "own"),
            packs.carry(carrying, event),
            failures.note_answer(event, [*carrying, event], pack),
        )

    def groups(self, days=90, project=1):
        """With a card, without one, and with one that came later."""
        followed = effects.in_last_days(self.db, project, days, NOW).followed
        return [astuple(group) for group in astuple(followed)[1:]]


@pytest.fixture
def store(tmp_path):
    with closing(prepare(tmp_path / "hardwon.db")) as db:
        db.execute("PRAGMA synchronous = OFF")
        yield Store(db)


@pytest.mark.parametrize(
    ("steps", "figures"),
    [
        ([YAML, INSTALL, PASS], (1, 1, 0, 2)),
        ([YAML, READ, e.Prompted(text="Go on."), YAML, INSTALL, PASS, READ], (1, 1, 0, 4)),
        ([YAML, PASS, YAML, INSTALL, PASS, YAML, YAML], (3, 2, 1, 1.5)),
        ([YAML, INSTALL, TOML, READ, PASS], (2, 2, 0, 3)),
        ([YAML, INSTALL, ran("python other.py")], (1, 0, 1, None)),
        ([YAML, ran("python sync.py", missing("yaml"), 1), INSTALL, PASS], (1, 1, 0, 3)),
        ([ran("python app.py", "", 1), PASS], NONE),  # No card could be for it.
        ([YAML, *[INSTALL] * 120, PASS], (1, 0, 1, None)),
        ([YAML, *[INSTALL] * 120, YAML, PASS], (2, 1, 1, 1)),
    ],
)
def test_a_stretch_runs_from_the_first_failure_with_a_fault_to_its_pass(store, steps, figures):
    store.does(*steps)
    assert store.groups() == [NONE, figures, NONE]


def test_the_figures_do_not_depend_on_the_order_of_arrival_or_on_repeats(store):
    rng, found = random.Random(9), set()
    for number in range(1, 60, 2):
        steps = rng.choices([YAML, YAML, TOML, PASS, PASS, INSTALL, READ], k=10)
        store.does(*steps, conversation=f"codex:{number}", project=number)
        late = [store.event(step, f"codex:{number + 1}", number + 1) for step in steps]
        rng.shuffle(late)
        while late:
            size = rng.randint(1, 3)
            batch, late = [store.append(event) for event in late[:size]], late[size:]
            store.learn(*batch)
            store.learn(*batch)
        assert store.groups(project=number + 1) == store.groups(project=number), steps
        found.add(store.groups(project=number)[1])
    assert len(found) > 10


def test_each_agent_has_its_own_calls_cards_and_passes_and_a_transcript_has_none(store):
    store.show(store.does(YAML), store.fix_for(YAML))
    store.does(e.Delegated(task="Mend it."))
    store.does(YAML, READ, READ, INSTALL, PASS, agent="a1")
    assert store.groups() == [(1, 0, 1, None), (1, 1, 0, 4), NONE]
    store.does(PASS)
    store.does(YAML, INSTALL, PASS, YAML, conversation="codex:old", batch="b_1")
    assert store.groups() == [(1, 1, 0, 2), (1, 1, 0, 4), NONE]


def test_only_a_card_for_that_fault_that_is_in_the_context_counts(store):
    fix, other = store.fix_for(YAML), store.fix_for(TOML)
    for n, shown in enumerate([(None, "card"), (other, "card"), (fix, "stale"), (fix, "hint")]):
        store.show(store.does(YAML, conversation=f"codex:no {n}"), *shown)
    assert store.groups() == [NONE, (4, 0, 4, None), NONE]

    store.show(store.does(e.Prompted(text="Is yaml missing?")), fix)
    # Capture lags, and sees the failure only after the card has left the context.
    events = [store.append(store.event(step)) for step in (YAML, PASS, e.Compacted(), YAML)]
    store.write(showings.drop_from_context(events[2]))
    store.learn(*events)
    assert store.groups() == [(1, 1, 0, 1), (5, 0, 5, None), NONE]
    store.show(store.does(READ, YAML), fix)
    store.does(PASS)
    assert store.groups() == [(1, 1, 0, 1), (4, 0, 4, None), (1, 1, 0, 3)]


def test_a_card_is_in_time_at_the_first_hook_that_takes_text_but_not_with_the_pass(store):
    fix, failure = store.fix_for(YAML), store.does(YAML)
    store.show(store.does(READ), fix, carrying=[failure])
    store.show(store.does(YAML, PASS, conversation="codex:2"), fix)
    assert store.groups() == [(1, 0, 1, None), (1, 1, 0, 1), NONE]


def test_the_sums_go_by_the_day_of_the_failure_outlive_events_and_follow_their_project(store):
    store.does(YAML, at=NOW - 10 * DAY)
    store.does(PASS)
    for project in (1, 2):
        store.does(YAML, INSTALL, PASS, conversation=f"codex:p{project}", project=project)
    assert (store.groups(7)[1], store.groups(30)[1]) == ((1, 1, 0, 2), (2, 2, 0, 1.5))
    whole_projects.merge_project(store.db, 2, into=1)
    store.write(*retention.remove("events", range(1, 9)))
    assert store.db.execute("SELECT * FROM failures").fetchall() == []
    assert store.groups(30)[1] == (3, 3, 0, 2)
    whole_projects.delete_project(store.db, 1)
    assert store.groups() == [NONE] * 3


def groups(shop):
    shop.settle()
    return [astuple(group) for group in astuple(client_of(shop).status(7).effects.followed)[1:]]


def test_status_and_the_overview_keep_the_three_apart(shop):
    assert "What followed      no failure" in shop.text("status")
    shop.learn("ls", "pip install pyyaml")
    chat, hurried = shop.chat(), shop.chat()
    (fix,) = ids(chat.fails("python app.py", missing("yaml")))
    late = passing(chat, "ls")
    chat.passes("pip install pyyaml")
    chat.passes("python app.py")
    conversation = f"claude-code:{chat.fields['session_id']}"
    client_of(shop, conversation=conversation).about_project(DeclareUse(id=fix, revision=1), int)
    failure = {"tool_name": "Bash", "tool_input": {"command": "python app.py"}, "tool_use_id": "1"}
    error = f"Exit code 1\n{missing('yaml')}"
    send(hurried, hook(hurried, "PostToolUseFailure", waits_s=0, error=error, **failure))
    assert groups(shop) == [(1, 1, 0, 2), (2, 1, 1, 3), NONE]
    spool(chat, late)
    assert groups(shop)[0] == (1, 1, 0, 3)

    seen = shop.cli("status", "--days", "30", **AS_AGENT)["effects"]
    assert (seen["days"], seen["shown"], seen["declared_used"]) == (30, 1, 1)
    assert seen["followed"]["counted_since"] is None and shop.status().effects is None
    text = shop.text("status")
    assert re.search(r"with a card +1 +0 +1 +3\n +without a card +2 +1 +1 +3\n", text)
    assert "different failures" in text and "`hardwon eval`" in text
    assert shop.lab.run("status", "--days", "0").returncode == 2
    with console_of(shop) as console:
        for language, name in (("en", "without a card"), ("zh", "无卡片")):
            page = console.request("/", lang=language)[1]
            assert f"{name}</th><td>2</td><td>1</td><td>1</td><td>3</td>" in page

    shop.cli("forget", fix, "--yes")
    assert groups(shop) == [(1, 1, 0, 3), (2, 1, 1, 3), NONE]


def test_a_contradicted_call_is_no_failure_and_no_pass(shop):
    chat = shop.chat()
    for call in ("first", "second"):
        chat.fails("python app.py", missing("yaml"), call=call)
    chat.passes("python app.py", call="third")
    assert groups(shop)[1] == (1, 1, 0, 2)
    chat.passes("python app.py", call="first")
    assert groups(shop)[1] == (1, 1, 0, 1)
    chat.fails("python app.py", missing("yaml"), call="third")
    assert groups(shop)[1] == (1, 0, 1, None)


def test_work_from_before_the_counting_is_not_shown_as_none(shop):
    shop.learn("pip install pyyaml")
    chat = shop.chat()
    chat.fails("python app.py", missing("yaml"))
    with stopped_database(shop) as db:
        go_back_before(db, "effects")
    shop.status()
    chat.passes("python app.py")  # To count only the old failures that pass would flatter.
    assert groups(shop) == [NONE] * 3
    assert re.search(r"Shown +1 card\n.*\n.*counted only since \d{4}-", shop.text("status"))
    assert shop.lab.project("new").cli("status")["effects"]["followed"]["counted_since"] is None
