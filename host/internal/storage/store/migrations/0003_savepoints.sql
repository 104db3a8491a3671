-- A conversation's next turn, where it has begun and can be taken up again. tries counts how often
-- that has happened since it last moved on.
CREATE TABLE savepoints (
    chain  INTEGER PRIMARY KEY,
    kind   TEXT NOT NULL,
    billed BOOLEAN NOT NULL,
    tries  INTEGER NOT NULL,
    body   BLOB NOT NULL
);
CREATE INDEX savepoints_by_kind ON savepoints (kind);

ALTER TABLE approvals ADD COLUMN decider TEXT NOT NULL DEFAULT 'approver';
ALTER TABLE approvals ADD COLUMN held_call BLOB;
ALTER TABLE approvals ADD COLUMN resumable BLOB;
ALTER TABLE approvals ADD COLUMN next_turn INTEGER NOT NULL DEFAULT 0;
-- In these rows no turn came between an approval and its decision.
UPDATE approvals SET next_turn = turn + 1 WHERE status <> 'pending';

ALTER TABLE kv ADD COLUMN sources BLOB;

-- postgres: ALTER TABLE savepoints ALTER body SET STATISTICS 0;
-- postgres: ALTER TABLE approvals ALTER held_call SET STATISTICS 0, ALTER resumable SET STATISTICS 0;
-- postgres: ALTER TABLE kv ALTER sources SET STATISTICS 0;
