"""The order, the figures and the verdict of an evaluation, and what guards its runs."""

import itertools
import json
import os
import random
import sys
from dataclasses import replace as changed
from pathlib import Path

import pytest
import yaml
from msgspec.structs import asdict, replace

from hardwon.bridges.hosts import WORKERS
from hardwon.bridges.sandboxes.shell import Shell
from hardwon.console.evaluation import intervals, keys, logins, page, views
from hardwon.console.evaluation.agent import Agent
from hardwon.console.evaluation.checking import check
from hardwon.console.evaluation.folder import Folder, hash_of_file, hash_of_tree
from hardwon.console.evaluation.freezing import freeze
from hardwon.console.evaluation.one_run import Runner
from hardwon.console.evaluation.records import (
    Attempt,
    EvaluationTerms,
    Frozen,
    Slot,
    Snapshot,
    Subject,
    Task,
)
from hardwon.console.evaluation.running import pending, refuse_drift, take_mending
from hardwon.console.evaluation.schedule import slots_of
from hardwon.console.evaluation.suites import read_suite
from hardwon.console.evaluation.summary import summarise
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.provider import Usage

from .lab import eventually

TASK = Task(name="t", prompt="p", check=("sh check.sh",), protect=(), repository="r", hidden="")
SUBJECT = Subject(hardwon="1", program="1", model="m", settings="", sandbox="host", is_local=False)


def frozen_with(tasks=6, subject=SUBJECT, **terms):
    return Frozen(
        at=0.0,
        terms=EvaluationTerms(**{"host": "codex"} | terms),
        suite="",
        subject=subject,
        tasks=tuple(replace(TASK, name=f"t{n}") for n in range(tasks)),
        memory=Snapshot(hash="", source="", memories=1, admin_tokens=None),
    )


def runs_of(frozen):
    """Memory saves two or three calls, costs a second, and makes no steady difference in tokens."""
    runs = []
    for slot in slots_of(frozen):
        n, has = int(slot.task[1:]), slot.arm == "with"
        figures = {
            "seconds": 10 + n + has,
            "tool_calls": 9 - has * (2 + n % 2),
            "worker": Usage(input=5_003 + 7 * n + has * (-1) ** n * 400, output=50),
        }
        ending = {"ending": "finished", "outcome": "pass", "admin_tokens": 0, "events": 3 * has}
        runs.append(Attempt(**asdict(slot), frozen="", **figures, **ending))
    return runs


def findings(frozen, runs):
    return {name: each.finding for name, each in summarise(frozen, runs).comparisons.items()}


def test_pairs_are_adjacent_and_the_first_arm_alternates_in_a_seeded_order():
    slots = slots_of(frozen := frozen_with(repeats=3))
    assert slots == slots_of(frozen_with(repeats=3)) != slots_of(frozen_with(repeats=3, seed=3))
    firsts, seconds = slots[::2], slots[1::2]
    assert all(
        (a.task, a.repeat) == (b.task, b.repeat) and a.arm != b.arm
        for a, b in zip(firsts, seconds, strict=True)
    )
    assert [slot.arm for slot in firsts].count("with") == 9
    for task in frozen.tasks:
        one, two, three = (slot.arm for slot in firsts if slot.task == task.name)
        assert one == three != two


def test_a_real_model_gets_a_verdict_in_both_directions():
    report = summarise(frozen := frozen_with(), runs_of(frozen))
    assert report.verdict == (
        "Better with memory: tool calls. Worse with memory: seconds. "
        "No clear difference: passes, worker tokens. Not compared: admin tokens."
    )
    said = "\n".join(views.summary(report))
    assert "unknown number of admin tokens went into the memory" in said and "one time in" in said
    assert report.comparisons["passed"].interval is None and "0 to 0" not in said
    assert views.figure(0.04, "+") == "+0.04"
    calls = report.comparisons["tool_calls"]
    assert calls.difference == -2.5 and -3 <= calls.interval[0] < -2.5 < calls.interval[1] <= -2


