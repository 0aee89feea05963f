"""From a case to a candidate to knowledge, through the admin's tools."""

import re

import pytest

from .lab import ids, missing
from .mcp_client import serve, serve_for

ERROR = "E   KeyError: 'sku'"
LESSON = {
    "title": "The feed's keys",
    "conclusion": "The vendor feed has upper-case keys, unlike ours.",
    "kind": "solution",
    "category": "project",
    "evidence": "tool_success",
}


def cases(shop, kind):
    shop.settle()
    return [case for case in shop.cli("cases")["cases"] if case["kind"] == kind]


def admin(shop):
    return serve(shop.lab, shop.path, "--role", "admin")


def mend(chat):
    """Events 1 to 4."""
    chat.fails("pytest tests/test_cart.py", ERROR)
    chat.passes("cat cart.py", "event 99 · command · success")
    chat.edit("cart.py", "row['sku']", "row['SKU']")
    chat.passes("pytest tests/test_cart.py", "1 passed")


def test_a_failure_becomes_a_case_a_candidate_and_after_approval_a_card(shop):
    mend(shop.chat())
    (case,) = cases(shop, "failure")
    with admin(shop) as call:
        assert f"{case['id']} · failure · revision 2" in call("problem_list")
        packet = call("review_packet", case=case["id"])
        assert re.findall(r"(?m)^  event (\d+) · \w+ · (\w+)", packet) == [
            ("1", "failure"), ("2", "completed"), ("3", "completed"), ("4", "success"),
        ]  # fmt: skip
        submission = LESSON | {
            "case": case["id"],
            "events": [1, 3, 4],
            "limits": "Only the feed.",
            "tool": "pytest",
        }
        assert "new evidence" in call("submit_candidate", **submission, revision=1)
        (candidate,) = ids(answer := call("submit_candidate", **submission, revision=2))
        assert call("submit_candidate", **submission) == answer
        assert (
            call("problem_list") == "No case is open."
            and ids(call("knowledge_search", query="vendor feed")) == []
        )
        assert shop.meet(ERROR, "pytest") == ""
        assert "edit cart.py" in shop.text("review", "show", candidate)
        shop.cli("review", "approve", candidate, "--reason", "checked")
        card = shop.meet(ERROR, "pytest")
        assert (
            "knowledge · tool_success · from an admin" in card and "Limits: Only the feed." in card
        )
        assert "approved (person)\n  checked" in call("review_list")
        assert "says that already" in call("submit_candidate", **submission | {"title": "Again"})
        shop.cli("edit", candidate, "--revision", "1", "--text", "Something that no event shows.")
        assert shop.cli("show", candidate)["evidence"] == "reported"
        shop.cli("revoke", candidate, "--reason", "no")
        assert "revoked" in call(
            "submit_candidate", **submission | {"title": "Anew", "conditions": "always"}
        )


@pytest.mark.parametrize(
    ("then", "events", "refusal"),
    [
        (None, [], "Cite the events"),
        (None, [1, 3, 400], "no event 400"),
        (None, [1, 2, 3], "merely completed"),
        (lambda c: c.passes("pip install x"), [1, 5], "does not run again what failed"),
        (
            lambda c: c.fails("pytest tests/test_cart.py", "E   assert 1"),
            [1, 3, 4],
            "event 5 failed after",
        ),
        (lambda c: c.edit("cart.py", "SKU", "Sku"), [1, 4], "event 5 edited cart.py after"),
        (
            lambda c: c.edit("tests/test_cart.py", "a", "b"),
            [4],
            "event 5 edited tests/test_cart.py",
        ),
        (lambda c: c.edit("README.md", "a", "b"), [1, 3, 4], ""),
        (lambda c: c.fails("npm test", "Error: other"), [1, 3, 4], ""),
        (lambda c: c.project.lab.project("other").chat().passes("pytest"), [1, 5], "no event 5"),
        (
            lambda c: (c.passes("pytest", call="x"), c.fails("pytest", ERROR, call="x")),
            [1, 5],
            "two ways",
        ),
    ],
)
def test_tool_success_is_checked_against_the_journal(shop, then, events, refusal):
    mend(chat := shop.chat())
    (case,) = cases(shop, "failure")
    if then:
        then(chat)
    shop.settle()
    with admin(shop) as call:
        answer = call("submit_candidate", **LESSON, case=case["id"], events=events)
    assert answer.startswith("refused") == bool(refusal) and refusal in answer
    assert len(shop.cli("review")["results"]) == (not refusal)


