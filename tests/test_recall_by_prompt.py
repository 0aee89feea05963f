"""The gate, triggers, search and `why`."""

import os
import pty
import subprocess

import pytest

from hardwon.actors.retrieval import gate
from hardwon.protocol.memory import Body

from .lab import HARDWON, ids

REPLICA = "get_read_session() lags the primary; read your own writes through get_session()."
ASK = "Why does get_read_session() miss the row that I just wrote?"


@pytest.mark.parametrize(
    ("note", "prompt", "held"),
    [
        (REPLICA, ASK, ""),
        ("Refunds are split across coupons.", "splitting a refund", ""),
        ("缓存失效后要重建索引", "rebuild the index when the cache is invalid", ""),
        ("Run the tests with make test.", "run the tests", "it shares only generic words"),
        ("Alembic revisions need a review.", "what is alembic", "it shares too little"),
        (
            "Pin the docker image by digest.",
            "make the docker image smaller please, it has many layers of apt caches, compilers, headers, manuals, locales, fonts and icons",
            "it shares too small a part of a long prompt",
        ),
        (
            "E0432 on serde imports: enable derive.",
            "E0433 on serde imports",
            "it is about another error code",
        ),
        (
            "Sort imports in api/routes.py lazily.",
            "sort imports in web/routes.py",
            "it is about another path",
        ),
        ("Files in sdk/generated/ are overwritten.", "fix sdk/generated/users.ts", ""),
        ("Wheels for numpy break on 3.12.", "numpy wheels on 3.11", "it is about another version"),
        ("Wheels for numpy break on 3.12.", "numpy wheels on 3.12.1", ""),
        (
            "Vite crashes with sharp on node 18.",
            "vite and sharp on node 20",
            "it is about another version",
        ),
    ],
)
def test_the_gate(note, prompt, held):
    assert gate.match(gate.Query.of(prompt), Body(title=note, conclusion=note)).held == held


def test_it_answers_alike_with_one_note_and_with_thousands_in_the_same_words(shop):
    note = shop.cli("remember", "Refunds of coupons need the ledger.")["id"]
    prompts = ("the ledger misses coupon refunds", "show the ledger", "refunds page")
    alone = [ids(shop.chat().prompt(prompt)) for prompt in prompts]
    words = ("refunds", "coupons", "ledger")
    shop.load(*({"key": n, "text": f"About {words[n % 3]} and thing{n}."} for n in range(1500)))
    assert [ids(shop.chat().prompt(prompt)) for prompt in prompts] == alone == [[note], [], []]


def test_continue_keeps_the_focus_and_a_compaction_brings_its_cards_back(shop):
    chat = shop.chat()
    assert chat.prompt(ASK) == ""
    note = shop.cli("remember", REPLICA)["id"]
    assert [ids(chat.prompt(text)) for text in ("ok, go on", "continue", ASK)] == [[note], [], []]
    assert ids(chat.compact()) == [note]


def test_what_the_prompt_quotes_is_not_handed_back(shop):
    shop.cli("remember", REPLICA)
    assert shop.chat().prompt(f"Is it true that {REPLICA}") == ""
    assert shop.chat().prompt(f"translate this:\n```\n{ASK}\n```") == ""


@pytest.mark.parametrize(
    ("on", "prompt", "command", "other"),
    [
        ("commit", "looks good, commit it", "git add -A", "git log"),
        ("PR", "open a pull request for this", "git push -u origin x", "git add -A"),
        ("release", "cut a release", "npm version minor", "npm test"),
        ("terraform apply", "apply it with terraform", "terraform plan", "make"),
        ("npm run deploy", "now npm deploy", "cd web && npm run deploy", "npm run build"),
    ],
)
def test_a_rule_on_an_action_comes_when_it_is_asked_for_or_led_up_to(
    shop, on, prompt, command, other
):
    note = shop.cli("remember", "Tell the zebra first.", "--on", on)["id"]
    assert ids(shop.chat().prompt(prompt)) == [note]
    chat = shop.chat()
    assert [ids(chat.passes(line)) for line in (other, command, command)] == [[], [note], []]
    assert shop.chat().prompt("What did the last commit or release change?") == ""


def test_each_subagent_gets_the_cards_for_its_own_task(shop):
    note, chat = shop.cli("remember", REPLICA)["id"], shop.chat()
    for task in ("Polish the footer.", ASK):
        assert chat.tool("PreToolUse", "Agent", {"prompt": task}) == ""
    starts = [chat.send("SubagentStart", agent_id=agent, agent_type="general") for agent in "abc"]
    assert [ids(text) for text in starts] == [[], [note], []]


def test_the_budget_is_a_setting(shop):
    shop.lab.configure("pack_characters = 400")
    shop.cli("remember", REPLICA + " Mind the lag." * 20)
    assert "Too long to show" in (card := shop.chat().prompt(ASK)) and len(card) <= 400


def test_why_explains_the_last_pack_a_silence_and_any_text(shop):
    note = shop.cli("remember", REPLICA)["id"]
    chat = shop.chat()
    chat.prompt(ASK)
    assert (
        f"shown  {note}" in (text := shop.lab.ok("why", cwd=shop.path))
        and "shares get_read_session" in text
    )
    chat.prompt(f"{ASK} Again.")
    assert [held["rule"] for held in shop.cli("why")["held"] if held["memory"] == note] == [
        "it is in the context already"
    ]
    assert shop.cli("why", "which", "primary")["held"][0]["rule"] == "it shares too little"
    assert shop.status().cards == 1


def test_search_finds_stems_and_identifiers_whole_and_in_parts(shop):
    texts = {
        "a": "parse_invoice_row retries",
        "b": "Built with C++ modules",
        "c": "Written in C",
        "d": "死锁",
    }
    stored = shop.load(*({"key": key, "text": text} for key, text in texts.items()))
    for query, key in {
        "parse_invoice_row": "a",
        "invoices": "a",
        "retry": "a",
        "C++": "b",
        "deadlock": "d",
    }.items():
        assert [found["id"] for found in shop.search(query)] == [stored[key]]


def test_filters_apply_before_the_cut(shop):
    shop.load(*({"key": n, "text": f"yaml yaml {n}"} for n in range(300)))
    shop.learn("pip install pyyaml", command=".venv/bin/pytest tests/a.py")
    for option in (
        ["--tier", "recovery"],
        ["--kind", "fix"],
        ["--tool", "pytest"],
        ["--file", "tests/a.py"],
    ):
        (found,) = shop.cli("search", "yaml", "--limit", "1", *option)["results"]
        assert found["tier"] == "recovery"
    assert shop.cli("search", "yaml", "--state", "revoked")["results"] == []


def test_at_a_terminal_one_key_confirms_a_rule(shop):
    shop.chat().prompt("use metric units everywhere")
    shop.settle()
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [HARDWON, "stumbles"], cwd=shop.path, env=shop.lab.cli_env(), stdin=theirs, stdout=theirs
    ):
        seen = b""
        while b"[r]" not in seen:
            seen += os.read(ours, 1000)
        os.write(ours, b"r")
    os.close(ours)
    os.close(theirs)
    assert [
        found["tier"] for found in shop.cli("search", "metric", "--kind", "rule")["results"]
    ] == ["knowledge"]