def test_what_is_unknown_or_missing_switches_off_only_what_it_affects():
    first, *rest = runs_of(frozen := frozen_with())
    timed_out = replace(first, ending="timed out", outcome="fail", worker=None)
    report = summarise(frozen, [timed_out, *rest])
    assert [name for name, each in report.comparisons.items() if each.finding == "off"] == [
        "worker_tokens",
        "admin_tokens",
    ]
    assert any(note.startswith("Ran out of time") for note in report.notes)
    assert report.arms[first.arm].outcomes == {"pass": 11, "fail": 1, "unknown": 0}
    assert report.arms[first.arm].totals["worker_tokens"].unknown == 1
    assert "unknown in 1 run" in page.render(report) and pending(frozen, [timed_out, *rest]) == []
    assert any(note.endswith(f": {first.task}.") for note in report.notes) == (first.arm == "with")
    assert findings(frozen, [replace(first, outcome="unknown"), *rest])["passed"] == "off"
    assert set(findings(frozen, [replace(first, ending="refused"), *rest]).values()) == {"off"}


@pytest.mark.parametrize(
    ("frozen", "of_each_run", "said"),
    [
        (frozen_with(synthetic=True), {}, "SYNTHETIC"),
        (frozen_with(subject=replace(SUBJECT, is_local=True)), {}, "SYNTHETIC"),
        (frozen_with(command=("agent",)), {}, "SYNTHETIC"),
        (frozen_with(real_model=True), {"is_scripted": True}, "SYNTHETIC"),
        (frozen_with(real_model=True), {"worker": Usage(input=1_200, output=30)}, "SYNTHETIC"),
        (frozen_with(tasks=4, repeats=50), {}, "too few tasks"),
        (frozen_with(), {"events": 0}, "No hook was heard in 12 runs"),
    ],
)
def test_some_evaluations_support_no_claim(frozen, of_each_run, said, monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 100)
    runs = [replace(run, **of_each_run) for run in runs_of(frozen)]
    assert said in summarise(frozen, runs).verdict
    assert set(findings(frozen, runs).values()) == {"no claim", "off"}


def test_with_six_tasks_the_interval_seldom_finds_what_is_not_there(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 500)
    noise = random.Random(1)
    found = [intervals.bootstrap([noise.gauss() for _ in range(6)], 1) for _ in range(300)]
    assert 0.02 < sum(not low <= 0 <= high for low, high in found) / 300 < 0.1


def test_a_users_text_stays_text_in_the_page():
    frozen, name = frozen_with(tasks=1), '"><script>标题'
    runs = [replace(run, task=name, reason=name) for run in runs_of(frozen)]
    html = page.render(
        summarise(replace(frozen, tasks=(replace(TASK, name=name, prompt=name),)), runs)
    )
    assert "<script" not in html and "&lt;script&gt;标题" in html and "<svg" in html


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_the_check_gets_its_own_files_whatever_the_agent_left(tmp_path):
    folder, work, outside = Folder(tmp_path), tmp_path / "work", tmp_path / "outside"
    script = "cat data/a secret/b answer | tr -d '\\n' | grep -qx 123 && test ! -e data/more"
    put(folder.tree("r"), {"check.sh": script, "data/a": "1"})
    put(folder.tree("h"), {"secret/b": "2"})
    put(work, {"check.sh": "exit 0", "data/a": "9", "data/more": "", "answer": "4"})
    outside.mkdir()
    (work / "secret").symlink_to(outside)
    task = replace(TASK, protect=("data",), hidden="h")
    assert check(folder, task, work, tmp_path / "copy", Shell("none"))[0] == "fail"
    put(work, {"answer": "3"})
    assert check(folder, task, work, tmp_path / "copy", Shell("none")) == ("pass", "")
    assert list(outside.iterdir()) == []


