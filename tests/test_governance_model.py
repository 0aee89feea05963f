"""Random decisions, imports, retries and crashes in the real supervisor, against a small model."""

import itertools
import json
import re
import time
import uuid
from dataclasses import dataclass, field

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from msgspec.structs import replace

from hardwon.bridges import hook_client
from hardwon.console.client import Client
from hardwon.protocol import wire
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.governance import Changes, Govern, ListWaiting, Receipt, Waiting
from hardwon.protocol.messages import Command, Dossier, Show
from hardwon.protocol.notes import AddNotes, Note, NotesAdded

from .faults import plant, start, strikes
from .lab import eventually

TOPICS = st.sampled_from(["LEDGER_BATCH", "QUEUE_DEPTH"])
READERS = st.sampled_from([("first", ""), ("first", "subagent"), ("second", "")])
CRASHES = (
    st.none()
    | st.none()
    | st.tuples(st.sampled_from(["crash", "kill"]), st.sampled_from(["before", "after"]))
)
STEPS = {
    "revise": ({"active", "disputed"}, "active"),
    "dispute": ({"active", "disputed"}, "disputed"),
    "dismiss": ({"disputed"}, "active"),
    "revoke": ({"active", "disputed"}, "revoked"),
    "restore": ({"revoked"}, "active"),
}
MOST_CRASHES = 4  # In one example. Each doubles the wait for the next restart.
NUMBERS = itertools.count(1000)


@dataclass
class Memory:
    id: str
    texts: list
    state: str = "active"
    decisions: int = 1


@dataclass
class Showing:
    revision: int
    told: set = field(default_factory=set)


def text_about(topic):
    return f"Keep {topic} at value{next(NUMBERS)} for the nightly export."


