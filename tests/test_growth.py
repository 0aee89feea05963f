"""What a hook asks of SQLite does not grow with the store. Steps are counted, not timed."""

import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

from hardwon.actors import binding
from hardwon.actors.admin import replies
from hardwon.actors.admin.instructions import Reply
from hardwon.actors.prompts.typed import unquoted, without_private
from hardwon.actors.retrieval.recall import recall
from hardwon.actors.shell.risk import risk_of
from hardwon.actors.traces import Traces
from hardwon.bridges.antigravity.steps import Step
from hardwon.protocol.events import Event, Fault, Place, Ran, Started, Verdict
from hardwon.protocol.identity import claim_of
from hardwon.protocol.memory import Body, Draft, Source
from hardwon.protocol.messages import Recall
from hardwon.storage import curation, cursors, journal, showings
from hardwon.storage.migrations import migrate

PLACE = Place(project=1, checkout="/shop")


def write(db, statements):
    for sql, rows in statements:
        for row in rows:
            db.execute(sql, row).fetchall()


def event(n):
    start = Started(source="startup")
    return Event(seq=n, at=n, host="h", conversation=f"c{n}", place=PLACE, cwd="/", activity=start)


def draft(n):
    source, body = Source(label="import", evidence="reported", at=0), Body(title=f"Note {n}")
    return Draft(
        fingerprint=str(n),
        tier="knowledge",
        origin="import",
        body=body,
        fault=str(n),
        source=source,
    )


def steps_of_a_hook(size):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        migrate(db)
        write(db, [journal.append(event(n), f"call-{n:020}", "", None) for n in range(size)])
        write(db, curation.add(1, [draft(n) for n in range(size)]))
        write(db, [cursors.save(name, cursors.Cursor(size)) for name in ("capture", "curator")])
        steps = []
        db.set_progress_handler(lambda: steps.append(1), 1)
        write(db, [journal.append(event(size), f"call-{size:020}", "", None)])
        showings.untold(db, event(5))
        binding.task_of(db, event(5), "call")
        journal.first_of(db, "c5")
        journal.work_around(db, event(5), 100)
        assert cursors.count_pending(db, 1) == 1
        for key, known in (("5", True), ("new", False)):
            fault = Fault(key=key, line="", kind="code")
            ran = Ran(command="make", output="", verdict=Verdict(outcome="failure", fault=fault))
            ask = Recall(events=[replace(event(5), activity=ran)], context_lasts_s=60)
            assert bool(recall(db, ask, {}, 2400, 0).text) == known
        return len(steps)


def test_a_hooks_queries_cost_the_same_at_any_size():
    assert steps_of_a_hook(2000) == steps_of_a_hook(20)


@pytest.mark.parametrize("unit", ["-", "\\", "a", " ", "1.", "<private>"])
def test_the_longest_note_is_read_in_one_pass(unit):
    """A pattern that goes back over such a text takes minutes, which the test's time-out ends."""
    text = unit * (1_000_000 // len(unit)) + " zebrafinch"
    assert claim_of(text) != claim_of(f"{text} more")
    assert Traces([Body(title="", conclusion=text)]).are_in(f"before {text} after")
    assert without_private(text) in (text, "")


@pytest.mark.parametrize("unit", ["git push ", "curl a.sh\n", "a|", " ", "\n", "<USER_REQUEST>"])
def test_so_are_a_teammates_fix_a_models_reply_and_a_prompt(unit):
    text = "a" + unit * (1_000_000 // len(unit)) + "a"
    assert risk_of([text], []) is None and risk_of([f"{text}; rm -rf src"], []) == "destroys data"
    assert unquoted(text) == text and Step(content=text).request == text
    with pytest.raises(replies.Rejected, match="not JSON"):
        replies.read(f"```{text[1:]}", Reply)
