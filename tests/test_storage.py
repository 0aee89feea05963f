"""What keeps a large store quick must not change an answer."""

import sqlite3
import threading
from contextlib import closing, suppress

import pytest
import trio
import trio.testing
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwon.console.client import Client
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.memory import Body, Draft, Source
from hardwon.protocol.messages import Search
from hardwon.protocol.notes import AddNotes, Note, NotesAdded
from hardwon.storage import checkpoints, curation, ranking, releases, whole_projects
from hardwon.storage.database import open_database
from hardwon.storage.opening import connect, prepare
from hardwon.storage.statements import Statement

_PROJECT, _NAME = st.sampled_from([1, 2]), st.sampled_from("abc")
_STEPS = st.one_of(
    st.tuples(st.just("fails"), _PROJECT, _NAME, _NAME, _NAME),
    st.tuples(st.just("passes"), _PROJECT, _NAME),
    st.tuples(st.just("is erased"), _NAME),
    st.tuples(st.just("is linked")),
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(_STEPS, min_size=10, max_size=30))
def test_the_count_of_commands_that_never_passed_follows_the_sightings(steps):
    with closing(prepare(":memory:")) as db:
        for step, *values in steps:
            match step:
                case "fails":
                    db.execute("INSERT OR IGNORE INTO sightings VALUES (?,?,?,0,?,'',1)", values)
                case "passes":
                    db.execute("INSERT OR IGNORE INTO passes VALUES (?, ?)", values)
                case "is erased":
                    db.execute("DELETE FROM sightings WHERE conversation = ?", values)
                case "is linked":
                    whole_projects.merge_project(db, 2, 1)
                    db.executescript("DROP TABLE twins; DROP TABLE rivals")
        counted = db.execute(
            "SELECT project, command, fault, count(*) FROM sightings"
            " WHERE (project, command) NOT IN passes GROUP BY 1, 2, 3"
        )
        assert db.execute("SELECT * FROM never_passed").fetchall() == counted.fetchall()


def store_of(*bodies):
    db, source = prepare(":memory:"), Source(label="", evidence="reported", at=1)
    drafts = [
        Draft(
            fingerprint=str(n),
            tier="knowledge",
            origin="person",
            body=body,
            fault=None,
            source=source,
        )
        for n, body in enumerate(bodies)
    ]
    for statement in curation.add(1, drafts):
        db.executemany(*statement)
    return closing(db)


def titles(db, query, **filters):
    return [m.body.title for m in ranking.find(db, 1, Search(query=query, limit=1, **filters), [])]


def apart(bodies):
    """So that no match gains by its neighbours."""
    return [each for body in bodies for each in (body, *[Body(title="other")] * 2)]


def test_among_many_that_hold_the_same_words_the_best_is_found_however_old():
    wordy = [Body(title="note", conclusion="walrus " + "filler " * 20)] * 110
    lesser = [Body(title="note", conclusion="narwhal")] * 130
    with store_of(*apart([Body(title="walrus"), *wordy, *lesser])) as db:
        assert titles(db, "walrus narwhal") == ["walrus"]


def test_the_best_match_does_not_depend_on_how_few_are_asked_for():
    wordy = [Body(title="note", conclusion="walrus narwhal " + "filler " * 90)] * 20
    with store_of(*apart([Body(title="walrus"), *wordy])) as db:
        first, *_ = ranking.find(db, 1, Search(query="walrus narwhal", limit=10), [])
        assert titles(db, "walrus narwhal") == [first.body.title] == ["walrus"]


def test_a_filter_reaches_past_the_matches_that_share_more_words():
    both = [Body(title="walrus narwhal")] * 110
    with store_of(Body(kind="fact", title="narwhal"), *both) as db:
        assert titles(db, "walrus narwhal", kind="fact") == ["narwhal"]


def test_a_release_of_too_many_is_refused(monkeypatch):
    monkeypatch.setattr(releases, "MOST_MEMORIES", 2)
    with store_of(Body(title="one"), Body(title="two")) as db:
        assert len(releases.entries_of(db, releases.revisions_in_use(db, 1))) == 2
    with store_of(*[Body(title="one")] * 3) as db, pytest.raises(HardwonError, match="at most 2 "):
        releases.revisions_in_use(db, 1)


