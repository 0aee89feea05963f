"""The real hosts, on a scripted model. Each start of one takes seconds, so a story tells much."""

import json
import re

import pytest

from hardwon.bridges.codex.trust import hash_of, key_of
from hardwon.bridges.hosts import HOSTS as BRIDGES
from hardwon.bridges.settings.files import Draft
from hardwon.bridges.settings.hook_groups import our_hooks

from . import rig
from .admin_lab import candidate, numbers, status_of
from .fake_browser import FakeBrowser
from .faults import rows
from .lab import Lab, eventually
from .rig.model import texts_in
from .skill_folders import body_of, loads, promote

pytestmark = [
    pytest.mark.skipif(
        not all(host.program for host in rig.HOSTS.values()),
        reason="the hosts are not installed: run `tests/rig/install-hosts .hosts`",
    ),
    pytest.mark.timeout(400),
]

FILES = {
    "app.py": "from build_info import VERSION\nprint('ready', VERSION)\n",
    "report.py": "import build_info\n",
    "stamp.py": "open('build_info.py', 'w').write('VERSION = 7')\n",
}
LESSON = [{"shell": step} for step in ("python3 app.py", "python3 stamp.py", "python3 app.py")]
SAME_ERROR = {"shell": "python3 report.py"}
CARD = "That error was gone after: `python3 stamp.py`"
SERVER_START = {"shell": "sleep 3"}  # A host starts its servers beside the first request.
NAME_THE_CONVERSATION_TO_MCP = ("codex", "claude-code", "opencode2")
# A headless run of DSH or of OpenCode 2 takes no command.
OPENING_THE_CONSOLE = {
    "codex": {"prompt": "$hardwon-console"},
    "claude-code": {"prompt": "/hardwon-console"},
    "gemini-cli": {"prompt": "/hardwon-console"},
    "opencode": {"prompt": "", "options": ["--command", "hardwon-console"]},
}
# How a person calls for a skill. A headless run of the others takes no such word.
ASKING = "Look into get_read_session."
CALLING_A_SKILL = {
    "codex": {"prompt": f"{ASKING} Use $pack-up."},
    "claude-code": {"prompt": f"/pack-up {ASKING}"},
    "dsh": {"prompt": f"{ASKING} /pack-up"},
    "opencode": {"prompt": ASKING, "options": ["--command", "pack-up"]},
}


@pytest.fixture
def shop(shop):
    for name, text in FILES.items():
        shop.write(name, text)
    return shop


def install(shop, *hosts, **env):
    shop.cli("install", *(rig.HOSTS[host].bridge for host in hosts), **env)


def play(shop, host, turns, **options):
    return rig.play(host, shop.lab.home, shop.path, turns, **options)


def drive(shop, host, *steps, prompt="Get on with it.", **options):
    """Run one turn. Returns the model's requests: the result of step N is in N + 1."""
    return play(shop, host, [{"prompt": prompt, "steps": [*steps, {"say": "Done."}]}], **options)


def models_seen(shop):
    events = (json.loads(body) for (body,) in rows(shop, "SELECT body FROM events"))
    return {event["model"] for event in events if "model" in event}


def lists_the_skill(host, request):
    """Codex's default model is told the name and the file of a skill, and not its description."""
    return ("hardwon/SKILL.md" if host == "codex" else "Use before working out a set-up") in request


def holds(request, text):
    return any(text in each for each in texts_in(json.loads(request)))


def as_the_skill_says(request):
    return {"shell": re.search(r"(?m)^    (\S+ open .*)", "\n".join(texts_in(request)))[1]}


def edit(path, old, new):
    """Some hosts edit only a file that they have read."""
    return {"read": path}, {"edit": path, "old": old, "new": new}


