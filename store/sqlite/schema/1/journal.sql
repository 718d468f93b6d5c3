-- How a run drove its target: enough to repeat it, and what was done.

CREATE TABLE drives (
    run_id INTEGER PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    script_path TEXT,                   -- NULL if the flags alone drove it, as is script
    script TEXT,
    seed INTEGER NOT NULL,
    ready TEXT,                         -- from here on, the flags of these names
    send TEXT,
    expect TEXT,
    fail TEXT,
    cycle_command TEXT,
    hold_s REAL NOT NULL,
    timeout_s REAL NOT NULL,
    pty INTEGER NOT NULL,
    directory TEXT
);

CREATE TABLE drive_lists (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    list TEXT NOT NULL,                 -- command, environment, levels or parameters
    position INTEGER NOT NULL,
    item TEXT NOT NULL,
    PRIMARY KEY (run_id, list, position)
) WITHOUT ROWID;

-- The first and the latest actions of a run. A gap in n shows how many were left out.
CREATE TABLE journal (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    n INTEGER NOT NULL,                 -- from 1
    time_s REAL NOT NULL,
    cycle INTEGER NOT NULL,             -- 0 during setup, -1 during teardown
    kind TEXT NOT NULL,                 -- send, expect, shell, level...
    detail TEXT NOT NULL,
    PRIMARY KEY (run_id, n)
) WITHOUT ROWID;
