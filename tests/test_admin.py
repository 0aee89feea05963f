"""When a review is due, what it is sent, and what a person can do about it."""

import json
import re
from pathlib import Path

from .admin_lab import (
    ERROR,
    FACT,
    LESSON,
    PREFERENCE,
    candidate,
    fact,
    finish,
    fix_a_bug,
    numbers,
    reply,
    solution,
    work,
)
from .lab import AS_AGENT, PatientChat, eventually, ids
from .mcp_client import serve_for

PAYLOADS = Path(__file__).with_name("payloads")


def test_work_is_reviewed_published_and_shown_and_the_ledger_is_what_was_reported(shop, reviewer):
    reviewer.answer = lambda p: reply(
        solution(p), fact(p, english=["billing"], chinese=["账单", "客户"])
    )
    reviewer.enable("--publish")
    fix_a_bug(shop, f"Make the tax test pass. {PREFERENCE}")

    status = reviewer.idle()
    solved, stated = status["reviews"][0]["rulings"]
    assert (solved["result"], stated["result"]) == ("published", "published")
    assert status["spent"] == 1000, "the 600 from the cache are among the 900"
    assert (status["waiting"], len(reviewer.requests)) == ("no new evidence", 1)
    eventually(lambda: "no new evidence" in shop.text("jobs"))
    assert shop.cli("cases")["cases"] == []

    card = shop.chat().fails("pytest tests/test_tax.py", ERROR)
    assert LESSON in card and "tool_success" in card and "the words are a model's" in card
    for prompt in ("How does the customer get invoices?", "客户的账单怎么发？"):
        card = shop.chat().prompt(prompt)
        assert FACT in card and "unverified" in card
    exported = {note["key"]: note for note in map(json.loads, shop.text("export").splitlines())}
    assert exported[stated["id"]]["waits"] and "账单" in exported[stated["id"]]["words"]
    shop.cli("review", "approve", stated["id"])
    assert "unverified" not in shop.chat().prompt("How does the customer get invoices?")


def test_nothing_is_sent_until_a_person_allows_it_and_nothing_from_before(shop, reviewer):
    work(shop, "The first change.")
    assert "--yes" in shop.refusal("admin", "enable", *reviewer.options)
    assert "Only a person" in shop.refusal("admin", "enable", "--yes", **AS_AGENT)
    assert "is off" in shop.refusal("admin", "run")
    (call,) = shop.cli("admin", "run", "--dry-run")["calls"]
    assert "The first change." in call["packet"]

    reviewer.enable()
    other = shop.lab.project("other")
    work(other, "Another project's change.")
    chat = shop.codex()
    chat.prompt("Another host's change.")
    chat.runs("sed -i s/a/b/ settings.py", "", 0)
    finish(chat)
    assert reviewer.idle()["waiting"] == "no new evidence"
    assert shop.cli("admin", "run")["reviews"] == []
    for verb in ("run", "retry", "disable"):
        assert "Only a person" in shop.refusal("admin", verb, **AS_AGENT)
    shop.cli("admin", "disable")
    work(shop, "A change while it is off.")
    assert reviewer.idle()["waiting"] == "it is off" and reviewer.requests == []


def test_bad_settings_are_refused_by_name(shop):
    def refusal(*options, **env):
        return shop.refusal("admin", "enable", "codex", "--yes", *options, **env)

    assert "--stages must be <= 20" in refusal("--stages", "21")
    assert "--stages must be >= 1" in refusal("--stages", "0")
    assert "--model NAME" in refusal("--endpoint", "http://127.0.0.1:1/v1")
    assert "no address" in refusal("--endpoint", "localhost:1", "--model", "m")
    assert "holds a secret" in refusal("--endpoint", "http://me:pw@127.0.0.1:1", "--model", "m")
    assert "HTTPS_PROXY holds a secret" in refusal(HTTPS_PROXY="http://me:pw@127.0.0.1:1")
    assert "no model's name" in refusal("--model=--yolo")
    assert "cannot use the model" in refusal("--provider", "dsh", "--model", "conversation")
    assert shop.cli("admin")["policy"]["reviewers"] == {}


