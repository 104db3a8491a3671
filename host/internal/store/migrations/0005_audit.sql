-- Signed checkpoints, as the JSON that is also kept elsewhere.
CREATE TABLE checkpoints (
    number INTEGER PRIMARY KEY,
    body   BLOB NOT NULL
);

-- Modules that no host was serving when last looked at. No call before the event
-- search_from needs one.
CREATE TABLE idle_modules (
    digest      TEXT PRIMARY KEY,
    since       INTEGER NOT NULL,
    search_from INTEGER NOT NULL
);
