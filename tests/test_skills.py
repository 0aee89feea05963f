"""A skill's life, from a draft or from episodes to its promotion and back."""

import json
import os
import sys

import pytest
from msgspec.structs import replace

from hardwon.actors.admin.skill_work.restating import restated
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.memory import Body, Intent
from hardwon.protocol.skill_requests import CheckSkill, DraftSkill, PromoteSkill, RepairSkill
from hardwon.storage import memories

from . import rig
from .faults import plant, rows, strikes
from .lab import AS_AGENT, eventually, ids
from .mcp_client import serve
from .skill_folders import store_of
from .skill_lab import HALF, NAME, PROMPTS, WHOLE, act, adding, results

REQUEST = "Export the orders as orders.csv. Do not touch the database."
TRIAL = {"request_id": "r1", "name": NAME, "path": os.defpath.split(":"), "unsandboxed": True}


def work_with_a_draft(shop, language, greeting):
    chat, check = shop.chat(), f"sh check.sh {language}"
    request = f"Add the language {language} with the greeting {greeting}, until `{check}` passes."
    chat.start()
    as_its_agent = {"CLAUDE_CODE_SESSION_ID": chat.fields["session_id"]}
    draft = shop.cli("skill", "draft", request, **as_its_agent)["memory"]
    assert draft["id"] in chat.prompt(request)
    chat.fails(check, f"{language} is not in locales/index")
    chat.create(f"locales/{language}.txt", greeting)
    chat.passes(f"echo {language} >> locales/index")
    chat.passes(check)
    chat.stop("The language is there.")
    chat.send("SessionEnd", reason="other")


def test_three_episodes_become_a_skill_that_a_real_host_loads(studio):
    shop = studio.shop
    shop.lab.git(shop.path, "add", ".")
    shop.lab.git(shop.path, "commit", "-m", "Greet in English")
    for language, greeting in (("de", "Hallo"), ("fr", "Bonjour")):
        work_with_a_draft(shop, language, greeting)
    assert shop.cli("skill", "mine")["proposals"] == []
    work_with_a_draft(shop, "sw", "Karibu")

    studio.model.enable()
    (proposal,) = shop.cli("skill", "mine")["proposals"]
    name = proposal["memory"]["body"]["title"]
    skill = shop.cli("skill", "show", name)
    assert skill["candidates"][0]["memory"]["body"]["conclusion"] == HALF
    assert [case["waits"] for case in skill["test_cases"]] == ["", "", ""]
    assert sorted(case["locked"] for case in skill["test_cases"]) == [False, False, True]

    assert results(studio.check(name))["behaviour"] == "failed"
    assert "Nothing was promoted" in shop.refusal("skill", "promote", name, "--yes")
    repaired = studio.attempt("repair", name=name)
    assert (repaired["repair"]["state"], repaired["repair"]["blame"]) == ("repaired", "skill")
    assert (repaired["gate"]["verdict"], repaired["void"]) == ("passed", [])
    assert "Karibu" not in json.dumps(studio.sent("draft") + studio.sent("failures"))
    assert shop.cli("admin")["spent"] == 1000 * len(studio.model.packets)

    assert "--yes" in shop.refusal("skill", "promote", name)
    assert "Only a person" in shop.refusal("skill", "promote", name, "--yes", **AS_AGENT)
    promoted = shop.cli("skill", "promote", name, "--yes")["current"]
    assert (promoted["tier"], promoted["revision"]) == ("skill", 1)
    assert ids(shop.chat().prompt("Please add the Dutch language.")) == [promoted["id"]]
    assert shop.chat().prompt("Why is the invoice total rounded twice?") == ""

    if not rig.HOSTS["claude-code"].program:
        pytest.skip("the real hosts are not installed")
    shop.cli("admin", "disable")
    assert WHOLE in rig.load_skill(shop, name)
    shop.settle()
    assert len(shop.cli("skill", "show", name)["episodes"]) == 2


