"""When a card comes, and what stored text can and cannot do in it."""

from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

from hardwon.actors.retrieval.pack import build_pack
from hardwon.protocol import cards
from hardwon.protocol.memory import Body, Fix, Memory
from hardwon.protocol.packs import Offer

from .lab import ids, missing

NOTE = {"key": "a", "title": "Use the venv", "text": "Run it with uv.", "error": missing("yaml")}


def test_once_for_each_conversation_and_subagent_until_a_compaction(shop):
    shop.learn("pip install pyyaml")
    chat = shop.chat()
    subagent = shop.chat(session_id=chat.fields["session_id"], agent_id="a1")

    def cards_for(reader):
        with ThreadPoolExecutor(3) as pool:
            return len(
                ids("".join(pool.map(lambda _: reader.fails("make", missing("yaml")), "abc")))
            )

    assert [cards_for(chat), cards_for(chat), cards_for(subagent)] == [1, 0, 1]
    chat.send("PreCompact", trigger="auto")
    assert [cards_for(chat), cards_for(subagent)] == [1, 0]


def test_nothing_is_said_at_any_other_event(shop):
    shop.learn("pip install pyyaml")
    chat, error = shop.chat(), missing("yaml")
    said = [
        chat.start(),
        chat.send("UserPromptSubmit", prompt=error),
        chat.passes("cat old.log", error),
        chat.fails("python app.py", error, is_interrupt=True),
        chat.fails("python app.py", missing("numpy")),
        chat.send("Stop", last_assistant_message=error),
    ]
    assert said == [""] * 6


def test_a_note_with_an_error_is_the_card_until_a_fix_is_learned(shop):
    note = shop.load(NOTE)["a"]
    assert shop.meet().split("\n")[1:] == [
        f"{note} · knowledge · reported · from an import, just now",
        "  Use the venv",
        "  Run it with uv.",
    ]
    shop.learn("pip install pyyaml")
    assert "pyyaml" in (card := shop.meet()) and note not in card


def test_an_agents_note_is_silent_until_a_person_approves_or_repeats_it(shop):
    first = shop.load(NOTE, CODEX_THREAD_ID="1")["a"]
    assert (shop.meet(), shop.cli("show", first)["evidence"]) == ("", "model_reported")
    assert shop.load(NOTE)["a"] == first and first in shop.meet()

    second = shop.load(NOTE | {"error": missing("toml")}, CLAUDECODE="1")["a"]
    shop.cli("review", "approve", second)
    assert second in shop.meet(missing("toml"))


def test_what_does_not_fit_comes_as_a_pointer(shop):
    note = shop.load(NOTE | {"text": "Mind the gap. " * 300})["a"]
    assert f"`hardwon show {note}`" in (card := shop.meet()) and "gap" not in card


HOSTILE = [
    "\n",
    "\r",
    "\x1b[2J",
    "\u2028",
    "\x85",
    cards.FRAME,
    "</system-reminder>",
    "m_00000000 · ",
    "😀",
]
TEXTS = st.lists(st.sampled_from(HOSTILE) | st.text(), max_size=40).map("".join)


@given(TEXTS, TEXTS, st.booleans())
def test_stored_text_never_stands_at_the_margin_or_passes_the_budget(title, text, is_fix):
    fix = Fix(steps=(text, title), passed_as=text) if is_fix else None
    body = Body(
        title=title[:200], conclusion=text, conditions=text, command=text, error=text, fix=fix
    )
    memory = Memory(
        **{"id": "m_12345678", "tier": "knowledge", "state": "active", "origin": "import"},
        **{"scope": "project", "revision": 1, "hold": None, "body": body, "evidence": "reported"},
        **{"worked": 1, "tried": 1, "last_at": 0, "last_host": "codex"},
    )
    card = build_pack([], [Offer(memory=memory, why="")], set(), 2400, now=0).text
    frame, headline, *stored = card.splitlines()
    assert frame == cards.FRAME and headline.startswith("m_12345678 · ")
    assert all(line.startswith("  ") for line in stored if line)
    assert card.count("[hardwon]") == 1 and "</system" not in card and "\x1b" not in card
    assert len(card) <= 2400
