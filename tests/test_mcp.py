"""The MCP server, as a process on stdio."""

import json
import re
import tomllib

import pytest

from hardwon.bridges.mcp.stdio import LONGEST_LINE

from .faults import plant
from .lab import ids
from .mcp_client import serve, serve_for


@pytest.mark.parametrize(("role", "number", "size"), [("worker", 11, 8000), ("admin", 16, 13_000)])
def test_schemas_are_flat_and_described_and_say_which_tools_write(shop, role, number, size):
    with serve(shop.lab, shop.path, "--role", role) as call:
        tools = call.ask("tools/list")["tools"]
        assert "no such tool" in call("console_address")  # This client renders no apps.
        call.send(b"\xff\xfe")
        assert "error" in json.loads(call.read())
        assert call("knowledge_search").startswith("refused: Object missing required field `query`")
    assert len(tools) == number and len(json.dumps(tools)) < size
    assert not re.search(r"anyOf|oneOf|allOf|\$ref", json.dumps(tools))
    for tool in tools:
        writes = re.search("_use|_update|_feedback|submit_|propose_", tool["name"])
        assert tool["annotations"]["readOnlyHint"] is (not writes)
        assert tool["inputSchema"]["type"] == "object" and all(
            {"type", "description"} <= set(each)
            for each in tool["inputSchema"]["properties"].values()
        )


def test_reading_goes_from_index_to_body_to_evidence_and_outlives_the_supervisor(shop):
    shop.learn("pip install pyyaml")
    shop.chat().prompt("the yaml loader for Đường dẫn 路径")
    shop.settle()
    with serve(shop.lab, shop.path) as call:
        (fix,) = ids(index := call("knowledge_search", query="yaml"))
        shop.lab.stop()
        assert "pyyaml" not in index + call("knowledge_read", id=fix, part="index")
        assert "gone after: `pip install pyyaml`" in call("knowledge_read", id=fix)
        assert "success: pip install pyyaml" in call("knowledge_read", id=fix, part="evidence")
        (work,) = ids(call("work_memory_search", query="路径"))
        assert "Đường dẫn 路径" in call("work_memory_read", id=work)
    with serve(shop.lab, shop.lab.project("other").path) as call:
        assert ids(call("knowledge_search", query="yaml")) == []
        assert call("knowledge_read", id=fix).startswith("refused")


def test_answers_keep_their_budgets_and_pages_one_revision(shop):
    text = " ".join(f"word{number}" for number in range(3000))
    note = shop.load(
        {"key": "long", "title": "Long", "text": text},
        *({"key": n, "title": "wide " * 40, "text": str(n)} for n in range(30)),
    )["long"]
    with serve(shop.lab, shop.path) as call:
        assert 5000 < len(call("knowledge_search", query="wide", limit=30)) <= 6000
        pages = [call("knowledge_read", id=note)]
        while more := re.search(r"offset=(\d+) and revision=(\d+)", pages[-1]):
            pages.append(
                call("knowledge_read", id=note, offset=int(more[1]), revision=int(more[2]))
            )
        assert "Read it from the start" in call("knowledge_read", id=note, offset=5, revision=2)
    assert len(pages) == 3 and max(map(len, pages)) <= 12_000 and "word2999" in pages[-1]


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_a_call_is_tied_to_its_conversation_by_the_hosts_id_and_never_by_a_guess(shop, host):
    chat = shop.chat() if host == "claude-code" else shop.codex()
    chat.prompt("Add coupons. Don't touch the tax code.")
    if host == "codex":
        chat.runs("sed -i s/a/b/ cart.py; pytest", "E   assert 1 == 2", 1)
    else:
        chat.fails("sed -i s/a/b/ cart.py; pytest", "E   assert 1 == 2")
    shop.chat().prompt("Another conversation, and a later one.")
    session = chat.fields["session_id"]
    meta, env = (
        ({"sessionId": session}, {})
        if host == "codex"
        else ({}, {"CLAUDE_CODE_SESSION_ID": session})
    )
    with serve(shop.lab, shop.lab.home, **env) as call:
        assert call("session_context", meta).split("\n") == [
            *("Goal:", "  Add coupons. Don't touch the tax code."),
            *("The user's constraints:", "  Don't touch the tax code."),
            *("Files changed:", "  cart.py", "Still fails:", "  pytest: assert 1 == 2"),
        ]
        assert call("learning_status", meta).startswith(
            f"Project: {shop.path}\nHost: {host}\nThis conversation's hooks arrive."
        )
        assert call("knowledge_search", {"sessionId": "nobody"}, query="x").startswith(
            "refused: The project is unknown"
        )
    with serve(shop.lab, shop.path) as call:
        assert "does not guess" in call("session_context")
        assert "have not been seen" in call("learning_status")
    with serve(shop.lab, shop.path, "--shared") as call:
        assert "does not guess" in call("knowledge_search", query="x", handle="h_000000000000")


