-- What was concluded from each finished run. It stays when the run's readings are dropped.

CREATE TABLE summaries (
    run_id INTEGER PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    verdict TEXT NOT NULL,              -- leak, bounded or undecided
    valid INTEGER NOT NULL,
    over_budget INTEGER NOT NULL,
    exit_status INTEGER NOT NULL,
    headline TEXT NOT NULL
);

-- The series that decide, with the one that best explains the verdict first, and then the suspects.
CREATE TABLE summary_findings (
    run_id INTEGER NOT NULL REFERENCES summaries (run_id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    id TEXT NOT NULL,                   -- a series' name or a suspect's id
    heap TEXT,                          -- these three are NULL for a series
    function TEXT,
    module TEXT,
    unit TEXT NOT NULL,
    verdict TEXT NOT NULL,
    excused INTEGER NOT NULL,           -- tolerated, suppressed, or allocator slack
    rate_per_hour REAL,                 -- per 3600 steps if the run has a step_name
    rate_low REAL,
    rate_high REAL,
    rate_per_cycle REAL,
    ceiling REAL,
    last REAL,
    PRIMARY KEY (run_id, position)
) WITHOUT ROWID;