class Governance(RuleBasedStateMachine):
    def __init__(self, lab):
        super().__init__()
        self.shop = lab.project(uuid.uuid4().hex, git=False)
        self.client = Client(lab.data, str(self.shop.path))
        self.memories, self.showings, self.receipts = {}, {}, []
        self.crashes = 0
        plant(self.shop, "curator", "", "crash", times=0)

    def teardown(self):
        self.shop.lab.stop()  # So that no example inherits the back-off of another's crashes.

    def add(self, text, **note):
        request = AddNotes(notes=[Note(key="k", text=text, **note)], file="notes" * bool(note))
        return self.client.about_project(request, NotesAdded).ids.get("k")

    def send_once(self, message):
        deadline = time.monotonic() + 30
        connection = hook_client.connect(str(self.shop.lab.data), deadline, None)
        return hook_client.exchange(connection, message, deadline)

    def hook(self, reader, event, **fields):
        session, agent = reader
        payload = {
            "hook_event_name": event,
            "session_id": f"{self.shop.path}{session}",
            "agent_id": agent,
        }
        payload = json.dumps(payload | {"cwd": str(self.shop.path)} | fields).encode()
        message = hook_client.stamp(
            uuid.uuid4().hex, time.time(), time.time() + 30, "claude-code", event, payload
        )
        reply = self.send_once(message)
        return (
            json.loads(reply[1:])["hookSpecificOutput"]["additionalContext"]
            if reply[:2] == b"+{"
            else ""
        )

    def await_restarts(self):
        start(self.shop)
        self.client.about_project(ListWaiting(), Waiting)  # It is asked again until it answers.

    @initialize()
    def publish_first(self):
        self.publish("LEDGER_BATCH")
        self.act(("first", ""), "LEDGER_BATCH")

    @rule(topic=TOPICS)
    def publish(self, topic):
        if not (memory := self.memories.get(topic)):
            self.memories[topic] = Memory(self.add(text := text_about(topic)), [text])
        else:
            assert self.add(memory.texts[-1]) == (memory.id if memory.state == "active" else None)

    @rule(topic=TOPICS, data=st.data())
    def import_what_must_not_return(self, topic, data):
        if memory := self.memories.get(topic):
            for text in memory.texts[:-1] if memory.state == "active" else memory.texts:
                dress = data.draw(st.sampled_from([str, str.upper]))
                assert self.add(dress(text), title="Another title") is None

    @rule(
        topic=TOPICS,
        action=st.sampled_from(list(STEPS)),
        is_late=st.sampled_from([False, False, True]),
        crash=CRASHES,
        readers=st.lists(READERS, max_size=2),
    )
    def decide(self, topic, action, is_late, crash, readers):
        if not (memory := self.memories.get(topic)):
            return
        request = Govern(
            request_id=uuid.uuid4().hex,
            id=memory.id,
            action=action,
            reason=f"reason {next(NUMBERS)}",
            revision=len(memory.texts) - is_late,
        )
        if action == "revise":
            request = replace(request, changes=Changes(conclusion=text_about(topic)))
        sources, target = STEPS[action]
        if is_late or memory.state not in sources:
            with pytest.raises(HardwonError, match=f"{memory.id} is "):
                self.client.about_project(request, Receipt)
            return
        if crash and self.crashes < MOST_CRASHES:
            self.crashes += 1
            plant(self.shop, "curator", request.request_id, *crash)
            before = strikes(self.shop)
            with pytest.raises((HardwonError, ConnectionError)):
                command = Command(cwd=self.client.cwd, by="person", request=request)
                wire.decode_reply(self.send_once(wire.encode(command)), Receipt)
            assert strikes(self.shop) == before + 1
            self.await_restarts()
        receipt = self.client.about_project(request, Receipt)
        memory.texts += [request.changes.conclusion] * (action == "revise")
        memory.state, memory.decisions = target, memory.decisions + 1
        assert (receipt.state, receipt.revision) == (target, len(memory.texts))
        self.receipts.append((request, receipt))
        for reader in readers:
            self.act(reader, topic)

    @precondition(lambda self: self.receipts)
    @rule(data=st.data())
    def retry(self, data):
        request, receipt = self.receipts[data.draw(st.integers(0, len(self.receipts) - 1))]
        assert self.client.about_project(request, Receipt) == receipt

    @precondition(lambda self: self.crashes < MOST_CRASHES)
    @rule(
        reader=READERS,
        actor=st.sampled_from(["gateway", "retrieval"]),
        when=st.sampled_from(["before", "after"]),
    )
    def lose_an_event_to_a_crash(self, reader, actor, when):
        before, self.crashes = strikes(self.shop), self.crashes + 1
        plant(self.shop, actor, "unlucky", "crash", when if actor == "gateway" else "before")
        assert self.hook(reader, "UserPromptSubmit", prompt="An unlucky prompt.") == ""
        eventually(lambda: strikes(self.shop) > before)
        self.await_restarts()

    @rule(reader=READERS, topic=st.none() | TOPICS)
    def act(self, reader, topic):
        if topic:
            said = self.hook(reader, "UserPromptSubmit", prompt=f"Raise {topic}.")
        else:
            said = self.hook(reader, "PostToolUse", tool_name="Bash", tool_input={"command": "ls"})
        due = []
        for memory in self.memories.values():
            showing, revision = self.showings.get((reader, memory.id)), len(memory.texts)
            news = memory.state if memory.state != "active" else "revised"
            is_news = showing and (memory.state != "active" or showing.revision != revision)
            if is_news and (news, revision) not in showing.told:
                showing.told.add((news, revision))
                due.append((memory.id, news))
        assert sorted(re.findall(r"Notice: (\w+) \w+ (\w+)", said)) == sorted(due)

        memory, cards = self.memories.get(topic), re.findall(r"Keep \w+ at .*", said, re.IGNORECASE)
        if not memory or memory.state != "active":
            assert cards == []
            return
        showing = self.showings.get((reader, memory.id))
        holds_it = showing and showing.revision == len(memory.texts) and not showing.told
        assert cards == ([] if holds_it else memory.texts[-1:])
        self.showings[reader, memory.id] = Showing(len(memory.texts))

    @invariant()
    def no_revision_or_decision_is_lost_or_doubled(self):
        for memory in self.memories.values():
            stored = self.client.about_project(Show(id=memory.id), Dossier)
            assert [b.conclusion for b in (*stored.revisions, stored.memory.body)] == memory.texts
            assert (stored.memory.state, len(stored.history)) == (memory.state, memory.decisions)


def test_the_supervisor_agrees_with_the_model(lab):
    run_state_machine_as_test(
        lambda: Governance(lab),
        settings=settings(
            max_examples=15,
            stateful_step_count=40,
            suppress_health_check=list(HealthCheck),
            phases=[Phase.generate],
        ),
    )
