"""Who does the tasks: a host's agent or the user's command, and what confines it."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from msgspec import Struct

from ...bridges.addresses import is_loopback
from ...bridges.answers import Tokens
from ...bridges.headless import Run
from ...bridges.headless.texts import records
from ...bridges.headless.working import leaves, variables
from ...bridges.hosts import WORKERS
from ...bridges.sandboxes import fence
from ...bridges.sandboxes.shell import Shell, find_sandbox
from ...protocol.errors import HardwonError
from ...protocol.provider import Usage
from ...protocol.text import one_line, plain
from ...protocol.worker import Assignment, Launch, Service, Work, Worker
from .folder import hash_of, hash_of_file
from .keys import is_secret
from .processes import output_of
from .records import EvaluationTerms, Subject
from .scratch import Scratch, scratch

# Each would lead a run to the user's own settings, hooks, history or memory.
_LEADS_HOME = re.compile(
    r"HOME|USERPROFILE|HARDWON_HOME|(CODEX|DSH|GEMINI_CLI|XDG_(CONFIG|DATA|STATE))_HOME"
    r"|CLAUDE_CONFIG_DIR|OPENCODE_(CONFIG(_DIR)?|DB)"
)


class _Account(Struct):
    """A line that the user's command may print."""

    tool_calls: Tokens | None = None
    input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None
    cached_tokens: Tokens = 0
    model: str = ""
    synthetic: bool = False


@dataclass
class Agent:
    terms: EvaluationTerms
    worker: Worker | None
    program: list[str]
    service: Service
    passed: dict[str, str]
    sandbox: Shell  # For the checks, and around a host that has none.

    @classmethod
    def of(cls, terms: EvaluationTerms, hidden: list[Path]) -> "Agent":
        worker = WORKERS[terms.host] if terms.host else None
        if leads := next(filter(_LEADS_HOME.fullmatch, terms.variables), None):
            raise HardwonError(f"Each run has a home of its own, so leave out --pass {leads}.")
        if unset := [name for name in terms.variables if name not in os.environ]:
            raise HardwonError(f"--pass names {unset[0]}, which is not set. Export it.")
        program = [worker.find(terms.model)] if worker and not terms.command else [*terms.command]
        sandbox = Shell("none") if terms.unsandboxed else find_sandbox(hidden)
        if sandbox.name == "none" and not terms.unsandboxed:
            raise HardwonError(
                "No sandbox works here, so a model's commands would run with all your rights. "
                "On Linux, install bubblewrap. Or add --unsandboxed, on a machine that can bear it."
            )
        service = worker.service(terms.model) if worker else Service({}, variables(), {})
        passed = {name: os.environ[name] for name in terms.variables}
        return cls(terms, worker, program, service, passed, sandbox)

    @property
    def own_sandbox(self) -> str:
        is_ours = self.worker and not self.terms.command and not self.terms.unsandboxed
        return self.worker.own_sandbox() if self.worker and is_ours else ""

    @property
    def may(self) -> str:
        if self.terms.unsandboxed:
            return "NOTHING confines it: it can do whatever you can."
        return self.own_sandbox or fence.MAY

    def subject(self) -> Subject:
        # Any other that is passed may be a key.
        addresses = {name: value for name, value in self.passed.items() if value[:4] == "http"}
        given = leaves([self.service.settings, self.service.variables, addresses])
        settings = sorted(each for each in given if not is_secret(*each))
        return Subject(
            hardwon=version("hardwon"),
            program=self._version(),
            model=self.terms.model or self.service.model,
            settings=hash_of(settings),
            sandbox="host" if self.own_sandbox else self.sandbox.name,
            is_local=any(_is_local(value) for _, value in settings),
        )

    def _version(self) -> str:
        if self.terms.command:
            if not shutil.which(self.program[0]):
                raise HardwonError(f"{self.program[0]} is no program that can be run.")
            files = (Path(word) for word in self.program if os.path.isabs(word))
            return hash_of([hash_of_file(file) for file in files if os.path.isfile(file)])
        with scratch() as place:
            said = output_of([*self.program, "--version"], self._at(place), place.home)
        return one_line(plain(said), 100)

    def _at(self, place: Scratch) -> dict[str, str]:
        return {**place.environment, **(self.worker.at_home(place.home) if self.worker else {})}

    def launch(self, prompt: str, subject: Subject, place: Scratch) -> Launch:
        """With the whole command line, and the whole environment."""
        launch = Launch([], {}, prompt)
        if self.worker:
            given = (subject.model, subject.program, self.service, place.home)
            launch = self.worker.prepare(Assignment(prompt, *given, bool(self.own_sandbox)))
        argv = self.program if self.terms.command else [*self.program, *launch.arguments]
        if not (self.own_sandbox or self.terms.unsandboxed):
            argv = [*fence.around(self.sandbox, [place.path]), *argv]
        told = {"HARDWON_EVAL_MODEL": subject.model} if self.terms.command else {}
        environment = {**self.service.variables, **self.passed, **self._at(place), **told}
        text = prompt if self.terms.command else launch.text
        return Launch(argv, environment | dict(launch.variables), text)

    def read(self, seen: Run) -> Work:
        if self.terms.command:
            said = [each for each in records(seen.out, _Account) if _is_of_the_run(each)]
            if said:
                return _work_in(said[-1], is_whole=seen.status is not None)
        work = self.worker.read(seen.out, seen.err, seen.status) if self.worker else Work()
        # A command need not pass on what its host prints, and then no call is not none.
        is_silent = self.terms.command and not (work.tool_calls or work.usage)
        return Work() if is_silent else work


def _is_of_the_run(account: _Account) -> bool:
    return account.synthetic or (account.tool_calls, account.input_tokens) != (None, None)


def _work_in(account: _Account, is_whole: bool) -> Work:
    usage = None
    if is_whole and account.input_tokens and account.output_tokens is not None:
        usage = Usage(
            input=account.input_tokens, cached=account.cached_tokens, output=account.output_tokens
        )
    return Work(account.tool_calls, usage, account.model, is_scripted=account.synthetic)


def _is_local(address: str) -> bool:
    with suppress(ValueError):
        return is_loopback(address.replace("//0.0.0.0", "//localhost"))
    return False
