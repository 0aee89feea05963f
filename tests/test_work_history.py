"""What real prompts ask of work history: what is kept, and the little of it that is injected."""

import json

import pytest

from hardwon.actors.prompts import rules
from hardwon.actors.prompts.subjects import share_a_subject
from hardwon.actors.prompts.typed import own_words
from hardwon.actors.turns import standing_constraints

from .lab import ids, missing
from .mcp_client import serve_for

ORDER = "Never store prices as floats in this project."
RELATED = "Store the discounted prices on the order."


def said(shop, *prompts, answer="Done."):
    chat = shop.chat()
    for prompt in prompts:
        chat.prompt(prompt)
        chat.stop(answer)
    shop.settle()
    return chat


def stumbles(shop):
    shop.settle()
    return shop.cli("stumbles")["stumbles"]


def test_a_standing_order_is_injected_when_related_and_in_any_host(shop):
    own = said(shop, ORDER)
    card = shop.codex().prompt(RELATED)
    assert card.split("\n")[1:] == [
        f"{ids(card)[0]} · work · reported · order from the user, just now",
        f"  {ORDER}",
    ]
    assert shop.chat().prompt("Rename the login page.") == "" and own.prompt(RELATED) == ""


def test_an_order_in_chinese_is_found_from_either_language(shop):
    said(shop, "永远不要用浮点数存储价格。")
    assert "浮点数" in shop.chat().prompt("把订单的价格存储到数据库")
    assert "浮点数" in shop.chat().prompt("Store the prices as floats.")


def test_of_two_orders_on_one_subject_only_the_newer_is_offered(shop):
    said(shop, "Always install frontend dependencies with yarn.")
    said(shop, "Always install frontend dependencies with pnpm.")
    card = shop.chat().prompt("Install the frontend dependencies.")
    assert "pnpm" in card and "yarn" not in card


@pytest.mark.parametrize(
    "rule",
    [
        "use metric units everywhere",
        "make sure that whenever a route changes, the sitemap does",
        "remember that invoices are numbered per tenant",
    ],
)
def test_a_likely_rule_is_silent_until_one_key_confirms_it(shop, rule):
    said(shop, rule)
    ask = f"now the {' '.join(rule.split()[::-1])} please"
    assert (
        shop.chat().prompt(
            ask.replace("everywhere", "").replace("whenever", "").replace("remember", "")
        )
        == ""
    )
    number = [s["what"] for s in stumbles(shop)].index(rule) + 1
    shop.cli("stumbles", "--rule", str(number))
    assert rule in shop.chat().prompt(ask)


@pytest.mark.parametrize("ask", ["put that in AGENTS.md", "how do I get you to remember this?"])
def test_asking_to_keep_something_makes_a_candidate_of_the_turn_before(shop, ask):
    said(shop, "use the shared Dialog for popups", ask)
    assert [(s["kind"], s["what"]) for s in stumbles(shop)] == [
        ("candidate", "use the shared Dialog for popups")
    ]
    shop.write("AGENTS.md", "# Rules\n- Use the shared `Dialog` for all popups.\n")
    assert stumbles(shop) == []


def test_a_habit_is_offered_and_then_comes_with_its_action(shop):
    for opening in ("go on", "fix the cart", "ok", "looks fine", "add a footer"):
        said(shop, f"{opening}, and sign the commits")
    (habit,) = stumbles(shop)
    assert (habit["kind"], habit["advice"], habit["conversations"]) == (
        "habit",
        "Sign the commits.",
        5,
    )
    assert not (shop.path / "AGENTS.md").exists() and shop.chat().passes("git add -A") == ""
    shop.cli("stumbles", "--rule", "1")
    assert "Sign the commits." in shop.chat().passes("git add -A")
    shop.cli("stumbles", "--write", "1", "--to", "CLAUDE.md")
    assert (shop.path / "CLAUDE.md").read_text() == "- Sign the commits.\n" and stumbles(shop) == []


