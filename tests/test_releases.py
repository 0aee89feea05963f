"""Releases, their differences, and rollbacks."""

import hashlib
import time
from contextlib import closing

import pytest

from hardwon.actors.curator import decisions, notes
from hardwon.actors.curator.context import RequestContext
from hardwon.actors.curator.releases import manifests, releasing
from hardwon.console import withdrawals
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.events import Place
from hardwon.protocol.governance import Changes, Govern
from hardwon.protocol.notes import AddNotes, Note
from hardwon.protocol.releases import (
    BeginRollback,
    Compare,
    CreateRelease,
    GetManifest,
    ListReleases,
    RollBack,
    SwitchDaily,
)
from hardwon.storage import copies, memories, whole_projects
from hardwon.storage.opening import prepare

from . import faults
from .lab import AS_AGENT, eventually, ids, missing

DAY = 86_400


class Store:
    """The curator's plans on a real database, without the supervisor."""

    def __init__(self, db, redactor, project=1):
        self.db, self.redactor, self.project, self.now = db, redactor, project, time.time() - 99

    def context(self):
        self.now += 0.01
        place = Place(project=self.project, checkout="/shop")
        return RequestContext(self.db, self.redactor, place, "person", "", self.now)

    def commit(self, plan):
        for statement in plan.statements:
            self.db.executemany(*statement)
        return plan.answer(self.db)

    def ask(self, request):
        return self.commit(releasing.plan(self.context(), request))

    def note(self, text, everywhere=False, **fields):
        request = AddNotes(notes=[Note(key="k", text=text, **fields)], everywhere=everywhere)
        return self.commit(notes.add_notes(self.context(), request)).ids.get("k")

    def govern(self, action, id_, **fields):
        request = Govern(request_id=str(self.now), id=id_, action=action, reason="So.", **fields)
        self.commit(decisions.decide(self.context(), request))

    def edit(self, id_, text):
        self.govern("revise", id_, revision=1, changes=Changes(conclusion=text))

    def release(self):
        return self.ask(CreateRelease())[0]

    def manifest(self, name):
        return ids(self.ask(GetManifest(name=name))[1])

    def roll_back(self, name, cut=None):
        """Returns the release that undoes it, and what became of each memory."""
        compared = self.ask(Compare(old=name))
        target, changes = compared.old.id, compared.changes[:cut]
        undo = self.ask(BeginRollback(release=target))
        request = RollBack(release=target, changes=changes, is_last=cut is None)
        steps = self.ask(request)
        assert self.ask(request) == steps  # As when a reply is lost.
        return undo, {step.id: step.why or step.outcome for step in steps}

    def state(self, id_):
        return memories.get(self.db, self.project, id_).state


@pytest.fixture
def store(tmp_path, redactor):
    with closing(prepare(tmp_path / "hardwon.db")) as db:
        db.execute("PRAGMA synchronous = OFF")
        yield Store(db, redactor)


def test_a_release_holds_what_can_be_injected_and_stores_only_the_difference(store):
    held = [store.note(f"Shard {n} is read-only.") for n in range(50)]
    held.append(store.note("Never push to main.", kind="order"))
    store.note("A candidate.", waits=True)
    store.note("What an agent answered.", kind="answer")
    store.note("A personal lesson.", everywhere=True)
    Store(store.db, store.redactor, project=2).note("Of another project.")
    first = store.release()
    assert store.ask(CreateRelease()) == (first, False)

    store.edit(held[0], "Shard 0 takes writes.")
    store.govern("revoke", held[1])
    new = store.note("分片 50 是只读的。")
    second = store.release()
    assert (second.memories, second.added, second.withdrawn, second.revised) == (51, 1, 1, 1)
    assert store.manifest(first.id[4:10]) == sorted(held)
    assert store.manifest("last") == sorted([held[0], *held[2:], new])
    for release in (first, second):
        text = store.ask(GetManifest(name=release.id))[1]
        assert hashlib.sha256(text.encode()).hexdigest() == release.hash
    whole, difference = (row for (row,) in store.db.execute("SELECT changes FROM releases"))
    assert b"hard" not in whole and len(ids(difference.decode())) == 3
    for name in ("rel_", "1999-01-01", "2030-13-45", "newest"):
        with pytest.raises(HardwonError, match="No release matches"):
            store.manifest(name)


