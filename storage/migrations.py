"""The schema, as numbered steps. A released step is never edited: add another."""

import sqlite3

from ..protocol.errors import HardwonError

FIRST_SCHEMA = """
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
"""

REPLAYING = """
-- Owned by the gateway.
ALTER TABLE events ADD COLUMN absorbed REAL NOT NULL DEFAULT 0;  -- When, if from a transcript.
CREATE INDEX events_from_hooks ON events (project) WHERE absorbed = 0;
CREATE TABLE hooked (  -- When hooks were reporting on a conversation.
    conversation TEXT NOT NULL,
    since REAL NOT NULL,
    until REAL NOT NULL,
    project INTEGER NOT NULL,
    PRIMARY KEY (conversation, since)
) WITHOUT ROWID;
INSERT INTO hooked SELECT conversation, min(at), 9e999, project FROM events GROUP BY conversation;
CREATE TABLE off_periods (project INTEGER NOT NULL, since REAL NOT NULL, until REAL NOT NULL);
INSERT INTO off_periods
SELECT project, coalesce((SELECT max(at) FROM events WHERE project = switches.project), 0), 9e999
FROM switches WHERE name = 'paused' AND value != 'off';
CREATE TABLE expired_calls (project INTEGER, call TEXT, PRIMARY KEY (project, call)) WITHOUT ROWID;
CREATE TABLE forgotten_marks (project INTEGER, mark TEXT, PRIMARY KEY (project, mark)) WITHOUT ROWID
"""

BATCHES = """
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
CREATE INDEX sections_by_batch ON sections (batch, position)
"""

ADMIN = """
ALTER TABLE cases ADD conversation TEXT NOT NULL DEFAULT '';
ALTER TABLE cases ADD task TEXT NOT NULL DEFAULT '';
ALTER TABLE cases ADD batch TEXT NOT NULL DEFAULT '';
UPDATE cases SET conversation = coalesce((
    SELECT json_extract(body, '$.conversation') FROM case_entries WHERE "case" = id
    ORDER BY rowid DESC LIMIT 1
), '');
CREATE INDEX cases_to_review ON cases (project, batch, at) WHERE revision > settled;

-- Owned by capture.
CREATE TABLE models (
    project INTEGER NOT NULL,
    host TEXT NOT NULL,
    conversation TEXT NOT NULL,
    model TEXT NOT NULL,
    first_at REAL NOT NULL,
    last_at REAL NOT NULL,
    PRIMARY KEY (project, host, conversation, model)
) WITHOUT ROWID;

-- Owned by the admin.
CREATE TABLE policies (project INTEGER PRIMARY KEY, is_on INTEGER NOT NULL, body TEXT NOT NULL);
CREATE TABLE batch_reviews (batch TEXT PRIMARY KEY, project INTEGER NOT NULL, body TEXT NOT NULL);
CREATE TABLE packets (
    id TEXT PRIMARY KEY,
    project INTEGER NOT NULL,
    commission TEXT NOT NULL,
    at REAL NOT NULL,
    body TEXT NOT NULL,
    state TEXT NOT NULL,
    reply TEXT NOT NULL,
    rulings TEXT NOT NULL
);
CREATE INDEX packets_by_state ON packets (project, state, commission);
CREATE TABLE reviewed (
    project INTEGER NOT NULL,
    key TEXT NOT NULL,  -- Of a piece of evidence, or of a case at one revision.
    packet TEXT NOT NULL,
    parked TEXT NOT NULL,  -- Why a case is in none.
    PRIMARY KEY (project, key)
) WITHOUT ROWID;
CREATE TABLE calls (
    id TEXT PRIMARY KEY,
    project INTEGER NOT NULL,
    packet TEXT NOT NULL,
    at REAL NOT NULL,
    state TEXT NOT NULL,
    charged INTEGER NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX calls_by_time ON calls (at);
CREATE INDEX calls_by_packet ON calls (packet)
"""

