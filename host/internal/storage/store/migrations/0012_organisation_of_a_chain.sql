-- org repeats a part of a chain's first owner, and outlasts erasure: the headers that are left stay that organisation's.
ALTER TABLE conversations ADD COLUMN org TEXT NOT NULL DEFAULT '';
CREATE INDEX conversations_by_org ON conversations (org, chain) WHERE org <> '';
