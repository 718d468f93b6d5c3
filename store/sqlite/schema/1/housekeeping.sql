-- What retention has done to a run.
CREATE TABLE retention (
    run_id INTEGER PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    stage TEXT NOT NULL                 -- thinned or dropped
);

-- What the daemon must not repeat when it is restarted.
CREATE TABLE chores (
    name TEXT PRIMARY KEY,              -- digest
    done_at REAL NOT NULL               -- Unix time
) WITHOUT ROWID;