CONSOLE = """
-- Owned by the gateway.
ALTER TABLE events ADD COLUMN was_spooled INTEGER NOT NULL DEFAULT 0;
CREATE TABLE packs (  -- What came of each event that called for a recall.
    event INTEGER PRIMARY KEY,
    project INTEGER NOT NULL,
    fate TEXT NOT NULL,
    weighed_with INTEGER NOT NULL DEFAULT 0,  -- The later event whose pack answers this one too.
    body TEXT
);
CREATE TABLE conversations (
    project INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    events INTEGER NOT NULL,
    last_at REAL NOT NULL,
    PRIMARY KEY (project, conversation)
) WITHOUT ROWID;
CREATE INDEX conversations_in_order ON conversations (project, last_at);
CREATE TABLE days (
    project INTEGER NOT NULL,
    day TEXT NOT NULL,  -- By the local calendar.
    host TEXT NOT NULL,  -- Empty for what is not counted by host.
    events INTEGER NOT NULL DEFAULT 0,  -- That hooks reported,
    first_seq INTEGER,  -- the first of them to arrive,
    last_at REAL,  -- and the last to happen.
    learned INTEGER NOT NULL DEFAULT 0,
    cards INTEGER NOT NULL DEFAULT 0,
    reused INTEGER NOT NULL DEFAULT 0,
    characters INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (project, day, host)
) WITHOUT ROWID;
CREATE TABLE timings (
    project INTEGER NOT NULL,
    day TEXT NOT NULL,
    ms INTEGER NOT NULL,
    hooks INTEGER NOT NULL,
    PRIMARY KEY (project, day, ms)
) WITHOUT ROWID;
-- The last row of each table that `conversations` and `days` count. To move it is to count.
CREATE TABLE tallied (event INTEGER NOT NULL, showing INTEGER NOT NULL, memory INTEGER NOT NULL);
INSERT INTO tallied VALUES (0, 0, 0);
CREATE TRIGGER tally AFTER UPDATE ON tallied BEGIN
    INSERT INTO conversations SELECT project, conversation, count(*), max(at)
    FROM events NOT INDEXED WHERE seq > old.event AND seq <= new.event GROUP BY 1, 2
    ON CONFLICT DO UPDATE
    SET events = events + excluded.events, last_at = max(last_at, excluded.last_at);
    INSERT INTO days (project, day, host, events, first_seq, last_at)
    SELECT project, date(at, 'unixepoch', 'localtime'),
        substr(conversation, 1, instr(conversation, ':') - 1), count(*), min(seq), max(at)
    FROM events NOT INDEXED WHERE seq > old.event AND seq <= new.event AND NOT absorbed
    AND date(at, 'unixepoch') IS NOT NULL GROUP BY 1, 2, 3
    ON CONFLICT DO UPDATE
    SET events = events + excluded.events, last_at = max(last_at, excluded.last_at);
    INSERT INTO days (project, day, host, cards, reused, characters)
    SELECT s.project, coalesce(date(at, 'unixepoch', 'localtime'), ''), '', count(*),
        count(*) FILTER (WHERE tier = 'recovery'), sum(characters)
    FROM showings AS s NOT INDEXED LEFT JOIN memories ON id = memory
    WHERE s.number > old.showing AND s.number <= new.showing AND form != 'read' GROUP BY 1, 2
    ON CONFLICT DO UPDATE SET cards = cards + excluded.cards, reused = reused + excluded.reused,
        characters = characters + excluded.characters;
    INSERT INTO days (project, day, host, learned)
    SELECT project, coalesce((
        SELECT date(min(at), 'unixepoch', 'localtime') FROM sources WHERE memory = number
    ), ''), '', count(*) FROM memories NOT INDEXED
    WHERE number > old.memory AND number <= new.memory AND tier = 'recovery' GROUP BY 1, 2
    ON CONFLICT DO UPDATE SET learned = learned + excluded.learned;
END;
CREATE TRIGGER untally AFTER DELETE ON events WHEN old.seq <= (SELECT event FROM tallied) BEGIN
    UPDATE conversations SET events = events - 1
    WHERE project = old.project AND conversation = old.conversation;
    DELETE FROM conversations
    WHERE project = old.project AND conversation = old.conversation AND events = 0;
END;
UPDATE tallied SET event = coalesce((SELECT max(seq) FROM events), 0),
    showing = coalesce((SELECT max(number) FROM showings), 0),
    memory = coalesce((SELECT max(number) FROM memories), 0);

CREATE INDEX memories_that_expire ON memories (project) WHERE expires_at IS NOT NULL;

-- Owned by the notifier. The gateway adds what it commits with a pack.
CREATE TABLE news (  -- The items of the feed that are no events.
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER,
    at REAL NOT NULL,
    follows INTEGER NOT NULL,  -- The event that was the last in the journal then.
    body TEXT NOT NULL
);
CREATE INDEX news_by_time ON news (at);
INSERT INTO news (project, at, follows, body)
SELECT project, at, coalesce((
    SELECT seq FROM events WHERE NOT absorbed AND events.at > calls.at AND seq >= (
        SELECT min(first_seq) FROM days WHERE last_at > calls.at
    ) ORDER BY seq LIMIT 1
) - 1, (SELECT event FROM tallied)), json_object(
    'at', at, 'kind', 'review', 'actor', 'admin', 'project', project,
    'text', printf('%s %s, %,d tokens.', packet, json_extract(body, '$.ending'), charged)
) FROM calls WHERE state = 'ended' ORDER BY at
"""

