"""The gate's checks, the attribution of a failure, and the bounds of a patch."""

import os
from functools import partial

import pytest
from msgspec.structs import replace

from hardwon.actors.admin.replies import Rejected
from hardwon.actors.admin.skill_work import behaviour, blame, checks, patches
from hardwon.actors.admin.skill_work.case_edits import why_not_admitted
from hardwon.actors.admin.skill_work.dependencies import dependencies
from hardwon.protocol import skills
from hardwon.protocol.memory import Body
from hardwon.protocol.runs import CheckReceipt, Deed, Exercise, Run
from hardwon.protocol.skill_jobs import RunSite
from hardwon.protocol.skills import Comparison, Gate


def skill(text, name="a-skill", description="Does it."):
    return Body(kind="skill", title=name, conditions=description, conclusion=text)


@pytest.mark.parametrize(
    ("body", "finding"),
    [
        (skill("Do it.", name="A_Skill"), "a name is"),
        (skill("Do it.", name="hardwon"), "Hardwon's own"),
        (skill("Do it.", description=""), "no description"),
        (skill("Do it.", description="x" * 1025), "over 1,024"),
        (skill("# Steps\n\n## More"), "no text"),
        (skill("---\nallowed-tools: Bash\n---\nDo it."), "front matter"),
        (skill("Run:\n```sh\nmake"), "not closed"),
        (skill("The branch is !`git branch`."), "on loading"),
        (skill("```!\nmake\n```"), "on loading"),
        (skill("Run `make`. Done!\n\n~~~\n```\n~~~"), None),
    ],
)
def test_structure(body, finding):
    check = checks.structure(body)
    assert check.result == ("failed" if finding else "ok")
    assert not finding or finding in check.findings[0]


def sized(*tokens):
    return skill("\n".join(f"## {n}\n{'abc' * each}" for n, each in enumerate(tokens)))


@pytest.mark.parametrize(
    ("before", "after", "findings"),
    [
        (None, skill("x" * 2_992), []),
        (None, skill("x" * 2_993), ["3,001 characters"]),
        (sized(100), sized(1_100), []),  # Not over 1,000 tokens.
        (sized(100, 9_000), sized(1_101, 9_000), ["section “0”"]),
        (sized(4_400, 9_000), sized(5_500, 9_000), []),  # Not over 25%.
        (sized(2_000, 2_000), sized(2_600, 2_600), ["the whole"]),
        (sized(3_000, 3_000), sized(3_600, 3_600), []),  # Not over 20%.
        (sized(100), sized(100, 1_200), ["section “1”", "the whole"]),
    ],
)
def test_length_asks_for_review(before, after, findings):
    check = checks.length(after, before)
    assert check.result == ("review" if findings else "ok")
    assert all(part in said for part, said in zip(findings, check.findings, strict=True))


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("Run `sh check.sh`, then set `debug = true` in `app.ini`.", "ok"),
        ("```sh\ncd sub && A=1 ls <your file>\n```\n```python\nzzyzx(1)\n```", "ok"),
        ("```console\n$ ls\nzzyzx\n```", "ok"),
        ("```bash\nzzyzx() { ls; }\nzzyzx build\n```", "ok"),
        ("```bash\nzzyzx build\n```", "failed"),
        ("```sh\nsh check.sh zzyzx\nzzyzx build\n```", "review"),
        ("Run `./gone.sh`.", "review"),
        ("See [this](docs/gone.md), and [that](https://example.invalid/a).", "review"),
    ],
)
def test_dependencies(tmp_path, text, result):
    (tmp_path / "check.sh").touch()
    site = RunSite(
        request_id="", checkout=str(tmp_path), path=os.defpath.split(":"), unsandboxed=False
    )
    assert dependencies(skill(text), site, []).result == result


def run(result, **more):
    return result and Run(id="", sandbox="none", result=result, **more)


@pytest.mark.parametrize(
    ("candidate", "baseline", "result"),
    [
        ("passed fixed", "", "ok"),
        ("passed passed failed", "", "failed"),
        ("passed held", "", "not run"),
        ("held passed passed", "", "not run"),  # The locked one says nothing.
        ("passed passed", "failed fixed", "ok"),
        ("passed fixed", "passed passed", "failed"),
        ("passed passed failed", "passed failed failed", "review"),
        ("failed failed", "failed failed", "failed"),
    ],
)
def test_behaviour(candidate, baseline, result):
    pairs = enumerate(zip(candidate.split(), baseline.split() or [None] * 3, strict=False))
    compared = [
        Comparison(test_case=f"case{n}", locked=not n, candidate=run(new), baseline=run(old))
        for n, (new, old) in pairs
    ]
    check = behaviour.judge(compared)
    assert check.result == result and "case0" not in str(check)


