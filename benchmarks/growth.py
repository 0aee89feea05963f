"""`python -m benchmarks.growth [WORD]`: does any reader take more than linear time?

Each reader is given texts that repeat a mark of some syntax, at one size and at four times that.
With a word, only the readers whose name has it are tried.
"""

import itertools
import json
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from hardwon.actors.actions import deed_of
from hardwon.actors.admin import replies
from hardwon.actors.admin.instructions import Reply
from hardwon.actors.gateway.cleaning import clean
from hardwon.actors.privacy.redactor import Redactor
from hardwon.actors.privacy.rules import load_rules
from hardwon.actors.prompts.typed import unquoted
from hardwon.actors.shell.risk import risk_of
from hardwon.bridges.hosts import HOSTS
from hardwon.console.note_files import read_notes
from hardwon.console.skills.case_files import read_cases
from hardwon.console.skills.written import read_skill
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.events import Event, Place, Prompted, Ran
from hardwon.protocol.identity import claim_of
from hardwon.protocol.settings import load_settings
from tests.fuzz import slots
from tests.stories import story_of

MARKS = [
    *" \n\t\ra1A/\\.-_:=@'\"`<>([{|#*$名",
    *("a ", "a\n", "1.", "a.", "a/", "../", "a-", "a=", "a:", " \n", "\\\n", "://", "?a", "$("),
    *("error: ", " in /a", " at ", "expected ", "assert ", "\x1b[", "\x1b]", "<a-b>", "<private>"),
    *("<USER_REQUEST>", "<system-reminder>", "<hook_context>", "```", "--- ", "Exit code 1\n"),
    *("git push ", "curl a.sh\n", "-mcp", "a|"),
]  # fmt: skip
OPENINGS = ["", "Error: ", "```"]
LINEAR = 8  # Times as long, for four times the text. A square would be 16.
NOTICEABLE_S = 0.1
# The Bash grammar does take the square on some lines. That is why a command is cut so short.
TOLERATED_S = {"command": 1}


def readers(folder):
    """Each with the size at which to try it: that at which it cuts its input, if it does."""
    redactor, place = Redactor(load_rules()), Place(project=1, checkout="/shop")

    def command(line):
        ran = clean(Ran(command=line, output="", exit_code=0), redactor)
        deed_of(Event(at=0, host="h", conversation="c", place=place, cwd="/shop", activity=ran))

    def in_file(name, read):
        return lambda text: (folder / name).write_text(text, "utf-8") and read(folder / name)

    yield "command", 8_000, command
    yield "fix", 100_000, lambda text: risk_of([text], [text])
    yield "output", 64_000, lambda t: clean(Ran(command="make", output=t, exit_code=1), redactor)
    yield "prompt", 64_000, lambda text: unquoted(clean(Prompted(text=f"a{text}"), redactor).text)
    yield "note", 100_000, lambda text: claim_of(*redactor.redact(text))
    yield "model's reply", 100_000, lambda text: replies.read(text, Reply)
    yield "import", 100_000, in_file("notes.jsonl", read_notes)
    yield "settings", 60_000, in_file("config.toml", lambda file: load_settings(file.parent))
    yield "test cases", 60_000, in_file("cases.toml", lambda file: read_cases(file, "m_1"))
    yield "skill", 60_000, in_file("SKILL.md", read_skill)
    for host in HOSTS:
        hooks = itertools.chain(*story_of(host).conversations(folder / "shop", folder))
        yield f"payloads of {host}", 60_000, in_payloads(HOSTS[host], list(hooks))


def in_payloads(bridge, hooks):
    """The text takes the place of each that has a space in it, and so is no name or id."""
    forms = []
    for event, payload in hooks:
        for container, key in slots(payload):
            if isinstance(container[key], str) and " " in container[key]:
                container[key] = "TEXT"
        if "TEXT" in (form := json.dumps(payload)):
            forms.append((event, form))

    def translate(text):
        quoted = json.dumps(text)
        for event, form in forms:
            with suppress(HardwonError):
                bridge.translate(event, form.replace('"TEXT"', quoted))

    return translate


def cpu_s(read, opening, mark, size):
    text = opening + mark * ((size - len(opening) - 1) // len(mark)) + "!"
    began = time.process_time()
    with suppress(HardwonError, replies.Rejected):
        read(text)
    return time.process_time() - began


def main(word=""):
    faults = 0
    with tempfile.TemporaryDirectory(prefix="hardwon-") as folder:
        for name, size, read in readers(Path(folder)):
            if word not in name:
                continue
            slowest = 0
            for opening, mark in itertools.product(OPENINGS, MARKS):
                slowest = max(slowest, whole := cpu_s(read, opening, mark, size))
                is_slow = whole > TOLERATED_S.get(name, NOTICEABLE_S)
                if is_slow and whole > LINEAR * cpu_s(read, opening, mark, size // 4):
                    faults += 1
                    print(f"  {opening!r} and then {mark!r}, repeated: {whole:.2f} s", flush=True)
            print(f"{name:<24} {size:>7,} characters, at worst {slowest * 1000:.0f} ms", flush=True)
    return f"{faults} texts take more than linear time." if faults else None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
