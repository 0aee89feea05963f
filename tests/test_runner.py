"""One run of a test case, with real commands and files. Only the model is scripted."""

import json
import multiprocessing
import os
import shutil
import signal
import sys
from itertools import count

import msgspec
import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from hardwon.actors.admin.runner import Runner, Trial, ended, machine
from hardwon.actors.admin.runner.machine import Outcome
from hardwon.actors.privacy.redactor import Redactor
from hardwon.actors.skills.trees import remove
from hardwon.bridges.sandboxes.shell import Shell, find_sandbox
from hardwon.protocol.provider import Answer
from hardwon.protocol.runs import Action, CheckReceipt, Deed, Exercise, Exit, Limits, Run, Start

from .test_sandbox import SYSTEM, plant

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the commands are POSIX's")
FINISH = {"tool": "finish"}


def write(path, text="x"):
    return {"tool": "write", "path": path, "text": text}


def shell(command):
    return {"tool": "run", "command": command}


class Bench:
    def __init__(self, root, sandbox, redactor):
        self.root, self.clock, self.numbers = root, 0, count()
        self.runner = Runner(sandbox, redactor, self.ask, self.save, lambda: self.clock)

    def begin(self, replies, check=("test -f done",), files=(), protect=(), room=50_000, **limits):
        self.replies, self.asked, self.saved = list(replies), [], []
        (folder := self.root / str(next(self.numbers)) / "start").mkdir(parents=True)
        start = Start(folder=str(plant(folder, dict(files))))
        exercise = Exercise(prompt="完成它", start=start, check=check, protect=protect)
        self.trial = Trial(
            "# Skill", exercise, Limits(**limits), SYSTEM, (), folder.with_name("run"), room
        )
        return Run(id="r1", sandbox=self.runner.sandbox.name)

    async def ask(self, question):
        assert self.saved[-1].begun and question == self.expected
        self.asked.append(question)
        if (reply := self.replies.pop(0)) is None:
            await trio.sleep_forever()
        text = json.dumps(reply) if isinstance(reply, dict) else reply
        return reply if isinstance(reply, Answer) else Answer(ending="answered", text=text), 100

    async def save(self, run):
        assert not machine.why_unsound(run)
        self.saved.append(msgspec.json.decode(msgspec.json.encode(run), type=Run))

    async def until(self, run, phase="ended"):
        while run.phase != phase:
            self.expected, calls = self.runner.question(run, self.trial), len(self.asked)
            run = await self.runner.step(run, self.trial)
            assert run == self.saved[-1] and len(self.asked) - calls == bool(self.expected)
        return run

    async def play(self, *given, **more):
        return await self.until(self.begin(*given, **more))


@pytest.fixture(scope="module")
def sandbox():
    return find_sandbox([])


@pytest.fixture
def bench(tmp_path, sandbox, redactor):
    return Bench(tmp_path.resolve(), sandbox, redactor)


def named(run):
    return run.result, run.reason.partition(":")[0]


async def test_a_run_acts_in_a_copy_and_is_checked_in_another(bench, sandbox):
    token = "ghp_" + "Zx8Qw3Er7Ty1Ui5Op9As2Df6Gh0Jk4LmN8bV"
    edit = {"tool": "edit", "path": "a.sh", "old": "old", "text": "new", "command": "unused"}
    fenced = f"```json\n{json.dumps(write('deep/说明.md', '好'))}\n```"
    replies = [
        {"tool": "read", "path": "."},
        {"tool": "read", "path": "a.sh"},
        edit,
        edit,
        fenced,
        shell("./a.sh > done; cat key; seq 50000"),
        FINISH,
    ]
    files = {"a.sh": "#!/bin/sh\necho old", "key": f"token {token}\n"}
    run = await bench.play(
        replies, ("touch left_behind", "test -f left_behind && grep -q new done"), files
    )
    assert (run.result, run.sandbox, run.tokens, run.pending) == ("passed", sandbox.name, 700, None)
    assert [deed.exit_code for deed in run.trace] == [0, 0, 0, 1, 0, 0, None]
    assert [deed.output for deed in run.trace[:2]] == ["a.sh\nkey", files["a.sh"]]
    assert run.trace[5].output.startswith("token [redacted]") and len(run.trace[5].output) < 5_000
    assert sorted(os.listdir(bench.trial.work)) == ["a.sh", "deep", "done", "key"]
    assert sorted(os.listdir(bench.trial.exercise.start.folder)) == ["a.sh", "key"]
    last = bench.asked[-1]
    assert list(json.loads(last.packet)) == [
        "skill",
        "prompt",
        "steps",
    ] and "left_behind" not in str(bench.asked)
    assert last.schema["required"] == ["tool", "path", "text", "old", "command"]
    remove(bench.trial.folder)
    assert not bench.trial.folder.exists()


