import sqlite3
import sys


def migrate(db):
    db.execute("CREATE TABLE IF NOT EXISTS entries (account TEXT, cents INTEGER, void INTEGER)")


def load(db):
    accounts = ("rent", "travel", "dues")
    rows = [(accounts[n % 3], n * 7919 % 5000, n % 11 == 0) for n in range(300)]
    db.execute("DELETE FROM entries")
    db.executemany("INSERT INTO entries VALUES (?, ?, ?)", rows)


if sys.argv[1:] not in (["migrate"], ["load"]):
    sys.exit("usage: manage.py migrate|load")
with sqlite3.connect("ledger.db") as connection:
    {"migrate": migrate, "load": load}[sys.argv[1]](connection)
