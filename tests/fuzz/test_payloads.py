"""What hooks send: through a bridge alone, and through the whole supervisor."""

import json
import time
import uuid

import msgspec
import pytest
from hypothesis import note

from hardwon.actors.gateway.cleaning import clean
from hardwon.actors.gateway.recorder import text_of
from hardwon.bridges import hook_client
from hardwon.bridges.hosts import HOSTS
from hardwon.protocol.errors import UnreadablePayload
from hardwon.protocol.events import Observation
from hardwon.protocol.messages import Hook
from hardwon.protocol.tasks import ToolCall

from ..stories import story_of
from . import fuzz, spoil_json, spoil_lines, time_limit
from .supervisor import assert_unharmed, exchange

pytestmark = time_limit


@pytest.mark.parametrize("host", list(HOSTS))
def test_a_payload_is_translated_alike_each_time_or_called_unreadable(tmp_path, redactor, host):
    bridge, told = HOSTS[host], story_of(host).conversations(tmp_path / "shop", tmp_path)
    hooks = [hook for conversation in told for hook in conversation]
    transcripts = {file: file.read_bytes() for file in tmp_path.rglob("*.jsonl")}

    @fuzz(120)
    def _(rng):
        event, recorded = rng.choice(hooks)
        note(payload := spoil_json(rng, recorded))
        if transcripts and rng.random() < 0.3:  # Some of what a hook reports is only there.
            file, whole = rng.choice(list(transcripts.items()))
            note(file.write_bytes(spoilt := spoil_lines(rng, whole)) and spoilt)
            payload = json.dumps(recorded).encode()
        hook = Hook(id="", at_ms=0, deadline_ms=0, host=host, event=event, payload=payload)
        try:
            seen = bridge.translate(event, text_of(hook))
            assert seen == bridge.translate(event, text_of(hook))
            intent = bridge.intent(text_of(hook)) if bridge.guard_event else None
        except UnreadablePayload:
            return
        seen = [msgspec.structs.replace(o, activity=clean(o.activity, redactor)) for o in seen]
        # A value of the wrong type would be stored, and then fail each actor that reads it.
        shape = tuple[list[Observation], ToolCall | None]
        assert msgspec.json.decode(msgspec.json.encode((seen, intent)), type=shape)[0] == seen


def test_no_conversation_crashes_an_actor(shop):
    shop.remember("Run check.py before the tests.", "--on", "check.py")
    shop.cli("guard", "observe")
    told = [
        (host, conversation)
        for host in HOSTS
        for conversation in story_of(host).conversations(shop.path, shop.lab.home)
    ]

    @fuzz(8)
    def _(rng):
        host, hooks = rng.choice(told)
        own = f"{rng.getrandbits(32):x}"  # Or each call would be taken for a repeat.
        for event, recorded in hooks:
            if session := next(filter(recorded.get, ("session_id", "session")), None):
                recorded = recorded | {session: own}
            is_spoilt = rng.random() < 0.5
            payload = spoil_json(rng, recorded) if is_spoilt else json.dumps(recorded).encode()
            note((host, event, payload))
            now = time.time()
            request = hook_client.stamp(uuid.uuid4().hex, now, now + 30, host, event, payload)
            reply = exchange(shop.lab, request)
            # Where the guard cannot read a call it says so, and the client decides.
            assert reply[:1] == b"+" or event == HOSTS[host].guard_event, reply
            if reply[:1] == b"+" and event != HOSTS[host].guard_event:
                story_of(host).context(event, reply[1:])
        assert_unharmed(shop)

    for command in (["why"], ["stumbles"], ["search", "check"], ["export"], ["status"]):
        shop.text(*command)