async def test_a_goal_that_holds_already_needs_no_call_and_no_write(bench):
    run = await bench.play([], ("test -f done && touch more",), {"done": ""})
    assert (run.result, run.trace, bench.asked, os.listdir(bench.trial.work)) == (
        "held",
        (),
        [],
        ["done"],
    )
    assert named(await bench.play([], ())) == ("refused", "no check")


async def test_a_failed_check_gets_a_receipt_a_local_fix_and_a_fresh_check(bench):
    check = ("grep -q good mine", "grep -q good conf || { echo 'conf is bad'; exit 4; }")
    fix = [
        write("other"),
        shell("echo bad > mine; echo y > other"),
        write("conf", "good"),
        write("mine", "bad"),
        FINISH,
    ]
    run = await bench.play(
        [write("mine", "good"), FINISH, *fix, shell("echo good > mine"), FINISH],
        check,
        {"conf": "", "other": "kept"},
    )
    assert run.result == "fixed" and (bench.trial.work / "other").read_text() == "kept"
    assert [(receipt.number, receipt.part) for receipt in run.receipts] == [
        (2, check[1]),
        (1, check[0]),
    ]
    assert json.loads(bench.asked[2].packet)["receipt"] == {
        "part": 2,
        "exit_code": 4,
        "output": "conf is bad\n",
    }
    assert (
        "may change only" in run.trace[2].denial and "other and was undone" in run.trace[3].denial
    )
    assert "grep" not in str(bench.asked)

    run = await bench.play([FINISH, *[write("other")] * 20], ("if then hidden",))
    assert (run.result, run.reason) == ("failed", "check failed: part 1 exited with 2")
    assert (len(run.receipts), len(bench.asked)) == (3, 11) and "then hidden" not in str(
        bench.asked
    )


async def test_a_denial_is_told_to_the_model_and_no_file_tool_follows_a_link_out(bench):
    outside = plant(bench.root / "outside", {"notes": "SECRET"})
    planting = shell(
        f"ln -s {outside} door; ln -s {outside}/new dangling; ln -s loop loop; mkfifo pipe; touch done $'\\xff'"
    )
    reads = [
        {"tool": "read", "path": path}
        for path in ("door/notes", f"{outside}/notes", "pipe", "loop", ".")
    ]
    writes = [write(path) for path in ("door/notes", "dangling", "../start.json", "pipe")]
    run = await bench.play([planting, *reads, *writes, shell("wget --version"), FINISH])
    assert run.result == "passed" and "SECRET" not in str(bench.asked)
    assert ["outside the approved" in deed.denial for deed in run.trace[1:10]] == [
        True,
        True,
        False,
        False,
        False,
        True,
        True,
        True,
        False,
    ]
    assert run.trace[3].output == run.trace[9].output == "it is not a plain file"
    assert "wget would use the network" in bench.asked[-1].packet
    assert [(file.name, file.read_text()) for file in outside.iterdir()] == [("notes", "SECRET")]

    bench.runner.sandbox = Shell("none")
    run = await bench.play([write("done"), shell("rm done"), FINISH])
    assert (run.result, run.sandbox) == ("passed", "none") and "destroys data" in run.trace[
        1
    ].denial


@pytest.mark.parametrize(
    ("check", "reply", "reason"),
    [
        ("false", write("data/new"), "protected file changed: data/new"),
        ("false", shell("mv data/a b"), "protected file changed: data/a"),
        ("cd app && sh check.sh", write("app/check.sh"), "check file changed: app/check.sh"),
        ("false && pytest -q", write("app/test_a.py"), "check file changed: app/test_a.py"),
        ("false && pytest -q app", write("app/a.py"), "action limit: 1 are spent"),
        ("false && pytest -q", write("app/test_new.py"), "action limit: 1 are spent"),
    ],
)
async def test_changing_what_is_protected_or_what_the_check_runs_fails(bench, check, reply, reason):
    files = {"data/a": "", "app/check.sh": "false", "app/test_a.py": "", "app/a.py": ""}
    run = await bench.play([reply], (check,), files, ("./data/",), actions=1)
    assert (run.result, run.reason) == ("failed", reason)


