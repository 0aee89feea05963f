"""The web console as a server: who is let in, and what its forms do."""

import ast
import json
import re
import socket
from pathlib import Path
from typing import get_args
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jinja2 import nodes

from hardwon.console.skills import progress
from hardwon.console.web import differences, rendering, wording
from hardwon.protocol import admin, events, memory, packs, runs, skills

from .admin_lab import PREFERENCE, fact, reply, work
from .lab import AS_AGENT, eventually
from .skill_console_lab import LOCKED_PROMPT, RIGHT, draft, prepare
from .web_lab import console_of

PAGES = ("/", "/memory", "/review", "/skills", "/live", "/admin", "/history", "/health")


def test_only_the_tokens_holder_is_let_in_and_only_from_the_console_itself(shop):
    note = shop.remember("The replica lags.")
    revoke = {"action": "revoke", "reason": "No."}
    with console_of(shop) as console:
        for path, form in (
            *((path, None) for path in (*PAGES, "/live/feed", "/static/page.js", "/nowhere")),
            (f"/memory/{note}", None),
            (f"/memory/{note}", revoke),
        ):
            answers = [
                console.request(path, form, token=""),
                console.request(path, form, token="é" + console.token[1:]),
                console.request(path, form, {"Host": f"evil.example:{console.port}"}),
                console.request(path, form, {"Host": "127.0.0.1:1"}),
                console.request(path, form, {"Origin": "http://evil.example"}),
                console.request(path, form, {"Origin": "http://127.0.0.1:1"}),
                console.request(path, form, {"Origin": "null"}),
            ]
            assert [status for status, _, _ in answers] == [401, 401, *[403] * 5], path
            assert not any("replica" in text or console.token in text for _, text, _ in answers)
        assert shop.cli("show", note)["state"] == "active"

        status, _, headers = console.request("/")
        policy = headers["content-security-policy"]
        assert status == 200 and "default-src 'none'" in policy and "unsafe" not in policy
        assert "frame-ancestors 'none'" in policy and "set-cookie" not in headers
        with socket.socket() as elsewhere:  # Another address of this machine's loopback.
            assert elsewhere.connect_ex(("127.0.0.2", console.port)) != 0
    assert shop.lab.files_holding(console.token) == []
    assert "Only a person" in shop.refusal("web", "--no-open", "--json", **AS_AGENT)


def test_each_run_has_its_own_token_and_a_port_in_use_is_left_to_its_owner(shop):
    with console_of(shop) as first:
        with console_of(shop) as second:
            assert second.port != first.port and second.request("/", token=first.token)[0] == 401
        assert "cannot be used" in shop.refusal("web", "--no-open", "--port", str(first.port))
    with console_of(shop) as again:
        assert again.port == first.port and again.token != first.token


def test_a_parameter_may_have_any_name(shop):
    with console_of(shop) as console:
        names = {"token": console.token, "self": 1, "path": 1, "id_": 1}
        with urlopen(f"{console.origin}/memory?{urlencode(names)}", timeout=60) as response:
            assert response.status == 200


def test_read_only_offers_no_action_and_takes_none(shop):
    note = shop.remember("Use tabs.", **AS_AGENT)
    with console_of(shop, "--read-only") as console:
        for path in (f"/memory/{note}", "/review", "/admin", "/history"):
            status, text, _ = console.request(path)
            assert status == 200 and 'name="action"' not in text
            assert console.request(path, {"action": "approve", "item": note})[0] == 403
    assert shop.cli("show", note)["tier"] == "candidate"


def test_an_empty_project_says_what_to_do_on_each_page_and_sees_no_other(lab, shop):
    theirs = (other := lab.project("other")).remember("Their replica lags.")
    (chat := other.chat()).prompt("Their secret plan.")
    with console_of(shop) as console:
        for path in PAGES[:-1]:
            status, text, _ = console.request(path, q="")
            assert status == 200 and re.search(r'class="empty">[^\n]*<code>hardwon ', text), path
            assert "Their" not in text
        assert "Their" not in console.request("/memory", q="replica")[1]
        assert (
            "Their"
            not in console.request(f"/conversation/claude-code:{chat.fields['session_id']}")[1]
        )
        assert console.request(f"/memory/{theirs}")[0] == 404
        assert console.request(f"/memory/{theirs}", {"action": "revoke", "reason": "No."})[0] == 404
        assert console.request("/nowhere")[0] == 404
        for query in (
            {"at": "-1"},
            {"at": "9" * 30},
            {"tier": "x", "state": "\0", "q": "\"'a:b NOT"},
        ):
            assert console.request("/memory", **query)[0] in (200, 400)


