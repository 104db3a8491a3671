-- The totals are kept by owner too. Those of earlier days cannot be shared out, and count as the operator's.
INSERT INTO counters (name, value) SELECT 'last_day_without_owners', coalesce(max(day), 0) FROM daily_usage;
ALTER TABLE open_charges ADD COLUMN owner TEXT NOT NULL DEFAULT '';

ALTER TABLE daily_usage RENAME TO earlier_usage;
CREATE TABLE daily_usage (
    day              INTEGER NOT NULL,
    agent            TEXT NOT NULL,
    vendor           TEXT NOT NULL,
    lane             INTEGER NOT NULL,
    turns            INTEGER NOT NULL,
    model_calls      INTEGER NOT NULL,
    tokens_in        INTEGER NOT NULL,
    tokens_out       INTEGER NOT NULL,
    defects          INTEGER NOT NULL,
    failures         INTEGER NOT NULL,
    breaches         INTEGER NOT NULL,
    denials          INTEGER NOT NULL,
    fuel             INTEGER NOT NULL,
    tokens_estimated INTEGER NOT NULL,
    stored_bytes     INTEGER NOT NULL,
    owner            TEXT NOT NULL,
    PRIMARY KEY (day, agent, vendor, lane, owner)
) WITHOUT ROWID;
INSERT INTO daily_usage SELECT *, '' FROM earlier_usage;
DROP TABLE earlier_usage;

ALTER TABLE daily_edges RENAME TO earlier_edges;
CREATE TABLE daily_edges (
    day        INTEGER NOT NULL,
    from_agent TEXT NOT NULL,
    to_agent   TEXT NOT NULL,
    via        TEXT NOT NULL,
    lane       INTEGER NOT NULL,
    crossings  INTEGER NOT NULL,
    owner      TEXT NOT NULL,
    PRIMARY KEY (day, from_agent, to_agent, via, lane, owner)
) WITHOUT ROWID;
INSERT INTO daily_edges SELECT *, '' FROM earlier_edges;
DROP TABLE earlier_edges;

-- The conversations that are with the staff. asked is the user's last turn, and waiting says that no reply follows it.
CREATE TABLE escalations (
    chain   INTEGER PRIMARY KEY,
    since   INTEGER NOT NULL,
    asked   INTEGER NOT NULL,
    waiting BOOLEAN NOT NULL
);
CREATE INDEX escalations_by_age ON escalations (since, chain);
CREATE INDEX escalations_waiting ON escalations (since, chain) WHERE waiting;
INSERT INTO escalations (chain, since, asked, waiting)
SELECT chain, updated_at, turns, TRUE FROM conversations WHERE status = 'escalated' AND salt IS NOT NULL;
