"""The schema, as numbered steps. A released step is never edited: add another."""

import sqlite3

from ..protocol.errors import HardwonError

FIRST_SCHEMA = """
-- Owned by the gateway.
CREATE TABLE projects (id INTEGER PRIMARY KEY, root TEXT NOT NULL UNIQUE);
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    call TEXT NOT NULL,
    digest TEXT NOT NULL,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    outcome TEXT NOT NULL,
    conflicted INTEGER NOT NULL DEFAULT 0,
    body TEXT NOT NULL,
    UNIQUE (call, conversation)
);
CREATE INDEX events_by_project ON events (project);
CREATE INDEX events_in_order ON events (conversation, at, kind, outcome);
CREATE INDEX events_in_conflict ON events (seq) WHERE conflicted;
CREATE TABLE showings (
    at REAL NOT NULL,
    project INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    agent TEXT NOT NULL,
    key TEXT NOT NULL,
    memory TEXT,
    revision INTEGER,
    characters INTEGER NOT NULL,
    in_context INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX showings_by_reader ON showings (conversation, agent);
CREATE INDEX showings_by_project ON showings (project);
CREATE INDEX showings_of_handles ON showings (key) WHERE key GLOB 'h_*';
CREATE TABLE last_packs (project INTEGER PRIMARY KEY, body TEXT NOT NULL);

-- Each consumer owns its own rows.
CREATE TABLE cursors (
    consumer TEXT PRIMARY KEY,
    position INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    suspect_until INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE set_aside (
    consumer TEXT NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (consumer, seq)
) WITHOUT ROWID;

-- Owned by capture.
CREATE TABLE findings (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL,
    body TEXT NOT NULL
);
CREATE TABLE passes (project INTEGER, command TEXT, PRIMARY KEY (project, command)) WITHOUT ROWID;
CREATE TABLE sightings (
    project INTEGER NOT NULL,
    fault TEXT NOT NULL,
    conversation TEXT NOT NULL,
    event INTEGER NOT NULL,
    command TEXT NOT NULL,
    line TEXT NOT NULL,
    unfixed INTEGER NOT NULL,
    PRIMARY KEY (project, fault, conversation)
) WITHOUT ROWID;

-- Owned by the curator.
CREATE TABLE memories (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    project INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    tier TEXT NOT NULL,
    kind TEXT NOT NULL,
    origin TEXT NOT NULL,
    scope TEXT NOT NULL DEFAULT 'project',
    state TEXT NOT NULL DEFAULT 'active',
    revision INTEGER NOT NULL DEFAULT 1,
    fault TEXT,
    hold TEXT,
    UNIQUE (project, fingerprint)
);
CREATE INDEX memories_by_tier ON memories (project, state, tier, kind);
CREATE INDEX memories_by_fault ON memories (project, fault) WHERE fault IS NOT NULL;
CREATE TABLE revisions (
    memory INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (memory, revision)
);
CREATE TABLE sources (
    memory INTEGER NOT NULL,
    label TEXT NOT NULL,
    evidence TEXT NOT NULL,
    at REAL NOT NULL,
    worked INTEGER NOT NULL,
    host TEXT NOT NULL,
    conversation TEXT NOT NULL,
    events TEXT NOT NULL,
    PRIMARY KEY (memory, label)
) WITHOUT ROWID;
CREATE TABLE history (
    memory INTEGER NOT NULL,
    at REAL NOT NULL,
    origin TEXT NOT NULL,
    action TEXT NOT NULL
);
CREATE INDEX history_by_memory ON history (memory);
CREATE TABLE triggers (
    project INTEGER NOT NULL,
    key TEXT NOT NULL,
    memory INTEGER NOT NULL,
    PRIMARY KEY (project, key, memory)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE search USING fts5 (title, body, content = '', tokenize = "ascii tokenchars _");
INSERT INTO search (search, rank) VALUES ('usermerge', 2);

-- Owned by the scheduler.
CREATE TABLE jobs (
    project INTEGER NOT NULL,
    kind TEXT NOT NULL,
    due_at REAL NOT NULL,
    leased_until REAL NOT NULL,
    failures INTEGER NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (project, kind)
) WITHOUT ROWID;

-- Owned by the encoder.
CREATE TABLE vectors (
    model TEXT NOT NULL,
    project INTEGER NOT NULL,
    memory INTEGER NOT NULL,
    is_note INTEGER NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (model, project, memory)
);

-- A conflicted event supports nothing, from the moment that it is marked.
CREATE VIEW standing_sources AS
SELECT * FROM sources
WHERE events = '[]' OR NOT EXISTS (
    SELECT 1 FROM json_each(sources.events)
    WHERE value IN (SELECT seq FROM events WHERE conflicted)
);
CREATE VIEW active_memories AS
SELECT * FROM memories
WHERE state = 'active' AND (
    tier != 'recovery'
    OR EXISTS (SELECT 1 FROM standing_sources WHERE memory = number AND worked)
);
"""

MIGRATIONS = [FIRST_SCHEMA]


def migrate(db: sqlite3.Connection) -> None:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise HardwonError("The database was written by a newer Hardwon. Upgrade this one.")
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        # The number is committed with its step, so a kill leaves the step undone, not half done.
        db.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT")
