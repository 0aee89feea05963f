"""Hooks by the hundred, and the feed as its readers get it."""

import json
import time
import uuid
from itertools import takewhile

from hardwon.console.client import Client
from hardwon.console.feed.following import follow
from hardwon.protocol import wire
from hardwon.protocol.messages import Hook


def client_of(shop, **options):
    return Client(shop.lab.data, str(shop.path), **options)


def hook(chat, event, waits_s=30, ago_s=0, **fields):
    """As the hook client stamps it."""
    now_ms = int(time.time() * 1000)
    return Hook(
        id=uuid.uuid4().hex,
        at_ms=now_ms - ago_s * 1000,
        deadline_ms=now_ms + waits_s * 1000,
        host=chat.host,
        event=event,
        payload=json.dumps(chat.fields | {"hook_event_name": event} | fields).encode(),
    )


def send(chat, message):
    """Without a process for each."""
    return client_of(chat.project)._exchange(message, start=True)


def spool(chat, message):
    (folder := chat.project.lab.data / "spool").mkdir(exist_ok=True)
    (folder / f"{message.at_ms}-{message.id}.0").write_bytes(wire.encode(message))


def passing(chat, command, **timing):
    step = {
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "tool_use_id": uuid.uuid4().hex,
    }
    return hook(chat, "PostToolUse", tool_response={"stdout": "", "stderr": ""}, **step, **timing)


def burst(chat, commands, **timing):
    for command in commands:
        send(chat, passing(chat, command, **timing))


def replay(shop, project=None, since=0, after=""):
    shop.settle()
    return list(takewhile(bool, follow(client_of(shop), project, since, after)))
