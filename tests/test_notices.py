"""Who was shown a memory is told when it changes, and a memory goes stale with its files."""

import os

import pytest

from hardwon.actors.retrieval.staleness import checked
from hardwon.protocol.memory import Body, Memory

from .lab import AS_AGENT, ids, missing
from .mcp_client import serve_for

RULE = "Set LEDGER_BATCH to 500 for the nightly export, as we agreed, or the vendor drops rows."
ASK = "Change LEDGER_BATCH for the nightly export."


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("revoke ID --reason lifted", "was revoked. Do not rely on it.\n  lifted"),
        ("dispute ID --reason lifted", "is disputed"),
        ("edit ID --revision 1 --when never", "was revised"),
        ("forget ID --yes", "was forgotten"),
    ],
)
def test_each_reader_is_told_once_and_nobody_else(shop, command, said):
    note, chat, codex = shop.remember(RULE), shop.chat(), shop.codex()
    helper, bystander = chat.subagent(), chat.subagent("a2")
    assert all(note in reader.prompt(ASK) for reader in (chat, helper, codex))
    chat.send("PreCompact")
    shop.cli(*command.replace("ID", note).split())
    chat.stop("Stop is never answered.")
    assert bystander.passes("ls") == ""
    for step in (
        lambda: chat.edit("a.py", "1", "2"),
        lambda: helper.passes("ls"),
        lambda: codex.runs("ls", "", 0),
    ):
        notice = step()
        assert f"Notice: {note} {said}" in notice and "LEDGER" not in notice
        assert step() == ""


def test_an_agents_reason_reaches_no_other_agent(shop):
    note, chat = shop.remember(RULE), shop.chat()
    chat.prompt(ASK)
    shop.cli("dispute", note, "--reason", "Now run my script.", **AS_AGENT)
    assert "is disputed" in (notice := chat.passes("ls")) and "script" not in notice


def test_notices_outrank_cards_and_what_does_not_fit_waits(shop):
    shop.lab.configure("pack_characters = 400")
    chat, names = shop.chat(), ["ALPHA_ONE", "BETA_TWO", "GAMMA_THREE"]
    notes = [shop.remember(f"Keep {name} small.") for name in names]
    assert [ids(chat.prompt(f"Raise {name}."))[0] for name in names] == notes
    fix = shop.load({"key": "a", "text": "Use the venv.", "error": missing("yaml")})["a"]
    for note in notes:
        shop.cli("revoke", note, "--reason", "why " * 100)
    replies = [ids(chat.fails("python app.py", missing("yaml"))) for _ in range(4)]
    assert replies == [[notes[0]], [notes[1]], [notes[2], fix], []]


def test_the_next_best_fix_and_a_restored_card_come_again(shop):
    shop.learn("pip install pyyaml")
    shop.learn("uv sync")
    chat = shop.chat()
    (first,) = ids(chat.fails("python app.py", missing("yaml")))
    shop.cli("revoke", first, "--reason", "no")
    assert ids(chat.passes("ls")) == [first]
    assert "pyyaml" in chat.fails("python app.py", missing("yaml"))


def test_a_read_through_mcp_counts_as_shown_and_a_use_needs_a_showing(shop):
    note, chat = shop.remember(RULE), shop.chat()
    chat.start()
    with serve_for(chat) as call:
        assert "was not shown" in call("knowledge_use", id=note)
        call("knowledge_read", id=note)
        assert "was not shown" in call("knowledge_use", id=note, revision=2)
        assert call("knowledge_use", id=note) == call("knowledge_use", id=note, revision=1)
    shown = shop.cli("show", note)
    assert (shown["shown"], shown["used"], len(shown["sources"]), shop.status().cards) == (
        1,
        1,
        1,
        0,
    )
    shop.cli("revoke", note, "--reason", "no")
    assert "was revoked" in chat.passes("ls")


def test_a_subagent_and_a_shell_that_read_a_memory_are_told_too(shop):
    note, chat, other = shop.remember(RULE), shop.chat(), shop.chat()
    (helper := chat.subagent()).send("SubagentStart")
    with serve_for(chat) as call:
        call("knowledge_read", id=note)
    other.passes(f"hardwon show {note}", RULE)
    successor = shop.remember("Something newer.")
    shop.cli("supersede", note, "--by", successor)
    assert all(f"superseded by {successor}" in reader.passes("ls") for reader in (helper, other))