def test_a_delivery_is_a_case_and_a_models_own_words_are_no_report(shop):
    chat = shop.chat()
    chat.prompt("What is in the cart?")
    chat.stop("Nothing was changed, so nothing is delivered.")
    assert cases(shop, "delivery") == []
    for revision in (1, 2):
        chat.prompt("Add coupons.")
        chat.edit("cart.py", "a", "b")
        chat.stop("Coupons work.")
        (case,) = cases(shop, "delivery")
        assert (case["title"], case["revision"]) == ("Add coupons.", revision)
    with admin(shop) as call:
        fact = LESSON | {"case": case["id"], "kind": "fact", "events": [5]}
        assert "only a model's own words" in call(
            "submit_candidate", **fact | {"evidence": "reported"}
        )
        assert ids(call("submit_candidate", **fact | {"evidence": "model_reported"}))
    with serve_for(chat) as call:
        chat.prompt("Explain the tax code.")
        call("task_update", goal="Explain taxes", mode="analysis")
        call("task_update", status="delivered", version=1)
    chat.stop("It is progressive.")
    chat.prompt("Thanks, and why?")
    chat.stop("No reason.")
    assert [(c["title"], c["revision"]) for c in cases(shop, "delivery")] == [("Explain taxes", 1)]


def test_a_finding_opens_or_extends_a_case_and_a_long_packet_has_pages(shop):
    chat = shop.chat()
    for _ in range(6):
        chat.fails("python app.py", f"{'word ' * 700}\n{missing('yaml')}")
    (case,) = cases(shop, "failure")
    with serve_for(chat, "--role", "admin") as call:
        finding = {"kind": "finding", "text": "The venv is not active. token=hunter2hunter2"}
        assert call("case_feedback", **finding) == call("case_feedback", **finding)
        assert call("problem_list").split("\n")[1] == "  The venv is not active. token=[redacted]"
        first = call("review_packet", case=case["id"])
        offset, revision = map(int, re.search(r"offset=(\d+) and revision=(\d+)", first).groups())
        assert len(first) <= 12_000 and "event 6" in call(
            "review_packet", case=case["id"], offset=offset, revision=revision
        )
        assert "at revision 7" in call("case_feedback", **finding, case=case["id"])
        assert "from the start" in call(
            "review_packet", case=case["id"], offset=offset, revision=revision
        )
    with serve(shop.lab, shop.lab.project("other").path, "--role", "admin") as call:
        assert (
            "no case" in call("review_packet", case=case["id"])
            and call("problem_list") == "No case is open."
        )


def test_a_proposal_waits_for_a_person_and_is_for_one_revision(shop):
    note = shop.remember("The replica lags by two seconds.")
    with admin(shop) as call:

        def propose(**arguments):
            return re.search(
                r"p_\w+", call("propose_governance", id=note, revision=1, **arguments)
            )[0]

        revise = propose(
            action="revise", reason="Measured.", conclusion="The replica lags by five seconds."
        )
        revoke, put_off = (
            propose(action="revoke", reason="Gone."),
            propose(action="revoke", reason="Maybe."),
        )
        assert propose(action="revoke", reason="Gone.") == revoke
        assert "change nothing" in call(
            "propose_governance", id=note, revision=1, action="revise", reason="x"
        )
    assert shop.cli("show", note)[
        "revision"
    ] == 1 and "New conclusion: The replica lags by five" in shop.text("review")
    shop.cli("review", "reject", revoke)
    shop.cli("review", "defer", put_off)
    assert [p["id"] for p in shop.cli("review")["proposals"]] == [revise]
    assert shop.cli("review", "approve", revise) == shop.cli("review", "approve", revise)
    assert "five" in shop.cli("show", note)["body"]["conclusion"]
    assert "at revision 2, not 1" in shop.refusal("review", "approve", put_off)
    assert "rejected already" in shop.refusal("review", "approve", revoke)


def test_a_worker_has_no_admin_tool_whatever_it_asks(shop):
    with serve(shop.lab, shop.path) as call:
        assert "no such tool" in call("problem_list", role="admin")


def test_a_success_elsewhere_does_not_answer_a_case_that_still_fails(shop):
    mend(shop.chat())
    shop.chat().fails("cargo build", "error[E0432]: unresolved import `serde`")
    case = cases(shop, "failure")[0]
    with admin(shop) as call:
        for events in ([4], [1, 4]):
            assert "what failed in event 5" in call(
                "submit_candidate", **LESSON, case=case["id"], events=events
            )
