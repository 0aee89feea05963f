"""The main story as Gemini CLI tells it."""

import json
from pathlib import Path

PAYLOADS = Path(__file__).parents[1] / "payloads/gemini-cli"


def conversations(project, scratch):
    def load(file):
        text = file.read_text(encoding="utf-8")
        for recorded, here in (("/home/dev/shop", project), ("/home/dev", scratch)):
            text = text.replace(recorded, json.dumps(str(here))[1:-1])
        payload = json.loads(text)
        return payload["hook_event_name"], payload

    numbers = ("01", "02", "05", "08", "11", "13", "14")
    return [[load(file) for number in numbers for file in PAYLOADS.glob(f"{number}-*.json")]]


def context(event, reply):
    if not reply:
        return ""
    assert event in ("BeforeAgent", "AfterTool")
    text = json.loads(reply)["hookSpecificOutput"]["additionalContext"]
    assert json.loads(reply) == {
        "hookSpecificOutput": {"hookEventName": event, "additionalContext": text}
    }
    return text