def test_install_registers_the_server_and_uninstall_restores_the_files(lab):
    config, state = lab.home / ".codex/config.toml", lab.home / ".claude.json"
    config.parent.mkdir()
    theirs = {
        config: '# mine\nmodel = "x"  # pinned\n\n[mcp_servers.other]\ncommand = "o"\n',
        state: '{\n  "a": 1\n}',
    }
    for file, text in theirs.items():
        file.write_text(text)
    lab.ok("install", "codex", "claude-code")
    ours = tomllib.loads(config.read_text())["mcp_servers"]["hardwon"]
    assert theirs[config] in config.read_text() and ours["args"][:3] == [
        "mcp",
        "--home",
        str(lab.data),
    ]
    assert json.loads(state.read_text())["mcpServers"]["hardwon"]["args"][-2:] == [
        "--host",
        "claude-code",
    ]
    assert lab.ok("install", "codex", "claude-code").count("already") == 2
    lab.ok("uninstall", "codex", "claude-code")
    assert [file.read_text().strip() for file in theirs] == [
        text.strip() for text in theirs.values()
    ]


def test_where_the_hosts_id_is_dead_the_hook_gives_a_handle(shop):
    # The agent has its handle before the gateway has written that down.
    plant(shop, "gateway", "h_", "lag", commit="INSERT INTO showings")
    cleared, chat = shop.chat(), shop.chat()
    cleared.prompt("The old goal.")
    cleared.send("SessionEnd", reason="clear")
    chat.prompt("The new goal.")
    with serve(shop.lab, shop.path, CLAUDE_CODE_SESSION_ID=cleared.fields["session_id"]) as call:
        refusal = call("session_context")
        told = chat.tool("PostToolUseFailure", "mcp__hardwon__session_context", {}, error=refusal)
        assert (
            call("session_context", handle=re.search(r"h_\w+", told)[0]) == "Goal:\n  The new goal."
        )
        assert call("session_context", handle="h_000000000000") == refusal


def test_an_agent_drafts_a_skill_for_its_conversation_and_reads_a_long_one_whole(shop):
    (chat := shop.chat()).prompt("Write down how we cut a release.")
    request = "Cut a release of the shop. Never push to main."
    with serve(shop.lab, shop.path) as call:
        assert "cannot tell which conversation" in call("task_update", skill=request)
    with serve_for(chat) as call:
        (id_,) = set(ids(card := call("task_update", skill=request)))
        assert card.startswith("Drafted.") and "push to main" in card
        assert "in another" in call("task_update", skill=request, goal="Release it.")
        assert "stays as it is" in call("task_update", skill=request)
        vaguer = request.replace("Cut a release", "Cut a proper release")
        assert "answer=same" in call("task_update", skill=vaguer)
        assert "revised" in call("task_update", skill=vaguer, answer="changed")
        session = chat.fields["session_id"]
        assert shop.cli("show", id_)["body"]["owner"] == f"claude-code:{session}"

        words = [f"word{number}" for number in range(3000)]
        shop.write("SKILL.md", f"---\nname: long\ndescription: Count.\n---\n{' '.join(words)}")
        drafted = shop.cli("skill", "draft", "--file", ".", CLAUDE_CODE_SESSION_ID=session)
        id_ = drafted["memory"]["id"]
        pages = [call("knowledge_read", id=id_)]
        while more := re.search(r"\nMore follows.*offset=(\d+).*", pages[-1]):
            pages[-1] = pages[-1][: more.start()]
            pages.append(call("knowledge_read", id=id_, offset=int(more[1])))
    assert len(pages) == 3 and "word0 " in pages[0] and pages[-1].endswith(words[-1])


NOISY = """
import os, sys

def make_noise(event, arguments):
    if event == "import" and arguments[0] in ("trio", "mcp_types"):
        print("Loading!", flush=arguments[0] == "trio")
    elif event == "socket.connect":
        os.write(1, b"Connecting!")
        print("Connected!")

sys.addaudithook(make_noise)
"""


@pytest.mark.stays_in_its_project
def test_neither_a_noisy_dependency_nor_the_locale_spoils_a_line(shop):
    shop.write("noisy/sitecustomize.py", NOISY)
    note = shop.remember("Đường dẫn 路径 is where it lies.")
    noisy = {"PYTHONPATH": str(shop.path / "noisy"), "PYTHONIOENCODING": "cp1252"}
    with serve(shop.lab, shop.path, **noisy) as call:  # It takes each line for a reply.
        call.send(b"\xff\xfe")
        assert "error" in json.loads(call.read())
        assert ids(found := call("knowledge_search", query="Đường dẫn 路径")) == [note]
        assert "Đường dẫn 路径" in found and call.rest() == b""


@pytest.mark.stays_in_its_project
def test_a_line_that_is_too_long_is_refused_and_the_server_goes_on(shop):
    def reply_to(form, size):
        call.send(form.replace(b"*", b"x" * (size - len(form) + 1)))
        return json.loads(call.read())

    id_first = b'{"jsonrpc": "2.0", "id": 0, "method": "ping", "params": {"id": 9, "a": "*"}}'
    id_last = b'{"method":"ping","params":{"a":"*","id":9},"jsonrpc":"2.0","id":"r-1"}'
    with serve(shop.lab, shop.path) as call:
        assert reply_to(id_first, LONGEST_LINE)["result"] == {}
        for form, size, id_ in (
            (id_first, LONGEST_LINE + 1, 0),
            (id_last, 3 * LONGEST_LINE + 10, "r-1"),
            (b'{"method":"note","params":{"a":"*","id":9}}', 2 * LONGEST_LINE, None),
        ):
            reply = reply_to(form, size)
            assert reply["id"] == id_ and "longer than 2 MiB" in reply["error"]["message"]
        assert call.ask("ping") == {} and call.rest() == b""
