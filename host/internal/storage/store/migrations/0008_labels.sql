-- The operator's decisions on users' messages. A row names the event of a turn and holds none of its text,
-- so it follows the masks of the day, and erasure has no second copy to find.
CREATE TABLE labels (
    event   INTEGER PRIMARY KEY,
    chain   INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    agent   TEXT NOT NULL,
    tenure  INTEGER NOT NULL,
    actor   TEXT NOT NULL,
    at      INTEGER NOT NULL
);
CREATE INDEX labels_by_chain ON labels (chain);
