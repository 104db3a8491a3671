CREATE TABLE trusted_keys (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    public_key BLOB NOT NULL,
    actor      TEXT NOT NULL,
    at         INTEGER NOT NULL
);

-- The subject is a key's id or a module's digest.
CREATE TABLE revocations (
    subject TEXT PRIMARY KEY,
    reason  TEXT NOT NULL,
    actor   TEXT NOT NULL,
    at      INTEGER NOT NULL
);

-- A binding outlives the agent that made it.
CREATE TABLE name_bindings (
    name   TEXT PRIMARY KEY,
    signer TEXT NOT NULL,
    tenure INTEGER NOT NULL
);

-- The manifest that each tag named when a plugin was taken from it.
CREATE TABLE seen_tags (
    reference TEXT PRIMARY KEY,
    manifest  TEXT NOT NULL
);

CREATE TABLE disabled_agents (
    name  TEXT PRIMARY KEY,
    actor TEXT NOT NULL,
    at    INTEGER NOT NULL
);

-- One version of each installed agent is serving: its current one.
CREATE TABLE agent_versions (
    name     TEXT NOT NULL,
    serial   INTEGER NOT NULL,
    replaces INTEGER NOT NULL,
    serving  BOOLEAN NOT NULL,
    plugin   TEXT NOT NULL,
    version  TEXT NOT NULL,
    digest   TEXT NOT NULL,
    source   TEXT NOT NULL,
    manifest TEXT NOT NULL,
    signer   TEXT NOT NULL,
    waived   BOOLEAN NOT NULL,
    grants   BLOB NOT NULL,
    withheld BLOB NOT NULL,
    review   BLOB NOT NULL,
    actor    TEXT NOT NULL,
    at       INTEGER NOT NULL,
    PRIMARY KEY (name, serial)
);
CREATE UNIQUE INDEX agent_versions_serving ON agent_versions (name) WHERE serving;
