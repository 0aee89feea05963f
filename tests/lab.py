"""A scratch user, with projects and conversations, who drives the real product from outside."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest

from hardwon.bridges.hook_client import dial, socket_folder
from hardwon.console.client import Client
from hardwon.console.opening.consoles import Consoles, keepers_folder

from . import forking

AS_AGENT = {"CLAUDECODE": "1"}
HARDWON = Path(sys.executable).with_name("hardwon")


def ids(text):
    return re.findall(r"\bm_[0-9a-z]{8,}\b", text)


def missing(module, file="app.py", line=3):
    return (
        f'Traceback (most recent call last):\n  File "{file}", line {line}, in <module>\n'
        f"    import {module}\nModuleNotFoundError: No module named '{module}'"
    )


def eventually(condition, limit_s=30):
    """Another process is at work, so there is no clock to advance."""
    deadline, pause_s = time.monotonic() + limit_s, 0.01
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.5, 0.1)  # Looking takes the CPU from what is waited for.
    return result


def children(pid):
    """The living children of a process, or with None all processes, each with its parent."""
    found = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,stat="], capture_output=True, text=True)
    table = [line.split() for line in found.stdout.splitlines()]
    return {
        int(child): int(parent)
        for child, parent, state in table
        if "Z" not in state and pid in (None, int(parent))
    }


def _output_of(done):
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


class Lab:
    # A cheaper start of commands and supervisors, which no benchmark may take. With it, no hook
    # races a supervisor's start. See `forking.py`.
    forks = False

    def __init__(self, root, data="data"):
        self.root, self.home, self.data = root, root / "home", root / data
        self.home.mkdir(exist_ok=True)
        self.data.mkdir(mode=0o700, parents=True)
        self.env = {"HOME": str(self.home), "PATH": os.defpath, "LANG": "C.UTF-8"}
        self.settings = {
            "claude-code": self.home / ".claude/settings.json",
            "codex": self.home / ".codex/hooks.json",
        }

    def cli_env(self, **more):
        return self.env | {"HARDWON_HOME": str(self.data)} | more

    def _may_fork(self, env):
        """Some variables are read only as the interpreter starts, or as a library is imported."""
        early = ("PYTHON", "LC_", "SSL_", "HF_")
        return self.forks and not any(name.startswith(early) for name in env)

    def start(self, *args, cwd, env=(), **streams):
        start = forking.Process if self._may_fork(env) else subprocess.Popen
        return start([HARDWON, *args], cwd=cwd, env=self.cli_env(**dict(env)), **streams)

    def run(self, *args, cwd=None, **env):
        if self._may_fork(env):
            done = forking.run([HARDWON, *args], cwd or self.root, self.cli_env(**env))
            done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
            return done
        return subprocess.run(
            [HARDWON, *args],
            cwd=cwd or self.root,
            env=self.cli_env(**env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )

    def ok(self, *args, cwd=None, **env):
        return _output_of(self.run(*args, cwd=cwd, **env))

    def configure(self, text):
        (self.data / "config.toml").write_text(text)

    def log(self):
        return "".join(file.read_text() for file in self.data.glob("hardwon.log*"))

    def git(self, cwd, *args):
        identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.invalid"]
        git = [shutil.which("git"), *identity, *args]
        subprocess.run(git, cwd=cwd, env=self.env, check=True, capture_output=True)

    def project(self, name="shop", git=True):
        path = self.root / name
        path.mkdir(parents=True, exist_ok=True)
        if git:
            self.git(path, "init", "-q")
        if not self.settings["codex"].exists():
            self.ok("install", "claude-code", "codex")
        return Project(self, path)

    def copy_installation(self, other):
        for file in (file for file in other.root.rglob("*") if file.is_file()):
            twin = self.root / file.relative_to(other.root)
            twin.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            twin.write_bytes(
                file.read_bytes().replace(bytes(other.root), bytes(self.root))
                if file.suffix != ".pyc"
                else file.read_bytes()
            )
            twin.chmod(file.stat().st_mode)

    def await_supervisor(self):
        """If one can be had. It is started as a hook would start it."""
        if not self.forks:
            return
        try:
            dial(f"{socket_folder(str(self.data))}/gateway", 1).close()
        except OSError:
            forking.run(["await-supervisor", self.data], self.root, self.env)

    def stop(self):
        Client(self.data, str(self.root)).stop()

    def close(self):
        Consoles(self.data).stop()
        self.stop()
        if (keepers := keepers_folder(self.data)).exists():
            shutil.rmtree(socket_folder(str(keepers)))
        shutil.rmtree(socket_folder(str(self.data)))

    def spooled(self):
        return sorted(self.data.glob("spool/*.[0-9]"))

    def files_holding(self, text):
        files = (path for path in self.data.rglob("*") if path.is_file())
        return [path.name for path in files if text.lower().encode() in path.read_bytes().lower()]


class Project:
    def __init__(self, lab, path):
        self.lab, self.path = lab, path

    def _run(self, *args, **env):
        return self.lab.run(*args, cwd=self.path, **env)

    def cli(self, *args, **env):
        return json.loads(self.text(*args, "--json", **env))

    def refusal(self, *args, **env):
        done = self._run(*args, **env)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1), done
        return done.stderr

    def symptoms(self):
        """What `doctor` says of the memories."""
        return {
            each["check"]: sorted(each["ids"])
            for each in self.cli("doctor")["findings"]
            if each["ids"]
        }

    def text(self, *args, **env):
        return _output_of(self._run(*args, **env))

    def remember(self, text, *options, **env):
        return self.cli("remember", text, *options, **env)["id"]

    def status(self):
        self.lab.await_supervisor()
        return Client(self.lab.data, str(self.path)).status()

    def settle(self):
        return eventually(lambda: (status := self.status()).pending == 0 and status)

    def search(self, query):
        self.settle()
        return self.cli("search", query)["results"]

    def load(self, *notes, **env):
        file = self.lab.root / "notes.jsonl"
        file.write_text("".join(json.dumps(note) + "\n" for note in notes))
        return self.cli("import", str(file), **env)["ids"]

    def switch_on_semantic(self):
        """It downloads the model, so it needs this machine's way to the hub."""
        way = ("HF_", "SSL_", "REQUESTS_", "HTTPS_", "https_")
        env = {name: value for name, value in os.environ.items() if name.startswith(way)}
        done = self.lab.run("semantic", "on", cwd=self.path, **env)
        if "could not be downloaded" in done.stderr:
            pytest.skip(done.stderr)
        assert done.returncode == 0, done.stderr

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def chat(self, **fields):
        return ClaudeChat(self, **fields)

    def codex(self, **fields):
        return CodexChat(self, **fields)

    def learn(self, *steps, command="python app.py", error=None, passed_as=None):
        """One conversation in which `command` fails, `steps` are run, and it passes."""
        chat = self.chat()
        chat.fails(command, error or missing("yaml"))
        for step in steps:
            chat.passes(step)
        chat.passes(passed_as or command)
        self.settle()

    def meet(self, error=None, command="python tools/sync.py"):
        """What a new conversation is told about an error, once all before it is learned."""
        self.settle()
        return self.chat().fails(command, error or missing("yaml", "tools/sync.py", 17))

    @contextmanager
    def tail(self):
        """Yields a function that returns the feed so far."""
        file = self.lab.root / f"tail-{uuid.uuid4().hex}.jsonl"

        def feed():
            return [json.loads(line) for line in file.read_text().split("\n")[:-1]]

        with file.open("w") as out:
            tail = self.lab.start("tail", "--json", cwd=self.path, stdout=out)
        try:
            eventually(lambda: self.chat().start() or feed())
            yield feed
        finally:
            tail.terminate()
            tail.wait()


