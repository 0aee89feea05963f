-- Owned by capture. A conversation's start asks for the worst, and must not count all sightings.
CREATE TABLE never_passed (
    home INTEGER NOT NULL,  -- A project. By another name, since only these triggers may move it.
    command TEXT NOT NULL,
    fault TEXT NOT NULL,
    met INTEGER NOT NULL,  -- In so many conversations.
    PRIMARY KEY (home, command, fault)
) WITHOUT ROWID;
CREATE INDEX never_passed_again ON never_passed (home, met DESC) WHERE met > 1;
INSERT INTO never_passed SELECT project, command, fault, count(*) FROM sightings AS s
WHERE NOT EXISTS (SELECT 1 FROM passes WHERE (project, command) = (s.project, s.command))
GROUP BY 1, 2, 3;
CREATE TRIGGER sighting_added AFTER INSERT ON sightings
WHEN NOT EXISTS (SELECT 1 FROM passes WHERE (project, command) = (new.project, new.command)) BEGIN
    INSERT INTO never_passed VALUES (new.project, new.command, new.fault, 1)
    ON CONFLICT DO UPDATE SET met = met + 1;
END;
CREATE TRIGGER sighting_removed AFTER DELETE ON sightings BEGIN
    UPDATE never_passed SET met = met - 1
    WHERE (home, command, fault) = (old.project, old.command, old.fault);
    DELETE FROM never_passed
    WHERE (home, command, fault) = (old.project, old.command, old.fault) AND met = 0;
END;
CREATE TRIGGER sighting_moved AFTER UPDATE OF project ON sightings BEGIN
    DELETE FROM never_passed WHERE home = old.project;  -- A project moves as a whole.
    INSERT INTO never_passed SELECT new.project, new.command, new.fault, 1
    WHERE NOT EXISTS (SELECT 1 FROM passes WHERE (project, command) = (new.project, new.command))
    ON CONFLICT DO UPDATE SET met = met + 1;
END;
CREATE TRIGGER pass_added AFTER INSERT ON passes BEGIN
    DELETE FROM never_passed WHERE (home, command) = (new.project, new.command);
END;
CREATE TRIGGER pass_moved AFTER UPDATE OF project ON passes BEGIN
    DELETE FROM never_passed WHERE (home, command) = (new.project, new.command);
END;