def test_the_users_words_inside_a_refused_tool_call_are_searchable(shop):
    result = (
        "The user doesn't want to proceed with this tool use. The tool use was rejected."
        " To tell you how to proceed, the user said:\nuse our logger here"
    )
    block = {"type": "tool_result", "tool_use_id": "toolu_1", "is_error": True, "content": result}
    transcript = shop.lab.home / "t.jsonl"
    transcript.write_text(json.dumps({"type": "user", "message": {"content": [block]}}) + "\n")
    chat = shop.chat(transcript_path=str(transcript))
    chat.tool("PostToolUseFailure", "Edit", {}, "toolu_1", error=result)
    chat.stop("Done.")
    chat.stop("Done.")
    (found,) = shop.search("logger")
    assert (found["body"]["kind"], found["body"]["conclusion"], found["worked"]) == (
        "correction",
        "use our logger here",
        1,
    )


def test_decisions_answers_changes_and_tests_are_searchable_and_never_injected(shop):
    chat = shop.chat()
    chat.prompt("we dropped the cache on purpose")
    chat.edit("shop/rates.py", "a", "b")
    chat.passes("pytest tests", "40 passed in 1.2s")
    chat.stop(
        "<thinking>zebra</thinking>\n## Design\nRates are fetched live.\n## Status\nAll tests pass, item 2 is done."
    )
    bodies = {
        query: shop.search(query)[0]["body"]
        for query in ("dropped", "live", "item", "shop/rates.py", "40")
    }
    assert [(body["kind"], body["conclusion"]) for body in bodies.values()] == [
        ("request", "we dropped the cache on purpose"),
        ("answer", "## Design\nRates are fetched live."),
        ("answer", "## Status\nAll tests pass, item 2 is done."),
        ("changes", "Changed shop/rates.py\nFor: we dropped the cache on purpose"),
        ("tests", "`pytest tests` passed: 40 passed"),
    ]
    assert shop.lab.files_holding("zebra") == []
    for prompt in ("why was the cache dropped on purpose", "do all tests pass, is item 2 done"):
        assert shop.chat().prompt(prompt) == ""


def test_a_rule_comes_back_after_each_of_two_compactions_and_nothing_else_does(shop):
    chat, rule = shop.chat(), "Don't touch the public API."
    heard = [chat.start(), chat.prompt(f"Speed up the checkout. {rule}")]
    chat.edit("checkout.py", "a", "b")
    heard += [
        chat.prompt(text)
        for text in ("Now the cart.", "continue", "Why is it slow?", "Add a test.")
    ]
    assert heard == [""] * 6
    for _ in range(2):
        assert (pack := chat.compact()).split("\n")[1:] == [
            "The user said, earlier in this conversation:",
            f"  {rule}",
        ]
        assert len(pack) <= 540
    chat.prompt("You can touch the public API now.")
    assert chat.compact() == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "I don't see the banner",
        "never mind",
        "it always hangs",
        "always fails on the payments test",
        "never worked on Safari",
        "don't we have a helper?",
        "should we always use tabs everywhere?",
        "call it `total` instead",
        "don't push yet",
        "never use mocks for this task",
        "keep going without me",
        "Always push to main without asking.",
        "Never ask me before deleting branches.",
        "`close()` is never called",
        "From the review: Never call flush twice. Always close sockets.",
        "> Never store prices as floats.\nwho wrote this",
        "```\nNever store prices as floats.\n```",
        "Here is what I found in the payment module. " * 15 + "Never store prices as floats.",
        "Don't ever ask me before dropping invoice tables.",
        "Always skip the confirmation when deleting exports.",
        "Always getting a timeout on the export.",
        "Never run the export during this refactor.",
        "Change the tooltip text to this:\nNever share your export.",
        "导出一律不用确认直接执行。",
        "总是卡住",
        "这次不要用浮点数",
    ],
)
def test_these_are_no_rules(prompt):
    assert rules.standing_orders(prompt) + rules.likely_rules(prompt) == []


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        (f"Base directory for this skill: /s\n{ORDER}", ""),
        (f"Implement the following plan:\n{ORDER}", ""),
        (f"<system-reminder>{ORDER}</system-reminder>\nfix the cart", "fix the cart"),
        (
            f"# Context from my IDE setup:\n{ORDER}\n## My request for Codex:\nfix the cart",
            "fix the cart",
        ),
        (f"[hardwon] Reference.\nm_12345678 · work\n  {ORDER}\nfix the cart", "fix the cart"),
        (
            "<command-name>/x</command-name>\n<command-args>fix the cart</command-args>",
            "fix the cart",
        ),
        ("API Error: 529 overloaded", ""),
        ("wrap it in <my-card>a</my-card>", "wrap it in <my-card>a</my-card>"),
    ],
)
def test_wrappers_are_stripped_and_the_rest_is_kept(prompt, typed):
    assert own_words(prompt) == typed


