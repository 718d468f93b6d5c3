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
-- How a suspect is known in another run, as in store/sqlite/history.h.
ALTER TABLE summary_findings ADD COLUMN paths TEXT;
ALTER TABLE summary_findings ADD COLUMN callers TEXT;
ALTER TABLE summary_findings ADD COLUMN source TEXT;
-- A series that only shows another finding's leak once more.
ALTER TABLE summary_findings ADD COLUMN explained INTEGER NOT NULL DEFAULT 0;
UPDATE summary_findings SET explained = 1 WHERE function IS NULL AND verdict = 'leak' AND run_id IN
    (SELECT run_id FROM summary_findings
     WHERE function IS NOT NULL AND verdict = 'leak' AND NOT excused);
ALTER TABLE runs ADD COLUMN revision TEXT;          -- of what was tested
