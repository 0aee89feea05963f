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
);