def add_roots(first, number, size=1):
    rows = [(f"{n}" + "x" * size,) for n in range(first, first + number)]
    return [Statement("INSERT INTO roots VALUES (?, 1)", rows)]


def count_roots(db):
    return db.execute("SELECT count(*) FROM roots").fetchone()[0]


async def test_bulk_work_keeps_the_wal_small(tmp_path):
    async with open_database(file := tmp_path / "db") as db:
        for first in range(0, 6_000, 200):
            await db.write(add_roots(first, 200, size=10_000))
            assert (tmp_path / "db-wal").stat().st_size < 30 * 2**20
        assert count_roots(db.reader) == 6_000 and file.stat().st_size > 40 * 2**20


async def test_bulk_work_alone_waits_for_a_reader_of_an_overgrown_wal(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "_OVERGROWN", limit := 16 * 2**20)
    monkeypatch.setattr(checkpoints, "_PATIENCE_S", 600)
    async with open_database(file := tmp_path / "db") as db:
        with closing(connect(file)) as reader:
            reader.execute("BEGIN")
            count_roots(reader)
            await db.write(add_roots(0, 200, size=100_000))
            await db.write(add_roots(200, 1))
            with trio.move_on_after(0.3):
                await db.write(add_roots(300, 200))
            assert count_roots(db.reader) == 201
        await db.write(add_roots(300, 200))
        assert (tmp_path / "db-wal").stat().st_size <= limit


async def test_bulk_work_waits_for_its_checkpoint_while_a_hook_makes_the_next(tmp_path):
    copied, threads = threading.Event(), trio.to_thread.current_default_thread_limiter()
    threads.total_tokens = 1
    (first := threading.Thread(target=copied.wait)).start()
    running = checkpoints.Checkpoints(tmp_path / "db", first)
    async with trio.open_nursery() as nursery, threads:  # The wait gets its thread only afterwards.
        nursery.start_soon(running.wait)
        await trio.testing.wait_all_tasks_blocked()
        running._thread = threading.Thread()
        copied.set()
    assert not first.is_alive()


async def test_a_scan_sees_one_moment_and_the_next_one_sees_the_next(tmp_path):
    def beside_a_write(reader):
        before = count_roots(reader)
        with closing(connect(file)) as other:
            other.executemany(*add_roots(before, 1)[0])
        assert count_roots(reader) == before
        raise LookupError(before)

    async with open_database(file := tmp_path / "db") as db:
        for expected in "01":
            with pytest.raises(LookupError, match=expected):
                await db.scan(beside_a_write)


async def test_few_readers_are_kept_after_many_scans_at_once(tmp_path):
    together, readers = threading.Barrier(12), []

    def meet(reader):
        readers.append(reader)
        together.wait()

    def is_open(reader):
        with suppress(sqlite3.ProgrammingError):
            return count_roots(reader) == 0
        return False

    async with open_database(tmp_path / "db") as db:
        async with trio.open_nursery() as nursery:
            for _ in range(12):
                nursery.start_soon(db.scan, meet)
        assert sum(map(is_open, readers)) == 4


async def test_a_scan_that_is_cancelled_leaves_no_old_moment_behind(tmp_path):
    ended = threading.Event()

    def endless(reader):
        unfinished = reader.execute("SELECT name FROM sqlite_schema")
        reader.create_function("cancel", 0, lambda: trio.from_thread.run_sync(scope.cancel))
        try:
            reader.execute(
                "WITH RECURSIVE n(i) AS (SELECT cancel() UNION ALL SELECT i FROM n)"
                " SELECT count(*) FROM n"
            )
        finally:
            ended.set()
        return unfinished

    async with open_database(tmp_path / "db") as db:
        with trio.CancelScope() as scope:
            await db.scan(endless)
        await trio.to_thread.run_sync(ended.wait)
        await db.write(add_roots(0, 1))
        assert [await db.scan(count_roots) for _ in range(3)] == [1, 1, 1]


def test_an_import_is_told_to_make_room_once_an_agent_is_at_work(shop):
    def is_told(text):
        request = AddNotes(notes=[Note(key="1", text=text)], file="notes.jsonl")
        client = Client(shop.lab.data, str(shop.path), by="person")
        return client.about_project(request, NotesAdded).agents_are_at_work

    assert not is_told("Walruses dive.")
    shop.chat().passes("make test")
    assert is_told("Narwhals dive.")
