"""What agents trip over again and again in a project, and what its users keep saying."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from ...protocol.memory import Fix, Memory
from ...protocol.messages import Stumble
from ...protocol.text import one_line
from ...storage import journal, memories, sightings
from ..prompts import rules
from ..prompts.subjects import subject_of
from ..prompts.typed import only_goes_on
from ..triggers import action_in

_MOST_OF_A_KIND = 10
_FEWEST_REPEATS = 3  # Conversations.
_MOST_REQUESTS = 5_000
_MOST_FIXES, _MOST_SOURCES = 10, 50  # For each fault, and for each fix.
_CLAUSES = r"(?i)\s*(?:[,;，；]|\band\b|\bthen\b|\bbut\b|\balso\b|\bplease\b)\s*"
_NO_INSTRUCTION = r"(?i)(?:the|an?|it|this|that|there|i|we|my|our|what|why|how|is|are|does|can)\b"


def find_stumbles(db: sqlite3.Connection, project: int, top_faults: int) -> list[Stumble]:
    found = _faults(db, project, min(top_faults or _MOST_OF_A_KIND, _MOST_OF_A_KIND))
    found += [] if top_faults else _habits(db, project)
    found.sort(key=lambda stumble: (-stumble.conversations, -stumble.steps))
    if top_faults:
        return found
    return found + [
        Stumble(
            kind="candidate",
            what=m.body.conclusion,
            advice=m.body.conclusion,
            conversations=m.worked,
            memory=m.id,
        )
        for m in memories.waiting(db, project, _MOST_REQUESTS)
        if m.body.kind == "rule"
    ]


def _faults(db: sqlite3.Connection, project: int, limit: int) -> list[Stumble]:
    stumbles: list[Stumble] = []
    for tally in sightings.repeated(db, project, limit):
        known = memories.most_proven_fixes(db, project, tally.fault, _MOST_FIXES)
        best = max(known, key=lambda memory: memory.worked, default=None)
        stumbles.append(
            Stumble(
                kind="fault",
                what=tally.line,
                command=tally.command,
                conversations=tally.conversations,
                steps=sum(_steps_spent(db, memory) for memory in known),
                advice=_advice(tally, best.body.fix) if best and best.body.fix else "",
                memory=best and best.id,
            )
        )
    return stumbles


def _steps_spent(db: sqlite3.Connection, memory: Memory) -> int:
    """The commands and edits from a failure up to its pass, in all."""
    sources = [source for source in memories.sources(db, memory) if source.worked]
    return sum(
        journal.count_work(db, s.conversation, s.events[0], s.events[-1])
        for s in sources[:_MOST_SOURCES]
    )


def _advice(tally: sightings.Tally, fix: Fix) -> str:
    steps = [f"run `{s}`" if isinstance(s, str) else f"edit {s.path}" for s in fix.steps]
    if not steps and fix.replacement not in ("", tally.command):
        return f"Use `{fix.replacement}` instead of `{tally.command}`."
    steps += [f"run it as `{fix.passed_as}`"] if fix.passed_as else []
    return one_line(
        f"If `{tally.command}` fails with “{tally.line}”, {', then '.join(steps)}.", 600
    )


def _habits(db: sqlite3.Connection, project: int) -> list[Stumble]:
    """Most phrases that recur are mere subjects or chores, so these are only ever asked about."""
    first_in: dict[int, int] = {}  # Nearly all are said once, and of those only hashes are kept.
    said_in: dict[frozenset[str], set[int]] = defaultdict(set)
    wording: dict[frozenset[str], str] = {}
    for request, conversation in memories.said_by_users(db, project, _MOST_REQUESTS):
        for clause in _instructions_in(request):
            subject, here = subject_of(clause), hash(conversation)
            if (first := first_in.setdefault(hash(subject), here)) != here:
                said_in[subject] |= {first, here}
                wording.setdefault(subject, f"{clause[:1].upper()}{clause[1:]}.")
    habits = [
        Stumble(
            kind="habit",
            what=wording[subject],
            advice=wording[subject],
            action=action_in(wording[subject]),
            conversations=len(met),
        )
        for subject, met in said_in.items()
        if subject and len(met) >= _FEWEST_REPEATS
    ]
    return sorted(habits, key=lambda habit: -habit.conversations)[:_MOST_OF_A_KIND]


def _instructions_in(request: str) -> Iterator[str]:
    for sentence in rules.sentences(request):
        if rules.is_grant(sentence) or sentence.endswith(("?", "？")):
            continue
        for clause in re.split(_CLAUSES, sentence.rstrip(".!。")):
            is_short = 2 <= len(re.findall(r"\w+", clause)) <= 10 or not clause.isascii()
            if is_short and not (only_goes_on(clause) or re.match(_NO_INSTRUCTION, clause)):
                yield clause