@pytest.mark.parametrize("host", rig.HOSTS)
def test_a_host_learns_and_is_told_in_its_next_conversation(shop, host):
    browser = FakeBrowser(shop.lab.root / "firefox")
    install(shop, host, BROWSER=str(browser.program))  # No supervisor runs: the host starts it.
    shop.write("web/check.py", "import nowhere\nprint('3 passed')\n")
    taught = drive(
        shop,
        host,
        *[as_the_skill_says] * (host == "codex"),
        *LESSON,
        {"shell": "cd web && python3 check.py 2>&1 | tail -5"},
        *edit(f"{shop.path}/web/check.py", "import nowhere", "import os"),
        {"shell": f"cd {shop.path}/web && python3 check.py"},
        {"shell": f"env -0 > {shop.path}/variables"},
        **OPENING_THE_CONSOLE.get(host, {}),
    )
    assert lists_the_skill(host, taught[0])
    if host in OPENING_THE_CONSOLE:
        (visit,) = browser.visits()
        assert str(shop.path) in visit["page"] and "is open in your browser" in taught[-1]
        assert visit["token"] not in "".join(taught)
        assert rows(shop, "SELECT body FROM events WHERE kind = 'prompt'") == []
    assert shop.settle().cards == 0
    (model,) = models_seen(shop)
    assert model.removeprefix("mock/") == json.loads(taught[0])["model"]
    (edited,) = shop.search("nowhere")
    assert edited["body"]["command"] == "cd web && python3 check.py"
    assert edited["body"]["fix"] == {
        "steps": [{"path": "web/check.py", "removed": ["import nowhere"], "added": ["import os"]}]
    }
    in_its_shell = (shop.path / "variables").read_text().split("\0")[:-1]
    shop.remember("Use tabs.", **dict(pair.split("=", 1) for pair in in_its_shell))
    (own,) = shop.search("tabs")
    assert (own["tier"], own["origin"]) == ("candidate", "agent")

    (shop.path / "build_info.py").unlink()
    shop.remember("get_read_session() returns stale rows.")
    note = shop.load({"key": "a", "title": "The replica", "text": "It lags by two seconds."})["a"]
    ship, pack = promote(shop, "ship-it"), promote(shop, "pack-up")
    prompted, failed, _, asked, searched, read, context, loaded = drive(
        shop,
        host,
        SAME_ERROR,
        SERVER_START,
        {"mcp": "session_context"},
        {"mcp": "knowledge_search", "input": {"query": "replica"}},
        {"mcp": "knowledge_read", "input": {"id": note}},
        {"mcp": "session_context"},
        {"skill": "ship-it"},
        **CALLING_A_SKILL.get(host, {"prompt": ASKING}),
    )
    skill, is_called = body_of("ship-it"), host in CALLING_A_SKILL
    assert holds(prompted, "ship-it/SKILL.md" if host == "codex" else skill.conditions)
    assert holds(loaded, skill.conclusion) and not holds(context, skill.conclusion)
    assert holds(prompted, body_of("pack-up").conclusion) == is_called
    assert loads(shop) == [(pack, 1)] * is_called + [(ship, 1)]
    assert "returns stale rows" in prompted and "hardwon-console" not in prompted
    assert CARD in failed and CARD not in prompted
    assert note in searched and note not in failed
    assert "two seconds" in read and "two seconds" not in searched
    assert ("Goal:" if host in NAME_THE_CONVERSATION_TO_MCP else "handle is h_") in asked
    assert context.count("Goal:") == read.count("Goal:") + 1
    assert shop.settle().lost == {}


def test_a_fix_from_one_host_is_in_the_next_request_of_each_other(shop):
    teacher, *pupils = rig.HOSTS
    install(shop, *rig.HOSTS)
    drive(shop, teacher, *LESSON)
    assert shop.settle().memories == 1
    (shop.path / "build_info.py").unlink()
    for pupil in pupils:
        before, after = drive(shop, pupil, SAME_ERROR)
        assert CARD not in before and after.count(CARD) == 1 and f"in {teacher}" in after, pupil
        assert ("Unfinished here" in before) == (pupil != pupils[0]), pupil  # The card of a start.
        assert shop.settle().lost == {}


