"""A model's reply is not trusted. It is read here, and held to the packet that it answers."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from msgspec import DecodeError, Struct, ValidationError, json

from ...protocol.admin import Ruling
from ...protocol.governance import Changes, Govern, Propose
from ...protocol.identity import opening_words
from ...protocol.memory import Body
from ...protocol.packets import FileLesson, FileSummary, Packet
from ...protocol.text import one_line, plain, without_lone_surrogates
from .instructions import MOST_CANDIDATES, Candidate, Reply, Suggestion

T = TypeVar("T", bound=Struct)

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_MOST_PROPOSALS, _MOST_WORDS, _LONGEST_WORD = 20, 6, 40


class Rejected(Exception):
    """The message begins with the rejection's name."""

    @property
    def ruling(self) -> Ruling:
        return Ruling("rejected", reason=one_line(plain(str(self)), 200))


class Checked(NamedTuple):
    filings: list[FileLesson | FileSummary | Propose]
    rejections: list[Ruling]


def read(text: str, form: type[T]) -> T:
    """A fence with nothing around it is no prose. Raises Rejected."""
    text = without_lone_surrogates(text).strip("\ufeff \t\r\n")
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1].strip()
    try:
        return json.decode(text, type=form)
    except ValidationError as error:
        raise Rejected(f"wrong type: {error}") from None
    except RecursionError:
        raise Rejected("not JSON: it is nested too deeply") from None
    except DecodeError as error:
        holds_json = f'"{form.__struct_fields__[0]}"' in text and (
            text[0] != "{" or "trailing" in str(error)
        )
        raise Rejected("prose around the JSON" if holds_json else f"not JSON: {error}") from None


def check(reply: Reply, packet: Packet, may_publish: bool) -> Checked:
    counts = Counter(candidate.case for candidate in reply.candidates)
    cases = {case.id: case for case in packet.contents.cases}
    lessons: list[Candidate] = []
    others: list[FileSummary | Propose] = []
    rejections: dict[str, Ruling] = {}
    for item in (*reply.candidates, *reply.proposals):
        try:
            if isinstance(item, Candidate):
                _check_candidate(item, packet, counts[item.case])
                lessons.append(item)
            else:
                others.append(_proposal(item, packet, len(reply.proposals)))
        except Rejected as rejected:
            rejections[str(rejected)] = rejected.ruling
    for id_, text in {each.case: each.text for each in reply.summaries}.items():
        if packet.summaries and text.strip() and id_ in cases and cases[id_].kind == "delivery":
            others.append(FileSummary(project=packet.project, case=id_, text=text))
    displacing = {number for each in reply.proposals for number in each.evidence}

    def doubts(lesson: Candidate) -> Iterator[str]:
        if not (may_publish and packet.publish):
            yield "publishing is off"
        if rejections:
            yield "other parts of the same reply were rejected"
        if cases[lesson.case].kind == "counterexample":
            yield "it comes from a dispute"
        if named := [k.id for k in packet.contents.knowledge if k.id in lesson.conflicts_with]:
            yield f"it conflicts with {', '.join(named)}"
        if lesson.conflicts_with or displacing.intersection(lesson.evidence):
            yield "it conflicts with what is known"
        if not all(packet.origins[number - 1].is_whole for number in lesson.evidence):
            yield "it rests on truncated evidence"

    filings = [_lesson(lesson, packet, next(doubts(lesson), "")) for lesson in lessons]
    return Checked([*filings, *others], list(rejections.values())[:_MOST_PROPOSALS])


def _check_citations(numbers: list[int], packet: Packet) -> None:
    if not numbers:
        raise Rejected("no citation")
    for number in numbers:
        if not 1 <= number <= len(packet.origins):
            raise Rejected(f"citation outside the packet: {number}")


def _check_candidate(candidate: Candidate, packet: Packet, for_its_case: int) -> None:
    if not any(case.id == candidate.case for case in packet.contents.cases):
        raise Rejected(f"wrong target: the packet has no case {candidate.case[:20]!r}")
    if for_its_case > MOST_CANDIDATES:
        raise Rejected(f"too many candidates: {for_its_case} for {candidate.case}")
    if not candidate.conclusion.strip():
        raise Rejected("empty candidate")
    _check_citations(candidate.evidence, packet)


def _events(numbers: list[int], packet: Packet) -> tuple[int, ...]:
    return tuple(sorted({packet.origins[number - 1].event for number in numbers} - {0}))


def _lesson(candidate: Candidate, packet: Packet, doubt: str) -> FileLesson:
    words = [*candidate.english[:_MOST_WORDS], *candidate.chinese[:_MOST_WORDS]]
    documents = {packet.origins[number - 1].document for number in candidate.evidence} - {""}
    return FileLesson(
        project=packet.project,
        packet=packet.id,
        case=candidate.case,
        body=Body(
            kind=candidate.kind,
            title=opening_words(candidate.conclusion),
            conclusion=candidate.conclusion,
            conditions=candidate.conditions,
            words=", ".join(dict.fromkeys(word for word in words if len(word) <= _LONGEST_WORD)),
        ),
        events=_events(candidate.evidence, packet),
        documents=tuple(sorted(documents)),
        doubt=doubt,
    )


def _proposal(suggestion: Suggestion, packet: Packet, in_all: int) -> Propose:
    known = next((k for k in packet.contents.knowledge if k.id == suggestion.memory), None)
    if not known:
        raise Rejected(f"wrong target: the packet has no memory {suggestion.memory[:20]!r}")
    if in_all > _MOST_PROPOSALS:
        raise Rejected(f"too many proposals: {in_all}")
    _check_citations(suggestion.evidence, packet)
    revises = suggestion.action == "revise"
    request = Govern(
        id=known.id,
        action=suggestion.action,
        reason=suggestion.reason,
        revision=known.revision,
        changes=Changes(conclusion=suggestion.conclusion) if revises else Changes(),
    )
    return Propose(request=request, events=_events(suggestion.evidence, packet))
