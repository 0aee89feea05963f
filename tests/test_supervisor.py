"""Restarts and the idle exit on trio's mock clock; then the process as a whole."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
import trio

from hardwon.actors.gateway.spool import Spool
from hardwon.actors.runtime.attempts import retry
from hardwon.actors.runtime.feed import Feed
from hardwon.actors.runtime.lifetime import Lifetime
from hardwon.actors.runtime.supervisor import Child, Supervisor
from hardwon.bridges.hook_client import socket_folder, take_lock
from hardwon.protocol.errors import HardwonError
from hardwon.storage import migrations, opening

from .lab import Lab, PatientChat, children, eventually, missing
from .mcp_client import serve
from .schemas import go_back_before, step_in

KILLED_MIDWAY = """
import os, sqlite3, sys
from hardwon.storage.migrations import migrate

db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.set_trace_callback(lambda sql: "user_version =" in sql and os.kill(os.getpid(), 9))
migrate(db)
"""


async def stand_in(_cause):
    await trio.sleep_forever()


async def supervise(seconds, run, essential=False):
    """Returns when `run` was started, and the news. A healthy sibling must start only once."""
    starts, siblings, news = [], [], []

    async def actor():
        starts.append(round(trio.current_time(), 2))
        await run()

    async def sibling():
        siblings.append(trio.current_time())
        await trio.sleep_forever()

    children = [
        Child("capture", actor, stand_in, essential),
        Child("curator", sibling, stand_in),
    ]
    with trio.move_on_after(seconds):
        await Supervisor(Feed(news.append, trio.current_time)).run(children)
    assert siblings == [0]
    return starts, news


async def crash():
    raise ValueError("the password is hunter22")


async def test_restarts_back_off_up_to_a_limit_and_then_rest(autojump_clock, caplog):
    starts, news = await supervise(315.11, crash)
    assert starts == [0, 0.02, 0.06, 0.14, 0.3, 0.62, 1.26, 2.54, 5.1, 10.1, 15.1, 315.1]
    assert [item.kind for item in news] == ["restart"] * 10 + ["down", "restart"]
    assert "ValueError" in caplog.text and "hunter22" not in repr(news)


async def test_rare_crashes_never_add_up(autojump_clock):
    async def crash_hourly():
        await trio.sleep(3600)
        await crash()

    starts, _ = await supervise(20 * 3600, crash_hourly)
    assert starts == [round(hour * 3600.02, 2) for hour in range(20)]


async def test_an_essential_actor_past_its_limit_ends_the_supervisor(autojump_clock):
    with pytest.RaisesGroup(pytest.RaisesExc(HardwonError, match="capture keeps failing")):
        await supervise(100, crash, essential=True)


async def test_the_idle_time_counts_from_the_last_request_and_waits_for_work(autojump_clock):
    lifetime = Lifetime(idle_exit_s=100, check_home=lambda: None)

    async def request():
        await trio.sleep(70)
        lifetime.note_activity()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(request)
        await lifetime.wait(is_busy=lambda: trio.current_time() < 175)
    assert trio.current_time() == 175


async def test_only_the_last_attempt_waits_for_the_process_to_settle(autojump_clock):
    db, began = SimpleNamespace(opened_at=0, retrying=trio.Lock()), []
    for attempts in (1, 2, 2):
        async with retry(db, attempts):
            began.append(trio.current_time())
    assert began == [0, 2, 2]


@pytest.mark.parametrize(("hang_limit_s", "left"), [(9, "1.0"), (1, "1.1")])
async def test_an_attempt_counts_if_it_hangs_and_not_if_it_is_called_off(
    autojump_clock, tmp_path, hang_limit_s, left
):
    (file := tmp_path / "1.0").touch()
    with (
        suppress(trio.TooSlowError),
        trio.move_on_after(5),
        Spool(tmp_path).attempt(file),
        trio.fail_after(hang_limit_s),
    ):
        await trio.sleep_forever()
    assert os.listdir(tmp_path) == [left]


def has_ended(lab):
    lock = take_lock(str(lab.data))
    return lock is not None and os.close(lock) is None


def test_it_leaves_when_idle_and_the_next_hook_brings_it_back(shop):
    shop.learn("pip install pyyaml")
    shop.lab.stop()
    shop.lab.configure("\ufeffidle_exit_s = 0.3\r\n")
    shop.chat().start()
    eventually(lambda: shop.lab.log().count("supervisor stopped") > 1 and has_ended(shop.lab))
    shop.lab.configure("")  # Or, on a busy machine, the next may leave before it is asked.
    assert "pyyaml" in PatientChat(shop).fails("python app.py", missing("yaml"))


def test_stop_waits_for_the_exit_and_starts_nothing(shop):
    pid = shop.cli("status")["pid"]
    assert shop.cli("stop") == {"stopped": pid} and has_ended(shop.lab)
    assert shop.cli("stop") == {"stopped": None} and has_ended(shop.lab)


def test_sigterm_is_an_orderly_stop(shop):
    os.kill(shop.status().pid, signal.SIGTERM)
    eventually(lambda: has_ended(shop.lab))
    assert (shop.lab.data / "hardwon.log").read_text().endswith("supervisor stopped\n")


def test_a_stale_pid_gets_no_signal(shop):
    (shop.lab.data / "supervisor.lock").write_text(f"{os.getpid()}\n")
    assert shop.cli("stop") == {"stopped": None}
    assert shop.cli("status")["pid"] != os.getpid()


def test_the_log_rotates(shop):
    log = shop.lab.data / "hardwon.log"
    log.write_text("old\n" * 300_000)
    shop.status()
    assert log.stat().st_size < 1000 and log.with_suffix(".log.1").exists()


def refusal(shop):
    done = shop.lab.run("status")
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    return done.stderr


def test_a_bad_setting_is_named_and_events_wait_in_the_spool(shop):
    shop.lab.configure("idle_exit = 5")
    shop.chat().start()
    shop.chat().start()
    assert "config.toml" in (message := refusal(shop)) and "`idle_exit`" in message
    shop.lab.configure("")
    assert shop.settle().events == 2


def test_a_damaged_database_is_named_and_kept(shop):
    file = shop.lab.data / "hardwon.db"
    file.write_bytes(b"not a database" * 500)
    shop.chat().start()
    assert "hardwon.db cannot be opened" in refusal(shop)
    assert file.read_bytes() == b"not a database" * 500 and len(shop.lab.spooled()) == 1


def test_a_newer_database_is_refused(shop):
    with closing(sqlite3.connect(shop.lab.data / "hardwon.db")) as db:
        db.execute("PRAGMA user_version = 999")
    assert "newer Hardwon" in refusal(shop)


@pytest.mark.skipif(sys.platform == "win32", reason="its sockets are no files")
def test_a_socket_that_cannot_be_opened_is_named(shop):
    os.mkdir(taken := f"{socket_folder(str(shop.lab.data))}/feed")
    assert f"{taken} cannot be opened: " in refusal(shop)
    os.rmdir(taken)


def test_a_migration_that_fails_midway_is_undone_and_runs_again(tmp_path, monkeypatch):
    def migrate(*later):
        steps = [migrations.MIGRATIONS[0], *(step_in(tmp_path, sql) for sql in later)]
        monkeypatch.setattr(migrations, "MIGRATIONS", steps)
        with closing(sqlite3.connect(tmp_path / "db", isolation_level=None)) as db:
            migrations.migrate(db)
            db.execute("INSERT INTO roots (root, project) VALUES (?, 1)", [f"/{len(later)}"])
            return db.execute("SELECT * FROM roots").fetchall()

    migrate()
    with pytest.raises(sqlite3.OperationalError):
        migrate("ALTER TABLE roots ADD name; SELECT nonsense")
    assert migrate("ALTER TABLE roots ADD name") == [("/0", 1, None), ("/1", 1, None)]


def test_no_request_is_served_until_the_migration_is_through(shop):
    shop.learn("pip install pyyaml")
    shop.lab.stop()
    with closing(sqlite3.connect(shop.lab.data / "hardwon.db", isolation_level=None)) as db:
        go_back_before(db, "never-passed")
        db.execute("CREATE TABLE never_passed (in_the_way)")
        assert shop.chat().fails("python app.py", missing("yaml")) == ""
        assert "already exists" in refusal(shop) and len(shop.lab.spooled()) == 1
        db.execute("DROP TABLE never_passed")
    assert shop.settle().events == 4 and "pyyaml" in shop.meet()


def test_a_long_read_by_another_program_holds_up_no_write(shop):
    shop.status()
    with closing(sqlite3.connect(shop.lab.data / "hardwon.db", isolation_level=None)) as db:
        db.execute("BEGIN")
        db.execute("SELECT * FROM events").fetchall()
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda _: shop.learn("pip install pyyaml"), range(8)))
        assert "worked 8 of 8" in shop.meet() and shop.settle().events == 25
    assert shop.status().troubles == {}


@pytest.mark.parametrize("data", ["data", "deep folder/" * 12])
def test_a_supervisor_whose_data_folder_was_deleted_makes_way_for_the_next(tmp_path, data):
    lab = Lab(tmp_path.resolve(), data)
    try:
        lab.configure("idle_exit_s = 2")
        shop = lab.project()
        old = shop.cli("status")["pid"]
        shutil.rmtree(lab.data)
        lab.ok("install", "claude-code")
        shop.learn("pip install pyyaml")
        eventually(lambda: old not in children(None))
        assert "pyyaml" in shop.meet() and shop.status().events == 4
    finally:
        lab.close()


def test_clients_come_and_go_between_kills_and_a_damaged_file_keeps_its_wal(shop):
    file, wal = (shop.lab.data / name for name in ("hardwon.db", "hardwon.db-wal"))
    notes = []
    with ThreadPoolExecutor(2) as pool:
        for number in range(2):
            with serve(shop.lab, shop.path) as call:
                pid = shop.status().pid
                storing = pool.submit(shop.remember, f"Note {number} on the replica.")
                asking = pool.submit(call, "knowledge_search", query="replica")
                shop.chat().start()
                os.kill(pid, signal.SIGKILL)
                notes.append(storing.result())
                assert "refused" not in asking.result()
    assert {memory["id"] for memory in shop.search("replica")} == {*notes}
    shop.lab.stop()  # So that the WAL will not have all of the file.
    shop.chat().start()
    os.kill(shop.settle().pid, signal.SIGKILL)
    eventually(lambda: has_ended(shop.lab))
    for each in (file, wal):
        shutil.copy(each, shop.lab.root)
    with closing(sqlite3.connect(shop.lab.root / file.name)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]

    file.write_bytes(rubbish := b"not a database" * 500)
    logged = wal.read_bytes()
    assert "hardwon.db cannot be opened" in refusal(shop)
    assert (file.read_bytes(), wal.read_bytes()) == (rubbish, logged)


def test_each_past_schema_opens_whole_also_after_a_kill_in_its_migration(shop, tmp_path):
    def tables(db, schema="main"):
        made = f"SELECT name FROM pragma_table_list WHERE schema = '{schema}' AND type = 'table'"
        return [name for (name,) in db.execute(made) if not name.startswith("sqlite_")]

    def rows(db, columns):
        return {t: set(db.execute(f"SELECT {names} FROM {t}")) for t, names in columns.items()}

    def schema(db):
        return db.execute("SELECT type, name, sql FROM sqlite_schema ORDER BY name").fetchall()

    shop.learn("pip install pyyaml")
    shop.remember("The replica lags.")
    shop.cli("task", "set", "Rename the columns.")
    assert shop.meet() and shop.settle()
    shop.lab.stop()
    with closing(opening.prepare(tmp_path / "fresh.db")) as db:
        fresh = schema(db)
    for version in range(1, len(migrations.MIGRATIONS)):
        file = tmp_path / f"{version}.db"
        with closing(opening.connect(file)) as db:
            db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
            for step in migrations.MIGRATIONS[:version]:
                db.executescript(step.read_text("utf-8"))
            db.execute("ATTACH ? AS present", [str(shop.lab.data / "hardwon.db")])
            columns = {
                table: ", ".join(f'"{c[1]}"' for c in db.execute(f"PRAGMA table_info({table})"))
                for table in tables(db)
                if table in tables(db, "present")
            }
            for table, names in columns.items():
                db.execute(f"REPLACE INTO {table} SELECT {names} FROM present.{table}")
            db.executescript(f"DETACH present; PRAGMA user_version = {version}")
            before = rows(db, columns)
        assert before["events"] and before["memories"]
        killed = subprocess.run([sys.executable, "-c", KILLED_MIDWAY, file])
        assert killed.returncode == -signal.SIGKILL
        with closing(opening.prepare(file)) as db:
            after = rows(db, columns)
            assert schema(db) == fresh and all(before[table] <= after[table] for table in columns)
