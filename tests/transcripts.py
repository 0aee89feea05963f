"""Write conversations as Claude Code and Codex do, by filling in records that they wrote."""

import difflib
import json
import random
import uuid
from datetime import UTC, datetime
from functools import cache

from hardwon.actors.privacy.redactor import Redactor
from hardwon.actors.privacy.rules import load_rules
from hardwon.bridges.hosts import HOSTS
from hardwon.console.client import Client
from hardwon.console.history.replay import replay

from .stories import PAYLOADS


@cache
def _recorded(host, *marks):
    lines = (PAYLOADS / host / "transcript.jsonl").read_text("utf-8").splitlines()
    return next(line for line in lines if all(mark in line for mark in marks))


@cache
def _redactor():
    return Redactor(load_rules())


def absorb(project):
    """(new, known, ignored, unreadable) of all its transcripts. HOME must be the lab's."""
    send, totals = Client(project.lab.data, str(project.path)).about_project, [(0, 0, 0, 0)]
    listed = (each for host in HOSTS.values() for each in host.transcripts(project.path))
    for transcript in sorted(listed, key=lambda each: each.changed_at):
        *_, last = replay(transcript, project.path, "b_test", send, _redactor())
        assert last.bytes_read == transcript.size
        totals.append((last.new, last.known, last.ignored, last.unreadable))
    status = project.settle()
    assert (status.troubles, status.set_aside) == ({}, 0)
    return tuple(map(sum, zip(*totals, strict=True)))


def _diff(old, new):
    return list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm=""))[2:]


class Log:
    """Each record is `pace` seconds after the one before. `at` and `cwd` may be changed."""

    host = ""

    def __init__(self, home, cwd, at, session=None, pace=1.0, rng=random):
        self.cwd, self.at, self.pace, self.rng = cwd, at, pace, rng
        self.session, self.turn = session or self.id(), self.id()
        self.file = self.place(home)
        self.file.parent.mkdir(parents=True, exist_ok=True)

    def id(self):
        return str(uuid.UUID(int=self.rng.getrandbits(128)))

    def like(self, *marks):
        return json.loads(_recorded(self.host, *marks))

    def write(self, record):
        self.at += self.pace
        if "timestamp" in record:
            stamp = datetime.fromtimestamp(self.at, UTC).isoformat(timespec="milliseconds")
            record["timestamp"] = stamp.replace("+00:00", "Z")
        with self.file.open("a", encoding="utf-8") as file:
            print(json.dumps(record, ensure_ascii=False, separators=(",", ":")), file=file)

    def fixes(self, command, error, *steps):
        self.ran(command, error, 1)
        for step in (*steps, command):
            self.ran(step)


class ClaudeLog(Log):
    host, agent = "claude-code", ""

    def place(self, home):
        folder = "".join(c if c.isalnum() else "-" for c in str(self.cwd))
        return home / ".claude/projects" / folder / f"{self.session}.jsonl"

    def subagent(self, name):
        other = ClaudeLog.__new__(ClaudeLog)
        file = self.file.with_suffix("") / f"subagents/agent-{name}.jsonl"
        file.parent.mkdir(parents=True, exist_ok=True)
        vars(other).update(vars(self), agent=name, file=file)
        return other

    def _add(self, record, content, **more):
        record["message"]["content"] = content
        side = {"isSidechain": True, "agentId": self.agent} if self.agent else {}
        turn = {"promptId": self.turn} if "promptId" in record else {}
        own = {"uuid": self.id(), "sessionId": self.session, "cwd": str(self.cwd)}
        self.write(record | own | side | turn | more)

    def prompt(self, text):
        self.turn = self.id()
        self._add(self.like('"type":"user"', "Make check.py run."), text)

    def think(self, text, signature=""):
        block = {"type": "thinking", "thinking": text, "signature": signature}
        self._add(self.like('"type":"tool_use"'), [block])

    def say(self, text):
        self._add(self.like('"type":"tool_use"'), [{"type": "text", "text": text}])

    def stop(self, text):
        self._add(self.like('"end_turn"'), [{"type": "text", "text": text}])

    def tool(self, name, given, told, result, is_error=False, call=None):
        call = call or f"toolu_{self.id().replace('-', '')[:24]}"
        use = {"type": "tool_use", "id": call, "name": name, "input": given}
        self._add(self.like('"type":"tool_use"'), [use])
        self.write(self.like('"call-started"') | {"toolUseId": call, "name": name, "input": given})
        block = {"type": "tool_result", "tool_use_id": call, "content": told, "is_error": is_error}
        result = None if self.agent else result  # A subagent's file has only what it was told.
        self._add(self.like('"content":"total 5"'), [block], toolUseResult=result)

    def ran(self, command, output="", code=0, call=None):
        told = f"Exit code {code}\n{output}" if code else output
        result = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
        result = f"Error: {told}" if code else result
        self.tool("Bash", {"command": command}, told, result, bool(code), call)

    def read(self, name, text):
        path = str(self.cwd / name)
        told = "\n".join(f"{n}\t{line}" for n, line in enumerate(text.split("\n"), 1))
        result = {"type": "text", "file": {"filePath": path, "content": text}}
        self.tool("Read", {"file_path": path}, told, result)

    def search(self, word, found):
        self.tool("Grep", {"pattern": word}, found, {"mode": "content", "content": found})

    def edit(self, name, old, new, whole="", call=None):
        path = str(self.cwd / name)
        given = {"file_path": path, "old_string": old, "new_string": new}
        result = {"filePath": path, "oldString": old, "newString": new, "originalFile": whole}
        result["structuredPatch"] = [{"lines": _diff(old, new)[1:]}]
        told = f"The file {path} has been updated successfully."
        self.tool("Edit", given, told, result, call=call)