def test_a_wait_names_the_missing_program_or_model(shop, reviewer):
    shop.cli("admin", "enable", "claude-code", "--model", "first", "--yes")
    work(shop, "A change.")
    assert reviewer.idle()["waiting"] == "claude-code has not said which model it used"
    shop.cli("admin", "enable", "--provider", "codex", "--yes", PATH=str(shop.path))
    eventually(lambda: "codex not on PATH" in shop.text("jobs"))


def test_stages_are_counted_and_a_task_ends_only_by_its_delivery(shop, reviewer):
    reviewer.enable("--stages", "2")
    work(shop, "The first change.")
    talk = shop.chat()
    talk.prompt("Explain the tax module to me.")
    finish(talk, "It multiplies the net price by the rate.")
    going_on = shop.chat()
    going_on.edit("a.py", "1", "2")
    going_on.stop("Changed a.py for the moment.")
    shop.cli("task", "set", "Rename the columns.")
    work(shop, "Begin with the orders table.")
    assert (reviewer.idle()["waiting"], reviewer.requests) == ("1 of 2 stages finished", [])

    chat = shop.chat()
    chat.prompt("That will do.")
    with serve_for(chat) as call:
        assert "delivered" in call("task_update", status="delivered", version=1)
    chat.stop("The columns are renamed.")
    reviewer.idle()
    (packet,) = reviewer.packets
    assert [case["kind"] for case in packet["cases"]] == ["delivery"] * 2
    assert "The first change." in json.dumps(packet) and "orders table" in json.dumps(packet)
    assert "a.py" not in json.dumps(packet) and "Explain" not in json.dumps(packet)


def test_a_conversation_that_goes_quiet_is_reviewed_with_no_further_event(shop, reviewer):
    shop.lab.configure("admin_quiet_s = 2")
    reviewer.enable()
    chat = shop.chat()
    chat.prompt(PREFERENCE)
    chat.stop("Understood, one PDF for each month.")
    chat.edit("a.py", "1", "2")
    chat.stop("Changed a.py as well.")
    eventually(lambda: reviewer.packets)
    assert reviewer.packets[0]["evidence"][0]["text"] == PREFERENCE, (
        "it was said in an earlier turn"
    )


def test_disputes_corrections_and_recoveries_go_first_and_the_rest_is_parked(shop, reviewer):
    note = shop.remember("The replica is always up to date.")
    reviewer.enable("--stages", "20")
    stuck = shop.chat()
    stuck.fails("make docs", "ModuleNotFoundError: No module named 'sphinx'")
    finish(stuck, "Still working on it.")
    chat = shop.chat()
    for turn in ("status?", "Are you done yet?", "continue"):
        chat.prompt(turn)
        chat.passes("cat shop/tax.py", "rate = 0.2")
        chat.stop("Still working.")
    fix_a_bug(shop, "No, rounding happens last.", chat=chat)
    shop.cli("dispute", note, "--reason", "It lagged by two seconds today.")

    status = shop.cli("admin", "run")
    (packet,) = reviewer.packets
    assert [c["kind"] for c in packet["cases"]] == [
        "counterexample",
        "correction",
        "failure",
        "delivery",
    ]
    assert [(k["id"], k["state"]) for k in packet["knowledge"]] == [(note, "disputed")]
    assert [e["kind"] for e in packet["evidence"]] == [
        "report",
        "user",
        "command",
        "edit",
        "command",
        "agent",
    ]
    assert status["parked"] == {"a failure with no outcome": 1}
    assert shop.cli("admin", "run")["reviews"] == status["reviews"]

    stuck.passes("pip install sphinx")
    stuck.passes("make docs")
    assert shop.cli("admin", "run")["parked"] == {}
    assert [case["kind"] for case in reviewer.packets[1]["cases"]] == ["failure"]


