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
CREATE INDEX calls_by_packet ON calls (packet);
