-- The latest mark of each stack's live blocks.
CREATE TABLE marks (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    stack INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    lost_bytes INTEGER NOT NULL,        -- that no root reaches
    type TEXT,
    PRIMARY KEY (run_id, stack)
) WITHOUT ROWID;

-- When the lost ones were born.
CREATE TABLE losses (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    stack INTEGER NOT NULL,
    epoch INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    blocks INTEGER NOT NULL,
    PRIMARY KEY (run_id, stack, epoch)
) WITHOUT ROWID;

-- The leading paths to those blocks, largest first.
CREATE TABLE holders (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    stack INTEGER NOT NULL,
    number INTEGER NOT NULL,
    kind TEXT NOT NULL,                 -- held, uncertain, cycle or lost
    path TEXT,
    variable TEXT,                      -- the start of the path, or the cycle
    bytes INTEGER NOT NULL,
    referrer INTEGER,                   -- another stack, whose blocks point to these
    PRIMARY KEY (run_id, stack, number)
) WITHOUT ROWID;
