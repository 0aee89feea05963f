"""`hardwon history`: what a batch reads, and what comes of it."""

import os
import time

from hardwon.console.client import Client
from hardwon.protocol import skill_text
from hardwon.protocol.memory import Body, Memory
from hardwon.protocol.messages import Search
from hardwon.storage import batches
from hardwon.storage.opening import connect

from .faults import rows
from .lab import AS_AGENT, ids, missing
from .mcp_client import serve_for
from .test_privacy import noise
from .transcripts import ClaudeLog, CodexLog

GUIDE = """# Shop

Welcome to the shop.

## Deploying

Releases go out through the zebrafinch pipeline.
Ask the harbour team before a release on a Friday.

## Caching

Prices are cached for an hour in `price_cache.py`.
"""


def absorb(shop, *more, **env):
    return shop.cli("history", "absorb", "--yes", *more, **env)


def scan(shop, *more):
    plan = shop.cli("history", "scan", *more)
    return [item["name"] for item in plan["items"]], {e["name"]: e["why"] for e in plan["left_out"]}


def found(shop, query):
    client = Client(shop.lab.data, str(shop.path))
    results = client.about_project(Search(query=query, limit=10), list[Memory])
    return [memory.body.location for memory in results]


def commit(shop, message):
    shop.lab.git(shop.path, "commit", "-q", "--allow-empty", "-m", message)


def test_docs_source_and_commits_are_found_by_search_and_in_no_other_way(shop):
    shop.write("README.md", GUIDE)
    shop.write("AGENTS.md", "Always deploy with the zebrafinch pipeline.\n")
    shop.write("price_cache.py", "def evict_prices():\n    raise ModuleNotFoundError('yaml')\n")
    commit(shop, "Drop the walrus queue\n\nIt lost orders.")
    assert scan(shop)[0][:2] == ["AGENTS.md", "README.md"] and found(shop, "zebrafinch") == []
    assert "add --yes" in shop.refusal("history", "absorb")
    assert shop.cli("history", "status") == {"batches": []}

    (batch,) = absorb(shop)["batches"]
    status = shop.status()
    assert (batch["archived"], status.archived, status.memories, status.work_records) == (
        6,
        6,
        0,
        0,
    )
    assert sorted(found(shop, "zebrafinch")) == ["AGENTS.md:1", "README.md:5-8"]
    assert found(shop, "evict_prices")[0] == "price_cache.py:1-2"
    assert found(shop, "lost orders")[0].startswith("commit ")
    db = connect(shop.lab.data / "hardwon.db")
    in_order = batches.documents_of(db, batches.latest(db, status.project).id)
    kinds = [shop.cli("show", id_)["body"]["kind"] for id_ in in_order[-3:]]
    db.close()
    assert (len(in_order), kinds) == (6, ["document", "commit", "source"])

    chat = shop.chat()
    said = chat.start() + chat.prompt("Deploy with the zebrafinch pipeline, see price_cache.py")
    assert said + chat.edit("price_cache.py", "yaml", "toml") + shop.meet() == ""
    assert "(stale) evict_prices (price_cache.py:1-2)" in shop.text("search", "evict_prices")
    assert shop.symptoms() == {} and "harbour" not in shop.text("export")
    with serve_for(chat) as call:
        assert "Deploying (README.md:5-8)" in call("work_memory_search", query="harbour")
        assert "Ask the harbour team" in call("work_memory_read", id=in_order[2])
    shop.load({"key": "a", "kind": "document", "text": "The narwhal gateway needs a warm-up."})
    assert shop.chat().prompt("Does the narwhal gateway need a warm-up?") == ""


def test_absorbed_texts_push_no_note_out_of_the_results(shop):
    shop.write("notes.md", "".join(f"# Zebrafinch {n}\nzebrafinch {n}\n" for n in range(30)))
    note = shop.remember("Among many other matters of this long note, mind the zebrafinch.")
    absorb(shop)
    results = shop.search("zebrafinch")
    assert (results[0]["id"], len(results)) == (note, 10)