def test_a_draft_is_its_tasks_alone_and_follows_its_intent(shop):
    shop.status()
    chat, other = shop.chat(), shop.chat()
    chat.prompt("Let us work on the orders.")
    other.prompt("Let us work on the invoices.")
    mine, theirs = ({"CLAUDE_CODE_SESSION_ID": c.fields["session_id"]} for c in (chat, other))
    first = shop.cli("skill", "draft", REQUEST, **mine)
    id_ = first["memory"]["id"]
    assert (first["result"], first["memory"]["scope"], first["memory"]["origin"]) == (
        "new",
        "task",
        "agent",
    )
    assert id_ in chat.prompt("Go ahead with the export.")
    with store_of(shop) as db:  # Or each step of every agent would be searched for triggers.
        assert not memories.has_triggers(db, shop.status().project)

    assert "database" not in shop.text("why", "--json", **AS_AGENT)
    shop.cli("hints", "on")
    assert id_ not in other.prompt(REQUEST) + shop.text("export") + shop.text("review")
    assert id_ not in str(shop.search("export orders database"))
    assert shop.cli("skill", "list", **theirs) == {"skills": []}
    assert "private" in shop.refusal("show", id_, **AS_AGENT)
    assert "gate" in shop.refusal("review", "approve", id_)
    assert "private" in shop.refusal("dispute", id_, "--reason", "Not mine.", **AS_AGENT)

    reworded = "Please export the orders as orders.csv, and don't touch the database."
    assert shop.cli("skill", "draft", reworded, **mine)["result"] == "reused"
    vague = REQUEST.replace("the orders", "the recent orders")
    assert "--changed" in shop.refusal("skill", "draft", vague, **mine)
    assert shop.cli("skill", "draft", vague, "--same", **mine)["result"] == "reused"

    # A person changes the deliverable while the agent is at work.
    revised = shop.cli("skill", "draft", REQUEST.replace("csv", "json"), "--name", id_)
    text = revised["memory"]["body"]["conclusion"]
    assert (revised["result"], revised["memory"]["id"]) == ("revised", id_)
    assert "orders.json" in text and "orders.csv" not in text
    shop.lab.stop()
    shop.status()
    assert chat.passes("ls") + chat.prompt("continue") == ""
    assert "orders.csv" in chat.compact()
    with serve(shop.lab, shop.path, **mine) as call:
        assert "orders.csv" in call("knowledge_read", id=id_)
    told = chat.prompt("Now the next month.")
    assert "was revised" in told and "orders.json" in told

    # No agent undoes that, nor has its own text checked or promoted in its place.
    name = revised["memory"]["body"]["title"]
    assert "A person has drafted" in shop.refusal("skill", "draft", REQUEST, **mine)
    shop.cli("skill", "draft", "Drop the orders.", "--name", name, **AS_AGENT)
    assert "2 candidates" in shop.refusal("skill", "check", name)
    assert "only the text" in shop.refusal("edit", id_, "--revision", "2", "--title", "An Export")
    shop.cli("dispute", id_, "--reason", "It is too slow.")
    assert id_ not in shop.text("review", **AS_AGENT)


@pytest.mark.parametrize(
    ("goal", "rule", "written", "is_struck"),
    [
        ("Export orders", "Do not touch the database", "- **Never** touch the database.", True),
        ("Export orders", "Do not touch the database", "- Leave all tables as they are.", False),
        ("导出订单", "不要修改数据库", "- 不要修改数据库。", True),
    ],
)
def test_a_new_intent_keeps_written_steps_and_lifts_a_prohibition(goal, rule, written, is_struck):
    strict, free = Intent(goal=goal, prohibitions=(rule,)), Intent(goal=goal)
    rest = f"{WHOLE}\n\n## Constraints\n\n- Be brief."
    old = Body(kind="skill", title=NAME, conditions="Mine.", conclusion=f"{rest}\n{written}")
    lifted = restated(replace(old, intent=strict), free)
    said = f"{old.conclusion}\n- No longer asked: {rule}."
    assert (lifted.conditions, lifted.conclusion) == ("Mine.", rest if is_struck else said)
    again = restated(lifted, strict).conclusion
    assert again.count(rule) == again.count("## Constraints") == 1 and "No longer" not in again


def test_a_models_late_text_never_overwrites_a_newer_intent(studio):
    shop, model = studio.shop, studio.model
    model.enable()
    model.may_answer.clear()
    studio.send(DraftSkill(request=REQUEST, name=NAME))
    eventually(lambda: model.packets)
    studio.send(DraftSkill(request=REQUEST.replace("csv", "json"), name=NAME, without_model=True))
    model.may_answer.set()
    memory = studio.idle()["memory"]
    assert memory["revision"] == 2 and "orders.json" in memory["body"]["conclusion"]
    # Only a person's request is paid for.
    shop.cli("skill", "draft", "Rotate the signing keys.", **AS_AGENT)
    assert rows(shop, "SELECT count(*) FROM skill_jobs") == [(1,)]


