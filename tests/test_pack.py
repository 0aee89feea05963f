"""The rules of the context pack, for any input."""

from hypothesis import given
from hypothesis import strategies as st

from hardwon.actors.retrieval.pack import build_pack
from hardwon.protocol import cards
from hardwon.protocol.memory import Body, Memory
from hardwon.protocol.packs import Notice, Offer

TEXTS = st.builds(
    lambda word, times: f"{word} " * times,
    st.sampled_from(["a", "路径", "b\nc"]),
    st.sampled_from([1, 60, 400, 1500]),
)


@st.composite
def offers(draw):
    drawn = []
    for number in range(draw(st.integers(0, 8))):
        tier = draw(st.sampled_from(["work", "knowledge"]))
        memory = Memory(
            **{
                "id": f"m_{number:08}",
                "tier": tier,
                "state": "active",
                "origin": "person",
                "hold": None,
            },
            **{
                "worked": 1,
                "tried": 1,
                "last_at": 0,
                "last_host": "",
                "revision": draw(st.integers(1, 2)),
            },
            scope=draw(st.sampled_from(["project", "everywhere"])),
            evidence=draw(st.sampled_from(["reported", "tool_success"])),
            body=Body(title="Title", conclusion=draw(TEXTS), conditions=draw(st.just("") | TEXTS)),
        )
        held = draw(st.sampled_from(["", "", "", "the gate said no"]))
        drawn.append(Offer(memory=memory, why="", is_work=tier == "work", held=held))
    return drawn


NOTICES = st.lists(
    st.sampled_from(
        [
            Notice(showing=1, checkout="/", memory="m", revision=1, news="revoked", text=text)
            for text in ("A notice.", "N" * 300)
        ]
    ),
    max_size=4,
)
IN_CONTEXT = st.sets(
    st.tuples(st.sampled_from(["card m_00000000", "card m_00000001"]), st.integers(1, 2))
)


def claim(memory):
    return memory.tier, memory.scope, memory.evidence, memory.body


@given(NOTICES, offers(), IN_CONTEXT, st.sampled_from([400, 1000, 2400]))
def test_the_rules_hold(notices, offers, in_context, budget):
    pack = build_pack(notices, offers, in_context, budget, now=0)
    assert pack == build_pack(notices, offers, in_context, budget, now=0)
    assert len(pack.text) <= budget and len(pack.shown) <= 3

    # Each offer is either shown or has a reason.
    memories = {offer.memory.id: offer.memory for offer in offers}
    assert sorted(each.memory for each in (*pack.shown, *pack.held)) == sorted(memories)
    assert all(held.rule for held in pack.held)

    # Notices come first, whole, and with their repeats. A card is whole, or a pointer.
    shown = [memories[each.memory] for each in pack.shown]
    blocks = [
        next(
            text for text in (cards.card(m, 0), cards.pointer(m, 0)) if len(text) == each.characters
        )
        for m, each in zip(shown, pack.shown, strict=True)
    ]
    assert pack.notices == notices[: len(notices) - pack.waiting]
    sent = [notice.text for notice in pack.notices] + blocks
    assert pack.text == ("\n".join([cards.FRAME, *sent]) if sent else "")
    assert not (pack.waiting and shown)

    assert (
        sum(len(block) for block, m in zip(blocks, shown, strict=True) if m.tier == "work") <= 600
    )
    assert not any((f"card {m.id}", m.revision) in in_context for m in shown)
    assert not any(offer.held for offer in offers if offer.memory in shown)
    claims = [claim(memory) for memory in shown]
    assert all(claims.count(each) == 1 for each in claims)
    for held in pack.held:
        assert held.rule != "it repeats another card" or claim(memories[held.memory]) in claims
        if held.rule == "it is in the context already":
            assert (f"card {held.memory}", memories[held.memory].revision) in in_context
