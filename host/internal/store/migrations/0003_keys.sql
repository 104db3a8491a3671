-- A revoked key keeps its row: a server that has ever had a key stays closed.
CREATE TABLE api_keys (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    owner      TEXT NOT NULL,
    hash       BLOB NOT NULL UNIQUE,
    per_minute INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    revoked_at INTEGER NOT NULL DEFAULT 0
);
INSERT INTO counters (name, value) VALUES ('keys', 0);
