"""Choose what is sent. This is a pure function of its arguments."""

from collections.abc import Collection, Sequence

from ...protocol import cards
from ...protocol.packs import Held, Notice, Offer, Pack, Shown
from ...protocol.text import one_line

MOST_CARDS = 3
WORK_BUDGET = 600  # Characters.

InContext = Collection[tuple[str, int | None]]


def build_pack(
    notices: Sequence[Notice],
    offers: Sequence[Offer],
    in_context: InContext,
    budget: int,
    now: float,
) -> Pack:
    """Notices go first and whole. Then a card comes whole, or as a pointer, or not at all."""
    blocks, waiting = [cards.FRAME], list(notices)

    def room() -> int:
        return budget - len("\n".join(blocks)) - 1

    while waiting and len(waiting[0].text) <= room():
        blocks.append(waiting.pop(0).text)
    shown: list[Shown] = []
    held: list[Held] = []
    taken: list[Offer] = []
    work_room = WORK_BUDGET
    for offer in offers:
        memory = offer.memory
        limit = min(room(), work_room) if offer.is_work else room()
        text = next((text for text in _forms(offer, now) if len(text) <= limit), "")
        showing = Shown(
            key=offer.key,
            memory=memory and memory.id,
            revision=memory and memory.revision,
            form=offer.form,
            title=memory.body.title if memory else one_line(offer.text, 80),
            characters=len(text),
            why=offer.why,
        )
        rule = offer.held or ("it is in the context already" if is_in(in_context, showing) else "")
        rule = rule or _rule_against(offer, taken)
        rule = rule or ("a notice waits" if waiting else "" if text else "it does not fit")
        if rule:
            held.append(Held(memory=showing.memory, title=showing.title, why=offer.why, rule=rule))
            continue
        blocks.append(text)
        taken.append(offer)
        shown.append(showing)
        work_room -= (len(text) + 1) * offer.is_work
    text = "\n".join(blocks) if blocks[1:] else ""
    told = list(notices[: len(notices) - len(waiting)])
    return Pack(at=now, text=text, notices=told, shown=shown, held=held, waiting=len(waiting))


def _forms(offer: Offer, now: float) -> list[str]:
    if offer.text or not offer.memory:
        return [offer.text]
    return [cards.card(offer.memory, now), cards.pointer(offer.memory, now)]


def is_in(context: InContext, shown: Shown) -> bool:
    by_key = bool(shown.key) and (shown.key, None) in context
    return by_key or (f"{shown.form} {shown.memory}", shown.revision) in context


def _rule_against(offer: Offer, taken: Sequence[Offer]) -> str:
    if offer.key and any(offer.key == other.key for other in taken):
        return "a better card says the same thing"
    if any(_are_duplicates(offer, other) for other in taken):
        return "it repeats another card"
    return f"there are {MOST_CARDS} better cards" if len(taken) >= MOST_CARDS else ""


def _are_duplicates(a: Offer, b: Offer) -> bool:
    def claim(offer: Offer) -> object:
        if not (m := offer.memory):
            return offer.text
        said = [" ".join(text.lower().split()) for text in (m.body.conclusion, m.body.conditions)]
        return m.tier, m.scope == "everywhere", m.evidence, said, m.body.fix

    return claim(a) == claim(b)