@pytest.mark.parametrize("host", rig.HOSTS)
def test_enforce_stops_a_write_outside_the_approved_folder_and_not_one_inside(shop, host):
    if not BRIDGES[rig.HOSTS[host].bridge].guard_event:
        pytest.skip("the guard does not work in this host")
    shop.text("install", *BRIDGES)  # An approval holds the rules of all, and some share a name.
    inside, outside = shop.path / "src/inside.py", shop.path / "outside.py"
    for file in (inside, outside):
        shop.write(file, "old = 1\n")
    shop.cli("task", "set", "Rename the variable.", "--path", "src")
    shop.cli("guard", "enforce")
    shop.cli("guard", "approve")
    first, *_, last = drive(
        shop,
        host,
        *edit("outside.py", "old = 1", "new = 1"),
        *edit("src/inside.py", "old = 1", "new = 1"),
        {"shell": "echo 'new = 1' > outside.py"},
        prompt="Continue.",
    )
    assert (outside.read_text(), inside.read_text()) == ("old = 1\n", "new = 1\n")
    assert "Rename the variable." in first
    assert "outside.py is outside the approved folders" in last
    assert "no approved rule covers" in last

    shop.lab.stop()
    shop.lab.configure("broken")
    _, last = drive(shop, host, {"shell": "echo 'newer = 1' > src/inside.py"}, prompt="Continue.")
    assert "cannot be reached" in last and inside.read_text() == "new = 1\n"


def accept_hooks(shop, hooks_file):
    """As Codex's own review does, with its question about the folder."""
    tables = [f'[projects.{json.dumps(str(shop.path))}]\ntrust_level = "trusted"'] + [
        f'[hooks.state.{json.dumps(key_of(hook, hooks_file))}]\ntrusted_hash = "{hash_of(hook)}"'
        for hook in our_hooks(Draft(), hooks_file)
    ]
    (shop.lab.home / ".codex").mkdir(exist_ok=True)
    with (shop.lab.home / ".codex/config.toml").open("a") as config:
        print("", *tables, sep="\n", file=config)


@pytest.mark.parametrize("host", ["codex", "claude-code", "gemini-cli"])
def test_an_installation_for_one_project_works_from_an_awkward_folder(lab, host):
    """Here Codex runs only the hooks whose hashes it finds accepted."""
    lab = Lab(lab.root, data="it's $HOME 数据")
    try:
        shop = lab.project()
        shop.text("uninstall", "codex", "claude-code")
        shop.text("install", host, "--project")
        if host == "codex":
            accept_hooks(shop, shop.path / ".codex/hooks.json")
        shop.remember("get_read_session() returns stale rows.")
        note = shop.remember("The replica lags by two seconds.")
        search = {"mcp": "knowledge_search", "input": {"query": "replica"}}
        first, _, searched = drive(
            shop, host, SERVER_START, search, prompt="Look into get_read_session.", options=[]
        )
        assert lists_the_skill(host, first) and "returns stale rows" in first
        assert note in searched and note not in first
    finally:
        lab.close()


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_a_constraint_is_in_the_first_request_after_two_compactions(shop, host):
    first = {"prompt": "Tidy up. Never rename the public columns.", "steps": [{"say": "Fine."}]}
    if host == "codex":
        full = {
            "prompt": "More.",
            "steps": [{"shell": "true", "input_tokens": 900_000}, {"say": "Done."}],
        }
        turns = [first, full, full]
    else:
        compact = {"prompt": "/compact", "steps": [{"say": "<summary>Some tidying.</summary>"}]}
        more = {"prompt": "More.", "steps": [{"say": "Done."}]}
        turns = [first, compact, more, compact, more]
    last = play(shop, host, turns)[-1]
    assert r"earlier in this conversation:\n  Never rename the public columns." in last
    assert shop.status().cards == 2


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_a_subagent_starts_with_the_cards_for_its_task(shop, host):
    shop.cli("remember", "get_read_session() lags by two seconds.")
    task = "Look into get_read_session."
    if host == "codex":
        steps = [
            {
                "tool": "spawn_agent",
                "namespace": "collaboration",
                "input": {"task_name": "look", "message": task},
            },
            {"shell": "sleep 3"},
            {"shell": "sleep 3"},
        ]
    else:
        arguments = {"description": "Look", "prompt": task, "subagent_type": "general-purpose"}
        steps = [
            {"tool": "Agent", "input": arguments | {"run_in_background": False}},
            {"say": "Looked."},
        ]
    first, *later = drive(shop, host, *steps)
    assert "two seconds" not in first and any("two seconds" in request for request in later)


