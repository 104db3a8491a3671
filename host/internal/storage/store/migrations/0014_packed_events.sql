-- The payloads of one write are compressed together, into "packed" of the last of their rows. Each of those rows has an
-- empty payload, and "pack" says how many rows further on that last one is.
ALTER TABLE events ADD COLUMN pack INTEGER;
ALTER TABLE events ADD COLUMN packed BLOB;

-- A value that turn after turn would repeat is kept once for its conversation. "repeats" is a JSON array of the digests
-- of the values that were cut out of a payload, in order.
ALTER TABLE events ADD COLUMN repeats TEXT;
CREATE TABLE repeated_values (
    chain  INTEGER NOT NULL,
    digest TEXT NOT NULL,
    value  BLOB NOT NULL,
    PRIMARY KEY (chain, digest)
);

-- postgres: ALTER TABLE events ALTER packed SET STATISTICS 0, ALTER repeats SET STATISTICS 0;
-- postgres: ALTER TABLE repeated_values ALTER digest SET STATISTICS 0, ALTER value SET STATISTICS 0;
