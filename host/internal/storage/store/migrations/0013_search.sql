-- The different terms of what was said in each conversation, in the events up to the position 'indexed'.
-- Earlier turns are indexed as new ones are, in steps, after the migration.
INSERT INTO counters (name, value) VALUES ('indexed', 0);

-- postgres: CREATE TABLE search_terms (chain INTEGER PRIMARY KEY, terms tsvector NOT NULL);
-- postgres: CREATE INDEX search_terms_by_term ON search_terms USING gin (terms) WITH (gin_pending_list_limit = 1024);
-- postgres: ALTER TABLE search_terms ALTER terms SET STATISTICS 0;

-- search_index has no content of its own, and must be told a chain's terms to delete them.
-- sqlite: CREATE TABLE search_terms (chain INTEGER PRIMARY KEY, terms TEXT NOT NULL);
-- sqlite: CREATE VIRTUAL TABLE search_index USING fts5 (terms, content = '', columnsize = 0, detail = none, tokenize = ascii);
-- sqlite: INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', 1);