def test_claude_code_passes_on_the_handle_for_a_server_that_has_no_id(shop):
    state = shop.lab.home / ".claude.json"
    state.write_text(state.read_text().replace('"claude-code"', '"codex"'))
    *_, before, after = drive(shop, "claude-code", SERVER_START, {"mcp": "session_context"})
    assert "handle is h_" in after and "handle is h_" not in before


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_the_model_declares_a_task_disputes_a_card_and_is_told(shop, host):
    note = shop.remember("report.py needs the replica.")
    *_, last = drive(
        shop,
        host,
        {"shell": "sleep 3; cat report.py"},
        {"mcp": "task_update", "input": {"goal": "Check the report.", "mode": "analysis"}},
        {
            "mcp": "case_feedback",
            "input": {"kind": "counterexample", "id": note, "text": "It has none."},
        },
        {"shell": "true"},
    )
    assert f"Notice: {note} is disputed" in last
    assert shop.cli("task")["goal"] == "Check the report."


BUG = {"shell": "python3 tax.py"}
EXPLANATION = "In tax.py the rate must be a Decimal, since a float operand raises TypeError."


def explain(request):
    packet = rig.packet_in(request)
    lesson = candidate(packet, "solution", EXPLANATION, numbers(packet, "command", "edit"))
    return {"answer": {"candidates": [lesson]}, "input_tokens": 2_345, "cached_tokens": 2_000}


def work_and_review(shop, host):
    home, source = shop.lab.home, (shop.path / "tax.py").read_text()
    with rig.Model(shop.path, home / "requests.jsonl") as model:
        variables = rig.connect(host, home, model.url)
        keys = (f'{name} = "dummy"' for name in variables if name.endswith("_KEY"))
        shop.lab.configure("\n".join(["[admin_environment]", *keys]))
        shop.cli(
            "admin", "enable", host, "--model", "conversation", "--publish", "--yes", **variables
        )
        model.reviews.append(explain)

        def converse(prompt, *steps):
            turn = {"prompt": prompt, "steps": [*steps, {"say": "It runs now."}]}
            return rig.converse(model, host, home, shop.path, [turn])

        mend = edit("tax.py", "rate = 0.2", 'rate = Decimal("0.2")')
        first, *_ = converse("Get tax.py to run.", BUG, *mend, BUG)
        eventually(lambda: [r["state"] for r in status_of(shop)["reviews"]] == ["reviewed"], 120)
        shop.write("tax.py", source)
        before, after = converse("Get on with it.", BUG)
        shop.settle()
        status = status_of(shop)
        shop.lab.stop()
        return json.loads(first)["model"], model.requests("review"), before, after, status


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_a_host_reviews_its_own_work_and_is_shown_the_lesson(shop, host):
    shop.write("tax.py", "from decimal import Decimal\nrate = 0.2\nprint(Decimal(5) * rate)\n")
    shop.lab.stop()  # The next supervisor must start where the scripted model is.
    model, (review,), before, after, status = rig.inside(work_and_review, shop, host)
    assert review["body"]["model"] == model
    assert EXPLANATION in after and EXPLANATION not in before
    (call,) = status["reviews"][0]["calls"]
    assert call["usage"] == {"input": 2_345, "cached": 2_000, "output": 30}
    assert status["spent"] == 2_375
