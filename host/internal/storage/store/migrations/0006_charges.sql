-- A model call that has been sent, or is about to be, and whose cost is not yet in daily_usage. Its row stays if its
-- process dies, and then counts at its estimate. Until it expires it holds `most` tokens of the agent's daily limit.
CREATE TABLE open_charges (
    day        INTEGER NOT NULL,
    agent      TEXT NOT NULL,
    id         TEXT NOT NULL,
    vendor     TEXT NOT NULL,
    tokens_in  INTEGER NOT NULL,
    tokens_out INTEGER NOT NULL,
    most       INTEGER NOT NULL,
    expires    INTEGER NOT NULL,
    PRIMARY KEY (day, agent, id)
) WITHOUT ROWID;

ALTER TABLE daily_usage ADD COLUMN tokens_estimated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE daily_usage ADD COLUMN stored_bytes INTEGER NOT NULL DEFAULT 0;
