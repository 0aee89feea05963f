"""The frame and the messages in it, as a client reads them and as the supervisor does."""

import json
import socket
import sys
import time
from contextlib import closing, suppress

import pytest
from hypothesis import note
from msgspec import inspect, msgpack

from hardwon.bridges import hook_client
from hardwon.protocol import messages, wire
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.news import Backlog
from hardwon.protocol.notes import NotesAdded

from ..lab import eventually, ids
from . import FLOATS, NUMBERS, TEXTS, fuzz, spoil_bytes, time_limit
from .supervisor import assert_unharmed, connect, exchange

pytestmark = [
    *time_limit,
    pytest.mark.skipif(sys.platform == "win32", reason="it writes to Unix sockets"),
]

# These would start a program, read the files that they name, or call an address.
ACT_OUTSIDE = {
    "EnableAdmin",
    "ReviewBatch",
    "StartBatch",
    "CheckSkill",
    "RepairSkill",
    "PromoteSkill",
}
REQUESTS = [
    each
    for each in inspect.type_info(messages.ProjectRequest).types
    if each.cls.__name__ not in {*ACT_OUTSIDE, "Pause"}
]


def frame(protocol, body):
    return (
        b"\0SP\0\0" + protocol + b"\0\0\x01" + (len(body) + 4).to_bytes(8) + b"\x80\0\0\x01" + body
    )


def some(rng, kind, texts):
    """A value of that type, as it is sent."""
    many = range(rng.choice([0, 1, 1, 3]))
    match kind:
        case inspect.StructType():
            wanted = (f for f in kind.fields if f.required or rng.random() < 0.5)
            tag = {kind.tag_field: kind.tag} if kind.tag_field else {}
            return tag | {f.encode_name: some(rng, f.type, texts) for f in wanted}
        case inspect.UnionType():
            return some(rng, rng.choice(kind.types), texts)
        case inspect.LiteralType():
            return rng.choice(kind.values)
        case inspect.CollectionType():
            return [some(rng, kind.item_type, texts) for _ in many]
        case inspect.TupleType():
            return [some(rng, each, texts) for each in kind.item_types]
        case inspect.DictType():
            key, value = kind.key_type, kind.value_type
            return {some(rng, key, texts): some(rng, value, texts) for _ in many}
        case inspect.Metadata():
            return some(rng, kind.type, texts)
        case inspect.StrType():
            return rng.choice(rng.choice([texts, texts, TEXTS]))
        case inspect.IntType():
            return rng.choice(rng.choice([[1, 2, 3], NUMBERS]))
        case inspect.FloatType():
            return rng.choice([*FLOATS, time.time(), float("inf"), float("nan")])
        case inspect.BoolType():
            return rng.random() < 0.5
    return None


def test_a_reply_is_read_or_refused_by_the_documented_error():
    note_added = NotesAdded(ids={"a": "m_1"}, without_signature=[], withheld={})
    replies = [wire.done(note_added), wire.failed(HardwonError("没有.")), b"+" + b"x" * 70_000]

    @fuzz(120)
    def _(rng):
        body = rng.choice(replies)
        is_whole = rng.random() < 0.1
        note(sent := frame(b"\x31", body) if is_whole else spoil_bytes(rng, frame(b"\x31", body)))
        ours, theirs = socket.socketpair()
        with theirs, suppress(*() if is_whole else (ConnectionError,)):
            theirs.setblocking(False)
            theirs.send(sent)
            theirs.shutdown(socket.SHUT_WR)
            reply = hook_client.exchange(ours, b"request", time.monotonic() + 60)
            assert reply == body or not is_whole
            with suppress(HardwonError):
                wire.decode_reply(reply, NotesAdded)


def test_no_request_crashes_an_actor(shop):
    shop.learn("pip install pyyaml")
    (chat := shop.chat()).prompt("Always run the tests with pytest.")
    conversation = f"claude-code:{chat.fields['session_id']}"
    texts = [*ids(shop.meet()), shop.remember("The replica lags."), conversation, str(shop.path)]
    texts += ["pytest", "Run the tests with pytest.", "claude-code", "r1"]
    stop = json.dumps(chat.fields | {"hook_event_name": "Stop"}).encode()
    hook = hook_client.stamp("1", time.time(), 0, "claude-code", "Stop", stop)

    def command(request, by="person", cwd=str(shop.path), **more):
        return {"type": "command", "cwd": cwd, "by": by, "request": request} | more

    def ask(request):
        note(request)
        assert b"hardwon.log" not in (reply := exchange(shop.lab, request)), reply

    @fuzz(300)
    def _(rng):
        request = some(rng, rng.choice(REQUESTS), texts)
        if request.get("action") == "forget":  # The supervisor would leave, to erase.
            return
        by = rng.choice(["person", "person", "agent", "admin"])
        ask(msgpack.encode(command(request, by, conversation=rng.choice(["", conversation]))))

    @fuzz(60)
    def _(rng):
        status = command({"type": "get_status"}, cwd=rng.choice([*TEXTS, str(shop.path)]))
        stamped = some(rng, inspect.type_info(messages.Hook), texts)
        stamped |= {"host": "claude-code", "payload": stop}
        backlog = some(rng, inspect.type_info(Backlog), texts)
        request = msgpack.encode(rng.choice([status, stamped, backlog]) | {"novel": [1]})
        ask(spoil_bytes(rng, request) if rng.random() < 0.5 else request)
        with closing(connect(shop.lab)) as connection, suppress(ConnectionError):
            note(sent := spoil_bytes(rng, frame(b"\x30", hook)))
            connection.sendall(sent)

    (spool := shop.lab.data / "spool").mkdir(exist_ok=True)

    @fuzz(30)
    def _(rng):
        (new := shop.lab.root / "new").write_bytes(spoil_bytes(rng, b"\x88\xa1n\x90" + hook[1:]))
        new.rename(spool / f"{rng.getrandbits(64)}.0")

    eventually(lambda: shop.status() and not shop.lab.spooled(), limit_s=600)
    assert_unharmed(shop)