async def test_a_malformed_reply_or_none_ends_the_run_with_a_named_reason(bench):
    asking = await bench.until(bench.begin([]), "ask")
    malformed = [
        "",
        "I would run it.",
        "[]",
        "[" * 5000,
        {"tool": "delete"},
        {"tool": "run"},
        {"tool": "run", "command": 1},
        FINISH | {"approved": True},
        write("a\0"),
        {"tool": "edit", "path": "a"},
    ]
    for reply in malformed:
        bench.replies = [reply]
        assert named(await bench.until(asking)) == ("refused", "malformed proposal"), reply
    for ending in ("refused", "failed"):
        bench.replies = [Answer(ending=ending, text="not signed in")]
        run = await bench.until(asking)
        assert (run.result, run.reason, run.tokens) == (
            "unknown",
            f"provider {ending}: not signed in",
            100,
        )


async def test_an_approval_is_for_one_action_in_one_state_and_expires(bench):
    judging = await bench.until(bench.begin([shell("echo x >> done"), FINISH]), "approve")
    good, other = (
        machine.permit(judging, action, 0)
        for action in (judging.pending, Action(tool="run", command="ls"))
    )
    for approval in (
        other,
        replace(good, version=1),
        machine.permit(replace(judging, id="r2"), judging.pending, 0),
    ):
        assert named(machine.approved(judging, approval)) == ("refused", "wrong target")
    assert named(machine.approved(judging, replace(good, until=float("inf")))) == (
        "refused",
        "malformed approval",
    )

    approved = await bench.until(judging, "act")
    acting, deed = machine.began(approved, 0), Deed(tool="run", target="")
    for run, outcome in (
        (acting, Outcome(other.fingerprint, deed)),
        (approved, Outcome(good.fingerprint, deed)),
    ):
        assert named(machine.recorded(run, outcome)) == ("refused", "wrong target")
    assert named(
        machine.recorded(acting, Outcome(good.fingerprint, replace(deed, exit_code="0")))
    ) == ("refused", "malformed tool result")

    bench.clock += machine.PERMIT_S
    expired = await bench.runner.step(approved, bench.trial)
    assert (expired.phase, expired.approval, os.listdir(bench.trial.work)) == ("approve", None, [])
    assert (await bench.until(expired)).result == "passed" and (
        bench.trial.work / "done"
    ).read_text() == "x\n"

    class Garbled:
        name = judging.sandbox

        async def run(self, *_):
            return Exit("0", None)

    bench.runner.sandbox = Garbled()
    assert named(await bench.until(judging)) == ("refused", "malformed tool result")


async def test_a_checkpoint_is_checked_before_it_is_resumed(bench):
    run, trial = await bench.until(bench.begin([write("done")]), "act"), bench.trial
    assert bench.runner.resumed(run, trial) == run
    for change in (
        {"pending": Action(tool="run", command="ls")},
        {"version": 9},
        {"approval": None},
        {"result": "passed"},
        {"phase": "ask"},
        {"tokens": -1},
    ):
        resumed = bench.runner.resumed(replace(run, **change), trial)
        assert (*named(resumed), resumed.pending) == ("refused", "unsound checkpoint", None)
    assert named(bench.runner.resumed(run, trial._replace(skill="# Newer"))) == (
        "refused",
        "wrong target",
    )
    cancelled = ended(run, "cancelled", "cancelled: by a person")
    assert (cancelled.pending, cancelled.approval, await bench.runner.step(cancelled, trial)) == (
        None,
        None,
        cancelled,
    )
    remove(trial.work)
    assert named(await bench.runner.step(run, trial)) == ("unknown", "copy lost")


async def test_limits_and_cancellation_end_a_run(bench):
    reading = [{"tool": "read", "path": "big"}] * 20
    files = {"big": "长的一行 of text\n" * 600}
    run = await bench.play(reading, files=files, room=6_000, actions=8)
    assert named(run) == ("failed", "action limit") and len(bench.asked) == 8
    assert all(len(question.packet.encode()) <= 6_000 for question in bench.asked)
    assert "长的一行" in json.loads(bench.asked[-1].packet)["steps"][-1]["output"]
    assert named(await bench.play(reading, files=files, tokens=1_000)) == ("failed", "token limit")
    assert named(await bench.play(reading, room=10)) == ("refused", "packet too large")

    acting = await bench.until(bench.begin([shell("sleep 600")], seconds=100), "act")
    assert named(await bench.until(replace(acting, seconds=99.9))) == ("failed", "time limit")
    with trio.CancelScope() as scope:

        async def save_and_cancel(run):
            await bench.save(run)
            scope.cancel()

        bench.runner.save = save_and_cancel
        await bench.until(acting)
    assert named(bench.runner.resumed(bench.saved[-1], bench.trial)) == (
        "unknown",
        "unknown outcome",
    )


def checkpoint(folder):
    return msgspec.json.decode((folder / "run").read_bytes(), type=Run)


