"""Agents and a person at work, through real hooks and commands, and a ledger of what they were told."""

import itertools
import json
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from hardwon.bridges.hook_client import DEADLINE_S

from ..lab import HARDWON, ClaudeChat, CodexChat, eventually, ids, missing

# An event that is no tool call comes once in a conversation, and is known by its kind.
KINDS = {"SessionStart": "start", "UserPromptSubmit": "prompt", "Stop": "stop", "SessionEnd": "end"}


@dataclass
class Ledger:
    events: list[str] = field(default_factory=list)  # Each is acknowledged: its hook has returned.
    seconds: list[float] = field(default_factory=list)
    excused: dict[str, str] = field(default_factory=dict)  # Events and notes that may be missing.
    lost: dict[str, str] = field(default_factory=dict)  # The events among them that are.
    late: set[str] = field(default_factory=set)  # Events whose hook a busy machine starved.
    notes: dict[str, str] = field(default_factory=dict)  # The id of each, by its module.
    lessons: dict[str, list[str]] = field(default_factory=dict)  # The events that teach each.
    shown: dict[str, str] = field(default_factory=dict)  # The module of each id on a card.
    withdrawn: dict[str, str] = field(default_factory=dict)  # The module of each id.
    commands: int = 0
    violations: list[str] = field(default_factory=list)

    def excuse(self, names, why):
        self.excused |= dict.fromkeys(names, why)


def cards_in(text):
    """A notice names a withdrawn memory too, to say that it is."""
    return ids("\n".join(line for line in text.split("\n") if not line.startswith("Notice:")))


class _Watched:
    """A conversation that writes down what goes wrong, and goes on."""

    load = None

    def command(self, event):
        *shell, line = super().command(event)
        # The client alone. The rest of the line hides what it says, and exits 0 in its place.
        client, _ = line.split(" 2>/dev/null || ", 1)
        return self.load.wrap_hook([*shell, client])

    def raw(self, event, payload):
        ledger, fields = self.load.ledger, json.loads(payload)
        key = fields.get("tool_use_id") or f"{fields['session_id']} {KINDS[event]}"
        withdrawn, command, began = set(ledger.withdrawn), self.command(event), time.monotonic()
        done = subprocess.run(command, input=payload, env=self.env, capture_output=True, timeout=60)
        ledger.seconds.append(seconds := time.monotonic() - began)
        if seconds >= DEADLINE_S and not self.load.is_timed:
            ledger.late.add(key)
            ledger.excuse([key], "a busy machine held its hook past the deadline")
        ledger.events.append(key)
        self.keys.append(key)
        if done.returncode or done.stderr:
            ledger.violations.append(f"a hook ended with {done.returncode}: {done.stderr[-200:]}")
        reply = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
        text = reply.get("additionalContext", "")
        for id_ in withdrawn.intersection(cards_in(text)):
            ledger.violations.append(f"{id_} was injected after it was revoked")
        return text


class _Claude(_Watched, ClaudeChat):
    pass


class _Codex(_Watched, CodexChat):
    def fails(self, command, output):
        return self.runs(command, output, 1)


