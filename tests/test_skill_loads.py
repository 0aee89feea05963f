"""How each host tells of a skill that it loads, and which loads count as showings."""

import json
import shutil
import time

import pytest

from hardwon.actors.curator.skills.files import bring_in_line
from hardwon.bridges.hosts import HOSTS
from hardwon.protocol.events import Loaded, Prompted
from hardwon.storage import projects

from .faults import rows
from .lab import eventually
from .skill_folders import commit, loads, promote, revise, store_of

FOLDER = "/work/shop/.agents/skills/ship"
BASE = f"Base directory for this skill: {FOLDER}"
DECOY = "Base directory for this skill: /elsewhere"
FILE = ".agents/skills/ship/SKILL.md"


def told(host, event, **fields):
    where = {"session_id": "s", "session": "s", "cwd": "/work/shop", "call": "c"}
    payload = json.dumps(where | {"hook_event_name": event} | fields)
    return [seen.activity for seen in HOSTS[host].translate(event, payload)]


def test_a_skill_tool_is_a_load_unless_it_failed():
    loaded = [Loaded(name="ship", folder=FOLDER)]

    def gemini(**response):
        call = {"tool_name": "activate_skill", "tool_input": {"name": "ship"}}
        return told("gemini-cli", "AfterTool", **call, tool_response=response)

    shown = f"Skill **ship** activated. Resources loaded from `{FOLDER}`:\n\nShowing up to 200"
    assert (gemini(returnDisplay=shown), gemini(error={"message": "Not found"})) == (loaded, [])

    def dsh(**more):
        result = {"content": [{"type": "text", "text": f"<skill_resources>\n{BASE}\n{DECOY}"}]}
        return told("dsh", "after-tool", tool="skill", input={"name": "ship"}, result=result | more)

    assert (dsh(), dsh(isError=True)) == (loaded, [])

    def opencode(**state):
        return told("opencode", "after-tool", tool="skill", state=state)

    assert opencode(input={"name": "ship"}, output=f"{DECOY}\n{BASE}\n") == loaded
    assert opencode(input={"id": "ship"}, content=[{"type": "text", "text": BASE}]) == loaded
    assert opencode(input={"name": "ship"}, error="ripgrep execution failed") == []


def test_in_claude_code_the_users_own_skill_hides_the_projects(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    call = {"tool_name": "Skill", "tool_input": {"skill": "ship"}}
    assert told("claude-code", "PostToolUse", **call) == [Loaded(name="ship")]
    for event in ("PreToolUse", "PostToolUseFailure"):
        assert told("claude-code", event, **call) == []
    (own := tmp_path / "skills/ship").mkdir(parents=True)
    (own / "SKILL.md").touch()
    assert told("claude-code", "PostToolUse", **call) == [Loaded(name="ship", folder=str(own))]


def test_a_skill_that_opencode_puts_in_a_prompt_is_not_the_users_words():
    text = f"Never ship on Friday.\n\n\n{BASE}\nRelative paths in this skill are so.\n\n现在 go"
    assert told("opencode", "prompt", text=text) == [
        Loaded(name="ship", folder=FOLDER),
        Prompted(text="/ship 现在 go"),
    ]


@pytest.mark.parametrize(
    ("host", "prompt", "names"),
    [
        ("claude-code", "/ship now", ["ship"]),
        ("claude-code", "please /ship", []),
        ("claude-code", "/ship/app.py fails", []),
        ("codex", "请用$ship部署, and `$pack-up`", ["ship", "pack-up"]),
        ("codex", "/ship", []),
        ("dsh", "/pack, 请/tag then /ship", ["ship"]),
        ("gemini-cli", "/ship", []),
    ],
)
def test_what_a_prompt_loads(host, prompt, names):
    assert [each.name for each in HOSTS[host].skills_called(prompt)] == names


def use_skill(chat, name="ship", call=None):
    return chat.tool("PostToolUse", "Skill", {"skill": name}, call, tool_response={"success": True})


def test_only_a_load_of_this_projects_unedited_skill_counts(shop):
    chat, codex, other = shop.chat(), shop.codex(), shop.lab.project("other")
    shop.status(), other.status()
    ship = promote(shop, "ship")
    promote(other, "pack")
    shutil.copytree(other.path / ".claude", shop.path / ".claude", dirs_exist_ok=True)

    use_skill(chat, "pack")
    chat.prompt("Is /ship any good?")
    codex.prompt(f"Try $shipping, or [$ship]({shop.lab.home}/ship/SKILL.md)")
    codex.runs(f"ls {FILE}; grep -c a {FILE}; cat {FILE} > copy.md; sed -i s/§// {FILE}", "", 0)
    assert loads(shop) == []

    for _ in range(2):
        use_skill(chat, call="the same")
    chat.prompt("/ship now")
    chat.tool("PostToolUse", "Read", {"file_path": str(shop.path / FILE)})
    codex.prompt(f"Use [$ship]({shop.path / FILE}), I mean $ship")
    codex.runs("cd .agents/skills/ship && sed -n '1,200p' SKILL.md | head", "---", 0)
    assert loads(shop) == [(ship, 1)] * 5

    shop.write(FILE, (shop.path / FILE).read_text() + "And wave.")
    codex.prompt("Again, $ship")
    assert len(loads(shop)) == 5

    shop.cli("revoke", ship, "--reason", "It ships too early.")
    assert f"Notice: {ship} was revoked" in chat.passes("true")
    assert "Notice" not in shop.chat().passes("true")


def test_a_spooled_load_counts_once_with_the_time_and_the_version_that_it_had(shop):
    shop.status()
    ship, chat = promote(shop, "ship"), shop.chat()
    shop.lab.stop()
    held = (shop.lab.data / "launcher").rename(shop.lab.root / "held")
    chat.prompt("/ship")
    (spooled,) = shop.lab.spooled()
    message, loaded_by = spooled.read_bytes(), time.time()
    with store_of(shop) as db:
        revise(db, projects.find(db, str(shop.path)), ship)
        commit(db, bring_in_line(db))
    held.rename(shop.lab.data / "launcher")
    assert loads(shop) == [(ship, 1)]
    assert rows(shop, "SELECT at FROM showings WHERE form = 'read'")[0][0] <= loaded_by
    spooled.write_bytes(message)
    assert loads(shop) == [(ship, 1)]
    use_skill(chat)
    assert loads(shop) == [(ship, 1), (ship, 2)]


def test_a_file_goes_once_its_skill_has_expired_by_the_clock(shop):
    shop.status()
    id_ = promote(shop, "cut-release")
    with store_of(shop) as db, db:
        db.execute("UPDATE memories SET expires_at = 1 WHERE id = ?", (id_,))
    shop.chat().prompt("Let us go on with the invoices.")
    eventually(lambda: not list(shop.path.glob(".*/skills/cut-release")))
