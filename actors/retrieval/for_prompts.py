"""What may be said to a prompt, or to a subagent about its task."""

import sqlite3
from collections.abc import Iterator, Mapping

from ...protocol import cards
from ...protocol.events import Event
from ...protocol.language.words import Word, words_of
from ...protocol.memory import Body, Memory
from ...protocol.packs import UNCONFIRMED, Offer
from ...storage import loading, memories, search
from .. import triggers
from ..patterns import words
from ..prompts.subjects import rivals_of, share_a_subject, subject_of
from ..prompts.typed import unquoted
from . import gate

_MOST_READ = 2_000  # Characters of a prompt.
_CANDIDATES = 8
_SHORT_PROMPT = 300
_RARE_IN, _RARE_AT_MOST = 2, 20  # Conversations, and records.
_EVERYDAY_FILES = words("""
    readme_md agents_md claude_md package_json pyproject_toml app_py main_py main_go main_rs
    index_js index_ts index_html""")
_EVERYDAY_VERBS = subject_of("store save send load handle validate install import expose include")

Likeness = Mapping[int, float]  # What a likeness in meaning adds, by a memory's number.


def for_prompt(db: sqlite3.Connection, event: Event, prompt: str, alike: Likeness) -> list[Offer]:
    asked = unquoted(prompt)[:_MOST_READ]
    query, project = gate.Query.of(asked), event.place.project
    offers = for_triggers(
        db, event, triggers.of_prompt(asked) if len(asked) < _MOST_READ else set()
    )
    shelves = memories.projects_to_read(db, project)
    likely = (
        n for each in shelves for n in search.likely(db, each, query.telling_terms, _CANDIDATES)
    )
    numbers = dict.fromkeys([*likely, *alike])
    matches: list[tuple[gate.Match, Memory]] = []
    for number, memory in zip(numbers, loading.load(db, [(n,) for n in numbers]), strict=True):
        bonus = alike.get(number, 0) + _brevity(memory.body, query)
        matches.append((gate.match(query, memory.body, bonus), memory))
    matches.sort(key=lambda pair: -pair[0].score)
    best = 0.0
    for match, memory in matches:
        # A second card that matches far less is noise beside the first.
        held = match.held or ("another matches far better" if match.score < 0.75 * best else "")
        held = held or _rule_against(db, event, memory, prompt)
        best = best or (0 if held else match.score)
        why = f"shares {', '.join(match.shared)}" if match.shared else "is alike in meaning"
        offers.append(Offer(memory=memory, why=why, held=held, is_work=memory.tier == "work"))
    if len(prompt) <= _SHORT_PROMPT:
        offers += _pointers(db, event, query, prompt)
    return offers


def _brevity(body: Body, query: gate.Query) -> float:
    """An order has few words, and one of them may be all of its subject."""
    asked = {word.term for word in query.words} - _EVERYDAY_VERBS
    if body.kind != "order" or not asked & subject_of(body.conclusion):
        return 0
    return (
        0.7
        if len({w.typed for w in words_of(body.conclusion) if w.form not in ("generic", "pair")})
        <= 3
        else 0.4
    )


def for_triggers(db: sqlite3.Connection, event: Event, keys: set[str]) -> list[Offer]:
    return [
        Offer(
            memory=memory,
            why=f"is tied to {key.partition(':')[2]}",
            held=_rule_against(db, event, memory, ""),
            is_work=memory.tier == "work",
        )
        for key, memory in memories.triggered(db, event.place.project, keys)
    ]


def _rule_against(db: sqlite3.Connection, event: Event, memory: Memory, prompt: str) -> str:
    if memory.state != "active":
        return f"it is {memory.state}"
    if memory.hold:
        return f"it {memory.hold}"
    # A subagent has not heard what the user told its parent, nor anyone a skill's last text.
    has_heard = not event.agent and memory.tier != "skill"
    if has_heard and event.conversation in memories.conversations_of(db, memory):
        return "it is this conversation's own words"
    if memory.body.kind == "order" and _is_overruled(db, event, memory):
        return "there is a newer order on its subject"
    if gate.is_quoted(memory.body.conclusion, prompt):
        return "the prompt quotes it"
    return UNCONFIRMED if memory.tier == "candidate" else ""


def _is_overruled(db: sqlite3.Connection, event: Event, order: Memory) -> bool:
    """By a later order, or by a later note that a person stands behind."""
    project, said = event.place.project, order.body.conclusion
    subject = subject_of(said)
    alike = search.likely(db, project, sorted(rivals_of(subject) | subject), _CANDIDATES)
    notes = (m for m in loading.load(db, [(n,) for n in alike]) if m.tier == "knowledge")
    others = [
        *memories.orders(db, project),
        *(m for m in notes if m.state == "active" and not m.unverified),
    ]
    newer = (other for other in others if other.last_at > order.last_at)
    return any(share_a_subject(said, other.body.conclusion) for other in newer)


def _pointers(
    db: sqlite3.Connection, event: Event, query: gate.Query, prompt: str
) -> Iterator[Offer]:
    """An old answer reads as the present state, so only its date and its id are given."""
    for word in filter(_is_distinctive, query.words):
        numbers = search.postings(db, "w", event.place.project, word.term, _RARE_AT_MOST)
        records = [m for m in loading.load(db, [(n,) for n in numbers]) if m.state == "active"]
        held_in = {m.id: memories.conversations_of(db, m) - {event.conversation} for m in records}
        if not (earlier := [memory for memory in records if held_in[memory.id]]):
            continue
        held = ""
        if len(numbers) == _RARE_AT_MOST or len(set[str]().union(*held_in.values())) > _RARE_IN:
            held = "that name is common in this project"
        elif any(
            gate.is_quoted(m.body.conclusion, prompt) or gate.is_quoted(prompt, m.body.conclusion)
            for m in earlier
            if m.body.kind == "answer"
        ):
            held = "the prompt quotes it"
        memory = max(earlier, key=lambda m: (m.body.kind == "answer", m.last_at))
        text = cards.earlier_work(memory, word.typed)
        yield Offer(
            memory=memory,
            text=text,
            form="mention",
            key=f"name {word.term}",
            why=f"names {word.typed}",
            held=held,
            is_work=True,
        )


def _is_distinctive(word: Word) -> bool:
    if word.form == "path":
        return word.term not in _EVERYDAY_FILES and ("." in word.typed or word.typed.count("/") > 1)
    is_a_brand = word.typed[0].isupper() and word.typed.isalpha() and len(word.typed) < 11
    return word.form == "code" or (word.form == "name" and len(word.typed) > 5 and not is_a_brand)
