"""What every bridge must do, tried with each conversation of its host's story."""

import copy
import json
import os
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwon.bridges.hosts import HOSTS
from hardwon.bridges.settings.files import Draft
from hardwon.console.install.hook_command import setup_for
from hardwon.protocol.errors import UnreadablePayload
from hardwon.protocol.events import Event, Observation, Ran
from hardwon.protocol.messages import PROBE
from hardwon.protocol.tasks import Intent

from .lab import Lab, Project
from .stories import story_of

ODD = """it's $mine, "路径" `x` 100%"""
MAIN_STORY = ["prompt", "failure", "edit", "success", "stop"]


def all_conversations():
    with tempfile.TemporaryDirectory() as folder:
        told = {h: story_of(h).conversations(Path(folder, "shop"), Path(folder)) for h in HOSTS}
    return [(host, number) for host in told for number in range(len(told[host]))]


each_host = pytest.mark.parametrize("host", list(HOSTS))
each_conversation = pytest.mark.parametrize(("host", "number"), all_conversations())


class Telling(NamedTuple):
    """A conversation in a new project, through the client that `install` put in place."""

    host: str
    project: Project
    hooks: list[tuple[str, dict]]

    @classmethod
    def begin(cls, lab, host, number):
        project = Project(lab, lab.root / "shop")
        project.path.mkdir()
        lab.git(project.path, "init", "-q")
        lab.ok("install", host)
        project.status()  # On a busy machine a hook gives up before a new supervisor is ready.
        return cls(host, project, story_of(host).conversations(project.path, lab.home)[number])

    def send(self, event, payload):
        lab = self.project.lab
        done = subprocess.run(
            [*setup_for(lab.data, self.host).clients[0], event],
            input=payload if isinstance(payload, bytes) else json.dumps(payload).encode(),
            env=lab.env,
            capture_output=True,
            timeout=30,
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return story_of(self.host).context(event, done.stdout)

    def tell(self):
        return [self.send(event, payload) for event, payload in self.hooks]

    def failure(self):
        """The number of the hook that first reports it, and that report."""
        return next(
            (number, seen)
            for number, hook in enumerate(self.hooks)
            for seen in translate(self.host, *hook)
            if isinstance(seen.activity, Ran)
        )

    def journal(self):
        status = self.project.settle()
        assert (status.troubles, status.set_aside) == ({}, 0)
        with closing(sqlite3.connect(self.project.lab.data / "hardwon.db")) as db:
            rows = db.execute("SELECT body, conflicted FROM events ORDER BY at, seq").fetchall()
        assert not any(conflicted for _, conflicted in rows)
        return [msgspec.json.decode(body, type=Event) for body, _ in rows]


def translate(host, event, payload):
    return HOSTS[host].translate(event, json.dumps(payload))


def outline(events):
    steps = (e.outcome if e.activity.kind == "command" else e.activity.kind for e in events)
    return [step for step in steps if step in (*MAIN_STORY, "unknown")]


def work(events):
    return [event for event in events if event.activity.kind in ("command", "edit")]


def at_home(lab):
    """For a bridge that is called in this process, and must not see the real user's folders."""
    return mock.patch.dict(os.environ, lab.env, clear=True)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def telling(lab, host, number):
    return Telling.begin(lab, host, number)


@pytest.fixture
def hooks(tmp_path, host, number):
    return story_of(host).conversations(tmp_path / "shop", tmp_path)[number]


@each_conversation
def test_the_story_is_recorded_once_and_in_silence(telling):
    assert not any(telling.tell())
    events = telling.journal()
    assert outline(events)[:5] == MAIN_STORY
    assert {(e.host, e.place.checkout) for e in events} == {
        (telling.host, str(telling.project.path))
    }
    failed, _, passed, *_ = work(events)
    assert failed.activity.command == passed.activity.command and failed.fault
    assert "[hardwon]" not in str(events)

    _, failure = telling.failure()
    if failure.call:  # Where the host names no call, a repeat cannot be told from another run.
        telling.tell()
        assert work(telling.journal()) == work(events)
    assert telling.project.status().lost == {}


@each_conversation
def test_a_note_on_the_fault_reaches_the_model_at_that_hook_or_the_next(telling):
    at, failure = telling.failure()
    ran = failure.activity
    note = {"key": "k", "title": "Zebra", "text": "Feed the zebra first.", "error": ran.output}
    id_ = telling.project.load(note | {"command": ran.command})["k"]
    contexts = telling.tell()
    assert id_ not in "".join(contexts[:at]) and id_ in "".join(contexts[at : at + 2])


@each_conversation
def test_what_does_not_parse_is_counted_and_harms_nothing(telling):
    at, _ = telling.failure()
    event, payload = telling.hooks[at]
    broken = [b"", b"\xff\x00", b"[]", b"7", b"[" * 100_000, json.dumps(payload).encode()[:-9]]
    assert [telling.send(event, each) for each in broken] == [""] * len(broken)
    assert telling.journal() == []
    assert telling.project.status().lost == {"unreadable": len(broken)}
    telling.tell()
    assert outline(telling.journal())[:5] == MAIN_STORY


@each_conversation
def test_unknown_fields_and_events_are_ignored(host, hooks):
    for event, payload in hooks:
        seen = translate(host, event, payload)
        assert translate(host, event, payload | {"novel": [{"a": None}]}) == seen
        renamed = {name: "Novel" if value == event else value for name, value in payload.items()}
        assert translate(host, "Novel", renamed) == []
    assert story_of(host).context("Novel", HOSTS[host].reply("Novel", "")) == ""


@each_conversation
def test_a_card_is_only_offered_where_the_host_takes_it(host, hooks):
    bridge, card = HOSTS[host], '[hardwon] Try "a\\b".\n  路径'
    hearing = {event for event, _ in hooks if bridge.hears(event)}
    assert hearing
    for event in hearing:
        assert card in story_of(host).context(event, bridge.reply(event, card))


JUNK = st.sampled_from(
    [None, True, -1, 2**70, 1e308, "", "\0", "/", "..", "x" * 5_000, [], [None], {}, {"": []}]
)


def slots(value):
    """Each place in a payload, as the container and the key."""
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from slots(value[key])


@each_conversation
def test_a_mutated_payload_is_translated_or_called_unreadable(host, hooks):
    @settings(max_examples=300)
    @given(st.sampled_from(hooks), st.data())
    def check(hook, data):
        event, payload = copy.deepcopy(hook)
        for _ in range(data.draw(st.integers(1, 3))):
            container, key = data.draw(st.sampled_from(list(slots(payload)) or [({0: 0}, 0)]))
            if data.draw(st.booleans()):
                container[key] = copy.deepcopy(data.draw(JUNK))
            else:
                del container[key]
        try:
            seen = translate(host, event, payload)
            is_guarded = event == HOSTS[host].guard_event
            intent = HOSTS[host].intent(json.dumps(payload)) if is_guarded else None
        except UnreadablePayload:
            return
        # A value of the wrong type would be stored, and then fail each actor that reads it.
        shape = tuple[list[Observation], Intent | None]
        assert msgspec.json.decode(msgspec.json.encode((seen, intent)), type=shape)[0] == seen

    check()


@each_host
def test_installing_twice_changes_nothing_and_uninstalling_leaves_no_trace(lab, host):
    (lab.home / "notes.txt").write_text("mine")
    before = contents(lab.home)
    lab.ok("install", host)
    once = contents(lab.home)
    assert any(b"knowledge_search" in (content or b"") for content in once.values())
    assert "already" in lab.ok("install", host) and contents(lab.home) == once
    lab.ok("uninstall", host)
    assert contents(lab.home) == before
    with at_home(lab):
        assert HOSTS[host].installed_hook(Draft(), None) == []


@each_host
def test_an_install_for_one_project_is_undone_or_refused(lab, host):
    shop = Project(lab, lab.root / "shop")
    shop.path.mkdir()
    lab.git(shop.path, "init", "-q")
    before = contents(shop.path) | contents(lab.home)
    done = lab.run("install", host, "--project", cwd=shop.path)
    if done.returncode:
        assert done.returncode == 1 and "project" in done.stderr and done.stderr.count("\n") == 1
    else:
        with at_home(lab):
            assert HOSTS[host].installed_hook(Draft(), shop.path)
            assert HOSTS[host].installed_hook(Draft(), None) == []
        shop.text("uninstall", host, "--project")
    assert contents(shop.path) | contents(lab.home) == before


@each_host
def test_the_installed_hook_runs_from_odd_folders(tmp_path, host):
    (root := tmp_path.resolve() / ODD).mkdir()
    lab = Lab(root)
    try:
        with at_home(lab):
            lab.ok("install", host)
            lab.ok("status")
            argv = HOSTS[host].installed_hook(Draft(), None)
        done = subprocess.run(
            argv, input=PROBE + b"7", env=lab.env, capture_output=True, timeout=30
        )
        assert (done.returncode, done.stdout.strip()) == (0, PROBE + b"7")
        lab.ok("uninstall", host)
        assert contents(lab.home) == {}
    finally:
        lab.close()


@each_conversation
def test_the_story_is_recorded_in_odd_folders(tmp_path, host, number):
    # Without double quotes, which a recording would need escaped at each depth of its JSON.
    (root := tmp_path.resolve() / ODD.replace('"', "")).mkdir()
    lab = Lab(root)
    try:
        with at_home(lab):
            telling = Telling.begin(lab, host, number)
            telling.tell()
            assert outline(telling.journal())[:5] == MAIN_STORY
    finally:
        lab.close()
