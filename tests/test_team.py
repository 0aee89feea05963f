"""`hardwon team`, as its members use it: real supervisors and hooks, and a real PostgreSQL."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hardwon.console.client import Client
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.governance import Changes, Govern
from hardwon.protocol.messages import Dossier, Show

from . import skill_folders
from .faults import plant, rows, strikes
from .lab import AS_AGENT, children, eventually, ids, missing
from .postgres import OWNER, password_of
from .team_lab import NAME

BATCHES = "Keep `LEDGER_BATCH` under 500 rows, or the vendor drops some."


def client_of(shop):
    return Client(shop.lab.data, str(shop.path))


def memory_in(shop, id_):
    try:
        return client_of(shop).about_project(Show(id=id_), Dossier).memory
    except HardwonError:
        return None


def test_a_fix_is_injected_on_another_machine_and_its_revocation_comes_back_by_itself(team):
    owner = team.clone(OWNER)
    ann = team.clone("ann", unaided=True)
    bob = team.clone("bob", "https://bob:t0ken@git.example.invalid/acme/shop", unaided=True)
    assert "has no hub" in ann.refusal("team", "join")
    assert "no role 'bobb'" in owner.refusal("team", "init", "--writer", "bobb")
    assert owner.cli("team", "init", "--writer", "ann") == {
        "name": NAME,
        "members": {"ann": "write"},
    }
    assert "Only the role that owns" in ann.refusal("team", "init", "--writer", "bob")
    assert f"no project {NAME} that this role may read" in bob.refusal("team", "join")
    owner.cli("team", "init", "--writer", "bob")
    for shop in (ann, bob):
        del shop.lab.env["PGPASSFILE"]
        shop.lab.configure("sync_interval_s = 2")
        shop.lab.stop()
        assert shop.cli("team", "join")["syncs_in_background"]
    assert "add --yes" in ann.refusal("team", "rule", "recovery")
    ann.cli("team", "rule", "recovery", "--yes")

    ann.learn("pip install pyyaml")
    (id_,) = ids(ann.meet())
    eventually(lambda: memory_in(bob, id_))
    chat = bob.chat()
    card = chat.fails("python tools/sync.py", missing("yaml", "tools/sync.py", 17))
    assert (
        f"{id_} · recovery · reported · from teammate ann, for whom it worked 1 of 1 time" in card
    )
    assert "`pip install pyyaml`" in card
    chat.passes("pip install pyyaml"), chat.passes("python tools/sync.py")
    assert "· tool_success ·" in (card := bob.meet()) and "; here 1 of 1" in card
    assert ids(card) == [id_]

    shown = ann.chat()
    shown.fails("python app.py", missing("yaml"))
    bob.cli("revoke", id_, "--reason", "We use uv now.")
    eventually(lambda: memory_in(ann, id_).state == "revoked")
    assert f"{id_} was revoked. Do not rely on it.\n  bob: We use uv now." in shown.passes("ls")
    assert ann.meet() == ""
    for shop, role in ((owner, OWNER), (ann, "ann"), (bob, "bob")):
        assert shop.lab.files_holding(password_of(role)) == shop.lab.files_holding("t0ken") == []


def test_only_what_was_shared_leaves_and_forget_erases_it_everywhere(team):
    ann, bob = team.members("ann", "bob")
    chat = ann.chat()
    chat.prompt("From now on always run the linter before the platypus tests.")
    ann.learn("pip install zebrafinch", error=missing("zebrafinch"))
    ann.write("vendor.py", "BATCH = 500\n")
    text = f"{BATCHES} See {ann.path}/docs and {ann.lab.home}/.ledger, by the quokka rule."
    note = ann.remember(text, "--file", "vendor.py")
    kept = {
        "personal lesson": ann.remember("Answer me in short wombat sentences.", "--everywhere"),
        "no person has confirmed": ann.remember("An agent's echidna guess.", **AS_AGENT),
        "record of work": ann.search("platypus")[0]["id"],
    }
    for why, id_ in kept.items():
        assert why in ann.refusal("team", "share", note, id_)
    assert "Only a person" in ann.refusal("team", "share", note, **AS_AGENT)
    (change,) = ann.cli("team", "share", note[:8], "--dry-run")["changes"]
    assert (ann.cli("team", "sync")["sent"], team.log()) == (0, "")
    ann.cli("team", "share", note)
    with team.pg.connect(team.database) as hub:
        ((sent,),) = hub.execute("SELECT content FROM hardwon.changes")
    assert json.loads(sent) == change["content"] and str(ann.lab.root) not in sent
    assert "See ./docs and ~/.ledger" in sent

    bob.cli("team", "sync")
    asked = "What is the limit for LEDGER_BATCH at the vendor?"
    assert "stale (vendor.py is gone)" in bob.chat().prompt(asked)
    bob.write("vendor.py", "BATCH = 500\n")
    assert "from teammate ann" in bob.chat().prompt(asked)
    assert "(teammate ann)" in bob.text("search", "LEDGER_BATCH")
    bob.cli("dispute", note, "--reason", "The kakapo customer sends 900.", **AS_AGENT)
    bob.cli("team", "sync"), ann.cli("team", "sync")
    assert "bob: An agent reported a counterexample." in ann.text("review")

    ann.cli("team", "rule", "recovery", "knowledge", "skill", "--yes")
    assert "zebrafinch" in team.log()
    assert "shared with the team" in ann.text("show", note)
    assert "each teammate erase it too" in ann.lab.run("forget", note, cwd=ann.path).stdout
    ann.cli("forget", note, "--yes")
    ann.cli("team", "sync"), bob.cli("team", "sync")
    assert bob.lab.files_holding("quokka") == [] and memory_in(bob, note).state == "forgotten"
    assert not any(w in team.log() for w in ("quokka", "platypus", "wombat", "echidna", "kakapo"))


def test_three_members_work_while_the_hub_is_killed_and_all_agree_with_nothing_lost(team):
    shops = team.members("ann", "bob", "cy", unaided=True)
    notes = [
        {"key": n, "text": f"Service {n} needs its own queue before it starts."} for n in range(12)
    ]
    shared = list(shops[0].load(*notes).values())
    shops[0].cli("team", "rule", "knowledge", "--yes")
    revoked, disputed, edited = shared[:3], shared[3:6], shared[6:]
    outage, last_edits = threading.Barrier(4), {}

    def work(number):
        rng, shop = random.Random(number), shops[number]
        client = client_of(shop)
        for round_ in range(4):
            for id_ in rng.sample(shared, 6):
                if (memory := memory_in(shop, id_)).state == "active":
                    text = f"Member {number} wrote this about {id_} in round {round_} of the work."
                    edit = {"revision": memory.revision, "changes": Changes(conclusion=text)}
                    try:
                        client.govern(Govern(id=id_, action="revise", **edit))
                    except HardwonError:  # A sync came between.
                        continue
                    last_edits[number, id_] = text
            outage.wait(60)
            shop.lab.run("team", "sync", cwd=shop.path)
        client.govern(Govern(id=revoked[number], action="revoke", reason="No longer so."))
        client.govern(Govern(id=disputed[number], action="dispute", reason="It failed."))

    for shop in shops[1:]:
        shop.cli("team", "sync")
    with ThreadPoolExecutor(3) as pool, team.pg.connect() as watcher:
        workers = [pool.submit(work, number) for number in range(3)]
        busy = "SELECT FROM pg_stat_activity WHERE application_name = 'hardwon'"
        outage.wait(60), outage.wait(60)
        eventually(lambda: outage.n_waiting == 3)
        with team.pg.connect(team.database) as holder, holder.transaction():
            holder.execute("LOCK hardwon.changes")  # So the kill finds a sync in mid-statement.
            outage.wait(60)
            eventually(lambda: watcher.execute(busy).fetchall())
            team.pg.kill()
            holder.close(), watcher.close()
        outage.wait(60)
        assert "Nothing is lost" in shops[0].refusal("team", "sync")
        assert "The last sync failed" in shops[0].text("doctor")
        team.pg.start()
        for worker in workers:
            worker.result()

    for shop in (*shops, *shops):
        shop.cli("team", "sync")
    views = [[(m.state, m.body) for m in (memory_in(s, id_) for id_ in shared)] for s in shops]
    assert views[0] == views[1] == views[2]
    assert [state for state, _ in views[0]] == ["revoked"] * 3 + ["disputed"] * 3 + ["active"] * 6
    reviews, log = [shop.text("review") for shop in shops], team.log()
    assert "Conflict: it was edited here and by" in "".join(reviews)
    for (number, id_), text in last_edits.items():
        assert (
            text in shops[number].text("show", id_)
            if id_ not in edited
            else text in log + reviews[number]
        )
    assert [shop.cli("team")["team"]["due"] for shop in shops] == [0, 0, 0]


def test_a_teammates_skill_is_in_use_only_once_each_version_is_confirmed_here(team):
    ann, bob = team.members("ann", "bob")
    with skill_folders.store_of(ann) as db:
        id_ = skill_folders.add(db, ann.status().project, ann.path, "stamp-release")
    ann.cli("team", "share", id_)
    file, asked = bob.path / ".claude/skills/stamp-release/SKILL.md", "Use stamp-release for 发布."
    assert bob.cli("team", "sync")["held"] == 1
    assert f"hardwon team install {id_}" in bob.text("review")
    assert "team install" in bob.refusal("review", "approve", id_)
    assert "add --yes" in bob.refusal("team", "install", id_)
    assert "Only a person" in bob.refusal("team", "install", id_, "--yes", **AS_AGENT)
    assert (bob.chat().prompt(asked), file.exists()) == ("", False)
    with skill_folders.store_of(bob) as db:
        namesake = skill_folders.add(db, bob.status().project, bob.path, "stamp-release", version=9)
    assert bob.cli("forget", namesake, "--yes")["twins"] == []
    bob.cli("team", "install", id_, "--yes")
    assert "Step 1" in file.read_text() and id_ in bob.chat().prompt(asked)

    with skill_folders.store_of(ann) as db:
        skill_folders.revise(db, ann.status().project, id_)
    ann.cli("team", "sync"), bob.cli("team", "sync")
    assert (bob.chat().prompt(asked), file.exists()) == ("", False)
    bob.cli("team", "install", id_, "--yes")
    assert "Step 2" in file.read_text()
    ann.cli("revoke", id_, "--reason", "Unsafe.")
    ann.cli("team", "sync"), bob.cli("team", "sync")
    assert not file.exists()


def test_leaving_sets_teammates_memories_aside_and_no_backup_or_second_clone_resumes_a_sync(team):
    ann, bob = team.members("ann", "bob")
    first, second = ann.remember(BATCHES), ann.remember("Tag releases from the main branch only.")
    heir, double = (s.remember("Seed the database before the first run.") for s in (ann, bob))
    ann.cli("team", "share", first, second, heir), bob.cli("team", "sync")
    bob.cli("backup", str(bob.lab.root / "old.db"))
    bob.cli("supersede", double, "--by", heir)
    bob.cli("dispute", second, "--reason", "We tag from release branches.")
    assert "1 change unsent" in bob.refusal("team", "leave")
    bob.cli("team", "leave", "--yes")
    assert bob.search("LEDGER_BATCH") == [] and "in no team" in bob.refusal("team", "sync")
    bob.cli("team", "join"), ann.cli("team", "sync")
    assert [each["id"] for each in bob.search("LEDGER_BATCH")] == [first]
    assert memory_in(ann, second).state == "disputed"

    ann.cli("revoke", first, "--reason", "The limit is gone.")
    ann.cli("team", "sync"), bob.cli("team", "sync")
    assert "Syncing is now off" in bob.text("restore-backup", str(bob.lab.root / "old.db"))
    assert memory_in(bob, first).state == "revoked"
    bob.cli("team", "join")
    assert [memory_in(bob, id_).state for id_ in (second, heir)] == ["disputed", "active"]
    other = bob.lab.project("second-clone")
    assert "no git remote" in other.refusal("team", "join")
    assert "project link" in other.refusal("team", "join", NAME.upper())


def test_a_service_file_is_enough_and_a_shell_for_another_database_is_not_heeded(team):
    (ann,) = team.members("ann")
    given = {name: ann.lab.env.pop(name) for name in [*ann.lab.env] if name.startswith("PG")}
    keys = {"host": "PGHOST", "port": "PGPORT", "dbname": "PGDATABASE", "user": "PGUSER", "password": "PGPASSWORD"}  # fmt: skip
    lines = "".join(f"{key}={given[name]}\n" for key, name in keys.items())
    (ann.path / "services").write_text(f"[hub]\n{lines}")
    assert ann.cli("team", "join", PGSERVICE="hub", PGSERVICEFILE="services")["syncs_in_background"]
    ann.cli("team", "rule", "knowledge", "--yes", PGDATABASE="postgres", PGUSER=OWNER)
    ann.remember(BATCHES)
    eventually(lambda: "LEDGER_BATCH" in team.log())
    assert ann.lab.files_holding(password_of("ann")) == []


@pytest.mark.parametrize(
    ("actor", "commit", "when", "how"),
    [("curator", "UPDATE targets SET cursor", "after", "kill"), ("envoy", None, "before", "crash")],
)
def test_a_fault_in_the_middle_of_a_sync_repeats_nothing_and_skips_nothing(
    team, actor, commit, when, how
):
    ann, bob = team.members("ann", "bob", unaided=True)
    bob.lab.stop()
    ann.load(*({"key": n, "text": f"Queue {n} drains at night."} for n in range(300)))
    ann.cli("team", "rule", "knowledge", "--yes")
    plant(bob, actor, "", how, when, commit=commit)
    eventually(lambda: strikes(bob))
    eventually(lambda: bob.status().memories == 300)
    assert rows(bob, "SELECT count(*) FROM history") == [(300,)]


def test_syncing_keeps_no_supervisor_from_leaving(team):
    (ann,) = team.members("ann", unaided=True)
    ann.lab.configure("idle_exit_s = 2\nsync_interval_s = 6")
    ann.lab.stop()
    before, pid = rows(ann, "SELECT synced_at FROM targets"), ann.status().pid
    eventually(lambda: pid not in children(None))
    assert rows(ann, "SELECT synced_at FROM targets") > before