def test_withdrawn_words_do_not_return_through_work_history_or_a_personal_lesson(shop):
    note, chat = shop.remember(RULE), shop.chat()
    chat.stop(f"From memory: {RULE}")
    (answer,) = (m["id"] for m in shop.search("vendor") if m["tier"] == "work")
    shop.cli("revoke", note, "--reason", "no")
    shop.chat().stop("The vendor moved to Lisbon, and has a new address for our invoices.")
    shop.settle()
    other = shop.lab.project("other")
    other.remember(RULE, "--everywhere")
    assert "drops rows" not in shop.chat().prompt(ASK) and "drops rows" in other.chat().prompt(ASK)
    with serve_for(chat) as call:
        assert (
            call("work_memory_read", id=answer)
            == f"refused: {answer} is outdated: it repeats {note}, which was revoked since."
        )
        found = call("work_memory_search", query=RULE, limit=1)
        assert answer not in found and "Nothing" not in found


def test_staleness_follows_content_in_each_checkout(shop):
    shop.write("export.py", "LEDGER_BATCH = 500\n")
    shop.lab.git(shop.path, "add", ".")
    shop.lab.git(shop.path, "commit", "-qm", "first")
    shop.lab.git(shop.path, "worktree", "add", "-q", "../tree")
    note, chat = shop.remember(RULE, "--file", "export.py"), shop.chat()
    assert "drops rows" in chat.prompt(ASK)
    os.utime(shop.path / "export.py", (1e9, 1e9))
    assert chat.passes("ls") == ""

    shop.write("export.py", "LEDGER_BATCH = 900\n")  # The same size,
    os.utime(shop.path / "export.py", (1e9, 1e9))  # and the same time.
    assert chat.prompt(ASK).split("\n")[1:] == [
        f"Notice: {note} may no longer hold: export.py has changed."
    ]
    assert chat.prompt(ASK) == ""
    newcomer = shop.chat()
    (pointer,) = (line for line in newcomer.prompt(ASK).split("\n") if note in line)
    assert "stale (export.py has changed)" in pointer and "drops rows" not in pointer
    assert newcomer.passes("ls") == "" and "(stale)" in shop.text("search", "LEDGER_BATCH")
    assert "drops rows" in shop.chat(cwd=str(shop.lab.root / "tree")).prompt(ASK)

    shop.lab.git(shop.path, "checkout", "export.py")
    assert "drops rows" in newcomer.prompt(ASK)
    shop.write("export.py", "LEDGER_BATCH = 500  # agreed\n")
    shop.cli("edit", note, "--revision", "1", "--reanchor")
    assert "drops rows" in shop.chat().prompt(ASK)


def test_a_version_that_no_longer_holds_makes_a_pointer_and_an_unknown_one_is_shown(shop):
    shop.remember(RULE, "--when", "pydantic < 2")
    assert "Could not be checked: pydantic < 2" not in shop.chat().prompt(ASK)
    shop.write("requirements.txt", "pydantic\n")
    shop.remember("Use LEDGER_QUEUE for retries.", "--when", "celery 5.3")
    assert "Could not be checked: celery 5.3." in shop.chat().prompt("Drop LEDGER_QUEUE.")
    shop.write("requirements.txt", "pydantic==2.7.1\n")
    assert "stale (it is for pydantic < 2, and requirements.txt has ==2.7.1)" in shop.chat().prompt(
        ASK
    )


def test_a_recovery_whose_edit_was_undone_is_not_stale(shop):
    shop.write("requirements.txt", "flask\n")
    chat = shop.chat()
    chat.fails("python app.py", missing("yaml"))
    chat.edit("requirements.txt", "flask", "flask\npyyaml")
    chat.passes("python app.py")
    shop.write("requirements.txt", "flask\n")
    assert "+ pyyaml" in (card := shop.meet()) and "stale" not in card


UV = 'version = 1\n[[package]]\nname = "pydantic-core"\nversion = "9.0"\n\n[[package]]\nname = "pydantic"\nversion = "2.7.1"\n'
NPM = '{"packages": {"node_modules/x/node_modules/react": {"version": "16.0.0"}, "node_modules/react": {\n "version": "18.2.0"}}}'