def test_a_rollback_leaves_what_was_judged_or_rewritten(store):
    names = "revoked forgotten disputed edited replaced ended dated doubted reworded moved"
    old = {name: store.note(f"The {name} service is slow.") for name in names.split()}
    personal = store.note("Sign each commit.", everywhere=True)
    store.release()
    new, shared = store.note("Use the queue."), store.note("Sign each tag.", everywhere=True)
    store.govern("revoke", old["revoked"])
    store.govern("forget", old["forgotten"])
    store.govern("dispute", old["disputed"])
    store.edit(old["edited"], "The edited service is fast.")
    store.govern("supersede", old["replaced"], successor=new)
    store.govern("expire", old["ended"])
    store.govern("expire", old["dated"], expires_at=store.now + 1)
    store.govern("dispute", old["doubted"])
    store.govern("supersede", old["doubted"], successor=new)
    store.edit(old["reworded"], "The reworded service is fast.")
    store.govern("expire", old["reworded"])
    store.govern("supersede", old["moved"], successor=shared)
    store.govern("expire", personal)
    store.now += 2
    before = store.ask(Compare(old="last")).changes

    undo, outcomes = store.roll_back("last")
    assert outcomes == {
        new: "taken_out",
        old["revoked"]: "it is revoked",
        old["forgotten"]: "it is forgotten",
        old["disputed"]: "it is disputed",
        old["edited"]: "it has a newer text, revision 2",
        old["replaced"]: "brought_back",
        old["ended"]: "brought_back",
        old["dated"]: "the date that it expires on has passed",
        old["doubted"]: "it was disputed when it was withdrawn",
        old["reworded"]: "it has a newer text, revision 2",
        old["moved"]: f"it was superseded by {shared}, which is shared",
    }
    assert [store.state(each) for each in (personal, shared)] == ["expired", "active"]
    assert store.note("The replaced service is SLOW")  # Its ban is lifted,
    assert not store.note("The revoked service is SLOW")  # and no other.

    store.roll_back(undo)
    assert store.ask(Compare(old="last")).changes == before


def test_what_was_taken_out_is_not_banned_and_does_not_outlast_a_judgement(store):
    empty = store.release()
    again, approved, doubted = map(store.note, ("Use pnpm.", "Use uv.", "Use make."))
    undo, _ = store.roll_back(empty.id)
    assert store.note("Use pnpm.", waits=True) is None  # An agent's word is not enough.
    assert (store.note("Use pnpm."), store.state(again)) == (again, "active")
    store.govern("approve", approved)
    store.govern("dispute", twin := store.note("USE MAKE"))
    assert store.roll_back(undo)[1] == {doubted: f"the same words were disputed as {twin}"}


def test_a_rollback_does_nothing_for_the_whole_team(store):
    ended = store.note("Use npm.")
    store.release()
    added = store.note("Use pnpm.")
    store.govern("expire", ended)
    store.db.executemany(*copies.begin("team", [ended, added]))
    assert ["it is shared" in why for why in store.roll_back("last")[1].values()] == [True, True]
    assert (store.state(ended), store.state(added)) == ("expired", "active")


def test_a_rollback_that_was_cut_off_is_finished_and_undone_whole(store):
    store.release()
    added = [store.note(f"Shard {n} is read-only.") for n in range(4)]
    undo, _ = store.roll_back("last", cut=2)
    assert store.roll_back("last") == (undo, dict.fromkeys(sorted(added)[2:], "taken_out"))
    assert store.roll_back("last")[1] == {}
    store.roll_back(undo)
    assert {store.state(each) for each in added} == {"active"}

    store.roll_back("last", cut=1)  # This one is given up, and work goes on.
    later = store.note("Shard 9 takes writes.")
    assert later in store.manifest(store.roll_back("last")[0])


def test_a_daily_release_is_named_by_its_date_and_skipped_when_nothing_changed(store):
    store.now = time.mktime((2026, 3, 1, 12, 0, 0, 0, 0, -1))
    assert store.commit(releasing.daily(store.context())) is None
    store.ask(SwitchDaily(on=True))
    added = []
    for day in range(1, 5):
        added += [store.note(f"Shard {day} is read-only.")] if day in (1, 4) else []
        wait = store.commit(releasing.daily(store.context()))
        assert time.localtime(wait.until)[1:6] == (3, day + 1, 0, 0, 0)
        store.now += DAY
    assert [release.cause for release in store.ask(ListReleases())[0]] == ["daily", "daily"]
    assert (store.manifest("2026-03-03"), store.manifest("2026-03-04")) == (
        added[:1],
        sorted(added),
    )


