-- Owned by the historian.
CREATE TABLE batches (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    project INTEGER NOT NULL,
    checkout TEXT NOT NULL,
    state TEXT NOT NULL,
    at REAL NOT NULL,
    memories_before INTEGER NOT NULL,  -- The number of the newest one then.
    left_out TEXT NOT NULL
);
CREATE TABLE batch_items (
    batch TEXT NOT NULL,
    position INTEGER NOT NULL,
    project INTEGER NOT NULL,
    key TEXT NOT NULL,
    item TEXT NOT NULL,
    crashes INTEGER NOT NULL DEFAULT 0,
    failure TEXT,  -- NULL while it waits, and empty once it is read.
    unreadable INTEGER NOT NULL DEFAULT 0,  -- Records of a transcript,
    ignored INTEGER NOT NULL DEFAULT 0,  -- and its steps.
    PRIMARY KEY (batch, position)
) WITHOUT ROWID;
CREATE TABLE absorbed (
    project INTEGER NOT NULL,
    key TEXT NOT NULL,
    item TEXT NOT NULL,
    PRIMARY KEY (project, key)
) WITHOUT ROWID;

-- Owned by the curator.
CREATE TABLE sections (
    memory INTEGER PRIMARY KEY,
    project INTEGER NOT NULL,
    file TEXT NOT NULL,  -- The hash of its item's key.
    stamp TEXT NOT NULL,
    batch TEXT NOT NULL,  -- The one that brought it,
    position INTEGER NOT NULL,  -- and its item there.
    is_retired INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX sections_by_file ON sections (project, file);
CREATE INDEX sections_by_batch ON sections (batch, position);
