-- Runs and their readings. Every time_s counts from the start of its run.

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,                 -- run, watch or judge
    ending TEXT NOT NULL,               -- as run.end in JSON; stays 'running' if plateau died
    end_detail TEXT,
    target_failed INTEGER NOT NULL,     -- it crashed, hung, ran out of memory, failed or left early
    started_at REAL NOT NULL,           -- Unix time; 0 if a recording had no date
    duration_s REAL NOT NULL,
    cycles INTEGER NOT NULL,
    planned_s REAL NOT NULL,            -- 0: no planned end
    planned_cycles INTEGER NOT NULL,
    step_name TEXT,                     -- set if there was no clock: time_s counts these
    command TEXT,                       -- the shell line that repeats the run
    directory TEXT,
    host TEXT,
    executable TEXT,                    -- the one that held most of the memory
    probe TEXT,
    log_path TEXT,
    last_output TEXT,
    awaits_cycle INTEGER NOT NULL DEFAULT 0 -- with no cycle done, the target was never put to work
);
CREATE INDEX runs_by_name ON runs (name);

-- What a run is held to, so that a later report judges it the same way.
CREATE TABLE criteria (
    run_id INTEGER PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    min_growth_bytes REAL NOT NULL,
    tolerate_bytes REAL NOT NULL,
    tolerate_per_cycle INTEGER NOT NULL, -- else per hour
    alert_after_s REAL,
    window_s REAL NOT NULL,
    budgets_only_warn INTEGER NOT NULL,
    suppressions TEXT
);

CREATE TABLE bounds (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,                 -- budget or ceiling
    series TEXT NOT NULL,
    value REAL NOT NULL,
    PRIMARY KEY (run_id, kind, series)
) WITHOUT ROWID;

CREATE TABLE series (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,            -- from 0 within the run
    name TEXT NOT NULL,
    unit TEXT NOT NULL,                 -- bytes, count or percent
    decides INTEGER NOT NULL,
    exact INTEGER NOT NULL,
    limit_value REAL,                   -- the nearest limit that the system sets on it
    limit_name TEXT,
    PRIMARY KEY (run_id, number)
) WITHOUT ROWID;

-- The moments at which readings were taken.
CREATE TABLE samples (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    n INTEGER NOT NULL,
    time_s REAL NOT NULL,
    cycle INTEGER,                      -- the one under way
    ends_cycle INTEGER NOT NULL,
    PRIMARY KEY (run_id, n)
) WITHOUT ROWID;

-- A series has this value from sample n until its next change, so a flat one costs nothing.
-- NULL begins a gap. The view `readings` spells them out.
CREATE TABLE changes (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    series INTEGER NOT NULL,
    n INTEGER NOT NULL,
    value NUMERIC,
    PRIMARY KEY (run_id, series, n)
) WITHOUT ROWID;

CREATE TABLE cycles (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    level TEXT,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    PRIMARY KEY (run_id, number)
) WITHOUT ROWID;

CREATE TABLE events (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    time_s REAL NOT NULL,
    kind TEXT NOT NULL,                 -- mark, note or blind-spot
    text TEXT NOT NULL
);
CREATE INDEX events_by_run ON events (run_id);

CREATE TABLE alerts (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    time_s REAL NOT NULL,
    kind TEXT NOT NULL,                 -- growth, limit, budget or target
    state TEXT NOT NULL,                -- firing or resolved
    series TEXT,
    message TEXT,
    suspect TEXT,
    rate_per_hour REAL,
    time_to_limit_s REAL
);
CREATE INDEX alerts_by_run ON alerts (run_id);

CREATE VIEW readings AS
SELECT series.run_id, series.name AS series, samples.time_s, samples.cycle, samples.ends_cycle,
       changes.value
FROM series
CROSS JOIN changes ON changes.run_id = series.run_id AND changes.series = series.number
CROSS JOIN samples ON samples.run_id = series.run_id AND samples.n >= changes.n AND samples.n <
    coalesce((SELECT min(later.n) FROM changes AS later
              WHERE later.run_id = changes.run_id AND later.series = changes.series
                AND later.n > changes.n), 1 << 62)
WHERE changes.value IS NOT NULL;

-- The reading at the end of each cycle, with the cycle's level and length.
CREATE VIEW cycle_readings AS
SELECT readings.run_id, series, cycle, level, end_s - start_s AS cycle_s, time_s, value
FROM readings
CROSS JOIN cycles ON cycles.run_id = readings.run_id AND cycles.number = readings.cycle
WHERE ends_cycle;
