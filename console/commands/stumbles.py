"""`stumbles`. It changes nothing unless it is asked to, by a key or by an option."""

from argparse import Namespace
from pathlib import Path

from msgspec import to_builtins

from ...protocol.errors import HardwonError, for_people_only
from ...protocol.governance import Govern
from ...protocol.messages import ListStumbles, Stumble
from ...protocol.notes import Note
from ...protocol.text import count
from ..asking import can_ask
from ..client import Client, run_by_agent
from ..markdown import instruction_files
from ..output import report, say
from ..system import read_key
from .notes import store

_KINDS = {"fault": "", "habit": "You keep saying: ", "candidate": "Is this a rule? "}


def ranked(client: Client, checkout: Path) -> list[Stumble]:
    return [
        stumble
        for stumble in client.about_project(ListStumbles(), list[Stumble])
        if stumble.kind == "fault" or not instruction_files.already_say(checkout, stumble.advice)
    ]


def stumbles(args: Namespace) -> None:
    client = Client.here()
    checkout = Path(client.status().root)
    found = ranked(client, checkout)
    file = checkout / (args.to or instruction_files.default_name(checkout))
    number: int = args.rule or args.write or 0
    if number:
        if number > len(found):
            raise HardwonError(
                f"There is no stumble {number}. Run `hardwon stumbles` for the list."
            )
        done = _act(client, found[number - 1], file if args.write else None)
        report(args, {"done": done}, done)
        return
    asks = can_ask(args) and not run_by_agent()
    places = [instruction_files.line_naming(checkout, stumble.command) for stumble in found]
    for number, (stumble, place) in enumerate(zip(found, places, strict=True), 1):
        say(args, *lines_of(number, stumble, place))
        if asks and stumble.advice:
            say(
                args,
                f"   [r] make it a rule   [w] write it to {file.name}   [q] quit   [other] skip",
            )
            if (key := read_key().lower() or "q") == "q":
                return
            if key in ("r", "w"):
                say(args, f"   {_act(client, stumble, file if key == 'w' else None)}")
    listed = [
        to_builtins(s) | {"instruction": place} for s, place in zip(found, places, strict=True)
    ]
    hint = "Make one a rule with `--rule N`, or add it to an instruction file with `--write N`."
    report(
        args,
        {"stumbles": listed},
        *([] if asks and found else [hint if found else "Nothing has come up twice yet."]),
    )


def lines_of(number: int, stumble: Stumble, place: str) -> list[str]:
    counts = count(stumble.conversations, "conversation")
    counts += f", {count(stumble.steps, 'step')} spent on it" if stumble.steps else ""
    what = f"`{stumble.command}`: {stumble.what}" if stumble.command else stumble.what
    lines = [f"{number}. {_KINDS[stumble.kind]}{what}", f"   {counts}"]
    if stumble.kind == "fault":
        lines.append(f"   {stumble.advice or 'No repeatable fix was seen.'}")
    return [*lines, f"   That command is named in {place}"] if place else lines


def _act(client: Client, stumble: Stumble, file: Path | None) -> str:
    for_people_only(client.by, "make a rule")
    if not stumble.advice:
        raise HardwonError("No fix is known for that one. Write your own with `hardwon remember`.")
    if file:
        instruction_files.add_line(file, stumble.advice)
        return f"Added to {file.name}: {stumble.advice}"
    if stumble.kind == "candidate" and stumble.memory:
        return f"{client.govern(Govern(id=stumble.memory, action='approve')).id} is now a rule."
    note = Note(key="", text=stumble.advice, on=stumble.action)
    return f"{store(client, note)} is now a rule."
