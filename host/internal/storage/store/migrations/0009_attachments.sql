-- The files of each conversation.
CREATE TABLE attachments (
    chain   INTEGER NOT NULL,
    id      TEXT NOT NULL,
    name    TEXT NOT NULL,
    type    TEXT NOT NULL,
    digest  TEXT NOT NULL,
    size    INTEGER NOT NULL,
    sources BLOB,
    PRIMARY KEY (chain, id)
);
CREATE INDEX attachments_by_digest ON attachments (digest);

-- Their bytes, once for all conversations, and for as long as an attachment has that digest.
CREATE TABLE attachment_chunks (
    digest TEXT NOT NULL,
    number INTEGER NOT NULL,
    bytes  BLOB NOT NULL,
    PRIMARY KEY (digest, number)
);

-- postgres: ALTER TABLE attachments ALTER name SET STATISTICS 0, ALTER digest SET STATISTICS 0, ALTER sources SET STATISTICS 0;
-- postgres: ALTER TABLE attachment_chunks ALTER digest SET STATISTICS 0, ALTER bytes SET STATISTICS 0, ALTER bytes SET STORAGE EXTERNAL;