def test_releases_stay_as_they_were_when_projects_are_linked(store):
    other = Store(store.db, store.redactor, project=2)
    made = []
    for n, each in enumerate((store, other, store, other)):
        each.note(f"Shard {n} is read-only.")
        made.append((release := each.release(), each.manifest(release.id)))
    whole_projects.merge_project(store.db, 2, into=1)
    assert [(release, store.manifest(release.id)) for release, _ in made] == made
    assert len(store.manifest(store.release().id)) == 4
    whole_projects.delete_project(store.db, 1)
    with pytest.raises(HardwonError, match="has no release"):
        manifests.named(store.context(), "last")


def test_from_a_release_to_a_rollback_and_forward_again(shop):
    assert "has no release" in shop.refusal("release", "diff")
    batch = shop.remember("Keep batches under 500.\nThe vendor drops rows.")
    npm, secret = (
        shop.remember("Install with npm."),
        shop.remember("The zebrafinch lives in row 7."),
    )
    assert shop.cli("release", "daily", "on") == {"daily": True}
    (first,) = eventually(lambda: shop.cli("release", "list")["releases"])
    assert (first["cause"], shop.cli("release", "create")["created"]) == ("daily", False)
    assert hashlib.sha256(shop.text("release", "show").encode()).hexdigest() == first["hash"]
    shop.cli("release", "daily", "off")
    shop.cli("jobs", "run", "release")
    eventually(lambda: not faults.rows(shop, "SELECT 1 FROM jobs WHERE kind = 'release'"))

    shop.learn("pip install pyyaml")
    (fix,) = ids((chat := shop.chat()).fails("python sync.py", missing("yaml")))
    pnpm = shop.remember("用 pnpm 安装。")
    shop.cli("supersede", npm, "--by", pnpm)
    shop.cli(
        "edit",
        batch,
        "--revision",
        "1",
        "--text",
        "Keep batches under 200.\nThe vendor drops rows.",
    )
    shop.cli("forget", secret, "--yes")
    diff = shop.text("release", "diff")
    assert "2 added, 2 withdrawn, 1 revised" in diff and "zebrafinch" not in diff
    assert "-  Keep batches under 500.\n+  Keep batches under 200.\n   The vendor drops" in diff
    assert f"{npm} withdrawn (now superseded)\n-  Install with npm." in diff
    assert "+  用 pnpm 安装。" in diff

    for words in (("diff",), ("rollback", "last", "--yes"), ("daily", "on")):
        assert "Only a person" in shop.refusal("release", *words, **AS_AGENT)
    assert "add --yes" in shop.refusal("release", "rollback", "last")
    preview = shop.cli("release", "rollback", "last", "--dry-run", "--yes")
    assert len(shop.cli("release")["releases"]) == 1

    shop.lab.stop()
    faults.plant(shop, "curator", "by a rollback", "kill", when="after")
    shop._run("release", "rollback", "last", "--yes", "--reason", "A bad afternoon.")
    assert faults.strikes(shop) == 1
    again = shop.cli("release", "rollback", "last", "--yes")
    assert (again["left"], again["taken_out"], again["undo"]) == (preview["left"], [], None)
    assert {step["id"] for step in preview["taken_out"]} == {fix, pnpm}
    assert [step["state"] for step in shop.cli("show", npm)["history"]] == [
        "active",
        "superseded",
        "active",
    ]
    notice = (
        f"{fix} was deferred by a rollback to {first['id']}. Do not rely on it.\n  A bad afternoon."
    )
    assert notice in chat.prompt("Go on with the sync.")
    assert not ids(shop.meet())

    undo, _ = shop.cli("release")["releases"]
    shop.cli("release", "rollback", undo["id"], "--yes")
    assert "nothing has changed" in shop.text("release", "diff", undo["id"])
    assert ids(shop.meet()) == [fix]

    shop.cli("release", "rollback", "last", "--yes")
    assert npm not in withdrawals.entries(shop.lab.data)
    shop.learn("pip install pyyaml")  # It was not judged wrong, so it can be learned again.
    assert ids(shop.meet()) == [fix]