class CodexLog(Log):
    host = "codex"

    def place(self, home):
        began = datetime.fromtimestamp(self.at, UTC)
        name = f"{began:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{self.session}.jsonl"
        return home / ".codex/sessions" / name

    def _add(self, *marks, item=None, **payload):
        if not self.file.exists():
            meta = self.like('"session_meta"')
            meta["payload"] |= {"id": self.session, "session_id": self.session}
            meta["payload"]["cwd"] = str(self.cwd)
            self.write(meta)
        record = self.like(*marks)
        record["payload"] |= payload
        if "turn_id" in record["payload"]:
            record["payload"]["turn_id"] = self.turn
        if item:
            record["payload"]["item"] |= {"id": f"exec-{self.id()}"} | item
        self.write(record)

    def prompt(self, text):
        self.turn = self.id()
        self._add('"task_started"')
        self._add('"turn_context"', cwd=str(self.cwd))
        self._add('"user.text"', content=[{"type": "input_text", "text": text}])
        self._add('"UserMessage"', item={"content": [{"type": "text", "text": text}]})

    def think(self, text, signature=""):
        summary = [{"type": "summary_text", "text": text}]
        self._add(
            '"additional_tools"', type="reasoning", summary=summary, encrypted_content=signature
        )

    def say(self, text):
        self._add('"AgentMessage"', item={"content": [{"type": "Text", "text": text}]})
        self._add('"output_text"', content=[{"type": "output_text", "text": text}])

    def stop(self, text):
        self.say(text)
        self._add('"task_complete"', last_agent_message=text)

    def _call(self, tool, given, kind, item, told):
        self._add('"custom_tool_call"', input=f"text(await tools.{tool}({json.dumps(given)}));")
        self._add('"token_usage_record"')
        self._add(kind, item=item)
        output = [{"type": "input_text", "text": json.dumps(told)}]
        self._add('"custom_tool_call_output"', output=output)
        self._add('"token_count"')

    def ran(self, command, output="", code=0):
        item = {
            "command": ["/bin/bash", "-lc", command],
            "cwd": self.cwd.as_uri(),
            "parsed_cmd": [{"type": "unknown", "cmd": command}],
            "status": "failed" if code else "completed",
            "aggregated_output": output,
            "exit_code": code,
        }
        told = {"exit_code": code, "output": output}
        self._call("exec_command", {"cmd": command}, '"CommandExecution"', item, told)

    def read(self, name, text):
        self.ran(f"sed -n '1,{text.count(chr(10)) + 1}p' {name}", text)

    def search(self, word, found):
        self.ran(f'rg -n "{word}" .', found)

    def edit(self, name, old, new, whole=""):
        diff = "\n".join(_diff(old, new))
        patch = f"*** Begin Patch\n*** Update File: {name}\n{diff}\n*** End Patch\n"
        changes = {str(self.cwd / name): {"type": "update", "unified_diff": diff}}
        self._call("apply_patch", patch, '"FileChange"', {"changes": changes}, {})
