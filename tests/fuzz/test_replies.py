"""What comes from elsewhere: a host's program, a model behind it, and the team's hub."""

import json

import msgspec
import pytest
from hypothesis import note

from hardwon.actors.admin import replies
from hardwon.actors.admin.instructions import Reply
from hardwon.actors.admin.skill_work import patches
from hardwon.actors.admin.skill_work.writing import Written
from hardwon.bridges import endpoint
from hardwon.bridges.answers import judge
from hardwon.bridges.headless import Run
from hardwon.bridges.hosts import PROVIDERS
from hardwon.bridges.hub.log import Entry
from hardwon.console.exchange.arrivals import arrival_of
from hardwon.protocol.exchange import Arrival
from hardwon.protocol.memory import Body
from hardwon.protocol.packets import Contents, EvidenceItem, Known, Packet, PacketCase, Provenance
from hardwon.protocol.provider import Answer, Inquiry
from hardwon.protocol.runs import Action

from ..admin_lab import USAGE
from . import FLOATS, TEXTS, fuzz, spoil_json, spoil_lines, time_limit

pytestmark = time_limit

INQUIRY = Inquiry("Review.", "{}", {}, "gemini-2.5-pro", 100, 10)
SNAKE, CAMEL = {"input_tokens": 9, "output_tokens": 2}, {"inputTokens": 9, "outputTokens": 2}
PRINTED = {
    "claude-code": [
        {"type": "system", "subtype": "init", "model": "claude-opus-4"},
        {"type": "assistant", "message": {"model": "claude-opus-4", "content": [{"type": "tool_use", "name": "StructuredOutput", "input": {}}]}},
        {"type": "result", "result": "{}", "errors": [], "api_error_status": None, "modelUsage": {"m": CAMEL}},
    ],
    "codex": [
        {"type": "item.completed", "item": {"type": "agent_message", "text": "{}"}},
        {"type": "turn.completed", "usage": SNAKE},
    ],
    "gemini-cli": [
        {"type": "message", "role": "assistant", "content": "{}"},
        {"type": "result", "status": "success", "stats": SNAKE | {"models": {"gemini-2.5-pro": {"total_tokens": 11}}}},
    ],
    "dsh": [
        {"type": "step", "usage": CAMEL, "reason": {"kind": "completed"}},
        {"type": "final", "text": "{}"},
    ],
    "opencode": [
        {"type": "text", "part": {"text": "{}"}},
        {"type": "step_finish", "part": {"reason": "stop", "tokens": {"input": 9, "cache": {"read": 1}}}},
    ],
    "antigravity": [
        {"init": {"model": "gemini-2.5-pro"}},
        {"result": {"status": "SUCCESS", "response": "{}", "error": None, "usage": SNAKE}},
    ],
    "endpoint": [
        {"model": "gemini-2.5-pro", "choices": [{"message": {"content": "{}"}, "finish_reason": "stop"}], "usage": USAGE},
    ],
}  # fmt: skip
PACKET = Packet(
    **{"id": "k_1", "project": 1, "at": 1, "consent": "codex", "model": "", "rest": []},
    **{"publish": True, "summaries": True, "origins": [Provenance(event=1)], "finishes": {}},
    contents=Contents(
        knowledge=[Known(id="m_1", revision=1, state="active", text="Use npm.")],
        evidence=[EvidenceItem(n=1, kind="user", text="Use pnpm.")],
        cases=[PacketCase(id="c_1", kind="delivery", evidence=[1])],
    ),
)
SAID = {
    Reply: {
        "candidates": [{"case": "c_1", "evidence": [1], "kind": "fact", "conclusion": "Use pnpm.", "english": ["a"], "conflicts_with": ["m_1"]}],
        "proposals": [{"memory": "m_1", "evidence": [1], "action": "revise", "reason": "Moved.", "conclusion": "Use pnpm."}],
        "summaries": [{"case": "c_1", "text": "Moved."}],
    },
    Action: {"tool": "edit", "path": "a.py", "old": "a", "text": "b"},
    Written: {"description": "To release.", "text": "1. Tag it."},
    patches.Patch: {"edits": [{"old": "Tag it.", "new": "Tag it as v1."}], "split": ""},
}  # fmt: skip
SKILL = Body(kind="skill", title="release", conditions="To release.", conclusion="1. Tag it.\n2. Push.")  # fmt: skip
SHARED = [
    ("knowledge", {"body": {"title": "t", "conclusion": "Use pnpm.", "on": "git push", "files": {"a.py": "0"}}, "evidence": "reported"}),
    ("skill", {"body": msgspec.to_builtins(SKILL), "evidence": "reported"}),
    ("recovery", {
        "body": {"kind": "fix", "title": "t", "command": "make", "error": "Error: x", "fix": {"steps": ["pip install a", {"path": "a.toml", "added": ["b"]}], "passed_as": "make a"}},
        "fault": "f", "fix_key": "k", "evidence": "tool_success", "worked": 1, "tried": 2,
    }),
]  # fmt: skip