SKILLS = """
-- Owned by the curator.
CREATE TABLE skill_files (
    path TEXT NOT NULL,
    memory TEXT NOT NULL,
    project INTEGER NOT NULL,
    checkout TEXT NOT NULL,
    wanted INTEGER NOT NULL DEFAULT -1,  -- The version that it was last held against, 0 for none,
    version INTEGER NOT NULL DEFAULT 0,  -- and the one that was last written.
    trouble TEXT NOT NULL DEFAULT '',
    retry_at REAL,
    PRIMARY KEY (memory, path)
) WITHOUT ROWID;

-- Owned by the admin.
CREATE TABLE test_cases (
    project INTEGER NOT NULL,
    skill TEXT NOT NULL,
    name TEXT NOT NULL,
    is_removed INTEGER NOT NULL,  -- It is kept, so that what was seen stays so.
    body TEXT NOT NULL
);
CREATE UNIQUE INDEX test_cases_by_name ON test_cases (project, skill, name) WHERE NOT is_removed;
CREATE INDEX test_cases_by_project ON test_cases (project);
CREATE TABLE skill_jobs (
    id TEXT NOT NULL UNIQUE,
    project INTEGER NOT NULL,
    candidate TEXT NOT NULL,
    kind TEXT NOT NULL,
    is_open INTEGER NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX skill_jobs_by_candidate ON skill_jobs (candidate, kind);
CREATE INDEX open_skill_jobs ON skill_jobs (project) WHERE is_open;
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    project INTEGER NOT NULL,
    candidate TEXT NOT NULL,
    body TEXT NOT NULL
)
"""

