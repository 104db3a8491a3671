-- The first write after a sweep sets a new mark. A write-ahead log that holds the mark therefore names
-- every page written since. Nothing else may share this table's page.
-- sqlite: CREATE TABLE unswept (mark BLOB);
-- sqlite: INSERT INTO unswept (mark) VALUES (NULL);

INSERT INTO counters (name, value) VALUES ('lost_logs', 0), ('swept_whole', 0);