def test_a_dry_run_is_what_is_then_sent_and_holds_no_secret(shop, reviewer):
    reviewer.enable("--stages", "20")
    fix_a_bug(shop, between=["DB_PASSWORD=zq81-made-up-77 make migrate"])
    (call,) = shop.cli("admin", "run", "--dry-run")["calls"]
    assert reviewer.requests == [] and shop.cli("admin")["reviews"] == []
    assert "make migrate" in shop.text("admin", "run", "--dry-run")

    shop.cli("admin", "run")
    (request,) = reviewer.requests
    assert [m["content"] for m in request["messages"]] == [call["instructions"], call["packet"]]
    assert request["response_format"]["json_schema"]["schema"] == call["schema"]
    assert "zq81" not in json.dumps(request) and "tools" not in request


def test_what_does_not_fit_is_split_and_each_line_is_paid_for_once(shop, reviewer):
    reviewer.enable("--batch-input", "3500")
    chat, lines = shop.chat(), []
    for turn in range(3):
        lines += (new := [f"规则{turn}之{n}：这一行只该被发送一次。" for n in range(150)])
        work(shop, "\n".join(new), chat=chat)
        reviewer.idle()

    fresh = "".join(
        e["text"] for p in reviewer.packets for e in p["evidence"] if not e.get("reviewed_before")
    )
    assert [fresh.count(line) for line in lines] == [1] * len(lines)
    assert len(reviewer.packets) > 3
    sizes = [len(json.dumps(r["messages"], ensure_ascii=False).encode()) for r in reviewer.requests]
    assert max(sizes) < 3 * 3500
    calls = len(reviewer.requests)
    finish(chat, "Done.")
    reviewer.idle()
    assert len(reviewer.requests) == calls


def test_a_correction_displaces_an_order_only_once_a_person_agrees(shop, reviewer):
    shop.chat().prompt("Always install with npm.")
    (old,) = shop.search("npm")

    def answer(packet):
        proposal = {"memory": old["id"], "action": "revoke", "reason": "They moved to pnpm."}
        proposals = [proposal | {"evidence": numbers(packet, "user")}]
        return reply(fact(packet, "The project moved to pnpm workspaces."), proposals=proposals)

    reviewer.answer = answer
    reviewer.enable("--publish")
    work(shop, "The project moved to pnpm workspaces.")
    new, proposed = reviewer.rulings()
    assert (new["result"], proposed["result"]) == ("waits", "proposed")
    assert shop.cli("show", old["id"])["state"] == "active"
    shop.cli("review", "approve", new["id"], proposed["id"])
    assert shop.cli("show", old["id"])["state"] == "revoked"


def test_a_summary_is_a_models_word_and_is_found_by_search_only(shop, reviewer):
    def answer(packet):
        return reply(
            summaries=[{"case": packet["cases"][0]["id"], "text": "Shipping got cheaper."}]
        )

    reviewer.answer = answer
    reviewer.enable()
    work(shop, "The first change.")
    assert reviewer.rulings() == []
    reviewer.enable("--summaries")
    work(shop, "The second change.")
    assert [ruling["result"] for ruling in reviewer.rulings()] == ["summarised"]
    (found,) = shop.search("shipping cheaper")
    assert (found["tier"], found["evidence"], found["origin"]) == (
        "work",
        "model_reported",
        "admin",
    )
    assert ids(shop.chat().prompt("Has shipping got cheaper?")) == []


def test_corrected_advice_does_not_return_through_a_summary(shop, reviewer):
    def answer(packet):
        text = f"The frontend was set up. {advice}"
        return reply(summaries=[{"case": packet["cases"][0]["id"], "text": text}])

    advice = "Always install frontend dependencies with npm."
    reviewer.answer = answer
    reviewer.enable("--summaries")
    chat = work(shop, advice)
    (summary,) = (ruling["id"] for ruling in reviewer.rulings())
    shop.cli("admin", "disable")
    with serve_for(chat) as call:
        assert summary in call("work_memory_search", query="frontend")
        assert advice in call("work_memory_read", id=summary)
        work(shop, "We moved to pnpm. Always install frontend dependencies with pnpm.")
        assert summary not in call("work_memory_search", query="frontend")
        refusal = call("work_memory_read", id=summary)
    assert "is outdated" in refusal and advice not in refusal


