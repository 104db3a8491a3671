package store

import "context"

// MaskedValue is what one placeholder stands for.
type MaskedValue struct {
	// Placeholder is of use only to the agent with the namespace Agent.
	Placeholder, Agent string
	// Scope names the vendor's agent or server that chose the value, and is empty if none did.
	Scope string
	// Value is as it was written, and Canonical is the same for each way to write it.
	Value, Canonical string
}

// KeepMaskedValue has the lease's next write store a value, so that no stored placeholder lacks its own.
func (l *Lease) KeepMaskedValue(value MaskedValue) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.masked = append(l.masked, value)
}

// MaskedValue returns a value from any of a user's conversations, and from this one if it can, or [ErrNotFound].
func (l *Lease) MaskedValue(ctx context.Context, who Who, placeholder string) (value MaskedValue, err error) {
	chain, _ := l.kept()
	value.Placeholder = placeholder
	err = l.store.lookUp(ctx, func(q session) error {
		return q.row(`SELECT agent, scope, canonical, value FROM masked_values WHERE user_id = $1 AND owner = $2 AND placeholder = $3
			ORDER BY chain = $4 DESC, chain DESC LIMIT 1`, who.User, who.Owner, placeholder, chain)(&value.Agent, &value.Scope, &value.Canonical, &value.Value)
	})
	return value, err
}

func insertMaskedValues(q session, r chainRow, values []MaskedValue) error {
	for _, v := range values {
		err := q.exec(`INSERT INTO masked_values (user_id, owner, placeholder, chain, agent, scope, canonical, value)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (user_id, owner, placeholder, chain)
			DO UPDATE SET value = excluded.value WHERE masked_values.value <> excluded.value`,
			r.User, r.Owner, v.Placeholder, r.chain, v.Agent, v.Scope, v.Canonical, v.Value)
		if err != nil {
			return err
		}
	}
	return nil
}