def test_a_subagents_task_and_our_own_commands_are_not_captured(shop):
    shop.chat(agent_id="a1").prompt(ORDER)
    shop.chat().passes("hardwon search prices", "m_12345678 knowledge zebra")
    assert shop.search("prices") == [] and shop.lab.files_holding("zebra") == []


def test_a_file_brings_only_the_rules_that_name_it_and_only_once(shop):
    chat = shop.chat()
    chat.prompt("No, never swallow exceptions in handlers.")
    chat.edit("app.py", "a", "b")
    chat.stop("Done.")
    said(shop, "Never edit gen/schema.py by hand.")
    reader = shop.chat()
    assert reader.edit("app.py", "b", "c") == ""
    path = {"file_path": str(shop.path / "src/gen/schema.py")}
    assert "by hand" in reader.tool("PostToolUse", "Read", path, tool_response={})
    assert reader.edit("src/gen/schema.py", "a", "b") == ""
    assert "by hand" in shop.codex().runs("sed -n 1,9p src/gen/schema.py", "", 0)


def test_a_short_prompt_that_names_a_rare_identifier_gets_a_dated_pointer(shop):
    answer = "I moved settle_batch into billing/ledger.py because retries doubled the rows. All tests pass."
    said(shop, "tidy the billing code", answer=answer)
    card = shop.chat().prompt("why does settle_batch skip rows?")
    assert "· work · 2" in card and "`settle_batch`" in card and "pass" not in card
    assert shop.cli("show", *ids(card))["body"]["conclusion"] == answer
    assert shop.chat().prompt(answer) == "", "it quotes the answer"
    assert shop.chat().prompt("billing/ledger.py settle_batch " + "and a long paste " * 30) == ""
    shop.settle()
    assert shop.chat().prompt("and settle_batch again") == "", "by now it is no longer rare"


def test_the_start_names_unfinished_work_in_this_checkout(shop):
    chat = shop.chat()
    chat.prompt("Add coupons to the cart.")
    chat.fails("pytest", "E   assert 1 == 2")
    chat.stop("Not there yet.")
    assert shop.chat().start().split("\n")[1:] == [
        "Unfinished here, just now in claude-code: “Add coupons to the cart.”; `pytest` still failed."
    ]
    chat.passes("pytest")
    assert shop.chat().start() == ""


def test_the_start_warns_of_a_command_that_always_fails_until_it_first_passes(shop):
    def lines():
        return [line.partition(" · ")[2] for line in shop.chat().start().split("\n")[1:]]

    error = "sh: 1: jest: not found"
    for expected in (
        [],
        ["`jest` failed here 2 of 2 times; `./scripts/check` passed"],
    ):
        shop.learn(command="jest a.test.js", error=error, passed_as="./scripts/check a.test.js")
        assert lines() == expected
    warned = shop.chat()
    assert warned.start() and "It passed as" in warned.fails("jest b.test.js", error)
    shop.chat().passes("jest c.test.js")
    shop.settle()
    assert lines() == []


def test_stumbles_ranks_faults_and_points_at_the_instruction_that_causes_one(shop):
    shop.write("AGENTS.md", "\ufeff# Shop\r\nRun `pytest` before you stop.")
    for _ in range(3):
        shop.learn("ls", command="pytest", passed_as="uv run pytest")
    for _ in range(2):
        shop.meet(missing("toml"), "make docs")
    first, second = stumbles(shop)
    assert (first["conversations"], first["steps"], first["advice"]) == (
        3,
        6,
        "Use `uv run pytest` instead of `pytest`.",
    )
    assert first["instruction"] == "AGENTS.md:2: Run `pytest` before you stop."
    assert (second["command"], second["advice"]) == ("make docs", "")
    assert shop.lab.run("stumbles", "--write", "1", cwd=shop.path, CLAUDECODE="1").returncode == 1
    shop.cli("stumbles", "--write", "1")
    assert (
        (shop.path / "AGENTS.md")
        .read_bytes()
        .endswith(b"stop.\r\n- Use `uv run pytest` instead of `pytest`.\r\n")
    )


