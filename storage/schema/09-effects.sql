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

CREATE INDEX showings_that_were_used ON showings (project, used_at) WHERE used_at IS NOT NULL;
