-- Owned by the curator. It holds no text.
CREATE TABLE releases (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    project INTEGER NOT NULL,
    parent TEXT NOT NULL,
    at REAL NOT NULL,
    cause TEXT NOT NULL,
    hash TEXT NOT NULL,
    memories INTEGER NOT NULL,
    added INTEGER NOT NULL,
    withdrawn INTEGER NOT NULL,
    revised INTEGER NOT NULL,
    changes BLOB NOT NULL  -- Last, so that a list of releases does not read it.
);
