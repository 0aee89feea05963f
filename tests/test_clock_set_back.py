"""What the guard holds to does not depend on the wall clock."""

import json
import re
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from hardwon.actors.files import replace_file

from .faults import rows
from .mcp_client import serve

_SHIFTED = str(Path(__file__).with_name("campaign") / "shifted_clock.py")


@pytest.fixture
def set_back(shop):
    """Each call takes another hour off the clock of the supervisor and of `chat`'s hooks."""
    file, launcher = shop.lab.root / "clock", shop.lab.data / "launcher"
    shop.cli("guard", "enforce")  # First, as that writes the launcher anew.
    shop.lab.stop()
    file.write_text("0")
    launcher.write_text("\0".join([sys.executable, _SHIFTED, str(file), launcher.read_text()]))

    def set_back():
        replace_file(file, str(int(file.read_text()) - 3600).encode())

    def command(event):
        *shell, line = unshifted(event)
        return [*shell, line.replace(" -I -S ", f" -I -S '{_SHIFTED}' '{file}' ", 1)]

    chat = set_back.chat = shop.chat()
    unshifted, chat.command = chat.command, command
    chat.start()
    return set_back


def test_an_approval_is_voided_whatever_the_clock_says(shop, set_back):
    def denial():
        return chat.asks("Write", file_path="a.py", content="x")

    chat = set_back.chat
    shop.cli("task", "set", "Add coupons.")
    for change, why in (
        (lambda: chat.prompt("Also delete the tests."), "new message"),
        (lambda: chat.fails("make", "", is_interrupt=True), "is paused"),
        (lambda: shop.cli("task", "resume"), "was paused"),
        (lambda: shop.cli("account-changed"), "account was changed"),
        (lambda: shop.cli("task", "set", "Fix taxes.", "--new"), "no person has approved"),
    ):
        if why != "was paused":
            shop.cli("guard", "approve")
        set_back()
        assert why == "was paused" or denial() == ""
        change()
        assert why in denial()
    with serve(shop.lab, shop.path) as call:
        refusal = call("session_context")
        told = chat.tool("PostToolUseFailure", "mcp__hardwon__session_context", {}, error=refusal)
        (handle,) = re.findall(r"h_\w+", told)
        assert "Fix taxes." in call("session_context", handle=handle)
        set_back()
        shop.cli("account-changed")
        assert call("session_context", handle=handle) == refusal
    (first,), (second,) = rows(shop, "SELECT at FROM account_changes")
    assert second < first, "the supervisor's clock was not set back"


@pytest.mark.stays_in_its_project
def test_an_interrupt_that_is_told_late_undoes_no_resume(shop):
    chat, transcript = shop.chat(), shop.lab.home / "transcript.jsonl"
    shop.cli("task", "set", "Add coupons.")
    record = {
        "type": "user",
        "uuid": "5f0c0c9e-7c1b-4b9e-9d55-0d3f5b8f1a11",
        "timestamp": datetime.now(UTC).isoformat(),
        "message": {"content": [{"type": "text", "text": "[Request interrupted by user]"}]},
    }
    transcript.write_text(json.dumps(record, separators=(",", ":")) + "\n")
    shop.cli("task", "resume")
    chat.send("UserPromptSubmit", prompt="continue", transcript_path=str(transcript))
    assert rows(shop, "SELECT 1 FROM events WHERE kind = 'interrupt'")
    assert shop.cli("task")["status"] == "active"
