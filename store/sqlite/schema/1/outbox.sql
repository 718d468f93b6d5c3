-- Alerts and digests that a receiver has yet to take. A row goes once it is delivered or given up.
CREATE TABLE outbox (
    message_id TEXT NOT NULL,
    receiver TEXT NOT NULL,             -- its kind and a short hash; never its address
    owner INTEGER NOT NULL,             -- the process that is sending it, while that one lives
    created_at REAL NOT NULL,           -- Unix time
    body TEXT NOT NULL,                 -- the JSON that a plain webhook gets
    attempts INTEGER NOT NULL DEFAULT 0,
    last_error TEXT,
    UNIQUE (message_id, receiver)
);
