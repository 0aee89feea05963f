"""The limits of docs/limits.md, each tried on the real programs under a cap on memory and time.

A trial makes an input of a given size. It returns DONE, or what the user is told instead.
"""

import json
import resource
import subprocess
import time
import uuid
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlencode

from hardwon.bridges import hook_client
from hardwon.protocol.provider import LARGEST_REPLY

from . import fake_cli
from .admin_lab import idle, work
from .lab import HARDWON, eventually
from .transcripts import ClaudeLog
from .web_lab import console_of

MEMORY, CPU_S = 2**30, 30  # Of each process: its address space, and its time.
MIB = 2**20
DONE = "done"


class Limit(NamedTuple):
    name: str
    trial: Callable
    most: int
    cause: str
    beyond: int = 0  # Where that is not just one more.


def cap(pid=0, cpu_s=CPU_S):
    resource.prlimit(pid, resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.prlimit(pid, resource.RLIMIT_CPU, (cpu_s, cpu_s))


def run(shop, *args, cpu_s=CPU_S):
    done = subprocess.run(
        [HARDWON, *args],
        cwd=shop.path,
        env=shop.lab.cli_env(),
        capture_output=True,
        text=True,
        preexec_fn=lambda: cap(cpu_s=cpu_s),
    )
    assert (done.returncode, done.stderr.count("\n")) in ((0, 0), (1, 1)), done.stderr[-2_000:]
    return done.stderr or DONE


def padded(text, size, filler=" "):
    """With `…` grown until the whole has so many bytes."""
    room = size - len(text.replace("…", "").encode())
    return text.replace("…", filler * (room // len(filler)) + " " * (room % len(filler)))


def nested(depth):
    return "[" * depth + "]" * depth


# Hooks.


def hook(shop, payload):
    before, chat = shop.settle(), shop.chat()
    argv = chat.command("Stop")
    subprocess.run(argv, input=payload.encode(), env=chat.env, preexec_fn=cap, check=True)
    # On a busy machine the hook may leave before the supervisor has read it all.
    eventually(lambda: (now := shop.settle()).events > before.events or now.lost != before.lost, 90)
    after = shop.settle()
    assert (after.pid, after.troubles, after.set_aside) == (before.pid, {}, 0)
    if after.events == before.events + 1:
        return DONE
    (cause,) = (cause for cause, count in after.lost.items() if count > before.lost.get(cause, 0))
    return cause + (shop.lab.data / "hardwon.log").read_text().splitlines()[-1]


def ran(shop, **fields):
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Exit code 1\n…"}
    whole = shop.chat().fields | {"hook_event_name": "PostToolUseFailure"} | call | fields
    return json.dumps(whole, ensure_ascii=False)


def payload_of_output(shop, size):
    return hook(shop, padded(ran(shop), size, r"Error: no 1\n"))


def payload_of_a_command(shop, size):
    return hook(shop, padded(ran(shop, tool_input={"command": "…"}, error=""), size, "a | $( "))


def payload_of_an_edit(shop, size):
    edit = {"tool_name": "Write", "tool_input": {"file_path": "/a.py", "content": "…"}}
    edit |= {
        "hook_event_name": "PostToolUse",
        "tool_response": {"type": "create", "structuredPatch": []},
        "error": "",
    }
    return hook(shop, padded(ran(shop, **edit), size, r"a = 1\n"))


def payload_of_a_prompt(shop, size):
    prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "…", "error": ""}
    return hook(shop, padded(ran(shop, **prompt), size, "<a-b> x\\n"))


def payload_nesting(shop, depth):
    return hook(shop, ran(shop, novel="DEEP").replace('"DEEP"', nested(depth)))


def id_length(shop, length):
    return hook(shop, ran(shop, session_id="s" * length))


def folder_length(shop, length):
    return hook(shop, ran(shop, cwd=(str(shop.path) + "/a" * length)[: length - 1] + "a"))


def spool_size(shop, size):
    """What waits there is ballast, but for the one event that is to fill it."""
    shop.lab.stop()
    (spool := shop.lab.data / "spool").mkdir(exist_ok=True)
    chat, launcher = shop.chat(), shop.lab.data / "launcher"
    held = launcher.rename(shop.lab.root / "launcher")
    chat.start()
    taken = sum(file.stat().st_size for file in (*spool.iterdir(), *shop.lab.spooled()))
    with (spool / "ballast").open("wb") as ballast:
        ballast.truncate(size - taken)
    chat.start()
    is_spooled = len(shop.lab.spooled()) == 2
    held.rename(launcher)
    (spool / "ballast").unlink()
    return DONE if is_spooled else shop.text("status")


def request_size(shop, size):
    def stamp(payload):
        return hook_client.stamp(uuid.uuid4().hex, time.time(), 0, "claude-code", "Stop", payload)

    request = stamp(padded(ran(shop), size - 4 - len(stamp(b""))).encode())  # 4 are its id.
    connection = hook_client.connect(str(shop.lab.data), time.monotonic() + 60, None)
    try:
        return DONE * (hook_client.exchange(connection, request, time.monotonic() + 60) == b"+")
    except ConnectionError:
        return "closed"


# Files.


def load(shop, *lines, cpu_s=CPU_S):
    with (file := shop.lab.root / "notes.jsonl").open("w", encoding="utf-8") as opened:
        opened.writelines(lines)
    return run(shop, "import", file, cpu_s=cpu_s)


def import_size(shop, size):
    note = '{{"key": "{0}", "text": "Note {0} is about the replica.", "novel": "…"}}\n'
    count = size // 10_000
    lines = (padded(note.format(n), 10_000 + size % 10_000 * (n == 0)) for n in range(count))
    return load(shop, *lines)


def import_line(shop, size):
    return load(shop, padded('{"key": "a", "text": "Fine.", "novel": […0]}\n', size, "[],"))


def import_nesting(shop, depth):
    return load(shop, f'{{"key": "a", "text": "Fine.", "novel": {nested(depth)}}}')


def note_length(shop, length):
    text = ("The replica lags 路径. " * length)[: length - len("anote")]  # Its key and its kind.
    return load(shop, json.dumps({"key": "a", "text": text}))


def notes_of_wide_characters(shop, length):
    """No slice of them may be too large a request."""
    notes = ({"key": f"{n:03}", "text": "a", "limits": "😀" * (length - 8)} for n in range(90))
    return load(shop, *(json.dumps(note, ensure_ascii=False) + "\n" for note in notes))


def settings(shop, text):
    shop.lab.configure(text)
    try:
        return run(shop, "config")
    finally:
        (shop.lab.data / "config.toml").unlink()


def settings_size(shop, size):
    return settings(shop, padded("ignore_paths = […]", size, '"a/b", '))


def draft(shop, head="", text="Count.", size=0):
    name = f"s{uuid.uuid4().hex[:8]}"
    head = f"name: {name}\ndescription: Count {name}.\n{head}\n"
    whole = f"---\n{padded(head, size) if '…' in head else head}---\n{text}"
    shop.write("SKILL.md", padded(whole, size, "\n"))
    return run(shop, "skill", "draft", "--file", "SKILL.md"), name


def skill_size(shop, size):
    return draft(shop, text="Count.…", size=size)[0]


def skill_length(shop, length):
    rest = length - len("Count s12345678.")  # The description counts.
    return draft(shop, text=("Count them. " * rest)[: rest - 1] + ".")[0]


def front_matter_length(shop, length):
    return draft(shop, "#…", size=length)[0]


def front_matter_nesting(shop, depth):
    return draft(shop, f"novel: {nested(depth)}")[0]


def cases(shop, text):
    shop.write("cases.toml", text)
    return run(shop, "skill", "test", draft(shop)[1], "--add", "cases.toml")


def a_case(prompt="Count."):
    return f'[[case]]\nprompt = "{prompt}"\ncheck = "true"\n'


def cases_size(shop, size):
    return cases(shop, padded(f"{a_case()}…", size, "#\n"))


def cases_count(shop, count):
    return cases(shop, "".join(a_case(f"Count to {n}.") for n in range(count)))


def prompt_length(shop, length):
    return cases(shop, a_case("a" * length))


def key_parts(shop, count):
    """No key that Hardwon knows is dotted, so the job is to say that."""
    told = cases(shop, "a" + ".a" * (count - 1) + " = 1")
    return DONE if "There is no key `a`" in told else told


def toml_nesting(shop, depth):
    told = cases(shop, f"a = {nested(depth)}")
    return DONE if "There is no key `a`" in told else told


def record_size(shop, size):
    past, before = ClaudeLog(shop.lab.home, shop.path, time.time() - 60), shop.settle().events
    past.prompt("Before.")
    past.prompt("…")
    first, second = past.file.read_text("utf-8").splitlines(keepends=True)
    past.file.write_text(first + padded(second, size, "word "), "utf-8")
    told = shop.text("history", "absorb", "--yes")
    return DONE if shop.settle().events == before + 3 else told


# What comes from elsewhere.


def reply_size(shop, size):
    record = json.dumps({"type": "result", "result": '{"candidates": []…}'}, ensure_ascii=False)
    script = "sys.stdin.read(); sys.stdout.write((NOTES / 'reply').read_text())"
    fake_cli.install(folder := shop.lab.root / "bin", script)
    (folder / "reply").write_text(padded(record, size))
    project = shop.lab.project(uuid.uuid4().hex)
    project.cli("admin", "enable", "claude-code", "--yes", PATH=str(folder))
    work(project, "Invoices go out as one PDF per month.")
    (review,) = eventually(lambda: idle(project)["reviews"])
    return DONE if review["state"] == "reviewed" else str(review)


def form_size(shop, size):
    path = f"/memory/{shop.remember(uuid.uuid4().hex)}"
    with console_of(shop) as console:
        cap(console.pid)
        form = {"action": "revoke", "reason": "No.", "a": "a" * (MIB - 10)}
        form["b"] = "b" * (size - len(urlencode(form | {"b": ""})))
        status, text, _ = console.request(path, form)
    return DONE if status == 303 else text


CHEAP = [
    Limit("Nesting of a payload", payload_nesting, 500, "recursion", beyond=MIB),
    Limit("An id in a payload", id_length, 1_000, "longer than 1,000"),
    Limit("A path in a payload", folder_length, 4_096, "longer than 4,096"),
    Limit("A line of an import", import_line, 2 * MIB, "longer than 2 MiB"),
    Limit("Nesting of an import", import_nesting, 500, "nested too deeply", beyond=MIB // 2),
    Limit("A note", note_length, 100_000, "longer than 100,000"),
    Limit("config.toml", settings_size, 2**18, "larger than 256 KiB"),
    Limit("Parts of a TOML key", key_parts, 32, "more than 32 parts", beyond=MIB // 2),
]
HEAVY = [
    Limit("A payload of output", payload_of_output, 32 * MIB, "too_large"),
    Limit("A payload of a command", payload_of_a_command, 32 * MIB, "too_large"),
    Limit("A payload of an edit", payload_of_an_edit, 32 * MIB, "too_large"),
    Limit("A payload of a prompt", payload_of_a_prompt, 32 * MIB, "too_large"),
    Limit("A request", request_size, 33 * MIB, "closed"),
    Limit("The spool", spool_size, 128 * MIB, "spool was full"),
    Limit("An import", import_size, 256 * MIB, "larger than 256 MiB"),
    Limit("Notes of wide characters", notes_of_wide_characters, 100_000, "longer than 100,000"),
    Limit("SKILL.md", skill_size, 2 * MIB, "larger than 2 MiB"),
    Limit("A skill's text", skill_length, 50_000, "longer than 50,000"),
    Limit("Front matter", front_matter_length, 10_000, "longer than 10,000"),
    Limit("Brackets in front matter", front_matter_nesting, 200, "more than 200"),
    Limit("A file of test cases", cases_size, 2 * MIB, "larger than 2 MiB"),
    Limit("Test cases", cases_count, 50, "more than 50"),
    Limit("A test case's prompt", prompt_length, 8_000, "longer than 8,000"),
    Limit("Nesting of TOML", toml_nesting, 100, "nested too deeply", beyond=MIB // 2),
    Limit("A transcript's record", record_size, 6 * MIB, "broken or too long"),
    Limit("A provider's output", reply_size, LARGEST_REPLY - 100, "too much", LARGEST_REPLY + 1),
    Limit("A form of the web console", form_size, 2 * MIB, "may have 2 MiB"),
]
