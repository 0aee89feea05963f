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
CREATE TABLE forgotten_marks (project INTEGER, mark TEXT, PRIMARY KEY (project, mark)) WITHOUT ROWID;