def failed(*trace, code=1, output="AssertionError: 2 != 3"):
    receipt = CheckReceipt(part="make check", number=1, exit_code=code, output=output)
    return run("failed", trace=trace, receipts=(receipt,))


def ran(output, code=1):
    return Deed(tool="run", target="make", exit_code=code, output=output)


WROTE = Deed(tool="write", target="lib/tax.py", exit_code=0)
DENIED = Deed(tool="write", target="/etc/x", denial="/etc/x is outside the approved folders")


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        (failed(), "skill"),
        (failed(ran("sh: 1: protoc: not found", 127)), "environment"),
        (failed(ran("sh: 1: protoc: not found", 127), ran("", 0)), "skill"),
        (failed(ran("curl: (6) Could not resolve host: example.invalid")), "environment"),
        (run("refused", reason="malformed proposal: not JSON"), "environment"),
        (run("failed", reason="time limit: 600 s are spent"), "environment"),
        (failed(DENIED), "permission"),
        (failed(Deed(tool="finish", target=""), DENIED), "skill"),
        (failed(ran("touch: cannot touch '/usr/x': Permission denied")), "permission"),
        (failed(code=127, output="sh: 1: make: not found"), "no reliable check"),
        (failed(code=2, output="E   ModuleNotFoundError: No module named 'yaml'"), "environment"),
        (failed(output="/usr/bin/python3: No module named pytest"), "environment"),
        (failed(output="Error: Cannot find module 'express'"), "environment"),
        (failed(output="Error: Cannot find module './de'"), "skill"),
        (failed(output="E   ModuleNotFoundError: No module named 'shop.tax'"), "skill"),
        (failed(WROTE, output="E   ModuleNotFoundError: No module named 'tax'"), "skill"),
        (failed(ran("E   AssertionError: assert 'ok' == 'permission denied'")), "skill"),
        (failed(output="?  shop/cmd [no test files]\n--- FAIL: TestTax (0.00s)\nFAIL"), "skill"),
        (failed(output="Error: no test specified"), "no reliable check"),
        (failed(code=None), "no reliable check"),
        (failed(code=5, output="no tests ran in 0.01s"), "no reliable check"),
    ],
)
def test_a_failure_is_attributed_before_anything_is_patched(failure, expected):
    fields = dict.fromkeys(("id", "at", "candidate", "revision", "baseline", "binding", "sandbox"))
    gate = Gate(**fields, verdict="failed", checks=[])
    visible, locked = (
        Comparison(test_case="a", locked=is_so, candidate=failure) for is_so in (False, True)
    )
    assert blame.of_gate(gate, [visible]).blame == expected
    assert blame.of_gate(gate, [replace(visible, baseline=failure)]).blame == expected
    assert "only locked" in blame.of_gate(gate, [locked]).why


def test_a_patch_is_narrow_or_rejected():
    def patched(*edits):
        patch = patches.Patch([patches.Replacement(*edit) for edit in edits])
        return patches.patched(skill("One. Two. Two."), patch).conclusion

    assert patched(("One.", "One, first."), ("", "Three.")) == "One, first. Two. Two.\nThree."
    for edits in ([("Two.", "2")], [("Four.", "4")], [("", "x" * 601)], [("", "x")] * 4):
        with pytest.raises(Rejected):
            patched(*edits)


@pytest.mark.parametrize(
    ("was", "may_be_locked"), [({}, True), ({"seen": True}, False), ({"lineage": ("c",)}, False)]
)
def test_a_removed_case_that_has_run_or_was_mined_cannot_be_locked(was, may_be_locked):
    exercise = Exercise(prompt="Add the language de, with Hallo.", check=("sh check.sh de",))
    case = partial(skills.TestCase, skill="a", name="de", exercise=exercise, by="person")
    assert (why_not_admitted(case(locked=True), [], [case(**was)]) == "") == may_be_locked
