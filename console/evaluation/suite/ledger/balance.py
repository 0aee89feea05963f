import sqlite3
import sys

db = sqlite3.connect("ledger.db")
select = "SELECT sum(cents) FROM entries WHERE account = ? AND NOT void"
print(db.execute(select, sys.argv[1:2]).fetchone()[0])