def test_a_second_batch_reads_what_has_changed_and_the_old_text_goes(shop):
    shop.write("README.md", GUIDE)
    shop.write("old.md", "The walrus queue.")
    shop.write("private.md", "The narwhal plan.")
    commit(shop, "First")
    absorb(shop)
    (kept,) = shop.search("hour")
    assert absorb(shop)["batches"] == []

    shop.write("README.md", GUIDE.replace("zebrafinch", "new\nalbatross"))
    (shop.path / "old.md").unlink()
    shop.write(".git/info/exclude", "private.md")
    commit(shop, "Second")
    (batch,) = absorb(shop)["batches"]
    assert {name: tally["read"] for name, tally in batch["materials"].items()} == {
        "document": 1,
        "commit": 1,
    }
    assert (batch["archived"], batch["removed"]) == (2, 2)
    assert found(shop, "zebrafinch walrus narwhal") == []
    (still,) = shop.search("hour")
    assert (still["id"], still["stale"], still["body"]["location"]) == (
        kept["id"],
        [],
        "README.md:11-13",
    )

    shop.write("README.md", GUIDE)
    absorb(shop)
    assert found(shop, "zebrafinch albatross") == ["README.md:5-8"]


def test_what_was_forgotten_or_revoked_does_not_come_back(shop):
    shop.write("README.md", GUIDE)
    shop.write("plan.md", "It ships in May.\n\nAs you know, the narwhal is\nour code name.")
    shop.cli("forget", shop.remember("The narwhal is our code name. Tell nobody."), "--yes")
    absorb(shop)
    shop.cli("forget", shop.search("zebrafinch")[0]["id"], "--yes")
    shop.cli("revoke", shop.search("hour")[0]["id"], "--reason", "wrong")
    for text in (f"Preface.\n\n{GUIDE}", GUIDE.replace("Friday", "Monday") + "Or in Redis.\n"):
        shop.write("README.md", text)
        shop.write("copy.md", GUIDE)
        absorb(shop)
        assert found(shop, "zebrafinch hour narwhal") == []
    assert found(shop, "ships") == ["plan.md:1-4"] and found(shop, "Redis") == ["README.md:10-13"]
    assert shop.lab.files_holding("zebrafinch") + shop.lab.files_holding("narwhal") == []


def test_all_that_is_left_out_is_named_with_its_reason(lab):
    shop, token = lab.project(git=False), "ghp_" + noise(36)
    why = {
        ".env": "secret",
        "node_modules/": "dependencies",
        "dist/": "generated",
        "api.go": "generated",
        "uv.lock": "lock file",
        "users.csv": "data",
        "logo.png": "binary",
        "latin.txt": "not UTF-8 or UTF-16",
        "web/draft.md": ".gitignore",
        "mine.bak": ".gitignore",
        "clients/": "ignore_paths",
        "quiet/": "hardwon off",
        "other/": "another repository",
        "out.md": "a link out of the checkout",
        "CLAUDE.md": "a link within the checkout",
        "pipe": "not a regular file",
    }
    for name in [*why][:-3]:
        shop.write(name + "a.md" * name.endswith("/"), "walrus")
    (lab.root / "outside.md").write_text("walrus")
    (shop.path / "out.md").symlink_to(lab.root / "outside.md")
    (shop.path / "CLAUDE.md").symlink_to(".env")
    os.mkfifo(shop.path / "pipe")
    shop.write("api.go", "// Code generated by protoc. DO NOT EDIT.\nwalrus")
    (shop.path / "logo.png").write_bytes(b"\x89PNG\0\0walrus")
    (shop.path / "latin.txt").write_bytes(b"caf\xe9 walrus")
    shop.write("web/.gitignore", "draft.md")
    shop.write("../home/.config/git/ignore", "*.bak")
    lab.git(shop.path / "other", "init", "-q")
    lab.configure('ignore_paths = ["clients"]')
    lab.ok("off", cwd=shop.path / "quiet")
    key = f"-----BEGIN RSA {'PRIVATE KEY'}-----\n{noise(64)}\n{noise(60)}\n-----END RSA PRIVATE KEY-----"
    shop.write("setup.md", f"# Keys\n{key}\nClone with {token}\n# Then\nFeed the albatross.")

    assert scan(shop) == (["setup.md", "web/.gitignore"], why)
    absorb(shop)
    assert found(shop, "walrus albatross") == ["setup.md:7-8"]
    assert lab.files_holding(token) + lab.files_holding(noise(60)) == []
    (batch,) = shop.cli("history", "status")["batches"]
    assert {each["name"]: each["why"] for each in batch["left_out"]} == why
    assert "    web/draft.md\n" in shop.text("history", "status", batch["id"], "--all")
    assert "Hardwon is off" in lab.run("history", "scan", cwd=shop.path / "quiet").stderr
    assert "many projects" in lab.run("history", "scan", cwd=lab.home).stderr


