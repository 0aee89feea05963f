-- Owned by the gateway.
CREATE TABLE projects (id INTEGER PRIMARY KEY AUTOINCREMENT);
CREATE TABLE roots (root TEXT PRIMARY KEY, project INTEGER NOT NULL);
CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    call TEXT NOT NULL,
    digest TEXT NOT NULL,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    outcome TEXT NOT NULL,
    conflicted REAL NOT NULL DEFAULT 0,  -- Since when.
    task TEXT NOT NULL,
    bearing TEXT,  -- On that task: 'message' or 'pause'.
    body TEXT NOT NULL,
    UNIQUE (call, conversation)
);
CREATE INDEX events_by_project ON events (project);
CREATE INDEX events_in_order ON events (conversation, at, kind, outcome);
CREATE INDEX events_in_conflict ON events (seq) WHERE conflicted;
CREATE INDEX events_bearing_on_tasks ON events (task, bearing, at) WHERE bearing IS NOT NULL;
CREATE TABLE showings (
    number INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    project INTEGER NOT NULL,
    checkout TEXT NOT NULL,
    conversation TEXT NOT NULL,
    agent TEXT NOT NULL,
    key TEXT NOT NULL,
    memory TEXT,
    revision INTEGER,
    form TEXT NOT NULL,
    characters INTEGER NOT NULL,
    in_context INTEGER NOT NULL DEFAULT 1,
    told TEXT NOT NULL DEFAULT '',  -- The notices that followed.
    used_at REAL
);
CREATE INDEX showings_by_reader ON showings (conversation, agent, memory);
CREATE INDEX showings_by_project ON showings (project, memory);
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

-- The gateway owns 'paused', the curator 'hints', and the guard 'guard'.
CREATE TABLE switches (
    name TEXT NOT NULL,
    project INTEGER NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (name, project)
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
    essence TEXT NOT NULL,
    tier TEXT NOT NULL,
    kind TEXT NOT NULL,
    origin TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'active',
    revision INTEGER NOT NULL DEFAULT 1,
    fault TEXT,
    hold TEXT,
    may_go_stale INTEGER NOT NULL,
    revised_at REAL NOT NULL DEFAULT 0,
    expires_at REAL,
    UNIQUE (project, fingerprint)
);
CREATE INDEX memories_by_tier ON memories (project, state, tier, kind, expires_at);
CREATE INDEX memories_by_essence ON memories (essence, project, tier);
CREATE INDEX memories_by_fault ON memories (project, fault) WHERE fault IS NOT NULL;
CREATE INDEX memories_on_hold ON memories (project) WHERE hold IS NOT NULL;
CREATE TABLE revisions (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (memory, revision)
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
    number INTEGER PRIMARY KEY,
    memory INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    state TEXT NOT NULL,
    at REAL NOT NULL,
    author TEXT NOT NULL,
    conversation TEXT NOT NULL,
    action TEXT NOT NULL,
    reason TEXT NOT NULL,
    request TEXT,  -- Its id,
    digest TEXT  -- and what it asked for.
);
CREATE INDEX history_by_memory ON history (memory);
CREATE INDEX history_by_request ON history (request) WHERE request IS NOT NULL;
CREATE TABLE bans (
    hash TEXT NOT NULL,
    project INTEGER NOT NULL,
    setting TEXT NOT NULL,
    memory TEXT NOT NULL,
    why TEXT NOT NULL,
    PRIMARY KEY (hash, project, memory, setting)
) WITHOUT ROWID;
CREATE INDEX bans_by_memory ON bans (memory);
CREATE TABLE erasures (memory TEXT PRIMARY KEY, report TEXT, is_done INTEGER NOT NULL DEFAULT 0);
CREATE TABLE proposals (
    id TEXT PRIMARY KEY,
    project INTEGER NOT NULL,
    memory TEXT NOT NULL,
    state TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE TABLE cases (
    id TEXT PRIMARY KEY,
    project INTEGER NOT NULL,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    memory TEXT NOT NULL,
    revision INTEGER NOT NULL,
    settled INTEGER NOT NULL DEFAULT 0,
    at REAL NOT NULL
);
CREATE INDEX open_cases ON cases (project, kind IN ('counterexample', 'finding'), at)
WHERE revision > settled;
CREATE INDEX cases_by_memory ON cases (memory) WHERE memory != '';
CREATE TABLE case_entries (
    "case" TEXT NOT NULL,
    label TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE ("case", label)
);
CREATE TABLE triggers (
    project INTEGER NOT NULL,
    key TEXT NOT NULL,
    memory INTEGER NOT NULL,
    PRIMARY KEY (project, key, memory)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE search USING fts5 (title, body, content = '', tokenize = "ascii tokenchars _");
INSERT INTO search (search, rank) VALUES ('usermerge', 2);

-- Owned by the guard.
CREATE TABLE task_versions (
    task TEXT NOT NULL,
    version INTEGER NOT NULL,
    project INTEGER NOT NULL,
    checkout TEXT NOT NULL,
    conversation TEXT NOT NULL,
    active_since REAL NOT NULL,
    at REAL NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (task, version)
);
CREATE INDEX tasks_by_checkout ON task_versions (checkout, active_since);
CREATE INDEX tasks_by_project ON task_versions (project);
CREATE TABLE approvals (task TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE judged_calls (
    number INTEGER PRIMARY KEY,
    project INTEGER NOT NULL,
    at REAL NOT NULL,
    conversation TEXT NOT NULL,
    call TEXT NOT NULL,
    task TEXT NOT NULL,
    revision INTEGER NOT NULL,
    tool TEXT NOT NULL,
    denial TEXT NOT NULL,
    enforced INTEGER NOT NULL,
    UNIQUE (conversation, call, project)
);
CREATE INDEX calls_by_project ON judged_calls (project);
CREATE INDEX calls_let_through ON judged_calls (task) WHERE denial = '';
CREATE TABLE guarded (
    conversation TEXT NOT NULL,  -- One that was judged there; or empty, for the folder itself.
    project INTEGER NOT NULL,
    checkout TEXT NOT NULL,
    UNIQUE (conversation, project, checkout)
);
CREATE TABLE account_changes (at REAL NOT NULL);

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
    serial INTEGER NOT NULL,
    memory INTEGER NOT NULL,
    is_note INTEGER NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (model, project, serial)
);

-- A conflicted event supports nothing, from the moment that it is marked.
CREATE VIEW judged_sources AS
SELECT *, iif(events = '[]', NULL, (
    SELECT max(conflicted) FROM events INDEXED BY events_in_conflict
    WHERE conflicted AND seq IN (SELECT value FROM json_each(sources.events))
)) AS broken_at FROM sources;
CREATE VIEW standing_sources AS SELECT * FROM judged_sources WHERE broken_at IS NULL;
-- A memory expires by the clock, with no write. `standing` is its state as of now.
CREATE VIEW dated_memories AS
SELECT *, iif(
    state = 'active' AND expires_at IS NOT NULL
    AND expires_at <= (julianday('now') - 2440587.5) * 86400, 'expired', state
) AS standing FROM memories;
CREATE VIEW active_memories AS
SELECT * FROM dated_memories
WHERE state = 'active' AND standing = 'active' AND (
    tier != 'recovery'
    OR EXISTS (SELECT 1 FROM standing_sources WHERE memory = number AND worked)
);