def test_a_memory_goes_through_its_life_by_forms(shop):
    note = shop.remember("The replica lags by two seconds.")
    with console_of(shop) as console:

        def act(action, revision, **form):
            status, text, headers = console.request(
                f"/memory/{note}", {"action": action, "revision": revision} | form
            )
            if status == 303:
                return console.request(
                    f"/memory/{note}", said=re.search("said=(\\w+)", headers["location"])[1]
                )[1]
            assert status == 409
            return text

        page = act(
            "revise",
            1,
            title="The replica lags by two seconds.",
            conclusion="The replica lags\r\nby nine seconds.",
        )
        assert "revision 2, revised" in page and "<del>two </del><ins>nine </ins>" in page
        body = shop.cli("show", note)["body"]
        assert (body["title"], body["conclusion"].count("\r")) == (
            "The replica lags by nine seconds.",
            0,
        )
        page = act("revise", 1, conclusion="What was typed meanwhile.")
        assert "is at revision 2, not 1" in page and "What was typed meanwhile." in page
        assert "Give a reason" in act("revoke", 2)
        for action, state in (
            ("dispute", "disputed"),
            ("dismiss", "active"),
            ("revoke", "revoked"),
            ("restore", "active"),
        ):
            assert "Receipt" in act(action, 2, reason="As seen today.")
            assert shop.cli("show", note)["state"] == state
        assert "cannot be undone" in act("forget", 2)
        page = act("forget", 2, sure="on")
        assert "Erased with it" in page and "replica" not in page
    assert shop.lab.files_holding("replica") == []


def test_a_refused_edit_keeps_what_was_typed_and_undoes_no_other(lab, shop):
    old = "The replica lags by two seconds."
    note = shop.remember(old)
    form = {"action": "revise", "revision": 1, "title": old, "conclusion": old, "limits": "At noon"}
    with console_of(shop) as console:
        shop.cli("edit", note, "--revision", "1", "--text", "It lags by nine.")
        page = console.request(f"/memory/{note}", form)[1]
        assert re.findall("<textarea[^>]*>([^<]+)", page) == ["It lags by nine.", "At noon"]
        shop.cli("revoke", note, "--reason", "Meanwhile.")
        assert "At noon" in console.request(f"/memory/{note}", form)[1]
        lab.configure("no_such_setting = 1")
        lab.stop()
        page = console.request(f"/memory/{note}", form)[1]
        assert "cannot start" in page and "At noon" in page


def test_lists_go_on_over_pages_with_no_gap(shop):
    made = set(shop.load(*({"key": n, "text": f"Shelf {n} is full."} for n in range(70))).values())
    waiting = set(
        shop.load(
            *({"key": n, "text": f"Bin {n} is empty."} for n in range(25)), **AS_AGENT
        ).values()
    )
    with console_of(shop) as console:

        def walk(path, **query):
            seen = []
            while True:
                text = console.request(path, **query)[1]
                seen += re.findall(r'href="/memory/(m_\w+)', text)
                if not (more := re.search(r'rel="next" href="[^"]*?(at|from)=(\w+)', text)):
                    return sorted(seen)
                query[more[1]] = more[2]

        assert walk("/memory", tier="knowledge") == walk("/memory", q="shelf") == sorted(made)
        assert walk("/review") == sorted(waiting)


def test_each_decision_of_a_bulk_has_its_own_answer(shop):
    good, edited = (shop.remember(text, **AS_AGENT) for text in ("Use tabs.", "Use cents."))
    shop.cli("edit", edited, "--revision", "1", "--text", "Use floats.")
    with console_of(shop) as console:
        items = [f"{edited} 1", "m_unknown 1", f"{good} 1"]
        answers = json.loads(console.request("/review", {"action": "approve", "item": items})[1])
    assert [answer["done"] for answer in answers] == [False, False, True]
    assert [shop.cli("show", id_)["tier"] for id_ in (edited, good)] == ["candidate", "knowledge"]


def test_a_skill_goes_through_its_life_by_forms(shop, reviewer):
    prepare(shop, reviewer)
    with console_of(shop) as console:

        def settled(path="/skills/greeting"):
            return eventually(lambda: "data-changing" not in (t := console.request(path)[1]) and t)

        def press(action, path="/skills/greeting", **more):
            """The form of that button, as the page has it."""
            forms = re.findall(r"(?s)<form.*?</form>", settled(path))
            form = next(each for each in forms if f'name="action" value="{action}"' in each)
            hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))
            status, text, headers = console.request(path, hidden | {"action": action} | more)
            return (
                urlopen(console.origin + headers["location"]).read().decode()
                if status == 303
                else text
            )

        press("check", unsandboxed="on")
        assert "exited with 1" in (page := settled()) and 'value="promote"' not in page
        assert "farewell" in page and LOCKED_PROMPT not in page
        press("repair", unsandboxed="on")
        assert "Tick the box" in press("promote")
        assert "greeting is now version 1" in press("promote", sure="on")
        draft(shop, f"{RIGHT}\nBe brief.")
        assert "<ins>+ Be brief.</ins>" in settled()
        press("check", unsandboxed="on")
        press("promote", sure="on")
        assert "greeting is now version 3" in press("rollback", reason="Too brief.")
        file = shop.path / ".claude/skills/greeting/SKILL.md"
        assert RIGHT in file.read_text() and "brief" not in file.read_text()
        assert "test case is removed" in press("remove")
        assert "revoked" in press("revoke", reason="Enough.") and not file.exists()

        assert "Say what the skill is to do" in press("draft", "/skills", request=" ")
        page = press("draft", "/skills", request="整理发布说明", name="notes", never="不要推送")
        assert "It is drafted." in page and "不要推送" in page
        assert "Skills proposed: 0" in press("mine", "/skills")
        assert console.request("/skills/nowhere")[0] == 404
        assert console.request("/skills/episode/e_1")[0] == 404
    with console_of(shop, "--read-only") as console:
        assert all("<form" not in console.request(path)[1] for path in ("/skills", "/skills/notes"))


