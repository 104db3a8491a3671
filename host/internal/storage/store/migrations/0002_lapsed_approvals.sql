-- Every replica looks for lapsed approvals each second, and must not visit the others.
CREATE INDEX approvals_by_expiry ON approvals (status, expires_at);
CREATE INDEX approvals_by_receiver ON approvals (status, to_agent, digest);