def test_the_gate_says_not_run_and_never_pass_without_a_provider_or_enough_cases(studio):
    def why():
        gate = studio.check()
        assert gate["verdict"] == results(gate)["behaviour"] == "not run"
        return gate["checks"][-1]["findings"][0]

    studio.draft()
    assert "the admin is off" in why()
    studio.model.enable()
    studio.add_cases(de=False, fr=False)
    assert "one good run is no proof" in why() and studio.model.packets == []
    studio.add_cases(sw=True)
    studio.model.status = 429
    assert "provider refused" in why()
    studio.model.status = 200

    def with_another_model(packet):
        studio.model.enable("--model", "other")
        return act(packet)

    studio.act, studio.model.requests = with_another_model, []
    assert "its settings changed" in why() and len(studio.model.requests) == 1
    (studio.start / "check.sh").write_text("true\n")
    assert "pass before anything is done" in why()
    assert "Nothing was promoted" in studio.shop.refusal("skill", "promote", NAME, "--yes")


def test_a_pass_is_void_after_each_kind_of_drift(studio):
    shop = studio.shop
    studio.ready()
    studio.promote()
    studio.promote(f"{WHOLE}\n3. Read it aloud.")
    third = f"{WHOLE}\n3. Read it twice."
    candidate, gate = studio.draft(third), studio.check()

    def void():
        drifts = studio.show()["candidates"][0]["void"]
        promotion = PromoteSkill(name=NAME, gate=gate["id"], reviewed=True, folders=[])
        if drifts:
            with pytest.raises(HardwonError, match="is void"):
                studio.send(promotion)
        return drifts

    assert (gate["verdict"], gate["baseline"], void()) == ("passed", 2, [])
    for drift, change, undo in (
        ("body", lambda: studio.draft(f"{third} Now."), lambda: studio.draft(third)),
        (
            "intent",
            lambda: studio.draft(third, "--goal", "Remove a language.", "--changed"),
            lambda: studio.draft(third, "--goal", candidate["body"]["intent"]["goal"], "--changed"),
        ),
        ("settings", lambda: studio.model.enable("--model", "other"), studio.model.enable),
        (
            "settings",
            lambda: shop.cli("config", "set", "skill_run_actions", "9") and shop.lab.stop(),
            lambda: shop.cli("config", "unset", "skill_run_actions") and shop.lab.stop(),
        ),
        (
            "test_cases",
            lambda: studio.add_cases(fr=False),
            lambda: shop.cli("skill", "test", NAME, "--remove", "fr"),
        ),
        ("test_cases", (studio.start / "new").touch, (studio.start / "new").unlink),
    ):
        change()
        assert void() == [drift]
        undo()
        assert void() == []
    shop.cli("skill", "rollback", NAME, "--yes")
    assert void() == ["baseline"]


def test_versions_regressions_and_the_files_of_a_skill(studio):
    shop = studio.shop
    studio.ready()
    id_ = studio.promote()["current"]["id"]
    claude, codex = (shop.path / f"{top}/skills/{NAME}/SKILL.md" for top in (".claude", ".agents"))
    assert WHOLE in claude.read_text() and codex.read_text() == claude.read_text()
    assert "gate" in shop.refusal("edit", id_, "--revision", "1", "--text", "Skip the index.")

    studio.draft(HALF)
    assert "de regresses from passed to failed" in studio.check()["checks"][-1]["findings"]
    codex.write_text(edited := codex.read_text() + "Mine.\n")
    files = studio.promote(f"{WHOLE}\n3. Read it aloud.")["files"]
    assert "aloud" in claude.read_text() and codex.read_text() == edited
    assert [bool(file["trouble"]) for file in files] == [True, False]

    assert shop.cli("skill", "rollback", NAME, "--yes")["current"]["revision"] == 3
    assert "aloud" not in claude.read_text() and 'version: "3"' in claude.read_text()
    shop.refusal("skill", "rollback", NAME, "--yes")
    shop.cli("revoke", id_, "--reason", "We have one language now.")
    assert not claude.parent.exists() and codex.read_text() == edited
    assert shop.chat().prompt("Add the Dutch language to our greetings.") == ""
    shop.cli("restore", id_, "--reason", "Not any more.")
    (exported := shop.lab.root / "export.jsonl").write_text(shop.text("export"))
    shop.cli("import", str(exported))
    assert claude.exists() and studio.show()["current"]["revision"] == 3
    assert studio.show()["candidates"] == []

    shop.cli("backup", backup := str(shop.lab.root / "backup.db"))
    shop.cli("skill", "rollback", NAME, "--to", "2", "--yes")
    shop.cli("restore-backup", backup)
    eventually(lambda: studio.show() and 'version: "3"' in claude.read_text())
    old, shop.path = shop.path, shop.path.rename(shop.lab.root / "moved")
    claude = shop.path / claude.relative_to(old)
    shop.cli("project", "link", str(old))

    shop.cli("forget", id_, "--yes")
    assert not claude.exists() and shop.cli("skill", "list") == {"skills": []}
    holding = shop.lab.files_holding("Write the greeting") + shop.lab.files_holding("Karibu")
    assert all("replaced" in name for name in holding)