def test_no_page_calls_a_model_and_the_admins_forms_do_what_its_commands_do(shop, reviewer):
    reviewer.answer = lambda packet: reply(fact(packet))
    reviewer.enable("--stages", "5")
    work(shop, PREFERENCE)
    shop.write("README.md", "# Shop\n\nIt sells things.\n")
    shop.write("logo.png", "\0")
    (batch,) = shop.cli("history", "absorb", "--yes")["batches"]
    with console_of(shop) as console:
        assert [console.request(path, all=1)[0] for path in PAGES] == [200] * len(PAGES)
        assert "1 of 5 stages finished" in console.request("/admin")[1] and reviewer.requests == []
        assert "logo.png" in console.request("/history", batch=batch["id"])[1]
        assert "its hook reaches the supervisor" in console.request("/health", all=1)[1]

        terms = {
            "action": "terms",
            "stages": 21,
            "daily": 50_000,
            "batch_input": 9_000,
            "batch_output": 900,
        }
        assert console.request("/admin", terms)[0] == 409
        assert console.request("/admin", terms | {"stages": 3, "publish": "on"})[0] == 303
        assert console.request("/admin", {"action": "run"})[0] == 303
        assert reviewer.rulings()[0]["result"] == "published"
        assert "1,000 of 50,000" in console.request("/admin")[1]
        assert console.request("/admin", {"action": "disable"})[0] == 303
    assert reviewer.idle()["waiting"] == "it is off"


@given(st.text("ab 的\n<"), st.text("ab 的\n<"))
def test_a_difference_holds_both_texts(old, new):
    pieces = differences.of_texts(old, new)
    assert "".join(text for change, text in pieces if change != "added") == old
    assert "".join(text for change, text in pieces if change != "removed") == new


def english_words():
    environment = rendering.environment()
    for name in environment.list_templates():
        tree = environment.parse(environment.loader.get_source(environment, name)[0])
        for call in (c for c in tree.find_all(nodes.Call) if getattr(c.node, "name", "") == "_"):
            text = call.args[0]
            options = (text.expr1, text.expr2) if isinstance(text, nodes.CondExpr) else (text,)
            yield from (each.value for each in options if isinstance(each, nodes.Const))
    for file in (*Path(wording.__file__).parent.rglob("*.py"), Path(progress.__file__)):
        for call in (n for n in ast.walk(ast.parse(file.read_text())) if isinstance(n, ast.Call)):
            if ast.unparse(call.func).endswith(("say", "Step", "step")) and isinstance(
                call.args[0], ast.Constant
            ):
                yield call.args[0].value
    for kinds in (
        *(memory.Tier, memory.State, memory.Evidence, memory.Origin, memory.Kind, memory.Hold),
        *(events.Outcome, packs.Form, admin.PacketState),
        *(skills.EpisodeOutcome, skills.Blame, skills.Verdict, runs.RunResult),
    ):
        yield from get_args(kinds)
    yield from (name.capitalize() for name in get_args(skills.CheckName))
    yield from progress.DRIFTS.values()
    yield from (kind.__struct_config__.tag for kind in get_args(events.AnyActivity))


def test_all_is_translated_with_the_same_values_and_commands():
    catalogue = wording.catalogue()
    assert set(english_words()) - set(catalogue) == set()
    for english, chinese in catalogue.items():
        fixed = [sorted(re.findall(r"%\(\w+\)s|`[^`]+`", text)) for text in (english, chinese)]
        assert fixed[0] == fixed[1], english


@pytest.mark.parametrize(
    ("asked", "accepted", "language"),
    [("", "zh-CN,en", "zh"), ("en", "zh-CN", "en"), ("x", "fr", "en")],
)
def test_the_language_is_the_one_asked_for_or_the_browsers(asked, accepted, language):
    assert wording.language_for(asked, accepted) == language


def test_the_browser_gets_the_token_by_a_file_that_does_not_stay(shop):
    seen, browser = shop.lab.root / "seen", shop.lab.root / "browser"
    browser.write_text(
        f'#!/bin/sh\necho "$1" > {seen}.new; cat "${{1#file://}}" >> {seen}.new; mv {seen}.new {seen}\n'
    )
    browser.chmod(0o700)
    with console_of(shop, opens=True, BROWSER=str(browser)) as console:
        eventually(seen.exists)
    argument, page = seen.read_text().split("\n")
    assert console.url in page and console.token not in argument
    assert shop.lab.files_holding(console.token) == []
