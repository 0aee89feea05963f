-- Owned by the curator. To count a million rows would take `status` as long as all else.
CREATE TABLE active_counts (
    home INTEGER NOT NULL,  -- A project. By another name, since only these triggers may move it.
    tier TEXT NOT NULL,
    kind TEXT NOT NULL,
    memories INTEGER NOT NULL,
    PRIMARY KEY (home, tier, kind)
) WITHOUT ROWID;
INSERT INTO active_counts
SELECT project, tier, kind, count(*) FROM memories WHERE state = 'active' GROUP BY 1, 2, 3;
CREATE TRIGGER count_added AFTER INSERT ON memories WHEN new.state = 'active' BEGIN
    INSERT INTO active_counts VALUES (new.project, new.tier, new.kind, 1)
    ON CONFLICT DO UPDATE SET memories = memories + 1;
END;
CREATE TRIGGER count_changed AFTER UPDATE OF project, state, tier, kind ON memories BEGIN
    UPDATE active_counts SET memories = memories - 1
    WHERE old.state = 'active' AND (home, tier, kind) = (old.project, old.tier, old.kind);
    INSERT INTO active_counts SELECT new.project, new.tier, new.kind, 1 WHERE new.state = 'active'
    ON CONFLICT DO UPDATE SET memories = memories + 1;
END;
CREATE TRIGGER count_removed AFTER DELETE ON memories WHEN old.state = 'active' BEGIN
    UPDATE active_counts SET memories = memories - 1
    WHERE (home, tier, kind) = (old.project, old.tier, old.kind);
END;