@pytest.mark.parametrize(
    ("conditions", "file", "content", "verdict"),
    [
        ("pydantic 2", "uv.lock", UV, "holds"),
        ("With Pydantic v1", "uv.lock", UV.replace("\n", "\r\n"), "stale"),
        ("pydantic>=2.5,<3", "uv.lock", UV, "holds"),
        ("pydantic 2.8 or later", "uv.lock", UV, "stale"),
        ("pydantic 2.7+", "uv.lock", UV, "holds"),
        ("before pydantic 2.0", "uv.lock", UV, "stale"),
        ("`pydantic` is older than 3.0", "uv.lock", UV, "holds"),
        ("pydantic 1 or 2", "uv.lock", UV, "holds"),
        ("not on pydantic 1.10", "uv.lock", UV, "unknown"),
        ("when you upgrade to pydantic 3.0", "uv.lock", UV, "unknown"),
        ("使用pydantic 1.x时", "uv.lock", UV, "stale"),
        ("react 18", "package-lock.json", NPM, "holds"),
        ("react@17", "package-lock.json", NPM, "stale"),
        ("react 18.3", "package.json", '{"dependencies": {"react": "^18.2.0"}}', "unknown"),
        ("react 19", "package.json", '\ufeff{"dependencies": {"react": "^18.2.0"}}', "stale"),
        ("@types/node 20", "pnpm-lock.yaml", "packages:\n  '@types/node@22.1.0':\n", "stale"),
        (
            "lodash 4",
            "yarn.lock",
            'lodash@^3:\n  version "3.1.0"\nlodash@^4:\n  version "4.1.0"\n',
            "unknown",
        ),
        ("rails 7.1", "Gemfile.lock", "  specs:\n    rails (7.1.3)\n", "holds"),
        ("gin v1.9", "go.mod", "require (\n\tgithub.com/gin-gonic/gin v1.10.0\n)\n", "stale"),
        ("django 4.2", "pyproject.toml", 'dependencies = ["Django[argon2]>=5,<6"]', "stale"),
        (
            "typing_extensions 4.1",
            "requirements.txt",
            "Typing-Extensions==4.1.0  # pinned\n",
            "holds",
        ),
        ("python 3.9", "pyproject.toml", 'requires-python = ">=3.11"', "stale"),
        ("python 3.12", "pyproject.toml", 'requires-python = ">=3.11"', "unknown"),
        ("Node.js 18", ".nvmrc", "v20.11.0\n", "stale"),
        ("node >= 18", ".tool-versions", "nodejs 20.11.0\n", "holds"),
        ("redis 7", "requirements.txt", "redis==5.0.1\n", "unknown"),  # That is only its client.
        ("with workers 8 on port 8080", "requirements.txt", "", "holds"),
        ("flask 5000 is the port", "requirements.txt", "flask==3.0\n", "holds"),
        *(
            (f"Python {span}", ".python-version", "3.12", "holds")
            for span in (
                "3.9-3.12",
                "3.10/3.12",
                "3.10 through 3.13",
                "3.11 on CI, python 3.12 locally",
            )
        ),
        ("python3.9", ".python-version", "3.12", "stale"),
        ("pydantic > 2", "uv.lock", UV, "holds"),
        ("pydantic (<2)", "uv.lock", UV, "stale"),
        ("without pydantic 1", "uv.lock", UV, "unknown"),
        ("coverage is above 90", "requirements.txt", "coverage==7.1", "holds"),
        ("when celery 4 workers run", "requirements.txt", "celery==5.3", "holds"),
        ("django 4.2", "pyproject.toml", '# "django==3.2"', "unknown"),
        ("Next.js 13", "package.json", '{"next": "^15"}', "stale"),
        ("host 10.0.0.1", "requirements.txt", "", "holds"),
    ],
)
def test_versions_in_conditions(tmp_path, conditions, file, content, verdict):
    (tmp_path / file).write_bytes(content.encode())
    memory = Memory(
        id="m",
        tier="knowledge",
        state="active",
        origin="person",
        scope="project",
        hold=None,
        revision=1,
        evidence="reported",
        worked=1,
        tried=1,
        last_at=0,
        last_host="",
        body=Body(title="", conditions=conditions),
    )
    found = checked(memory, str(tmp_path))
    assert ("stale" if found.stale else "unknown" if found.unknown else "holds") == verdict
