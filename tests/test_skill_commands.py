"""`hardwon skill`: the files that it reads, its usage, and what it prints."""

import os
import re
import subprocess
from types import SimpleNamespace as Fields

import pytest

from hardwon.console.client import conversation_of_shell
from hardwon.console.commands.skills import skill
from hardwon.console.grammar import parse
from hardwon.console.skills.case_files import read_cases
from hardwon.console.skills.progress import next_step
from hardwon.console.skills.written import read_skill
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.memory import Body
from hardwon.protocol.runs import Exercise, Start

from .lab import AS_AGENT, HARDWON
from .skill_console_lab import LOCKED_PROMPT, RIGHT, draft, prepare
from .terminal import terminal

HEAD = "name: release\ndescription: Cut a release. 发布新版本。\n"
TEXT = "# Release\n\n1. Run `make test`.\n\n---\n\n2. Tag it."
CASE = '[[case]]\nprompt = "Release it."\ncheck = "true"\n'


def saved(tmp_path, name, text, encoding="utf-8"):
    (file := tmp_path / name).write_bytes(text.encode(encoding))
    return file


@pytest.mark.parametrize(
    ("head", "newline", "encoding", "dropped"),
    [
        (HEAD, "\n", "utf-8", []),
        (HEAD.replace("name", "Name") + "License: MIT\n", "\r\n", "utf-8-sig", ["license"]),
        (
            'name: "release"\ndescription: >\n  Cut a release.\n  发布新版本。\n',
            "\r\n",
            "utf-16",
            [],
        ),
        (HEAD + "metadata:\n  hooks: !!python/name:os.system\n", "\n", "utf-8", ["metadata"]),
    ],
)
def test_a_skill_is_read_as_people_save_it(tmp_path, head, newline, encoding, dropped):
    saved(tmp_path, "SKILL.md", f"---\n{head}--- \n\n{TEXT}\n".replace("\n", newline), encoding)
    description = "Cut a release. 发布新版本。"
    body = Body(kind="skill", title="release", conditions=description, conclusion=TEXT)
    assert read_skill(tmp_path) == (body, dropped)


