-- What a stack gained within the lives of processes that have ended, summed over them. Each gain is
-- scaled to the whole life, so the two are equal for a steady leak.
CREATE TABLE worker_growth (
    run_id INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    stack INTEGER NOT NULL,
    workers INTEGER NOT NULL,           -- in which it held anything
    growing INTEGER NOT NULL,           -- in which it gained both early and late
    early_bytes REAL NOT NULL,
    late_bytes REAL NOT NULL,
    until_s REAL NOT NULL,              -- the first snapshot after the latest of them ended
    PRIMARY KEY (run_id, stack)
) WITHOUT ROWID;

-- Of a bounded series: the fastest leak that it could hide. NULL in runs from format 1.
ALTER TABLE summary_findings ADD COLUMN hidden_per_hour REAL;
-- What another run must have done before it can show that a leak is gone.
ALTER TABLE summary_findings ADD COLUMN onset_s REAL;
ALTER TABLE summary_findings ADD COLUMN level TEXT; -- the one that stands out for the leak
ALTER TABLE summaries ADD COLUMN levels TEXT;       -- those loaded, each between two line feeds

ALTER TABLE summary_findings ADD COLUMN role TEXT; -- NULL unless the run had several
ALTER TABLE runs ADD COLUMN revision TEXT;          -- of what was tested