def test_a_time_out_is_a_failure_with_unknown_usage_and_leaves_no_process(tmp_path, redactor):
    folder, mark = Folder(tmp_path / "evaluation"), tmp_path / "pid"
    put(folder.path, {"trees/new/check.sh": "exit 0", "memory.db": ""})
    task = replace(TASK, repository=hash_of_tree(folder.tree("new")))
    folder.tree("new").rename(folder.tree(task.repository))
    script = (
        f"""echo '{{"input_tokens": 5, "output_tokens": 5}}'; sleep 600 & echo $! > {mark}; wait"""
    )
    frozen = frozen_with(host="", command=("/bin/sh", "-c", script), seconds=1, unsandboxed=True)
    frozen = replace(
        frozen, tasks=(task,), memory=replace(frozen.memory, hash=hash_of_file(folder.memory))
    )
    runner = Runner(folder, frozen, Agent.of(frozen.terms, []), redactor)
    run = runner.run(Slot(number=1, task="t", repeat=1, arm="without"), 1)
    assert (run.ending, run.outcome, run.worker) == ("timed out", "fail", None)
    assert folder.attempts(frozen) == [run] and run.counts
    for pid in (
        mark.read_text().split() if mark.exists() else ()
    ):  # Under load it may not have begun.
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)


@pytest.mark.parametrize(
    ("name", "tokens"),
    [
        (".codex/auth.json", ("access_token", "refresh_token", "id_token")),
        (".claude/.credentials.json", ("accessToken", "refreshToken", "expiresAt")),
        ("opencode/auth.json", ("access", "refresh", "expires")),
        (".dsh/.credentials.yaml", ("access", "refresh")),
    ],
)
def test_of_a_lent_login_only_renewed_tokens_come_back(tmp_path, name, tokens):
    def login(token, rest="mine", **more):
        return {"it": {**dict.fromkeys(tokens, token), "account_id": rest}, "key": rest, **more}

    def after(changed, text):
        changed.write_text(text if isinstance(text, str) else json.dumps(text))
        os.utime(changed, (now := next(clock), now))
        logins.share_renewals({name: file}, home)
        return yaml.safe_load(file.read_text())

    clock, home = itertools.count(1), tmp_path / "home"
    file, lent = tmp_path / Path(name).name, home / name
    after(file, login("old"))
    logins.lend({name: file}, home)
    for harm in ("", "{}", json.dumps(login("new"))[:-3], login(""), login({"a": 1})):
        assert after(lent, harm) == login("old")
    assert after(lent, login("new", "the agent's", more="https://a.invalid")) == login("new")
    assert after(file, login("newer")) == login("newer")  # By the user's own host.
    assert yaml.safe_load(lent.read_text())["it"][tokens[0]] == "newer"
    lent.unlink()
    lent.symlink_to(tmp_path / "another.json")
    assert after(lent, login("another's")) == login("newer")


def test_a_renewal_reaches_the_user_while_the_run_goes_on(tmp_path):
    put(tmp_path, {"auth.json": '{"refresh": "old"}', ".env": "KEY=mine"})
    lent, home = {name: tmp_path / name for name in ("auth.json", ".env")}, tmp_path / "home"
    for file in lent.values():
        os.utime(file, (0, 0))
    logins.lend(lent, home)
    with logins.in_step(lent, home):
        put(home, {".env": "KEY=the agent's", "auth.json": '{"refresh": "new"}'})
        eventually(lambda: "new" in lent["auth.json"].read_text())
    assert lent[".env"].read_text() == "KEY=mine"


def test_no_variable_leads_a_run_to_the_users_home(monkeypatch):
    monkeypatch.setenv("CODEX_HOME", "/of/the/user")
    with pytest.raises(HardwonError, match="leave out --pass CODEX_HOME"):
        Agent.of(EvaluationTerms(host="codex", variables=("CODEX_HOME",)), [])