@pytest.mark.parametrize(
    ("head", "text", "cause"),
    [
        (HEAD + "Allowed_Tools: Bash\n", TEXT, "`allowed_tools` would grant"),
        (HEAD + "hooks:\n  Stop: []\n", TEXT, "`hooks` would grant"),
        (HEAD + "NAME: other\n", TEXT, "`name` is given twice"),
        (HEAD.replace("release\n", "Release Notes\n", 1), TEXT, "only small letters"),
        (HEAD.replace("description", "descripton"), TEXT, "no `description`.*`descripton`"),
        ("name: a\ndescription: Use when: asked\n", TEXT, "Line 3 is not YAML"),
        ("name: a\ndescription: [b]\n", TEXT, "`description` must be a text"),
        ("name: a\ndescription: " + "x" * 1025 + "\n", TEXT, "1 to 1,024 characters"),
        ("a: " + "[" * 3000 + "\n", TEXT, "not YAML"),
        ("", TEXT, "needs the lines"),
        (HEAD, " ", "no text"),
        (HEAD, "x" * 50_001, "longer than 50,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_skill_is_refused_with_its_cause(tmp_path, head, text, cause):
    with pytest.raises(HardwonError, match=f"SKILL.md: .*{cause}"):
        read_skill(saved(tmp_path, "SKILL.md", f"---\n{head}---\n{text}"))


def test_cases_are_read_with_their_folder_and_commit(lab):
    (folder := lab.root / "shop").mkdir()
    lab.git(folder, "init", "-q")
    lab.git(folder, "commit", "-qm", "First", "--allow-empty")
    head = subprocess.check_output(["git", "-C", folder, "rev-parse", "HEAD"], text=True).strip()
    second = (
        '[[Case]]\nName = "旧版本"\nPrompt = """\nTwo\nlines."""\ncheck = ["make", "test -f out"]\n'
        'folder = "."\ncommit = "HEAD"\nprotect = "./tests/"\nlocked = true\n'
    )
    text = (CASE.replace("case", "Case") + second).replace("\n", "\r\n")
    file = saved(folder, "cases.toml", text, "utf-8-sig")
    plain, full = read_cases(file, "release")
    assert (plain.name, plain.skill, plain.by, plain.locked) == ("cases-1", "release", "person", 0)
    assert plain.exercise == Exercise(prompt="Release it.", check=("true",))
    assert (full.name, full.locked) == ("旧版本", True)
    assert full.exercise == Exercise(
        prompt="Two\nlines.",
        start=Start(folder=os.path.realpath(folder), commit=head, without=(str(file.resolve()),)),
        check=("make", "test -f out"),
        protect=("tests",),
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CASE + CASE + "lockd = true", "case 2: .*Did you mean `locked`"),
        (CASE.replace("case", "cases"), "Did you mean `case`"),
        (CASE.replace("[[case]]", ""), r"`prompt` needs the line \[\[case\]\]"),
        ("", r"needs a \[\[case\]\]"),
        ("[[case]]\nprompt = Release it.", "not TOML.*line 2"),
        (
            '[[case]]\nname = "a"\nprompt = "Go."\ncheck = [" "]',
            r"case 1 \(a\): It needs a `check`",
        ),
        (CASE.replace('"true"', '["pytest", "-q"]'), "a whole command"),
        (CASE + 'locked = "false"', "`locked` must be true or false"),
        (CASE + 'protect = ["../up"]', "`protect` takes paths inside"),
        (CASE + 'folder = "nowhere"', "nowhere is no folder"),
        (CASE + 'commit = "HEAD"', "`commit` needs a `folder`"),
        (CASE + 'folder = "."\ncommit = "--all"', "`commit` --all was not found"),
        (CASE + 'name = "cases-2"\n' + CASE, "case 2: An earlier case has the same `name`"),
        (CASE.replace("Release it.", "x" * 8001), "`prompt` is longer than 8,000"),
        (CASE * 51, "more than 50 cases"),
        ("#" * 2**21 + "\n", "larger than 2 MiB"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_case_is_named_with_its_key(tmp_path, text, cause):
    with pytest.raises(HardwonError, match=f"cases.toml.*{cause}"):
        read_cases(saved(tmp_path, "cases.toml", text), "release")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("promte release", "Did you mean `promote`"),
        ("check", "`check` needs the NAME"),
        ("check one two", "too many words"),
        ("mine release", "too many words"),
        ("check release --yes", "--yes goes with `promote` or `rollback`"),
        ("check release --tokens 0", "--tokens goes with `repair`"),
        ("draft --name release", "needs a REQUEST"),
        ("draft Release --same --changed", "not allowed with"),
    ],
)
def test_wrong_usage_is_told_in_one_line(line, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        skill(parse(["skill", *line.split()]))
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1) and cause in err


@pytest.mark.parametrize(
    ("variables", "conversation"),
    [
        ({"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "a"}, "claude-code:a"),
        ({"CODEX_THREAD_ID": "child", "CODEX_SESSION_ID": "b"}, "codex:b"),
        ({"DSH_SESSION_ID": "c"}, "dsh:c"),
        ({"GEMINI_CLI": "1"}, ""),
        ({"GEMINI_CLI": "1", "CLAUDE_CODE_SESSION_ID": "a"}, ""),
        ({}, ""),
    ],
)
def test_a_shell_names_its_conversation_or_none(monkeypatch, variables, conversation):
    monkeypatch.setattr(os, "environ", variables)
    assert conversation_of_shell() == conversation


@pytest.mark.parametrize(
    ("check", "result", "step"),
    [
        ("dependencies", "failed", "Install what it runs"),
        ("structure", "failed", "Repair it"),
        ("behaviour", "not run", "Mend what kept its gate from running"),
    ],
)
def test_the_next_step_is_one_that_can_help(check, result, step):
    gate = Fields(verdict=result, checks=[Fields(name=check, result=result)])
    candidate = Fields(memory=Fields(state="active"), gate=gate, void=(), repair=None)
    cases = [Fields(locked=locked, waits="") for locked in (True, False)]
    skill = Fields(name="a", is_busy=False, candidates=[candidate], test_cases=cases)
    assert next_step(skill).text.startswith(step)


def test_each_step_says_what_happened_and_what_comes_next(shop, reviewer):
    assert "hardwon skill draft" in shop.text("skill") and shop.cli("skill") == {"skills": []}
    assert "draft --conversation last" in shop.text("skill", "mine")
    prepare(shop, reviewer)
    assert "Check it: `hardwon skill check greeting`" in shop.text("skill")
    assert "has not been checked" in shop.refusal("skill", "promote", "greeting", "--yes")

    failed = shop.lab.run("skill", "check", "greeting", "--unsandboxed", cwd=shop.path)
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1) and "failed" in failed.stderr
    assert "`grep -x hello out` exited with 1" in failed.stdout and "sandbox: " in failed.stdout
    assert "Test case farewell (locked): candidate failed\n\nRepair it" in failed.stdout
    assert LOCKED_PROMPT not in shop.text("skill", "show", "greeting")
    assert LOCKED_PROMPT in shop.text("skill", "show", "greeting", "--locked")

    repaired = shop.text("skill", "repair", "greeting", "--unsandboxed", "--attempts", "2")
    for said in ("Blame +skill", "1 of 2 attempts", r"\+ .*echo hello", "Suggestion", "Promote it"):
        assert re.search(said, repaired), repaired
    assert "add --yes" in shop.refusal("skill", "promote", "greeting")
    assert "Only a person" in shop.refusal("skill", "promote", "greeting", "--yes", **AS_AGENT)
    with terminal(shop, HARDWON, "skill", "promote", "greeting") as screen:
        screen.wait_for("[y/N]")
        assert ".agents/skills/greeting/SKILL.md" in screen.text() and RIGHT in screen.text()
        screen.type("y\n")
        assert "greeting is now version 1" in screen.at_the_end()

    edited = shop.path / ".claude/skills/greeting/SKILL.md"
    edited.write_text(edited.read_text() + "My own line.\n")
    draft(shop, f"{RIGHT}\n\n{'Be brief. ' * 600}")
    shop.cli("skill", "check", "greeting", "--unsandboxed")
    assert "--accept-review" in shop.refusal("skill", "promote", "greeting", "--yes")
    promoted = shop.text("skill", "promote", "greeting", "--yes", "--accept-review")
    assert "+ Be brief." in promoted and f"{edited}  left as it is. It was edited" in promoted
    assert "no version 7" in shop.refusal("skill", "rollback", "greeting", "--to", "7", "--yes")
    assert "- Be brief." in shop.text("skill", "rollback", "greeting", "--yes")
    assert "Be brief." in shop.text("skill", "show", "greeting", "--version", "2")

    id_ = shop.cli("skill", "show", "greeting")["current"]["id"]
    assert f"{edited} was left as it is" in shop.text("revoke", id_, "--reason", "Enough.")
    assert str(edited) in shop.cli("forget", id_, "--yes")["backups"]


def test_an_unclear_change_is_asked_about_and_an_agents_draft_is_its_own(shop):
    (chat := shop.chat()).prompt("Write down how we cut a release.")
    session = {"CLAUDE_CODE_SESSION_ID": chat.fields["session_id"]}
    first = shop.text("skill", "draft", "Cut a release of the shop.", "--name", "cut", **session)
    assert f"Only the conversation claude-code:{chat.fields['session_id']} gets it" in first
    again = ("skill", "draft", "Cut a proper release of the shop.", "--name", "cut")
    assert re.search("proper.*--same.*--changed", shop.refusal(*again))
    with terminal(shop, HARDWON, *again) as screen:
        screen.wait_for("[same/changed]")
        screen.type("c\n")
        assert "revision 2" in screen.at_the_end()
