"""`eval`."""

import os
import shlex
import shutil
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from msgspec import to_builtins

from ...actors.files import replace_file
from ...protocol.errors import HardwonError, for_people_only
from ..asking import require_yes
from ..client import Client
from ..evaluation import freezing, page, processes, running, views
from ..evaluation.agent import Agent
from ..evaluation.folder import AFRESH, Folder, hash_of, hash_of_file, write_json
from ..evaluation.records import EvaluationTerms, Frozen
from ..evaluation.summary import Report, summarise
from ..output import report, say

_TOKENS_A_RUN = 300_000
_AS_GIVEN = (
    "host",
    "model",
    "repeats",
    "seed",
    "seconds",
    "unsandboxed",
    "real_model",
    "synthetic",
)


def evaluate(args: Namespace) -> None:
    client, terms = Client.here(), _terms(args)
    folder = _folder(client, args.name, terms)
    if args.verb == "report":
        return _report(args, folder, _frozen(folder, None))
    for_people_only(client.by, f"{args.verb} an evaluation")
    processes.end_as_by_ctrl_c()
    is_new = terms is not None and not folder.manifest.exists()
    if args.verb == "freeze" and not is_new:
        raise HardwonError(f"{folder.path} is frozen already. Run it, or give another NAME.")
    terms = terms if terms and is_new else _frozen(folder, terms).terms
    agent = Agent.of(terms, hidden=[client.home, folder.path])
    frozen = freezing.freeze(client, folder, agent) if is_new else folder.frozen()
    if args.verb == "run":
        with running.alone_in(folder):
            frozen = running.take_mending(folder, frozen, agent)
            _run(args, folder, frozen, agent)
        return _report(args, folder, frozen)
    next_step = f"To run it: hardwon eval run {shlex.quote(args.name or folder.path.name)}"
    data = {"folder": str(folder.path), **to_builtins(frozen)}
    return report(args, data, *views.contents(frozen), next_step)


def _terms(args: Namespace) -> EvaluationTerms | None:
    """None if no option says what is to be frozen."""
    given = {name: getattr(args, name) for name in _AS_GIVEN}
    given = {
        name: value for name, value in given.items() if value is not None and value is not False
    }
    if args.verb != "run" and (args.yes or args.tokens is not None):
        args.usage_error("--yes and --tokens go with `run`")
    if not (given or args.line or args.suite or args.variables or args.verb == "freeze"):
        return None
    if args.verb == "report":
        args.usage_error("`report` takes only a NAME")
    if not (args.host or args.line):
        args.usage_error("say who does the tasks, with --host or --command")
    terms = EvaluationTerms(
        **given,
        suite=os.path.abspath(args.suite) if args.suite else "",
        command=_command(args) if args.line else (),
        variables=tuple(sorted(set(args.variables or ()))),
    )
    if not 2 <= terms.repeats <= 50:
        args.usage_error("--repeats takes a number from 2 to 50")
    if not 1 <= terms.seconds <= 86_400:
        args.usage_error("--seconds takes a number from 1 to 86400")
    return terms


def _command(args: Namespace) -> tuple[str, ...]:
    """It will run in another folder, so the files that it names here are made absolute."""
    try:
        program, *words = shlex.split(args.line, posix=os.name == "posix")
    except ValueError:
        return args.usage_error("--command takes a program and its arguments, with quotes in pairs")
    if not (found := shutil.which(program)):
        raise HardwonError(f"{program} is no program that can be run. Give its path.")
    return os.path.abspath(found), *(os.path.abspath(w) if os.path.isfile(w) else w for w in words)


def _folder(client: Client, name: str | None, terms: EvaluationTerms | None) -> Folder:
    """With no name, the same options lead to the same evaluation, which so is resumed."""
    all_ = client.home / "evaluations"
    if name:
        is_path = name in (".", "..") or os.path.basename(name) != name
        return Folder(Path(name).resolve() if is_path else all_ / name)
    if terms:
        return Folder(all_ / f"{terms.host or 'command'}-{hash_of(terms)[:6]}")
    if not (frozen := [file.parent for file in all_.glob("*/frozen.json")]):
        raise HardwonError("Nothing is frozen. Begin with `hardwon eval run --host HOST`.")
    return Folder(max(frozen, key=os.path.getmtime))


def _frozen(folder: Folder, wanted: EvaluationTerms | None) -> Frozen:
    if not folder.manifest.exists():
        raise HardwonError(f"Nothing is frozen in {folder.path}. See `hardwon help eval`.")
    frozen = folder.frozen()
    if wanted and wanted != frozen.terms:
        raise HardwonError(f"{folder.path} has other options. Give none, or another NAME.")
    if wanted and hash_of_file(suite := freezing.suite_of(wanted)) != frozen.suite:
        raise HardwonError(f"{suite} has changed since it was frozen. {AFRESH}")
    return frozen


def _run(args: Namespace, folder: Folder, frozen: Frozen, agent: Agent) -> None:
    if not (slots := running.pending(frozen, folder.attempts(frozen))):
        return say(args, "All runs are done. To measure again, give a new NAME.", "")
    folder.verify(frozen, *frozen.tasks)
    running.refuse_drift(frozen, agent)
    tokens = _TOKENS_A_RUN * len(slots) if args.tokens is None else args.tokens
    say(args, *views.plan(frozen, agent, len(slots), tokens), "")
    require_yes(args, "Go ahead?", "Nothing was spent. To go ahead, add --yes.")
    try:
        for attempt in running.run_pending(folder, frozen, agent, tokens):
            say(args, views.progress(attempt, 2 * frozen.pairs))
    except BaseException as error:
        with suppress(HardwonError, OSError):
            _write(folder, frozen)
            if isinstance(error, KeyboardInterrupt):
                say(args, "", "Interrupted. The same command goes on from here.")
        raise
    return say(args, "")


def _write(folder: Folder, frozen: Frozen) -> Report:
    found = summarise(frozen, folder.attempts(frozen))
    write_json(folder.path / "report.json", found)
    replace_file(folder.path / "report.html", page.render(found).encode(errors="replace"))
    return found


def _report(args: Namespace, folder: Folder, frozen: Frozen) -> None:
    found = _write(folder, frozen)
    data = {"folder": str(folder.path), **to_builtins(found)}
    report(args, data, *views.summary(found), f"Plots and each run: {folder.path / 'report.html'}")