def test_a_card_that_the_reviewer_takes_from_an_agents_echo_is_no_new_memory(shop, reviewer):
    def answer(packet):
        return reply(candidate(packet, "fact", FACT, numbers(packet, "agent")))

    note = shop.remember(FACT)
    before = shop.cli("show", note)
    reviewer.answer = answer
    reviewer.enable("--publish")
    chat = shop.chat()
    card = chat.prompt("Send the invoices to the customer as one PDF.")
    assert FACT in card
    chat.edit("settings.py", "a = 1", "a = 2")
    finish(chat, f"{card}\nAs I was told: {FACT}")
    assert [(ruling["result"], ruling["id"]) for ruling in reviewer.rulings()] == [("known", note)]
    assert shop.cli("show", note)["sources"] == before["sources"]
    assert shop.status().memories == 1 and shop.cli("review")["results"] == []


def test_what_is_forgotten_leaves_the_packets_and_replies_too(shop, reviewer):
    reviewer.answer = lambda packet: reply(fact(packet))
    reviewer.enable()
    work(shop, PREFERENCE)
    (ruling,) = reviewer.rulings()
    assert ruling["reason"] == "publishing is off"
    shop.cli("forget", ruling["id"], "--yes")
    assert shop.lab.files_holding("one PDF per month") == []
    assert reviewer.idle()["spent"] == 1000 and len(reviewer.requests) == 1


def test_a_restored_backup_spends_nothing(shop, reviewer):
    reviewer.enable()
    shop.cli("backup", "copy.db")
    shop.cli("admin", "disable")
    assert "admin is now off" in shop.text("restore-backup", "copy.db")
    work(shop, "A change.")
    assert reviewer.idle()["waiting"] == "it is off"


def absorb(shop):
    shop.write("docs/billing.md", f"# Billing\n\n{PREFERENCE}\n")
    for number in range(6):
        shop.write(
            f"docs/part{number}.md", f"# Part {number}\n\n" + f"It has a rule {number}. " * 130
        )
    recorded = (PAYLOADS / "claude-code/transcript.jsonl").read_text()
    folder = shop.lab.home / ".claude/projects" / re.sub(r"\W|_", "-", str(shop.path))
    folder.mkdir(parents=True)
    (folder / "old.jsonl").write_text(recorded.replace("/home/dev/shop", str(shop.path)))
    return shop.cli("history", "absorb", "--yes")["batches"][0]


def facts_of_documents(packet):
    said = [e["n"] for e in packet["evidence"] if FACT[:-1] in e["text"]]
    cases = [case["id"] for case in packet["cases"] if {*said} & {*case["evidence"]}]
    return reply(*(fact(packet) | {"case": case, "evidence": said} for case in cases))


def test_history_is_reviewed_only_by_its_own_consent_and_within_its_own_limits(shop, reviewer):
    reviewer.answer = facts_of_documents
    reviewer.enable("--publish")
    batch = absorb(shop)
    assert shop.cli("admin", "run")["reviews"] == []
    assert "--yes" in shop.refusal("history", "review")
    assert "Only a person" in shop.refusal("history", "review", "--yes", **AS_AGENT)
    assert "prices" in shop.text("history", "review", "--dry-run") and reviewer.requests == []

    review = ("history", "review", "--yes", "--batch-input", "3000")
    first = shop.cli(*review, "--calls", "2")["batch"]
    assert len(reviewer.requests) == 2 and reviewer.packets[0]["cases"][0]["kind"] == "failure"
    assert 0 < first["reviewed"] < batch["archived"] + 2 and reviewer.idle()["batches"] == []
    rest = shop.cli(*review)["batch"]
    assert (rest["reviewed"], rest["published"], rest["for_a_person"]) == (
        batch["archived"] + 2,
        0,
        1,
    )
    calls = len(reviewer.requests)
    assert shop.cli(*review)["batch"] == rest and len(reviewer.requests) == calls


