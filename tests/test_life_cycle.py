"""Review, revisions, disputes and revocation, as a person and an agent meet them."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from .faults import rows
from .lab import AS_AGENT, eventually, ids, missing
from .mcp_client import serve_for

RULE = "Set LEDGER_BATCH to 500 for the nightly export, or the vendor drops rows."
NEW = "Set LEDGER_BATCH to 900 for the nightly export; the limit was raised."
ASK = "Change LEDGER_BATCH for the nightly export."


def told(shop):
    """But for the pointer to an earlier conversation that asked the same."""
    lines = [line for line in shop.chat().prompt(ASK).split("\n") if " · work · " not in line]
    return "\n".join(lines) if lines[1:] else ""


def actions(shop, id_):
    return [
        (each["action"], each["by"], each["reason"]) for each in shop.cli("show", id_)["history"]
    ]


def test_review_decides_many_and_one_refusal_holds_up_no_other(shop):
    first, second, third = (shop.remember(f"{RULE} Case {n}.", **AS_AGENT) for n in "abc")
    assert told(shop) == "" and ids(shop.text("review"))[::2] == [first, second, third]
    assert "no memory m_00000000" in shop.refusal("review", "approve", "m_00000000", first.upper())
    shop.cli("review", "reject", second, "--reason", "untrue")
    shop.cli("review", "defer", third)
    assert ids(told(shop)) == [first] and shop.cli("review")["results"] == []
    assert [m["id"] for m in shop.cli("review", "--deferred")["results"]] == [third]
    assert actions(shop, second)[-1] == ("rejected", "person", "untrue")
    assert "was rejected" in shop.refusal("remember", f"{RULE} Case b.", **AS_AGENT)
    assert shop.remember(f"{RULE} Case b.") == second  # A person may change their mind.
    assert shop.cli("review", "approve", third)["receipts"][0]["state"] == "active"
    assert sorted(ids(told(shop))) == sorted([first, second, third])


def test_a_recovery_is_promoted_and_one_of_source_edits_needs_its_lesson_first(shop):
    shop.learn("pip install pyyaml")
    (fix,) = ids(shop.meet())
    shop.cli("review", "approve", fix)
    shop.learn("pip install pyyaml")
    assert f"{fix} · knowledge · tool_success · worked 2 of 2" in shop.meet()

    chat = shop.chat()
    chat.fails("pytest", "E   KeyError: 'sku'")
    chat.edit("cart.py", "row['sku']", "row.get('SKU_CODE')")
    chat.passes("pytest")
    (edit,) = (m["id"] for m in shop.search("sku") if m["tier"] == "recovery")
    assert "write down its lesson" in shop.refusal("review", "approve", edit)
    shop.cli("edit", edit, "--revision", "1", "--text", "The feed's keys are upper case.")
    shop.cli("review", "approve", edit)
    shop.write("cart.py", "row['sku']")
    assert "keys are upper case" in shop.meet("E   KeyError: 'sku'", "pytest")


def test_of_concurrent_edits_one_wins_and_the_rest_lose_cleanly(shop):
    note = shop.remember(RULE)

    def edit(n):
        return shop.lab.run("edit", note, "--revision", "1", "--text", f"{NEW} {n}", cwd=shop.path)

    with ThreadPoolExecutor(4) as pool:
        done = list(pool.map(edit, range(4)))
    assert sorted(each.returncode for each in done) == [0, 1, 1, 1]
    assert all("is at revision 2, not 1" in each.stderr for each in done if each.returncode)
    shown = shop.cli("show", note)
    assert [body["conclusion"] for body in shown["revisions"]] == [RULE]
    assert shown["body"]["title"].startswith("Set LEDGER_BATCH to 900")
    assert "raised" in told(shop) and shop.search("vendor") == []


def test_the_same_content_adds_a_source_and_the_same_title_overwrites_nothing(shop):
    note = shop.remember(RULE)
    assert shop.cli("edit", note, "--revision", "1", "--text", RULE)["revision"] == 1
    shop.cli("edit", note, "--revision", "1", "--text", NEW)
    assert shop.remember(NEW) == note and shop.cli("show", note)["revision"] == 2
    assert "earlier revision" in shop.refusal("remember", RULE)
    shop.cli("edit", note, "--revision", "2", "--text", RULE)
    assert shop.remember(RULE) == note
    both = shop.load(
        {"key": "a", "title": "Port", "text": "It is 80."},
        {"key": "b", "title": "Port", "text": "It is 81."},
    )
    assert len({*both.values()}) == 2


def test_adding_a_condition_is_not_undone_by_the_next_import(shop):
    note = shop.load({"key": "a", "text": RULE})["a"]
    shop.cli("edit", note, "--revision", "1", "--when", "on the old cluster")
    assert shop.load({"key": "a", "text": RULE}) == {} and ids(told(shop)) == [note]


def test_a_repeated_request_returns_its_first_receipt(shop):
    note = shop.remember(RULE)
    for request in (
        ("edit", note, "--revision", "1", "--text", NEW),
        ("revoke", note, "--reason", "old"),
    ):
        assert shop.cli(*request) == shop.cli(*request)
    assert [action for action, *_ in actions(shop, note)] == ["created", "revised", "revoked"]
    assert "is revoked" in shop.refusal("revoke", note, "--reason", "another reason")


def test_a_memory_is_superseded_or_expires_and_can_be_restored(shop):
    old, new = shop.remember(RULE), shop.remember(NEW)
    assert "itself" in shop.refusal("supersede", old, "--by", old)
    shop.cli("supersede", old, "--by", new)
    assert ids(told(shop)) == [new] and "superseded" in shop.refusal("supersede", new, "--by", old)
    saw = shop.chat()
    saw.prompt(ASK)
    shop.cli("expire", new, "--on", "2999-01-01")
    assert ids(told(shop)) == [new] and saw.passes("ls") == ""
    soon = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(time.time() + 2))
    shop.cli("expire", new, "--on", soon)
    assert f"{new} has expired" in eventually(lambda: saw.passes("ls"))
    assert (told(shop), shop.status().memories, shop.search("export")[0]["tier"]) == ("", 0, "work")
    shop.cli("restore", new, "--reason", "still true")
    assert ids(told(shop)) == [new]


def test_only_a_person_settles_a_dispute_and_new_evidence_reopens_it(shop):
    note, chat = shop.remember(RULE), shop.chat()
    chat.prompt(ASK)
    chat.passes("LEDGER_BATCH=1000 ./export")
    with serve_for(chat) as call:
        report = {"kind": "counterexample", "id": note, "text": "1000 worked."}
        assert "not injected until" in call("case_feedback", **report)
        assert told(shop) == "" and "is disputed" in call("knowledge_read", id=note)
        assert "agent: 1000 worked." in shop.text("review")
        (case,) = shop.cli("cases")["cases"]
        assert "LEDGER_BATCH=1000 ./export" in shop.text("cases", case["id"])

        shop.cli("dismiss", note, "--reason", "that was the test vendor")
        assert "settled this same report" in call("case_feedback", **report)
        assert ids(told(shop)) == [note] and shop.cli("cases")["cases"] == []
        assert "at revision 2" in call("case_feedback", **report | {"text": "So did 2000."})
        assert told(shop) == ""

        assert "use `dismiss`" in shop.refusal("edit", note, "--revision", "1", "--text", RULE)
        shop.cli("edit", note, "--revision", "1", "--text", NEW)
        assert "at revision 2, not 1" in call("case_feedback", **report | {"text": "Old news."})
        assert "raised" in told(shop)


@pytest.mark.parametrize(
    "command",
    [
        "review approve ID",
        "review reject ID",
        "edit ID --revision 1 --text x",
        "dismiss ID --reason x",
        "revoke ID --reason x",
        "restore ID --reason x",
        "expire ID",
        "forget ID --yes",
        "remember x --everywhere",
        "hints on",
        "guard off",
        "guard approve",
        "backup copy.db",
        "restore-backup copy.db",
        "off",
        "project list",
        "doctor --fix",
        "updates on http://127.0.0.1:9/",
    ],
)
def test_an_agent_may_not(shop, command):
    note = shop.remember(RULE, **AS_AGENT)
    assert "Only a person can" in shop.refusal(*command.replace("ID", note).split(), **AS_AGENT)
    assert len(actions(shop, note)) == 1


def test_revoked_words_come_back_in_no_other_dress(shop):
    note, twin = shop.load(
        {"key": "a", "text": RULE}, {"key": "b", "title": "Batches", "text": RULE}
    ).values()
    candidate = shop.remember(RULE, "--when", "at night", **AS_AGENT)
    assert candidate in (note, twin)  # An echo is no candidate.
    assert shop.cli("revoke", note, "--reason", "wrong")["twins"] == [twin]
    assert (
        shop.load(
            {"key": "c", "title": "Other", "text": RULE.upper().replace(" ", "  ").rstrip(".")}
        )
        == {}
    )
    assert "`hardwon restore " in shop.refusal("remember", RULE)
    assert "revoked" in shop.refusal("remember", RULE, "--when", "on Sundays", **AS_AGENT)
    other = shop.remember("Something else entirely.")
    assert "revoked" in shop.refusal("edit", other, "--revision", "1", "--text", RULE)
    assert told(shop) == "" and shop.lab.project("other").remember(RULE)
    assert shop.cli("restore", twin, "--reason", "right after all")["twins"] == [note]
    assert "drops rows" in told(shop)


def test_the_same_words_about_another_thing_are_not_revoked_with_it(shop):
    notes = shop.load(
        {"key": "yaml", "text": "Run `uv sync` first.", "error": missing("yaml")},
        {"key": "toml", "text": "Run `uv sync` first.", "error": missing("toml")},
        {"key": "prod", "title": "The replica", "text": "It is read-only."},
        {"key": "test", "title": "The archive", "text": "It is read-only."},
    )
    for key in ("yaml", "prod"):
        assert shop.cli("revoke", notes[key], "--reason", "wrong")["twins"] == []
    assert ids(shop.meet(missing("toml"))) == [notes["toml"]] and shop.meet() == ""


def test_a_revoked_order_is_not_learned_again_nor_repeated_after_a_compaction(shop):
    order, chat = "Always run the migrations through alembic.", shop.chat()
    chat.prompt(order)
    (found,) = shop.search("alembic")
    shop.cli("revoke", found["id"], "--reason", "we left it")
    shop.chat().prompt(order.lower())
    shop.settle()
    assert shop.chat().prompt("Add the migrations with alembic.") == "" == chat.compact()


def test_a_fix_that_fails_more_often_than_it_works_is_disputed(shop):
    def follow_the_card(works):
        chat = shop.chat()
        assert "pyyaml" in chat.fails("python app.py", missing("yaml"))
        chat.passes("pip install pyyaml")
        chat.passes("python app.py") if works else chat.fails("python app.py", missing("yaml"))
        shop.settle()
        return chat

    shop.learn("pip install pyyaml")
    (fix,) = ids(shop.meet())
    follow_the_card(works=False)
    last = follow_the_card(works=False)
    assert f"{fix} is disputed" in last.passes("ls") and "pyyaml" not in shop.meet()
    assert actions(shop, fix)[-1][:2] == ("disputed", "hardwon")
    shop.cli("dismiss", fix, "--reason", "the index was down")
    follow_the_card(works=False)
    assert shop.cli("show", fix)["state"] == "disputed"


def test_a_fix_is_stable_after_two_conversations_and_until_something_changes(shop):
    def is_stable():
        shop.settle()
        return shop.cli("show", fix)["stable"]

    def hold_twice():
        shop.learn("pip install pyyaml")
        assert not is_stable()
        shop.learn("pip install pyyaml")
        assert is_stable()

    chat = shop.chat()
    for worker in (chat, chat.subagent()):
        worker.fails("python app.py", missing("yaml"))
        worker.passes("pip install pyyaml")
        worker.passes("python app.py")
    (fix,) = ids(card := shop.meet())
    shop.chat().stop(f"As the card says:\n{card}\nSo run pip install pyyaml.")
    assert not is_stable()
    shop.learn("pip install pyyaml")
    assert is_stable() and "· stable" in shop.meet()

    shop.cli("edit", fix, "--revision", "1", "--when", "outside the venv")
    hold_twice()
    chat = shop.chat()
    chat.fails("python app.py", missing("yaml"))
    chat.passes("pip install pyyaml")
    chat.fails("python app.py", missing("yaml"))
    hold_twice()
    chat.passes("python app.py", call="twice")
    assert is_stable()
    chat.fails("python app.py", missing("yaml"), call="twice")
    assert not is_stable() and shop.symptoms() == {"sources": [fix]}


def test_an_agents_echo_of_a_note_is_no_new_memory_and_no_source(shop):
    note = shop.remember(RULE, "--when", "on the old cluster")
    assert shop.remember(RULE.lower(), **AS_AGENT) == note
    assert len(shop.cli("show", note)["sources"]) == 1 and shop.cli("review")["results"] == []


def test_a_personal_lesson_is_in_each_project_and_nothing_else_is(shop):
    other = shop.lab.project("other")
    mine, ours = shop.remember(RULE, "--everywhere", "--on", "commit"), shop.remember(NEW)
    assert "for all projects" in told(other) and ids(told(other)) == [mine]
    assert [m["id"] for m in other.search("LEDGER_BATCH") if m["tier"] != "work"] == [mine]
    assert mine in (saw := shop.chat()).passes("git add .")
    assert "no memory" in other.refusal("revoke", ours, "--reason", "x")
    other.cli("dispute", mine, "--reason", "project-secret", **AS_AGENT)
    assert "project-secret" not in saw.passes("ls") + shop.text("show", mine) + shop.text("review")
    assert ids(told(shop)) == [ours]


def test_a_hint_is_off_by_default_one_short_pointer_and_can_be_suspended(shop):
    notes = shop.load(
        *({"key": n, "title": f"LEDGER_BATCH {n} " * 30, "text": f"{RULE} {n}"} for n in "ab"),
        **AS_AGENT,
    )
    assert told(shop) == ""
    shop.cli("hints", "on")
    chat, unhinted = shop.chat(), shop.chat()
    (hint,) = (line for line in chat.prompt(ASK).split("\n")[1:] if " · work · " not in line)
    (hinted,) = ids(hint)
    assert "unpublished" in hint and len(hint) <= 400 and "drops rows" not in hint
    unhinted.start()
    with serve_for(unhinted) as call:
        assert "not hinted" in call("candidate_reference_read", id=hinted)
        assert "not hinted" in call("candidate_reference_feedback", id=hinted, text="No.")
    with serve_for(chat) as call:
        assert "candidate" in call("knowledge_read", id=hinted)
        assert (
            "Unpublished" in (read := call("candidate_reference_read", id=hinted))
            and "drops rows" in read
        )
        call("candidate_reference_feedback", id=hinted, text="It took 1000.")
    assert set(ids(told(shop))) == set(notes.values()) - {hinted}
    other = shop.lab.project("other")
    other.remember(RULE, **AS_AGENT)
    assert told(other) == ""


def test_doctor_reports_and_changes_nothing(shop):
    assert shop.symptoms() == {}
    twins = [*shop.load(*({"key": title, "title": title, "text": RULE} for title in "ab")).values()]
    disputed = shop.remember(NEW, "--when", "at night")
    shop.cli("dispute", disputed, "--reason", "no")
    shop.write("a.py", "1")
    anchored = shop.remember("About a file.", "--file", "a.py")
    (shop.path / "a.py").unlink()
    before = rows(shop, "SELECT * FROM memories, history")
    found = shop.symptoms()
    assert found == {
        "disputes": [disputed],
        "stale": [anchored],
        "duplicates": sorted(twins),
        "conditions": sorted(twins),
    }
    assert rows(shop, "SELECT * FROM memories, history") == before
    assert shop.cli("supersede", twins[0], "--by", twins[1])["twins"] == []
    assert ids(told(shop)) == [twins[1]] and shop.load({"key": "b", "title": "b", "text": RULE})


def test_a_revoked_fix_among_more_steps_waits_for_a_person(shop):
    shop.learn("pip install pyyaml")
    shop.cli("revoke", ids(shop.meet())[0], "--reason", "never pip")
    shop.learn("pip install --upgrade pip", "pip install pyyaml")
    assert "pyyaml" not in shop.meet() and "repeats a revoked fix" in shop.text("review")
