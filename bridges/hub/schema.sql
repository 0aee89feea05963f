-- The team hub: one log of changes for each project. Whoever runs this owns it.
CREATE SCHEMA IF NOT EXISTS hardwon;

CREATE TABLE hardwon.projects (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name text NOT NULL UNIQUE,
    format integer NOT NULL DEFAULT 1,
    turn boolean  -- Never set. The right to lock a row is the right to update one of its columns.
);

CREATE TABLE hardwon.members (
    project uuid NOT NULL REFERENCES hardwon.projects ON DELETE CASCADE,
    role regrole NOT NULL,
    may_write boolean NOT NULL,
    PRIMARY KEY (project, role)
);

CREATE TABLE hardwon.changes (
    project uuid NOT NULL REFERENCES hardwon.projects ON DELETE CASCADE,
    position bigint NOT NULL,
    id text COLLATE "C" NOT NULL CHECK (id ~ '^m_[0-9a-z]{8,32}$'),
    version integer NOT NULL,
    state text NOT NULL
        CHECK (state IN ('active', 'disputed', 'expired', 'superseded', 'revoked', 'forgotten')),
    tier text NOT NULL CHECK (tier IN ('recovery', 'knowledge', 'skill')),
    expires_at double precision,
    made_at double precision NOT NULL,
    reason text NOT NULL CHECK (length(reason) <= 8000),
    content text CHECK (octet_length(content) <= 1000000),  -- JSON.
    author text NOT NULL,  -- The role that made this change,
    written_by text NOT NULL,  -- and the one that wrote its content.
    PRIMARY KEY (project, position),
    UNIQUE (project, id, version)
);

-- It runs with the rights of the one who inserts, so it shows them nothing that they may not read.
CREATE FUNCTION hardwon.take_turn() RETURNS trigger LANGUAGE plpgsql
SET search_path = pg_catalog, pg_temp SET lock_timeout = '20s' AS $$
DECLARE
    before record;
BEGIN
    -- The lock is held until the commit. So positions become visible in their order, and no
    -- cursor can pass one that is yet to be committed.
    PERFORM FROM hardwon.projects WHERE id = NEW.project FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RAISE insufficient_privilege USING MESSAGE = 'this role may not write this project';
    END IF;
    SELECT version, state, content, written_by INTO before FROM hardwon.changes
    WHERE project = NEW.project AND id = NEW.id ORDER BY version DESC LIMIT 1;
    IF NEW.version <> coalesce(before.version, 0) + 1 OR before.state = 'forgotten' THEN
        RETURN NULL;  -- Somebody was faster. The sender reads that, and merges it.
    END IF;
    -- By the clock, so that a hub that was restored from a backup gives no position twice.
    NEW.position := greatest(
        (extract(epoch FROM clock_timestamp()) * 1000000)::bigint,
        (SELECT position + 1 FROM hardwon.changes WHERE project = NEW.project
         ORDER BY position DESC LIMIT 1)
    );
    NEW.author := current_user;
    NEW.written_by := current_user;
    IF NEW.state = 'forgotten' THEN
        NEW.content := NULL;
        NEW.reason := '';
    ELSIF NEW.content IS NULL THEN
        NEW.content := before.content;
        NEW.written_by := coalesce(before.written_by, current_user);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER take_turn BEFORE INSERT ON hardwon.changes
FOR EACH ROW EXECUTE FUNCTION hardwon.take_turn();

-- The only way in which a member alters what is in the log.
CREATE FUNCTION hardwon.erase() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE hardwon.changes SET content = NULL, reason = ''
    WHERE project = NEW.project AND id = NEW.id AND version < NEW.version;
    RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION hardwon.erase() FROM PUBLIC;
CREATE TRIGGER erase AFTER INSERT ON hardwon.changes
FOR EACH ROW WHEN (NEW.state = 'forgotten') EXECUTE FUNCTION hardwon.erase();

-- Each role may ask, and the policies decide which rows there are for it.
GRANT USAGE ON SCHEMA hardwon TO PUBLIC;
GRANT SELECT ON hardwon.projects, hardwon.members, hardwon.changes TO PUBLIC;
GRANT UPDATE (turn) ON hardwon.projects TO PUBLIC;
GRANT INSERT ON hardwon.changes TO PUBLIC;
ALTER TABLE hardwon.projects ENABLE ROW LEVEL SECURITY;
ALTER TABLE hardwon.members ENABLE ROW LEVEL SECURITY;
ALTER TABLE hardwon.changes ENABLE ROW LEVEL SECURITY;

CREATE POLICY own ON hardwon.members FOR SELECT USING (pg_has_role(role::oid, 'USAGE'));
CREATE POLICY read ON hardwon.projects FOR SELECT
USING (id IN (SELECT project FROM hardwon.members));
CREATE POLICY write ON hardwon.projects FOR UPDATE
USING (id IN (SELECT project FROM hardwon.members WHERE may_write));
CREATE POLICY read ON hardwon.changes FOR SELECT
USING (project IN (SELECT project FROM hardwon.members));
CREATE POLICY write ON hardwon.changes FOR INSERT
WITH CHECK (project IN (SELECT project FROM hardwon.members WHERE may_write));