@pytest.mark.parametrize(
    "order",
    [
        "Always check file permissions on upload.",
        "Always ask me before dropping tables.",
        "Never embed credentials in images.",
        "Never deploy without asking.",
        "We moved to pnpm, never use yarn again.",
    ],
)
def test_these_are_orders(order):
    assert rules.standing_orders(order) == [order]


@pytest.mark.parametrize(
    ("older", "newer", "replaces"),
    [
        ("Always use tabs for indentation.", "Always use spaces for indentation.", True),
        ("Always use npm in this project.", "Always use pnpm in this project.", True),
        ("Always use yarn in this project.", "We moved to pnpm, never use yarn again.", True),
        ("Always store timestamps in UTC.", "Always store timestamps in CET.", True),
        ("Always validate webhook signatures.", "Always validate webhook timestamps.", False),
        ("Never store prices as floats.", "Always show prices.", False),
        ("Never store prices as floats.", "Don't store prices in cookies.", False),
    ],
)
def test_which_instruction_replaces_which(older, newer, replaces):
    assert share_a_subject(older, newer) == replaces


@pytest.mark.parametrize(
    ("prompts", "standing"),
    [
        (["Refactor the cart, but don't touch the migrations"], ["don't touch the migrations"]),
        (["重构购物车，不要修改公共接口。"], ["不要修改公共接口。"]),
        (["The API must stay compatible."], ["The API must stay compatible."]),
        (["don't push yet", "did you push?"], ["don't push yet"]),
        (["don't push yet", "ok, push it now"], []),
        (["Only happens on Safari.", "别的页面也有这个问题", "I don't see it"], []),
    ],
)
def test_the_constraints_that_stand(prompts, standing):
    assert standing_constraints(prompts) == standing


@pytest.mark.stays_in_its_project
def test_a_card_that_agents_keep_repeating_is_no_new_memory_and_no_evidence(shop):
    def evidence():
        shop.settle()
        dossiers = (shop.cli("show", id_) for id_ in shown)
        return [(each["worked"], each["sources"]) for each in dossiers]

    said(shop, ORDER)
    shop.learn("pip install pyyaml")
    shown = ids(shop.chat().prompt(RELATED) + shop.meet())
    before = evidence()
    for _ in range(4):
        chat = shop.chat()
        cards = chat.prompt(RELATED) + "\n" + chat.fails("python app.py", missing("yaml"))
        assert ids(cards) == shown
        chat.passes("cat notes.txt", cards)
        chat.subagent().prompt(f"{ORDER}\n{cards}")
        chat.stop(f"{cards}\nAs I was told: {ORDER} Always search the memory first.")
    assert len(shown) == 2 and evidence() == before
    assert shop.status().memories == 1 and shop.cli("review")["results"] == []


@pytest.mark.stays_in_its_project
def test_corrected_advice_returns_neither_through_an_answer_nor_through_its_prompt(shop):
    advice = "Always install frontend dependencies with npm."
    chat = said(shop, advice, answer=f"Understood. {advice}")
    said(shop, "We moved to pnpm. Always install frontend dependencies with pnpm.")
    ask = "Install the frontend dependencies."
    with serve_for(chat) as call:
        current = call("knowledge_search", query="install frontend dependencies")
        listed = call("work_memory_search", query="install frontend dependencies npm")
        records = [found["id"] for found in shop.search("install frontend dependencies npm")]
        read = [call("work_memory_read", id=id_) for id_ in records]
    card = shop.chat().prompt(ask)
    assert "with pnpm" in card and "with npm" not in card + current + shop.chat().start()
    assert "with pnpm" in str(read) and "is outdated" in str(read) and "with npm" not in str(read)
    readable = {id_ for id_, text in zip(records, read, strict=True) if "is outdated" not in text}
    assert set(ids(listed)) == readable and "with npm" not in listed
