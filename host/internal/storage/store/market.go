package store

import (
	"context"
	"maps"

	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry/signing"
)

// Market is everything that operators have decided about agents, at one moment. No map is nil.
type Market struct {
	// Generation is the [Store.Generation] of that moment.
	Generation int64
	// Agents, Bindings and Disabled are keyed by the agent's name. Only installed ones are in Agents.
	Agents   map[string]Versions
	Bindings map[string]Binding
	Disabled map[string]Act
	// Keys is keyed by the key's id, and Revocations by a key's id or a module's digest.
	Keys        map[string]TrustedKey
	Revocations map[string]Revocation
	// Tags maps a reference with a tag to the manifest that it named when it was last taken.
	Tags map[string]string
	// Reviews holds verified countersignatures, by the module's digest.
	Reviews map[string]signing.Set
	// Trials is keyed by the agent's name, and Orgs by the organisation's id.
	Trials map[string]Trial
	Orgs   map[string]Org

	// Notices are for the webhook. They are stored with a change, and never read back.
	Notices []Notice
}

// Clone returns a copy whose entries can be set and deleted. What is in an entry is shared.
func (m *Market) Clone() *Market {
	return &Market{
		Generation: m.Generation, Agents: maps.Clone(m.Agents), Bindings: maps.Clone(m.Bindings), Disabled: maps.Clone(m.Disabled),
		Keys: maps.Clone(m.Keys), Revocations: maps.Clone(m.Revocations), Tags: maps.Clone(m.Tags), Reviews: maps.Clone(m.Reviews),
		Trials: maps.Clone(m.Trials), Orgs: maps.Clone(m.Orgs),
	}
}

// Market reads the marketplace. Unlike a scan, it does not wait behind long reads.
func (s *Store) Market(ctx context.Context) (market *Market, err error) {
	err = s.db.snapshot(ctx, timed, func(q session) error {
		market, err = loadMarket(q)
		return err
	})
	return market, err
}

// UpdateMarket lets change set and delete the marketplace's entries in one transaction, which no
// other such change overlaps. Its events go on the [trail.System] chain and raise the
// [Store.Generation], and modules, keyed by digest, are kept with it. If change returns an error,
// or no event, nothing is written. change runs at most once; it must be quick and not call the Store.
func (s *Store) UpdateMarket(ctx context.Context, modules map[string][]byte, change func(*Market) ([]trail.Event, error)) error {
	var refusal error
	err := s.write(ctx, func(q session) error {
		if err := q.lock("market"); err != nil {
			return err
		}
		before, err := loadMarket(q)
		if err != nil {
			return err
		}
		after := before.Clone()
		var events []trail.Event
		if events, refusal = change(after); refusal != nil || len(events) == 0 {
			return nil
		}
		for digest, wasm := range modules {
			if err := q.exec(`INSERT INTO modules (digest, wasm) VALUES ($1, $2) ON CONFLICT (digest) DO NOTHING`, digest, wasm); err != nil {
				return err
			}
		}
		if err := saveMarket(q, before, after); err != nil {
			return err
		}
		return announce(q, events...)
	})
	if err != nil {
		return err
	}
	return refusal
}

func loadMarket(q session) (*Market, error) {
	m := &Market{Agents: map[string]Versions{}}
	return m, inTurn(
		func() error { return q.row(`SELECT value FROM counters WHERE name = 'generation'`)(&m.Generation) },
		func() error {
			return installTable.each(q, func(name string, v Version) { m.Agents[name] = append(m.Agents[name], v) })
		},
		func() error { return bindingTable.load(q, &m.Bindings) },
		func() error { return disabledTable.load(q, &m.Disabled) },
		func() error { return keyTable.load(q, &m.Keys) },
		func() error { return revocationTable.load(q, &m.Revocations) },
		func() error { return tagTable.load(q, &m.Tags) },
		func() error { return reviewTable.load(q, &m.Reviews) },
		func() error { return trialTable.load(q, &m.Trials) },
		func() error { return orgTable.load(q, &m.Orgs) },
	)
}

func saveMarket(q session, before, after *Market) error {
	for name, binding := range after.Bindings {
		// A newcomer does not answer for the breaches of the agent that had its name.
		if binding.Epoch != before.Bindings[name].Epoch {
			if err := q.exec(`DELETE FROM standings WHERE agent = $1`, name); err != nil {
				return err
			}
		}
	}
	return inTurn(
		func() error {
			return saveChanged(q, installTable, before.Agents, after.Agents, func(all Versions) []Version { return all })
		},
		func() error { return bindingTable.save(q, before.Bindings, after.Bindings) },
		func() error { return disabledTable.save(q, before.Disabled, after.Disabled) },
		func() error { return keyTable.save(q, before.Keys, after.Keys) },
		func() error { return revocationTable.save(q, before.Revocations, after.Revocations) },
		func() error { return tagTable.save(q, before.Tags, after.Tags) },
		func() error { return reviewTable.save(q, before.Reviews, after.Reviews) },
		func() error { return trialTable.save(q, before.Trials, after.Trials) },
		func() error { return orgTable.save(q, before.Orgs, after.Orgs) },
		func() error { return endKeysOfRemoved(q, before.Orgs, after.Orgs) },
		func() error { return insertNotices(q, trail.System, after.Notices) },
	)
}

// inTurn runs the steps until one fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