def test_a_fact_from_a_document_is_published_if_that_was_confirmed_and_goes_stale(shop, reviewer):
    reviewer.answer = facts_of_documents
    absorb(shop)
    assert "Published 1 lesson" in shop.text(
        "history", "review", *reviewer.options, "--publish", "--yes"
    )
    assert FACT in shop.chat().prompt("How does the customer get invoices?")
    shop.write("docs/billing.md", "Invoices are sent weekly.")
    assert "stale" in shop.chat().prompt("How does the customer get invoices?")


def test_a_review_of_history_that_waits_can_be_cancelled(shop, reviewer):
    batch, reviewer.status = absorb(shop), 429
    assert "429" in shop.cli("history", "review", *reviewer.options, "--yes")["waiting"]
    assert shop.cli("history", "cancel") == {"cancelled": [batch["id"]]}
    assert reviewer.idle()["waiting"] == "it is off" and len(reviewer.requests) == 1


def test_a_rule_in_common_words_is_no_chatter(shop, reviewer):
    rules = ["fix the code, not the test", "use a new branch for each change", "别加注释"]
    reviewer.enable()
    chat = shop.chat()
    for said in (*rules, "how is it going?", "好了吗"):
        chat.prompt(said)
    work(shop, "ok", chat=chat)
    reviewer.idle()
    assert [e["text"] for e in reviewer.packets[0]["evidence"] if e["kind"] == "user"] == rules


def test_a_task_brings_no_work_from_before_or_from_another_host(shop, reviewer):
    shop.cli("task", "set", "The goal from before.")
    chat = shop.chat()
    chat.prompt("A prompt from before.")
    reviewer.enable()
    chat.edit("ours.py", "1", "2")
    finish(chat)
    other = shop.codex()
    other.runs("sed -i s/a/b/ theirs.py", "", 0)
    finish(other)
    shop.cli("admin", "run")
    sent = json.dumps(reviewer.packets)
    assert "ours.py" in sent and "theirs.py" not in sent and "before" not in sent


def test_joining_projects_switches_the_admin_off(shop, reviewer):
    reviewer.enable()
    work(other := shop.lab.project("other"), "Work that nobody allowed to be sent.")
    assert "admin is now off" in shop.text("project", "link", str(other.path))
    assert (reviewer.idle()["waiting"], reviewer.requests) == ("it is off", [])


def test_forgetting_a_note_leaves_the_rest_of_a_packet_to_be_sent(shop, reviewer):
    note = shop.remember("Invoices for the customer were printed in the cellar.")
    reviewer.enable()
    reviewer.status = 500
    work(shop, PREFERENCE)
    assert reviewer.idle()["reviews"][0]["state"] == "failed"
    shop.cli("forget", note, "--yes")
    reviewer.status = 200
    assert shop.cli("admin", "retry")["reviews"][0]["state"] == "reviewed"
    first, second = reviewer.packets
    assert first["knowledge"] and second == first | {"knowledge": []}


def test_a_packet_is_no_larger_than_the_days_budget_allows(shop, reviewer):
    reviewer.enable("--daily", "8000")
    work(shop, "A long request. " * 900)
    calls = [call for review in reviewer.idle()["reviews"] for call in review["calls"]]
    assert calls and all(call["reserved"] <= 8000 for call in calls)


def test_run_takes_what_came_after_a_packet_that_was_refused(shop, reviewer):
    reviewer.enable("--stages", "20")
    reviewer.status = 429
    work(shop, "The first change.")
    shop.cli("admin", "run")
    work(shop, "The second change.")
    reviewer.status = 200
    assert [review["state"] for review in shop.cli("admin", "run")["reviews"]] == ["reviewed"] * 2


def test_a_later_turn_costs_no_more_than_an_earlier_and_a_huge_output_holds_up_none(shop, reviewer):
    reviewer.enable()
    chat = PatientChat(shop)
    chat.passes("base64 -w0 big", "QUJD" * 5_000_000)
    for turn in range(8):
        work(shop, f"Turn {turn} " + "is about prices. " * 60, chat=chat)
        reviewer.idle()
    sizes = [len(json.dumps(packet)) for packet in reviewer.packets]
    assert len(sizes) == 8 and "Turn 7" in json.dumps(reviewer.packets[-1])
    assert sizes[-1] < sizes[3] + 100 and max(sizes) < 8_000
