-- A run's own row holds the series and stacks of its first role. Each further role has a row with a
-- negative id, so that it has series, samples, cycles and stacks of its own.
ALTER TABLE runs ADD COLUMN role TEXT;
ALTER TABLE runs ADD COLUMN part_of INTEGER REFERENCES runs (id) ON DELETE CASCADE;
CREATE INDEX runs_by_whole ON runs (part_of);

-- Of a crash: its call stack, a frame on each line. Of a screenshot: the picture, as a data: URL.
ALTER TABLE events ADD COLUMN detail TEXT;

ALTER TABLE drives ADD COLUMN key TEXT;
ALTER TABLE drives ADD COLUMN display TEXT; -- the size of a virtual one