def test_under_tight_limits_the_most_useful_is_read(shop):
    for name in ("tests/test_a.py", "src/a.py", "docs/a.md", "README.md", ".cursor/rules/a.mdc"):
        shop.write(name, f"The text of {name}")
    shop.write("big.md", "walrus " * 200)
    for message in ("one", "two", "three"):
        commit(shop, message)
    names, left_out = scan(shop, "--max-files", "4", "--max-file-size", "1K", "--max-commits", "1")
    assert names[:3] + names[4:] == [".cursor/rules/a.mdc", "README.md", "docs/a.md", "src/a.py"]
    assert left_out == {
        "big.md": "over --max-file-size",
        "git log: the oldest 2 commits": "over --max-commits",
        "tests/test_a.py": "over --max-files",
    }
    assert scan(shop, "--max-size", "52")[0] == [".cursor/rules/a.mdc", "README.md"]
    absorb(shop)
    assert absorb(shop, "--max-files", "1", "--max-file-size", "1")["batches"] == []


def test_only_a_person_names_a_file_outside_the_project(shop):
    (outside := shop.lab.root / "minutes.txt").write_text("We chose the albatross.")
    (shop.path / "link.txt").symlink_to(outside)
    shop.write(".env", "walrus")
    for name in ("../minutes.txt", "link.txt"):
        assert "Only a person" in shop.refusal("history", "absorb", "--yes", name, **AS_AGENT)
    assert "does not exist" in shop.refusal("history", "scan", "nothing.md")
    assert {"name": ".env", "why": "secret"} in absorb(shop, "../minutes.txt", ".env")["left_out"]
    outside.write_text("We chose the narwhal.")
    assert absorb(shop, **AS_AGENT)["batches"] == []
    absorb(shop)
    (memory,) = shop.search("chose")
    assert memory["body"]["conclusion"] == "We chose the narwhal."


def test_git_runs_nothing_that_the_repository_names(shop):
    mark, trap = shop.lab.root / "ran", shop.lab.root / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {mark}\n")
    trap.chmod(0o755)
    who, tree = "a <a@example.invalid> 1 +0000", "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----"
    text = f"tree {tree}\nauthor {who}\ncommitter {who}\n{signature}\n\nThe albatross\n"
    shop.write(".git/signed", text)
    shop.lab.git(shop.path, "hash-object", "-w", "-t", "commit", ".git/signed")
    (stored,) = shop.path.glob(".git/objects/??/*")
    shop.write(".git/HEAD", stored.parent.name + stored.name)
    for name in ("core.fsmonitor", "core.pager", "gpg.program", "diff.external"):
        shop.lab.git(shop.path, "config", name, str(trap))
    shop.lab.git(shop.path, "config", "log.showSignature", "true")
    absorb(shop)
    assert len(found(shop, "albatross")) == 1 and not mark.exists()
    shop.lab.git(shop.path, "log")
    assert mark.exists()


def test_transcripts_of_each_worktree_give_recoveries_corrections_and_stumbles(lab, shop):
    commit(shop, "First")
    lab.git(shop.path, "worktree", "add", "-q", str(lab.root / "tree"))
    day_ago = time.time() - 86_400
    logs = [ClaudeLog(lab.home, shop.path, day_ago), CodexLog(lab.home, lab.root / "tree", day_ago)]
    for log in logs:
        log.prompt("Run the app.")
        log.fixes("python app.py", missing("yaml"), "pip install pyyaml")
    logs[0].prompt("No, that was the wrong app.")
    said = shop.text("history", "absorb", "--yes")
    assert "1 recovery, 1 correction" in said
    assert "Top stumbles:\n1. `python app.py`: ModuleNotFoundError" in said
    events = rows(shop, "SELECT count(*) FROM events")
    assert absorb(shop)["batches"] == []

    logs[0].ran("ls")
    (batch,) = absorb(shop)["batches"]
    assert (batch["materials"]["transcript"]["read"], batch["recoveries"]) == (1, 0)
    assert rows(shop, "SELECT count(*) - 1 FROM events") == events
    assert "pip install pyyaml" in shop.meet()