def test_a_locked_test_case_cannot_leak(studio):
    shop, secret = studio.shop, PROMPTS["sw"]
    studio.ready(HALF)
    # The open case's folder holds the locked prompt, and the model reads it there.
    (studio.start / "notes.txt").write_text(secret)
    read = {"tool": "read", "path": "notes.txt"}
    studio.act = lambda p: act(p | {"steps": p["steps"][1:]}) if p["steps"] else read
    studio.check()
    for seen in (studio.show(**AS_AGENT), shop.text("skill", "show", NAME, **AS_AGENT)):
        assert "Swahili" not in str(seen) and "check.sh sw" not in str(seen)
    assert "check.sh sw" not in str(studio.show()) and "check.sh sw" in str(studio.show("--locked"))
    assert "Only a person" in shop.refusal("skill", "show", NAME, "--locked", **AS_AGENT)
    assert studio.attempt("repair")["repair"]["state"] == "repaired"
    (asked,) = map(json.dumps, studio.sent("failures"))
    assert PROMPTS["de"] in asked and "Swahili" not in asked and "sw.txt" not in asked

    # No copy of it can be an open case, and no open case that has run can be locked.
    twin = shop.lab.root / "twin.toml"
    twin.write_text(
        f'[[case]]\nprompt = "Please: {secret}"\ncheck = "sh check.sh sw"\nfolder = "start"'
    )
    assert "sw is locked" in shop.refusal("skill", "test", NAME, "--add", str(twin))
    shop.cli("skill", "test", NAME, "--remove", "de")
    assert "has run already" in shop.refusal(
        "skill", "test", NAME, "--add", studio.cases_file(de=True)
    )

    chat = shop.chat()
    chat.prompt(secret)
    assert "locked" in shop.refusal("skill", "draft", "--conversation", "last")
    studio.draft(f"{WHOLE}\nFor example: {secret}")
    assert results(studio.check())["source"] == "failed"
    assert "locked" in studio.attempt("repair")["repair"]["diagnosis"]
    assert len(studio.sent("failures")) == 1


def test_a_repair_stops_with_a_diagnosis_and_keeps_one_ledger(studio):
    def repair(*options):
        found = studio.attempt("repair", *options)["repair"]
        assert found["state"] == "stopped"
        return found["diagnosis"].partition(":")[0], found["attempts"]

    studio.ready(HALF)
    studio.check()
    studio.patches = [adding("x" * 700), adding(), adding("2. Be careful."), adding("Or not.")]
    assert repair("--tokens", "10") == ("tokens", 0)
    assert repair("--tokens", "150000", "--attempts", "1") == ("attempts", 1)
    assert "not narrow" in studio.show()["candidates"][0]["repair"]["diagnosis"]
    studio.shop.lab.stop()
    assert repair() == ("attempts", 1)
    assert repair("--attempts", "9") == ("repeated candidate", 2)
    studio.draft(WHOLE)
    studio.draft(HALF)
    assert repair() == ("no progress", 3)
    assert repair("--minutes", "0") == ("deadline", 3)

    studio.model.may_answer.clear()
    studio.send(RepairSkill(**TRIAL, allowance={"minutes": 60}))
    eventually(lambda: len(studio.sent("failures")) == 4)
    studio.add_cases(fr=False)
    studio.model.may_answer.set()
    stopped = studio.idle()
    assert stopped["repair"]["diagnosis"].startswith("drift") and "Or not" not in str(stopped)