def survives_the_wire(value, shape):
    return msgspec.msgpack.decode(msgspec.msgpack.encode(value), type=shape) == value


@pytest.mark.parametrize("provider", PRINTED)
def test_whatever_a_provider_prints_has_an_ending(provider):
    def answer_to(printed):
        if provider == "endpoint":
            return judge(endpoint._read(200, printed.decode(errors="replace"), INQUIRY))
        return PROVIDERS[provider]._conclude(
            Run(out=bytearray(printed), started=True, status=0), INQUIRY
        )

    whole = "\n".join(map(json.dumps, PRINTED[provider])).encode()
    assert answer_to(whole).text == "{}"

    @fuzz(50)
    def _(rng):
        note(printed := spoil_lines(rng, whole))
        assert survives_the_wire(answer := answer_to(printed), Answer)
        assert answer.ending == "answered" or len(answer.text.splitlines()) == 1


@pytest.mark.parametrize("form", SAID, ids=lambda form: form.__name__)
def test_whatever_a_model_says_is_taken_or_rejected_by_name(form):
    def take(text):
        said = replies.read(text, form)
        if form is Reply:
            filings, rejections = replies.check(said, PACKET, may_publish=True)
            assert not (rejections and any(getattr(f, "doubt", "no lesson") == "" for f in filings))
            return filings
        return patches.patched(SKILL, said) if form is patches.Patch else said

    assert take(json.dumps(SAID[form]))

    @fuzz(80)
    def _(rng):
        text = spoil_json(rng, SAID[form]).decode(errors="replace")
        note(text := rng.choice(["{}", "{}", "```json\n{}\n```", "Here: {}"]).format(text))
        try:
            assert msgspec.msgpack.encode(take(text)) == msgspec.msgpack.encode(take(text))
        except replies.Rejected as rejected:
            assert 0 < len(rejected.ruling.reason.encode()) < 1_000


def test_whatever_the_hub_holds_arrives_or_is_called_unfit(redactor):
    entry = Entry(1, "m_12345678", 1, "active", "", None, 1e9, "", "", "ann", "ann", True)
    for tier, content in SHARED:
        assert arrival_of(entry._replace(tier=tier, content=json.dumps(content)), redactor).digested

    @fuzz(120)
    def _(rng):
        tier, content = rng.choice(SHARED)
        dates = [1e9, *FLOATS, float("inf"), float("nan")]
        spoilt = entry._replace(
            tier=tier,
            content=spoil_json(rng, content).decode(errors="replace"),
            made_at=rng.choice(dates),
            expires_at=rng.choice([None, *dates]),
            reason=rng.choice(TEXTS),
            author=rng.choice(TEXTS),
        )
        note(spoilt)
        arrival = arrival_of(spoilt, redactor)
        assert arrival.change and arrival == arrival_of(spoilt, redactor)
        assert survives_the_wire(arrival, Arrival)