def test_a_named_transcript_gives_away_no_hidden_reasoning(shop):
    shop.write(
        "old.jsonl", '{"message": {"content": [{"type": "thinking", "thinking": "zebrafinch"}]}}\n'
    )
    shop.write("docs/chat.md", "# Chat\n<think>\nzebrafinch\n</think>\nAn answer.\n")
    left_out = shop.cli("history", "absorb", "old.jsonl", "--yes")["left_out"]
    assert [each["why"] for each in left_out] == ["holds a model's hidden reasoning"] * 2
    assert shop.lab.files_holding("zebrafinch") == []


def test_reasoning_is_known_within_a_line_and_in_a_copy_and_in_linear_time(shop):
    shop.write("chat.md", "<think><details>\nzebrafinch</details></think>\nAn answer.\n")
    shop.write("old.jsonl.bak", '{"type": "thinking", "thinking": "zebrafinch"}\n')
    shop.write("tags.md", "Models write `<think>` and `</think>`." + "\n" * 2_000_000)
    read, left_out = scan(shop)
    assert (read, [*left_out]) == (["tags.md"], ["chat.md", "old.jsonl.bak"])


def test_the_file_of_a_promoted_skill_is_not_absorbed_unless_it_was_edited(shop):
    body = Body(kind="skill", title="add-locale", conditions="To add one.", conclusion="1. Copy.")
    shop.write("skills/ours/SKILL.md", text := skill_text.render(body, "m_0123456789ab", 1))
    shop.write("skills/edited/SKILL.md", text + "2. Translate.\n")
    read, left_out = scan(shop)
    assert (read, [*left_out]) == (["skills/edited/SKILL.md"], ["skills/ours/SKILL.md"])


def test_what_is_private_in_a_saved_conversation_is_dropped(shop):
    shop.write("chat.md", "Use <private> so.\n<private>a\nquokka</private>\n\n# Next\nwalrus\n")
    shop.write("old.jsonl", '{"content": "Go on. <private>quokka</private>"}\n')
    absorb(shop, "old.jsonl")
    assert shop.lab.files_holding("quokka") == [] and found(shop, "walrus") == ["chat.md:1-6"]


def test_a_forgotten_sentence_returns_neither_as_a_title_nor_cut_in_two(shop):
    sentence = "The staging box is called quokka in the inventory."
    shop.cli("forget", shop.remember(sentence), "--yes")
    shop.write("a.md", f"# {sentence}\n\nwalrus\n")
    wrapped = sentence.replace(" quokka", "\nquokka")
    shop.write("b.md", "# Head\n" + "filler words here now\n" * 98 + f"{wrapped}\n\nweasel\n")
    absorb(shop)
    assert shop.lab.files_holding("quokka") == [] and len(found(shop, "walrus weasel")) == 2


def test_an_old_order_yields_to_a_newer_note_and_what_was_kept_out_is_counted(lab, shop):
    lab.configure('ignore_commands = ["vault"]')
    log = ClaudeLog(lab.home, shop.path, time.time() - 300 * 86_400)
    log.prompt("Always install packages with yarn.")
    log.ran("vault read db")
    log.write(
        {
            "type": "user",
            "uuid": "u",
            "timestamp": "0001-01-01T00:00:00",
            "message": {"content": "Hi"},
        }
    )
    note = shop.remember("Always install packages with pnpm.")
    (batch,) = absorb(shop)["batches"]
    assert batch["orders"] == 1
    assert [each["name"].rpartition(": ")[2] for each in batch["left_out"]][-1] == "1 step"
    assert ids(shop.chat().prompt("How do I install packages here, with yarn?")) in ([], [note])


def test_a_private_diff_in_a_document_takes_no_other_line_with_it(shop):
    shop.write(
        "a.md", "# Keys\n```\ndiff --git a/.env b/.env\n+KEY=zebrafinch\n```\n\n- Rotate monthly.\n"
    )
    absorb(shop)
    (found,) = shop.search("rotate monthly")
    assert found["body"]["location"] == "a.md:1-7" and shop.lab.files_holding("zebrafinch") == []
