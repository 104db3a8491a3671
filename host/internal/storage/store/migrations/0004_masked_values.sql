-- The values behind placeholders. Each conversation that meets one has its own row, which is erased with it.
CREATE TABLE masked_values (
    user_id     TEXT NOT NULL,
    owner       TEXT NOT NULL,
    placeholder TEXT NOT NULL,
    chain       INTEGER NOT NULL,
    agent       TEXT NOT NULL,
    scope       TEXT NOT NULL,
    canonical   TEXT NOT NULL,
    value       TEXT NOT NULL,
    PRIMARY KEY (user_id, owner, placeholder, chain)
);

-- postgres: ALTER TABLE masked_values ALTER user_id SET STATISTICS 0, ALTER placeholder SET STATISTICS 0,
-- postgres:     ALTER canonical SET STATISTICS 0, ALTER value SET STATISTICS 0;
