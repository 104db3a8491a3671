-- Times are microseconds since 1970, and 0 stands for none.

-- One row for each chain. An erased conversation keeps its id and head, and has no salt.
CREATE TABLE conversations (
    chain      INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    owner      TEXT NOT NULL DEFAULT '',
    user_id    TEXT NOT NULL DEFAULT '',
    active     TEXT NOT NULL DEFAULT '',
    status     TEXT NOT NULL DEFAULT '',
    turns      INTEGER NOT NULL DEFAULT 0,
    salt       BLOB,
    created_at INTEGER NOT NULL DEFAULT 0,
    updated_at INTEGER NOT NULL DEFAULT 0,
    head_seq   INTEGER NOT NULL DEFAULT 0,
    head_hash  BLOB
);
CREATE INDEX conversations_by_user ON conversations (user_id, owner);
INSERT INTO conversations (chain, id) VALUES (0, '@system');

-- Each lane numbers its chains without gaps. A transaction holds one lane, so writers
-- need not wait for one shared counter.
CREATE TABLE lanes (
    lane   INTEGER PRIMARY KEY,
    chains INTEGER NOT NULL
);
INSERT INTO lanes (lane, chains) VALUES (0, 0);
-- postgres: INSERT INTO lanes (lane, chains) SELECT n, 0 FROM generate_series(1, 255) AS n;

CREATE TABLE events (
    id      SERIAL PRIMARY KEY,
    chain   INTEGER NOT NULL,
    seq     INTEGER NOT NULL,
    turn    INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    agent   TEXT NOT NULL,
    at      INTEGER NOT NULL,
    digest  BLOB NOT NULL,
    hash    BLOB NOT NULL,
    salt    BLOB,
    payload BLOB
);
CREATE UNIQUE INDEX events_by_chain ON events (chain, seq);

-- An index of the events of kind 'turn'. The keys are stored as digests.
CREATE TABLE turns (
    chain           INTEGER NOT NULL,
    number          INTEGER NOT NULL,
    parent          INTEGER NOT NULL,
    seq             INTEGER NOT NULL,
    at              INTEGER NOT NULL,
    idempotency_key BLOB,
    resume_key      BLOB,
    PRIMARY KEY (chain, number)
) WITHOUT ROWID;
CREATE UNIQUE INDEX turns_by_idempotency_key ON turns (chain, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX turns_by_resume_key ON turns (resume_key, at) WHERE resume_key IS NOT NULL;

-- postgres: CREATE UNLOGGED TABLE leases (id TEXT PRIMARY KEY, token TEXT NOT NULL, expires timestamptz NOT NULL);

CREATE TABLE counters (
    name  TEXT PRIMARY KEY,
    value INTEGER NOT NULL
) WITHOUT ROWID;
INSERT INTO counters (name, value) VALUES ('generation', 0), ('erasures', 0), ('scrubbed', 0), ('keys', 0);

CREATE TABLE daily_usage (
    day         INTEGER NOT NULL,
    agent       TEXT NOT NULL,
    vendor      TEXT NOT NULL,
    lane        INTEGER NOT NULL,
    turns       INTEGER NOT NULL,
    model_calls INTEGER NOT NULL,
    tokens_in   INTEGER NOT NULL,
    tokens_out  INTEGER NOT NULL,
    defects     INTEGER NOT NULL,
    failures    INTEGER NOT NULL,
    breaches    INTEGER NOT NULL,
    denials     INTEGER NOT NULL,
    fuel        INTEGER NOT NULL,
    PRIMARY KEY (day, agent, vendor, lane)
) WITHOUT ROWID;

CREATE TABLE daily_edges (
    day        INTEGER NOT NULL,
    from_agent TEXT NOT NULL,
    to_agent   TEXT NOT NULL,
    via        TEXT NOT NULL,
    lane       INTEGER NOT NULL,
    crossings  INTEGER NOT NULL,
    PRIMARY KEY (day, from_agent, to_agent, via, lane)
) WITHOUT ROWID;

CREATE TABLE kv (
    user_id TEXT NOT NULL,
    owner   TEXT NOT NULL,
    agent   TEXT NOT NULL,
    key     TEXT NOT NULL,
    size    INTEGER NOT NULL,
    digest  BLOB NOT NULL,
    value   BLOB NOT NULL,
    PRIMARY KEY (user_id, owner, agent, key)
);

CREATE TABLE approvals (
    position     SERIAL PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    conversation TEXT NOT NULL,
    turn         INTEGER NOT NULL,
    from_agent   TEXT NOT NULL,
    to_agent     TEXT NOT NULL,
    digest       TEXT NOT NULL,
    message      TEXT NOT NULL,
    envelope     BLOB,
    why          TEXT NOT NULL,
    status       TEXT NOT NULL,
    created_at   INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL,
    decided_at   INTEGER NOT NULL DEFAULT 0,
    decided_by   TEXT NOT NULL DEFAULT '',
    reason       TEXT NOT NULL DEFAULT ''
);
CREATE INDEX approvals_by_conversation ON approvals (conversation);
CREATE INDEX approvals_by_status ON approvals (status, position);

CREATE TABLE outbox (
    position     SERIAL PRIMARY KEY,
    id           TEXT NOT NULL UNIQUE,
    conversation TEXT NOT NULL,
    kind         TEXT NOT NULL,
    attempts     INTEGER NOT NULL DEFAULT 0,
    due_at       INTEGER NOT NULL,
    body         BLOB
);
CREATE INDEX outbox_by_conversation ON outbox (conversation);
CREATE INDEX outbox_by_due_time ON outbox (due_at);

CREATE TABLE standings (
    agent   TEXT PRIMARY KEY,
    digest  TEXT NOT NULL,
    recent  TEXT NOT NULL,
    demoted BOOLEAN NOT NULL,
    reason  TEXT NOT NULL,
    since   INTEGER NOT NULL
);

CREATE TABLE modules (
    digest TEXT PRIMARY KEY,
    wasm   BLOB NOT NULL
);

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value BLOB NOT NULL
);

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

-- ANALYZE would copy samples of these columns to where erasure does not reach.
-- postgres: ALTER TABLE conversations ALTER user_id SET STATISTICS 0, ALTER salt SET STATISTICS 0;
-- postgres: ALTER TABLE events ALTER salt SET STATISTICS 0, ALTER payload SET STATISTICS 0;
-- postgres: ALTER TABLE turns ALTER idempotency_key SET STATISTICS 0, ALTER resume_key SET STATISTICS 0;
-- postgres: ALTER TABLE kv ALTER user_id SET STATISTICS 0, ALTER key SET STATISTICS 0,
-- postgres:     ALTER digest SET STATISTICS 0, ALTER value SET STATISTICS 0;
-- postgres: ALTER TABLE approvals ALTER message SET STATISTICS 0, ALTER envelope SET STATISTICS 0,
-- postgres:     ALTER why SET STATISTICS 0, ALTER reason SET STATISTICS 0;
-- postgres: ALTER TABLE outbox ALTER body SET STATISTICS 0;