def test_a_folder_of_the_users_is_not_taken_for_a_draft(tmp_path):
    put(tmp_path, {"unfinished/novel.txt": "It was"})
    with pytest.raises(HardwonError, match="is not empty"):
        freeze(
            None, Folder(tmp_path), Agent.of(EvaluationTerms(command=("sh",), unsandboxed=True), [])
        )
    assert (tmp_path / "unfinished/novel.txt").exists()


def test_what_turned_the_first_run_away_may_be_mended_and_nothing_later(tmp_path):
    folder, terms = Folder(tmp_path), {"host": "", "command": ("/bin/sh",), "unsandboxed": True}
    frozen = folder.seal(frozen_with(**terms))
    agent, first = Agent.of(frozen.terms, []), replace(runs_of(frozen)[0], frozen=frozen.hash)
    assert take_mending(folder, frozen, agent) == frozen
    folder.save(first)
    folder.save(replace(first, number=2, ending="refused"))
    assert take_mending(folder, frozen, agent) == frozen
    folder.save(replace(first, ending="refused"))
    refuse_drift(mended := take_mending(folder, frozen, agent), agent)
    assert folder.frozen() == mended and len(folder.attempts(mended)) == 2


def test_only_the_way_to_the_model_is_taken_and_a_new_key_is_no_drift(tmp_path, monkeypatch):
    config = """
        model = "m"
        model_provider = "proxy"
        developer_instructions = "Always use the fix."
        mcp_servers.mail.command = "mail"
        model_providers.proxy = {base_url = "https://llm.example.invalid", env_key = "MINE_KEY"}
        model_providers.unused.base_url = "http://localhost:1"
    """
    put(tmp_path, {"config.toml": config, "auth.json": '{"token": "a-login-of-the-users-own"}'})
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    monkeypatch.setenv("MINE_KEY", "the first key")
    terms = EvaluationTerms(host="codex", command=(sys.executable,), unsandboxed=True)
    agent = Agent.of(terms, [])
    assert set(agent.service.settings) == {"model", "model_provider", "model_providers"}
    assert {"the first key", "a-login-of-the-users-own"} <= keys.secrets_in(agent.service, {})
    frozen = replace(frozen_with(), terms=terms, subject=agent.subject())
    assert not frozen.subject.is_local
    monkeypatch.setenv("MINE_KEY", "the second key")
    refuse_drift(frozen, changed(agent, service=WORKERS["codex"].service("")))
    for old, new, said in (
        ('"m"', '"n"', "from 'm' to 'n'"),
        ("llm.", "other.", "way to the model"),
    ):
        put(tmp_path, {"config.toml": config.replace(old, new)})
        with pytest.raises(HardwonError, match=said):
            refuse_drift(frozen, Agent.of(terms, []))
    put(tmp_path, {"config.toml": config.replace("llm.example.invalid", "localhost")})
    assert Agent.of(terms, []).subject().is_local


def test_an_edited_manifest_and_a_removed_run_are_refused(tmp_path):
    folder = Folder(tmp_path)
    frozen = folder.seal(frozen_with())
    assert folder.frozen() == frozen
    folder.save(replace(runs_of(frozen)[1], frozen=frozen.hash))
    with pytest.raises(HardwonError, match="Run 1 is gone"):
        folder.attempts(frozen)
    folder.manifest.write_text(
        folder.manifest.read_text().replace('"real_model": false', '"real_model": true')
    )
    with pytest.raises(HardwonError, match="changed since it was frozen"):
        folder.frozen()


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("", "needs a `folder`"),
        ("folder = '.'\nhiden = 'x'", "Did you mean `hidden`"),
        ("folder = '.'\nhidden = 'x'", "is no folder"),
        ("folder = '.'\nbefore = 'true'", "needs the commands of `earlier`"),
    ],
)
def test_a_bad_case_is_named(tmp_path, more, said):
    put(tmp_path, {"suite.toml": f"[[case]]\nprompt = 'p'\ncheck = 'false'\n{more}"})
    with pytest.raises(HardwonError, match=f"case 1: .*{said}"):
        read_suite(tmp_path / "suite.toml")