EXCHANGE = """
-- Owned by the curator.
CREATE TABLE targets (
    project INTEGER NOT NULL,
    target TEXT NOT NULL,
    is_on INTEGER NOT NULL,
    rule TEXT NOT NULL,
    body TEXT NOT NULL,
    cursor INTEGER NOT NULL DEFAULT 0,  -- In the hub's log.
    synced_at REAL NOT NULL DEFAULT 0,
    trouble TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (project, target)
) WITHOUT ROWID;
CREATE TABLE copies (
    target TEXT NOT NULL,
    memory INTEGER NOT NULL,
    project INTEGER NOT NULL,
    version INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    mark TEXT NOT NULL,
    state TEXT NOT NULL,
    tier TEXT NOT NULL,
    expires_at REAL,
    teammate TEXT NOT NULL,
    worked INTEGER NOT NULL,
    tried INTEGER NOT NULL,
    is_set_aside INTEGER NOT NULL DEFAULT 0,  -- By leaving the team.
    PRIMARY KEY (target, memory)
) WITHOUT ROWID;
CREATE TABLE outbox (
    target TEXT NOT NULL,
    memory INTEGER NOT NULL,
    project INTEGER NOT NULL,
    entry INTEGER NOT NULL,  -- The last of its history.
    attempts INTEGER NOT NULL DEFAULT 0,
    trouble TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (target, memory)
) WITHOUT ROWID;
CREATE INDEX outbox_in_order ON outbox (project, entry);
CREATE TRIGGER fill_outbox AFTER INSERT ON history WHEN EXISTS (SELECT 1 FROM targets) BEGIN
    INSERT INTO outbox (target, memory, project, entry)
    SELECT target, number, project, new.number FROM memories JOIN targets AS t USING (project)
    WHERE number = new.memory AND (target, new.author) != ('team', 'teammate') AND (
        origin != 'teammate' AND instr(rule, tier) AND hold IS NULL
        OR EXISTS (SELECT 1 FROM copies WHERE target = t.target AND memory = number)
    ) ON CONFLICT DO UPDATE SET entry = excluded.entry, attempts = 0, trouble = '';
END
"""

RELEASES = """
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
)
"""

EFFECTS = """
-- Owned by capture. The gateway adds what a pack or a contradiction changes.
CREATE TABLE failures (
    event INTEGER PRIMARY KEY,
    project INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    agent TEXT NOT NULL,
    fault TEXT NOT NULL,  -- Its key.
    at REAL NOT NULL,
    day TEXT NOT NULL,
    passed INTEGER,  -- The event.
    passed_at REAL,
    is_first INTEGER NOT NULL DEFAULT 0,  -- Of its stretch. Only then do the next two count.
    card INTEGER NOT NULL DEFAULT 0,
    calls INTEGER
);
CREATE INDEX failures_by_fault ON failures (conversation, agent, fault, at);
CREATE INDEX failures_by_pass ON failures (conversation, agent, passed_at);
CREATE TABLE stretches (  -- These sums outlive the events.
    project INTEGER NOT NULL,
    card INTEGER NOT NULL,
    calls INTEGER NOT NULL,  -- 0 if no pass was seen.
    day TEXT NOT NULL,
    stretches INTEGER NOT NULL,
    PRIMARY KEY (project, card, calls, day)
) WITHOUT ROWID;
CREATE TRIGGER sum_stretches AFTER UPDATE OF is_first, card, calls ON failures
WHEN (old.is_first, old.card, old.calls) IS NOT (new.is_first, new.card, new.calls) BEGIN
    UPDATE stretches SET stretches = stretches - 1 WHERE old.is_first
    AND (project, card, calls, day) = (old.project, old.card, coalesce(old.calls, 0), old.day);
    INSERT INTO stretches SELECT new.project, new.card, coalesce(new.calls, 0), new.day, 1
    WHERE new.is_first ON CONFLICT DO UPDATE SET stretches = stretches + 1;
END;
-- The projects that have worked before failures were counted.
CREATE TABLE uncounted (project INTEGER PRIMARY KEY, until REAL NOT NULL);
INSERT INTO uncounted SELECT id, (julianday('now') - 2440587.5) * 86400 FROM projects
WHERE id IN (SELECT project FROM hooked);

CREATE INDEX showings_that_were_used ON showings (project, used_at) WHERE used_at IS NOT NULL
"""

MIGRATIONS = [FIRST_SCHEMA, REPLAYING, BATCHES, ADMIN, CONSOLE, SKILLS, EXCHANGE, RELEASES, EFFECTS]


def version_of(db: sqlite3.Connection) -> int:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise HardwonError("The database was written by a newer Hardwon. Upgrade this one.")
    return version


def migrate(db: sqlite3.Connection) -> None:
    version = version_of(db)
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        # The number is committed with its step, so a kill leaves the step undone, not half done.
        db.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT")
