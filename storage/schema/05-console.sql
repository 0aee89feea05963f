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
) FROM calls WHERE state = 'ended' ORDER BY at;
