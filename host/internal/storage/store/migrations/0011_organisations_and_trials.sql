-- An organisation that is removed keeps its row, so that another of its name gets a new id.
CREATE TABLE organisations (
    id       TEXT PRIMARY KEY,
    name     TEXT NOT NULL,
    settings BLOB NOT NULL,
    removed  BOOLEAN NOT NULL,
    actor    TEXT NOT NULL,
    at       INTEGER NOT NULL
);

-- A version of an agent that gets a share of the new conversations, beside the one that is serving.
CREATE TABLE trials (
    name   TEXT PRIMARY KEY,
    serial INTEGER NOT NULL,
    share  INTEGER NOT NULL,
    actor  TEXT NOT NULL,
    at     INTEGER NOT NULL
);
ALTER TABLE agent_versions ADD COLUMN withdrawn TEXT NOT NULL DEFAULT '';

-- The totals are kept by signer, version and trial too. Those of earlier days have none of the three.
-- org repeats a part of owner, for its index.
ALTER TABLE open_charges ADD COLUMN org TEXT NOT NULL DEFAULT '';
ALTER TABLE open_charges ADD COLUMN signer TEXT NOT NULL DEFAULT '';
ALTER TABLE open_charges ADD COLUMN version TEXT NOT NULL DEFAULT '';
ALTER TABLE open_charges ADD COLUMN digest TEXT NOT NULL DEFAULT '';
ALTER TABLE open_charges ADD COLUMN trial INTEGER NOT NULL DEFAULT 0;
-- It is 1 for a call to a tool, and 0 for one to a model.
ALTER TABLE open_charges ADD COLUMN tool_calls INTEGER NOT NULL DEFAULT 0;

ALTER TABLE daily_usage RENAME TO unsigned_usage;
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
    org              TEXT NOT NULL,
    signer           TEXT NOT NULL,
    version          TEXT NOT NULL,
    digest           TEXT NOT NULL,
    trial            INTEGER NOT NULL,
    tool_calls       INTEGER NOT NULL,
    micros           INTEGER NOT NULL,
    PRIMARY KEY (day, agent, vendor, lane, owner, signer, digest, trial)
) WITHOUT ROWID;
INSERT INTO daily_usage SELECT *, '', '', '', '', 0, 0, 0 FROM unsigned_usage;
DROP TABLE unsigned_usage;
CREATE INDEX daily_usage_by_org ON daily_usage (org, day) WHERE org <> '';
