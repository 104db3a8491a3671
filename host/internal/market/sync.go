package market

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry/signing"
)

// Step is one way in which the store differs from the lock file.
type Step struct {
	// Action is revoke, distrust, trust, review, remove, bind, install, upgrade, disable or enable.
	Action string `json:"action"`
	// Subject is an agent's name, a key's id or a digest.
	Subject string `json:"subject"`
	Words   string `json:"words"`

	// apply is nil for an install or an upgrade, which has a plan.
	apply func(market *store.Market, by string) []trail.Event
}

// stepsFrom lists what would make market like the lock. No step takes back a revocation or a review, frees a
// name that the lock does not know, or returns a name to an earlier epoch.
func (l *lock) stepsFrom(market *store.Market) []Step {
	return append([]Step{}, slices.Concat(l.keySteps(market), l.reviewSteps(market), l.agentSteps(market))...)
}

func (l *lock) keySteps(market *store.Market) (steps []Step) {
	for _, id := range keysIn(l.Revoked, l.Keys, market.Keys) {
		reason, revoked := l.Revoked[id]
		wanted, trusted := l.Keys[id]
		switch {
		case market.Revoked(id) != "":
		case revoked:
			steps = append(steps, Step{"revoke", id, "revoke " + id, func(m *store.Market, by string) []trail.Event { return revoke(m, id, reason, by) }})
		case !trusted:
			steps = append(steps, Step{"distrust", id, "stop trusting " + keyLabel(market, id),
				func(m *store.Market, by string) []trail.Event { return distrustKey(m, id, by) }})
		case market.Keys[id].Name != wanted.Name:
			key, _ := wanted.parse() // It was checked when the file was read.
			steps = append(steps, Step{"trust", id, "trust the key " + wanted.Name + ", " + id,
				func(m *store.Market, by string) []trail.Event { return trustKey(m, key, wanted.Name, by) }})
		}
	}
	return steps
}