class Load:
    def __init__(self, shop, seed, is_timed, agents=3, pause_s=0.05):
        self.shop, self.is_timed, self.agents, self.pause_s = shop, is_timed, agents, pause_s
        self.ledger, self._random = Ledger(), random.Random(f"load {seed}")
        self.programs = [HARDWON]  # The person takes any of them.
        self.wrap_hook = lambda command: command
        self.modules = []  # Each note and each fix is about one of its own.
        self._naming, self._ending = threading.Lock(), threading.Event()
        self._workers = []

    @contextmanager
    def running(self):
        self._ending.clear()
        works = [self._person, *[self._agent] * self.agents]
        with ThreadPoolExecutor(len(works)) as pool:
            self._workers = [pool.submit(w, random.Random(self._random.random())) for w in works]
            try:
                yield
            finally:
                self._ending.set()
        for worker in self._workers:
            worker.result()

    def wait(self, hooks, commands=0):
        """Until so many more have returned."""
        ledger = self.ledger
        hooks, commands = len(ledger.events) + hooks, ledger.commands + commands
        eventually(
            lambda: (
                any(worker.done() for worker in self._workers)
                or (len(ledger.events) >= hooks and ledger.commands >= commands)
            ),
            limit_s=300,
        )

    def chat(self, kind=_Claude):
        chat = kind(self.shop)
        chat.load, chat.keys = self, []
        return chat

    def meet(self, module, chat=None):
        """The cards that a conversation gets for that module's error."""
        error = missing(module, "tools/sync.py", 17)
        return cards_in((chat or self.chat()).fails("python tools/sync.py", error))

    def command(self, *args, program=HARDWON):
        """Its answer, or None if it refused as it should: with one line."""
        lab = self.shop.lab
        done = subprocess.run(
            [program, *args, "--json"],
            cwd=self.shop.path,
            env=lab.cli_env(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        self.ledger.commands += 1
        if (done.returncode, done.stderr.count("\n")) not in ((0, 0), (1, 1)):
            said = f"`{args[0]}` ended with {done.returncode}: {done.stderr[-400:]}"
            self.ledger.violations.append(said)
        return None if done.returncode else json.loads(done.stdout)

    def add_notes(self, count, program=HARDWON):
        notes = [
            {"key": name, "text": f"{name} comes from the vendor folder.", "error": missing(name)}
            for name in (self._new_module() for _ in range(count))
        ]
        file = self.shop.lab.root / "notes.jsonl"
        file.write_text("".join(json.dumps(note) + "\n" for note in notes))
        added = (self.command("import", str(file), program=program) or {"ids": {}})["ids"]
        self.ledger.notes |= added
        return added

    def revoke(self, id_, module, program=HARDWON):
        if self.command("revoke", id_, "--reason", "It is wrong.", program=program):
            self.ledger.withdrawn[id_] = module

    def _new_module(self):
        with self._naming:
            self.modules.append(f"mod{len(self.modules)}x")
            return self.modules[-1]

    def _person(self, random):
        for step in itertools.cycle(["revoke", "import", "revoke", "read"]):
            program, ledger = random.choice(self.programs), self.ledger
            # What agents are being shown right now is the likeliest to slip through.
            shown = [each for each in dict(ledger.shown).items() if each[0] not in ledger.withdrawn]
            if step == "revoke" and shown:
                self.revoke(*random.choice(shown[-3:]), program)
            elif step == "read":
                self.command(*random.choice([["status"], ["search", "vendor"]]), program=program)
            else:
                self.add_notes(2, program)
            if self._ending.wait(random.uniform(0, 20 * self.pause_s)):
                return

    def _agent(self, random):
        while True:
            for _ in random.choice([self._learn, self._ask])(random):
                if self._ending.wait(random.uniform(0, 2 * self.pause_s)):
                    return

    def _learn(self, random):
        chat, module = self.chat(), self._new_module()
        yield chat.start()
        yield chat.fails("python app.py", missing(module))
        yield chat.passes(f"pip install {module}", "Collecting wheels\n" * random.randrange(200))
        chat.passes("python app.py")
        self.ledger.lessons[module] = chat.keys[1:]
        yield
        yield chat.send("Stop", last_assistant_message="It runs again. 已经修好了。")
        yield chat.send("SessionEnd", reason="other")

    def _ask(self, random):
        chat, ledger = self.chat(random.choice([_Claude, _Codex])), self.ledger
        for turn in range(4):
            known = [ledger.notes, ledger.lessons, list(ledger.withdrawn.values())]
            module = random.choice(list(random.choice(known))[-4:] or ["yaml"])
            if turn:
                cards = self.meet(module, chat)
            else:
                cards = cards_in(chat.prompt(f"Where does {module} come from? The vendor folder?"))
            ledger.shown |= dict.fromkeys(cards if turn else (), module)
            yield
