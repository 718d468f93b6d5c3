-- Live memory by call stack. Each `number` counts from 0 within its run.

-- Only for a recording whose stacks are less than exact.
CREATE TABLE profiles (
    run_id INTEGER PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    sampled INTEGER NOT NULL,           -- bytes and blocks are estimates
    partial INTEGER NOT NULL,           -- small stacks were not listed
    ages_estimated INTEGER NOT NULL     -- cohorts come from matching addresses
);

-- Programs and libraries.
CREATE TABLE modules (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    path TEXT NOT NULL,
    build_id TEXT,
    hint TEXT,                          -- why it has no source lines, and how to get them
    PRIMARY KEY (run_id, number)
) WITHOUT ROWID;

-- Return addresses.
CREATE TABLE locations (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    module INTEGER,
    address INTEGER NOT NULL,           -- within the module, if there is one
    PRIMARY KEY (run_id, number)
) WITHOUT ROWID;

-- The source of a location: one row, and one more for each function inlined there.
CREATE TABLE frames (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    location INTEGER NOT NULL,
    depth INTEGER NOT NULL,             -- 0 is innermost
    function TEXT,
    file TEXT,
    line INTEGER,
    inlined INTEGER NOT NULL,
    PRIMARY KEY (run_id, location, depth)
) WITHOUT ROWID;

CREATE TABLE stacks (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    heap TEXT NOT NULL,                 -- malloc, mmap, stacks, or a custom heap
    label TEXT,                         -- another tool's id for it
    ambiguous INTEGER NOT NULL,         -- that tool gave several stacks under this id
    locations TEXT NOT NULL,            -- a JSON array, innermost first
    shared_with_last TEXT,              -- a JSON array: addresses that each snapshot shares
    PRIMARY KEY (run_id, number)
) WITHOUT ROWID;

-- Thinning leaves holes in the numbers.
CREATE TABLE snapshots (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    time_s REAL NOT NULL,
    cycle INTEGER,                      -- the latest one finished
    label TEXT,
    has_census INTEGER NOT NULL,        -- it has cohorts
    PRIMARY KEY (run_id, number)
) WITHOUT ROWID;

-- A stack holds this from the snapshot until its next change. `stack_usage` spells it out.
CREATE TABLE stack_changes (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    snapshot INTEGER NOT NULL,
    stack INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    blocks INTEGER NOT NULL,
    PRIMARY KEY (run_id, snapshot, stack)
) WITHOUT ROWID;

-- When blocks were born: one stretch of the run, within one level and one phase.
CREATE TABLE epochs (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    from_s REAL NOT NULL,
    to_s REAL NOT NULL,
    level TEXT,
    phase TEXT,
    PRIMARY KEY (run_id, number)
) WITHOUT ROWID;

-- The blocks of a stack that were born in one epoch and alive at one snapshot.
CREATE TABLE cohorts (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    snapshot INTEGER NOT NULL,
    stack INTEGER NOT NULL,
    epoch INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    blocks INTEGER NOT NULL,
    PRIMARY KEY (run_id, snapshot, stack, epoch)
) WITHOUT ROWID;

-- Each heap's counters at the latest snapshot.
CREATE TABLE heaps (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    custom INTEGER NOT NULL,            -- it lies within another heap or static data
    bytes INTEGER NOT NULL,
    blocks INTEGER NOT NULL,
    peak_bytes INTEGER NOT NULL,
    allocations INTEGER NOT NULL,
    frees INTEGER NOT NULL,
    unmatched_frees INTEGER NOT NULL,
    late_frees INTEGER NOT NULL,
    PRIMARY KEY (run_id, name)
) WITHOUT ROWID;

-- Blocks that were alive at the end. Those of malloc have no metadata, thread or time.
CREATE TABLE blocks (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    heap TEXT NOT NULL,
    number INTEGER NOT NULL,            -- oldest first
    stack INTEGER,
    epoch INTEGER,
    pid INTEGER NOT NULL,
    address INTEGER NOT NULL,
    size INTEGER NOT NULL,
    unfreed_size INTEGER NOT NULL,
    metadata INTEGER NOT NULL,          -- 64 bits, so a large one reads as negative
    thread INTEGER,
    time_s REAL,
    PRIMARY KEY (run_id, heap, number)
) WITHOUT ROWID;

-- Every frame of every stack. ORDER BY position, depth puts the innermost first.
CREATE VIEW stack_frames AS
SELECT stacks.run_id, stacks.number AS stack, heap, step.key AS position,
       coalesce(depth, 0) AS depth, function, file, line, coalesce(inlined, 0) AS inlined,
       modules.path AS module, address
FROM stacks
CROSS JOIN json_each(stacks.locations) AS step
CROSS JOIN locations ON locations.run_id = stacks.run_id AND locations.number = step.value
LEFT JOIN modules ON modules.run_id = stacks.run_id AND modules.number = locations.module
LEFT JOIN frames ON frames.run_id = stacks.run_id AND frames.location = locations.number;

-- What each stack held at each snapshot, if anything.
CREATE VIEW stack_usage AS
SELECT held.run_id, stack, snapshots.number AS snapshot, time_s, cycle, bytes, blocks
FROM (SELECT *, lead(snapshot, 1, 1 << 62) OVER (PARTITION BY run_id, stack ORDER BY snapshot)
                AS until
      FROM stack_changes) AS held
CROSS JOIN snapshots ON snapshots.run_id = held.run_id AND snapshots.number >= held.snapshot
    AND snapshots.number < held.until
WHERE bytes != 0 OR blocks != 0;

-- What was alive at the latest census, by stack and birth.
CREATE VIEW survivors AS
SELECT cohorts.run_id, stack, from_s AS born_from_s, to_s AS born_to_s, level, phase, bytes, blocks
FROM (SELECT run_id, max(number) AS number FROM snapshots WHERE has_census GROUP BY run_id) AS latest
CROSS JOIN cohorts ON cohorts.run_id = latest.run_id AND cohorts.snapshot = latest.number
CROSS JOIN epochs ON epochs.run_id = cohorts.run_id AND epochs.number = cohorts.epoch;
