-- The reviews of an installed module, as JSON: the latest by each key that was trusted when it was seen.
CREATE TABLE reviews (
    digest     TEXT PRIMARY KEY,
    signatures BLOB NOT NULL
);