class Chat:
    """One conversation. Each method returns the text that was injected."""

    host = ""

    def __init__(self, project, **fields):
        self.project, self.env = project, dict(project.lab.env)
        self.fields = {"session_id": str(uuid.uuid4()), "cwd": str(project.path)} | fields

    def command(self, event):
        (group,) = json.loads(self.project.lab.settings[self.host].read_text())["hooks"][event]
        return ["/bin/sh", "-c", group["hooks"][0]["command"]]

    def _hook(self, event, payload, cwd=None):
        self.project.lab.await_supervisor()
        options = {"env": self.env, "cwd": cwd, "capture_output": True, "timeout": 30}
        done = subprocess.run(self.command(event), input=payload, **options)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout

    def raw(self, event, payload):
        if not (printed := self._hook(event, payload)):
            return ""
        reply = json.loads(printed)
        text = reply["hookSpecificOutput"]["additionalContext"]
        assert reply == {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
        assert len(text) <= 2400
        return text

    def send(self, event, **fields):
        return self.raw(
            event, json.dumps(self.fields | {"hook_event_name": event} | fields).encode()
        )

    def tool(self, event, name, tool_input, call=None, **fields):
        call = call or f"call_{uuid.uuid4().hex}"
        return self.send(event, tool_name=name, tool_input=tool_input, tool_use_id=call, **fields)

    def asks(self, name, call=None, **tool_input):
        """Why the call is denied, or ""."""
        fields = {"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": tool_input}
        payload = json.dumps(self.fields | fields | {"tool_use_id": call or uuid.uuid4().hex})
        if not (printed := self._hook("PreToolUse", payload.encode(), self.project.lab.root)):
            return ""
        reply = json.loads(printed)["hookSpecificOutput"]
        assert (reply["hookEventName"], reply["permissionDecision"]) == ("PreToolUse", "deny")
        return reply["permissionDecisionReason"]

    def subagent(self, name="a1"):
        return type(self)(self.project, **self.fields, agent_id=name, agent_type="general")

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def stop(self, answer):
        assert self.send("Stop", last_assistant_message=answer) == ""

    def compact(self):
        assert self.send("PreCompact", trigger="auto") == ""
        return self.send("SessionStart", source="compact")

    def start(self):
        return self.send("SessionStart", source="startup")


class ClaudeChat(Chat):
    host = "claude-code"

    def fails(self, command, output, code=1, call=None, **fields):
        error = f"Exit code {code}\n{output}"
        return self.tool(
            "PostToolUseFailure", "Bash", {"command": command}, call, error=error, **fields
        )

    def passes(self, command, output="", call=None, **tool_input):
        response = {"stdout": output, "stderr": "", "interrupted": False}
        return self.tool(
            "PostToolUse", "Bash", {"command": command, **tool_input}, call, tool_response=response
        )

    def edit(self, name, old, new):
        file = self.project.path / name
        before = file.read_text() if file.exists() else old
        self.project.write(name, before.replace(old, new))
        lines = [f"-{line}" for line in old.splitlines()] + [
            f"+{line}" for line in new.splitlines()
        ]
        response = {"originalFile": before, "structuredPatch": [{"lines": lines}]}
        change = {"file_path": str(file), "old_string": old, "new_string": new}
        return self.tool("PostToolUse", "Edit", change, tool_response=response)

    def create(self, name, text):
        self.project.write(name, text)
        change = {"file_path": str(self.project.path / name), "content": text}
        response = {"type": "create", "content": text, "structuredPatch": []}
        return self.tool("PostToolUse", "Write", change, tool_response=response)


class PatientChat(ClaudeChat):
    """Its hook has no deadline. So it can start a supervisor itself, or carry a huge payload."""

    def _hook(self, event, payload, cwd=None):
        lab = self.project.lab
        if not lab.forks:
            return super()._hook(event, payload, cwd)
        argv = [HARDWON, "hook", lab.data, self.host, event]
        return forking.run(argv, lab.root, self.env, payload).stdout


class CodexChat(Chat):
    host = "codex"

    def runs(self, command, output, code, last_piece=None):
        """With no `code`, as under `--ephemeral`, there is no transcript to find it in."""
        call, transcript = f"exec-{uuid.uuid4()}", None
        if code is not None:
            transcript = str(self.project.lab.home / f"{self.fields['session_id']}.jsonl")
            item = {
                "type": "CommandExecution",
                "id": call,
                "exit_code": code,
                "aggregated_output": output,
            }
            with open(transcript, "a") as file:
                print(json.dumps({"payload": {"type": "item_completed", "item": item}}), file=file)
        return self.tool(
            "PostToolUse",
            "Bash",
            {"command": command},
            call,
            tool_response=output if last_piece is None else last_piece,
            transcript_path=transcript,
        )