func (l *lock) agentSteps(market *store.Market) (steps []Step) {
	names := slices.Concat(keysIn(l.Agents, l.Names, l.Disabled), slices.Collect(maps.Keys(market.Agents)), slices.Collect(maps.Keys(market.Disabled)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		add := func(action, words string, apply func(*store.Market, string) []trail.Event) {
			steps = append(steps, Step{action, name, words, apply})
		}
		current, bound := market.Agents[name].Current(), market.Bindings[name]
		wanted, pinned := l.Agents[name]
		binding, named := l.Names[name]
		installed := current.Serial != 0

		// A later epoch is a stranger's, who inherits no version to roll back to.
		if installed && (!pinned || binding.Epoch > bound.Epoch) {
			installed = false
			words := "remove " + name + " " + label(current)
			if pinned {
				words += ", whose data the next " + name + " will not read"
			}
			add("remove", words, func(m *store.Market, by string) []trail.Event { return uninstall(m, name, by) })
		}
		if next := (store.Binding{Signer: binding.Signer, Epoch: max(binding.Epoch, bound.Epoch)}); named && next != bound {
			add("bind", bindingWords(name, next), func(m *store.Market, by string) []trail.Event {
				m.Bindings[name] = next
				return event(name, record.Change{Action: "bind", By: by}, map[string]any{"key": next.Signer, "tenure": next.Epoch})
			})
		}
		to := label(store.Version{Version: wanted.Version, Digest: wanted.Digest})
		if pinned && !installed {
			add(ActionInstall, "install "+name+" "+to, nil)
		} else if pinned && current.Digest != wanted.Digest {
			add(ActionUpgrade, "change "+name+" from "+label(current)+" to "+to, nil)
		} else if pinned && !reflect.DeepEqual(pinOf(current), wanted) {
			add(ActionUpgrade, "change the grants, signer or source of "+name, nil)
		}
		if _, disabled := market.Disabled[name]; disabled != l.Disabled[name] {
			action := map[bool]string{true: "enable", false: "disable"}[disabled]
			add(action, action+" "+name, func(m *store.Market, by string) []trail.Event { return switchAgent(m, name, !disabled, by) })
		}
	}
	return steps
}

func bindingWords(name string, binding store.Binding) string {
	if binding.Signer == "" {
		return "leave the name " + name + " open to any key"
	}
	return "bind the name " + name + " to " + signing.ShortID(binding.Signer)
}

// Drift lists how the store differs from the lock file. It fetches nothing.
func (a *Admin) Drift(ctx context.Context) ([]Step, error) {
	wanted, err := a.lockToSync()
	if err != nil {
		return nil, err
	}
	market, err := a.store.Market(ctx)
	if err != nil {
		return nil, err
	}
	return wanted.stepsFrom(market), nil
}

// Sync is what would make the store like the lock file.
type Sync struct {
	Steps []Step `json:"steps"`
	// Plans has one for each step that installs or upgrades.
	Plans []*Plan `json:"plans"`

	base *lock
}

// PlanSync fetches and checks every agent that the lock file pins and the store does not serve. Of
// the request it heeds NewSigner and SkipChecks.
func (m *Market) PlanSync(ctx context.Context, request Request) (*Sync, error) {
	wanted, err := m.lockToSync()
	if err != nil {
		return nil, err
	}
	market, err := m.store.Market(ctx)
	if err != nil {
		return nil, err
	}
	sync := &Sync{Steps: wanted.stepsFrom(market), Plans: []*Plan{}, base: lockOf(market)}
	future := market.Clone()
	sync.prepare(future, "")
	for _, step := range sync.Steps {
		name := step.Subject
		if was, is := market.Bindings[name], future.Bindings[name]; was.Signer != "" && was.Signer != is.Signer && !request.NewSigner {
			return nil, refuse(CodeNameTaken, "the name %s is bound to %s here, and the lock file would %s; pass --new-signer if that is right",
				name, keyLabel(market, was.Signer), bindingWords(name, is))
		}
		if step.apply != nil {
			continue
		}
		pinned := wanted.Agents[name]
		from, err := m.recordedSource(pinned.Source)
		if err != nil {
			return nil, err
		}
		plan, err := m.plan(ctx, future, from, Request{
			Name: name, pin: &pinned, SkipChecks: request.SkipChecks, NewSigner: request.NewSigner, AllowDowngrade: true, AllowMovedTag: true,
			KeepData: future.Bindings[name].Epoch > market.Bindings[name].Epoch,
		})
		if refusal, refused := errors.AsType[*Refusal](err); refused {
			return nil, refuse(refusal.Code, "%s: %s", name, refusal.Message)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if plan.To.Plugin != pinned.Plugin || plan.To.Version != pinned.Version {
			return nil, refuse(CodeWrongPlugin, "the lock file gives %s the digest of %s %s, under another name or version; restore the file from version control",
				name, plan.To.Plugin, label(plan.To))
		}
		plan.To.Source = pinned.Source
		sync.Plans = append(sync.Plans, plan)
	}
	return sync, nil
}

// prepare takes the steps that have no plan.
func (s *Sync) prepare(market *store.Market, by string) (events []trail.Event) {
	for _, step := range s.Steps {
		if step.apply != nil {
			events = append(events, step.apply(market, by)...)
		}
	}
	return events
}

// ApplySync takes all of the steps, or none.
func (m *Market) ApplySync(ctx context.Context, sync *Sync, by string) error {
	modules := map[string][]byte{}
	for _, plan := range sync.Plans {
		modules[plan.To.Digest] = plan.wasm
	}
	return m.change(ctx, modules, func(market *store.Market) ([]trail.Event, error) {
		if !reflect.DeepEqual(lockOf(market), sync.base) {
			return nil, conflict("the marketplace")
		}
		events := sync.prepare(market, by)
		for _, plan := range sync.Plans {
			applied, err := plan.apply(market, by)
			if err != nil {
				return nil, err
			}
			events = append(events, applied...)
		}
		return events, nil
	})
}

// obtainPinned gets exactly the pinned bytes, with no signer but the pinned one: from the store if
// they were admitted before, and otherwise by their manifest's digest, wherever the tag has gone.
func (m *Market) obtainPinned(ctx context.Context, kept store.Versions, from source, pinned pin) (got fetched, err error) {
	if slices.ContainsFunc(kept, func(v store.Version) bool { return v.Digest == pinned.Digest && v.Signer == pinned.Signer }) {
		got.wasm, err = m.agents.StoredModule(ctx, pinned.Digest)
		got.digest, got.signers = pinned.Digest, []string{pinned.Signer}
	} else {
		m.progress("fetching %s", pinned.Source)
		from.ref.Digest = pinned.Manifest
		got, err = fetch(ctx, from, m.Registry)
	}
	switch {
	case err != nil:
		return got, err
	case got.digest != pinned.Digest:
		return got, refuse(CodeChanged, "the lock file pins %s, but %s has changed to %s; put the pinned module back there", pinned.Digest, pinned.Source, got.digest)
	case pinned.Signer != "" && !slices.Contains(got.signers, pinned.Signer):
		return got, refuse(CodeUnsigned, "the lock file pins the signer %s, whose signature %s lacks; get that from the vendor", pinned.Signer, pinned.Source)
	}
	return fetched{wasm: got.wasm, digest: got.digest, manifest: pinned.Manifest, signers: []string{pinned.Signer}, reviews: got.reviews}, nil
}