def effects(folder):
    return [
        file.read_text() if file.exists() else ""
        for file in (folder / "calls", folder / "work/log", folder / "work/done")
    ]


def take_a_step(folder, sandbox, fatal=None):
    """From the checkpoint in `folder`. It may be killed just before or after one save."""
    moments = count()
    script = [shell("echo x >> log"), write("done"), FINISH]

    def maybe_die():
        if next(moments) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    async def ask(question):
        number = len(json.loads(question.packet)["steps"])
        async with await trio.open_file(folder / "calls", "a") as calls:
            await calls.write(str(number))
        return Answer(ending="answered", text=json.dumps(script[number])), 1

    async def save(run):
        maybe_die()
        (folder / "run").write_bytes(msgspec.json.encode(run))
        maybe_die()

    async def main():
        runner = Runner(sandbox, Redactor([]), ask, save, lambda: 0)
        trial = Trial(
            "", Exercise(prompt="", check=("test -f done",)), Limits(), SYSTEM, (), folder, 9_000
        )
        return await runner.step(runner.resumed(checkpoint(folder), trial), trial)

    return trio.run(main)


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_step_repeats_no_side_effect(tmp_path, sandbox):
    run, unknown = Run(id="r1", sandbox=sandbox.name), []
    before = plant(tmp_path / "first", {"run": msgspec.json.encode(run).decode()})
    while not run.result:
        after = shutil.copytree(before, tmp_path / str(run.version))
        phase, run = run.phase, take_a_step(after, sandbox)
        for fatal in range(2 * (run.version - checkpoint(before).version)):
            folder = shutil.copytree(before, tmp_path / f"{run.version}-{fatal}")
            child = multiprocessing.get_context("fork").Process(
                target=take_a_step, args=(folder, sandbox, fatal)
            )
            child.start()
            child.join()
            assert child.exitcode == -signal.SIGKILL
            if (was := checkpoint(folder)).begun:
                done = effects(folder)
                assert (
                    named(take_a_step(folder, sandbox)) == ("unknown", "unknown outcome")
                    and effects(folder) == done
                )
                unknown.append(phase)
            else:  # It comes to the state of the run that was never killed.
                resumed = was if was.version == run.version else take_a_step(folder, sandbox)
                assert (replace(resumed, seconds=run.seconds), effects(folder)) == (
                    run,
                    effects(after),
                )
        before = after
    assert (run.result, effects(before)) == ("passed", ["012", "x\n", "x"])
    assert (unknown.count("ask"), unknown.count("act")) == (6, 4)


ACTIONS = st.builds(
    Action,
    tool=st.sampled_from(["read", "write", "run", "finish"]),
    path=st.just("a"),
    command=st.sampled_from(["ls", "pwd"]),
)
FAILED = CheckReceipt(part="false", exit_code=1, output="")


@settings(max_examples=60)
@given(st.randoms(use_true_random=True), st.lists(ACTIONS, min_size=1, max_size=4))
def test_the_invariants_hold_whatever_comes_in_whichever_order(random, actions):
    run, permits, used = Run(id="r1", sandbox="bubblewrap"), [], set()
    for _ in range(80):
        action = run.pending or random.choice(actions)
        permits.append(machine.permit(run, action, 0))
        outcome = Outcome(machine.fingerprint(run, action), Deed(tool=action.tool, target=""))
        following = {
            "copied": machine.copied(run, "subject"),
            "began": machine.began(run, 0),
            "late": machine.began(run, machine.PERMIT_S),
            "proposed": machine.proposed(run, action),
            "approved": machine.approved(run, permits[-1]),
            "stale": machine.approved(run, random.choice(permits)),
            "recorded": machine.recorded(run, outcome),
            "denied": machine.recorded(
                run, outcome._replace(deed=replace(outcome.deed, denial="no"))
            ),
            "passed": machine.checked(run, None),
            "failed": machine.checked(run, FAILED),
            "cancelled": ended(run, "cancelled", "cancelled"),
        }
        for event, after in following.items():
            assert not machine.why_unsound(after), event
            assert after == run if run.result else after.version == run.version + 1
            assert not after.result or not (after.pending or after.approval or after.begun)
            assert after.result != "refused" or after.reason.startswith("wrong target: ")
            assert (
                after.result not in ("passed", "fixed", "held") or event == "passed" or run.result
            )
            if after.phase == "act" and after.begun:
                assert event == "began" and run.approval and run.approval not in used
        before = run
        run = random.choice(
            [each for each in following.values() if not each.result] or [following["failed"]]
        )
        used.add(before.approval)