@pytest.mark.skipif(sys.platform != "linux", reason="it breaks bubblewrap")
def test_with_no_sandbox_nothing_is_run_or_paid_for_without_consent(studio):
    shop = studio.shop
    shop.write("bin/bwrap", "#!/bin/sh\nexit 1\n")
    (shop.path / "bin/bwrap").chmod(0o755)
    shop.lab.env["PATH"] = f"{shop.path}/bin:{os.defpath}"
    shop.lab.stop()
    studio.ready(HALF)
    assert "no sandbox" in shop.refusal("skill", "check", NAME) and studio.model.packets == []
    assert studio.check()["sandbox"] == "none"
    assert "no sandbox" in shop.refusal("skill", "repair", NAME) and not studio.sent("failures")
    first = studio.attempt("repair")["repair"]
    assert first["state"] == "repaired"

    # A pass that does not hold when it is checked again is no way to a fresh ledger.
    studio.act = lambda _: {"tool": "finish"}
    studio.check()
    again = studio.attempt("repair", "--attempts", "1")["repair"]
    assert (again["id"], again["diagnosis"][:8]) == (first["id"], "attempts")


def test_a_failed_episode_of_a_promoted_skill_is_repaired_only_if_the_skill_is_to_blame(studio):
    def episode(output):
        chat = shop.chat()
        assert ids(chat.prompt("Add the Dutch language to our greetings."))
        chat.fails("sh check.sh nl", output)
        chat.stop("It does not work.")
        shop.settle()

    shop = studio.shop
    studio.ready()
    studio.promote()
    episode("check.sh: 1: iconv: not found")
    assert "environment" in shop.refusal("skill", "repair", NAME)
    episode("AssertionError: locales/index is not sorted")
    studio.patches = [adding("3. Sort the index.") | {"split": "Sorting could be its own skill."}]
    repaired = studio.attempt("repair")
    assert (repaired["repair"]["state"], repaired["gate"]["baseline"]) == ("repaired", 1)
    assert repaired["repair"]["suggestion"] and len(shop.cli("skill")["skills"]) == 1
    skill = studio.show()
    assert "Sort" not in skill["current"]["body"]["conclusion"]
    again = ("--unsandboxed", "--episode", skill["episodes"][0]["id"])
    assert "needs no repair" in shop.refusal("skill", "repair", NAME, *again)


def test_a_gate_waits_for_the_one_budget_and_can_be_cancelled(studio):
    studio.ready()
    studio.model.usage = {"prompt_tokens": 199_000, "completion_tokens": 0}
    studio.shop.lab.configure("skill_run_tokens = 1000000")
    studio.shop.lab.stop()
    studio.send(CheckSkill(**TRIAL))
    assert studio.idle()["gate"]["verdict"] == "running"
    assert "budget spent" in studio.show()["waiting"] and len(studio.model.packets) == 1
    assert (
        studio.shop.cli("skill", "cancel", NAME)["candidates"][0]["gate"]["verdict"] == "cancelled"
    )

    studio.shop.lab.configure("admin_daily_tokens = 900000")
    studio.shop.lab.stop()
    studio.model.enable("--daily", "900000")
    studio.model.may_answer.clear()
    studio.send(CheckSkill(**TRIAL | {"request_id": "r2"}))
    eventually(lambda: len(studio.model.packets) == 2)
    (run,) = studio.shop.cli("skill", "cancel", NAME)["candidates"][0]["gate"]["comparisons"][:1]
    assert run["candidate"]["result"] == "cancelled"
    assert rows(studio.shop, "SELECT DISTINCT state FROM calls") == [("ended",)]
    assert not list(studio.shop.lab.data.glob("trials/*"))


def test_a_kill_of_the_supervisor_repeats_no_call_and_no_command(studio):
    shop = studio.shop
    studio.ready(HALF)
    studio.check()

    def killed(request, on, when, commit="INTO runs"):
        shop.lab.stop()
        plant(shop, "admin", on, "kill", when, commit=commit)
        before = strikes(shop)
        studio.send(request)
        eventually(lambda: strikes(shop) > before)
        return studio.idle()

    # Before a patch is filed, and between two steps of a run, it simply goes on.
    repair = killed(RepairSkill(**TRIAL), '"phase":"gating"', "before", "INTO skill_jobs")["repair"]
    assert (repair["state"], repair["attempts"], len(studio.sent("failures"))) == ("repaired", 1, 1)
    asked = len(studio.model.packets)
    gate = killed(CheckSkill(**TRIAL | {"request_id": "r2"}), '"exit_code":0', "after")["gate"]
    assert gate["verdict"] == "passed" and len(studio.model.packets) == asked + 6
    # An action that was taken and was not recorded is not taken again.
    gate = killed(CheckSkill(**TRIAL | {"request_id": "r3"}), '"exit_code":0', "before")["gate"]
    assert gate["verdict"] == "not run" and "unknown outcome" in gate["checks"][-1]["findings"][0]
    assert len(studio.model.packets) == asked + 7
