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
END;
