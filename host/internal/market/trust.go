package market

import (
	"context"
	"crypto/ed25519"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry/signing"
)

// maxReason is the longest reason for a revocation, in bytes.
const maxReason = 500

var (
	keyNameSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	keyIDSyntax   = regexp.MustCompile(`^ed25519:[0-9a-f]{64}$`)
	digestSyntax  = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
)

// Trust accepts plugins signed by key, which the operator calls name. It renames a key that is
// trusted already.
func (a *Admin) Trust(ctx context.Context, key ed25519.PublicKey, name, by string) error {
	if !keyNameSyntax.MatchString(name) {
		return invalid("%.80q cannot name a key: give --name up to 64 letters, digits, dots, hyphens and underscores", name)
	}
	id := signing.KeyID(key)
	return a.change(ctx, nil, func(market *store.Market) ([]trail.Event, error) {
		if market.Revoked(id) != "" {
			return nil, refuse(CodeKeyRevoked, "%s is revoked, which is final; ask the vendor for a new key", id)
		}
		for other, trusted := range market.Keys {
			if trusted.Name == name && other != id {
				return nil, refuse(CodeNameTaken, "another key is called %s; give this one its own --name", name)
			}
		}
		return trustKey(market, key, name, by), nil
	})
}

func trustKey(market *store.Market, key ed25519.PublicKey, name, by string) []trail.Event {
	id := signing.KeyID(key)
	if market.Keys[id].Name == name {
		return nil
	}
	market.Keys[id] = store.TrustedKey{Name: name, Key: key, Act: store.ActBy(by)}
	return event("", record.Change{Action: "trust", By: by}, map[string]string{"key": id, "name": name})
}

// Barred is a key or a digest that was just distrusted or revoked.
type Barred struct {
	Subject string `json:"subject"`
	// Agents are the installed ones whose current version has that signer or digest.
	Agents []string `json:"agents"`
	// Reviewed are those that may have depended on the key's review, since require_review names it.
	Reviewed []string `json:"reviewed,omitempty"`
}

func (a *Admin) barring(market *store.Market, subject string) Barred {
	barred := Barred{Subject: subject, Agents: agentsOf(market, subject)}
	if market.Trusts(subject) && slices.Contains(a.cfg.RequireReview, market.Keys[subject].Name) {
		barred.Reviewed = reviewedBy(market, subject)
	}
	return barred
}

// Distrust stops accepting a key, named as for [Admin.Revoke]. What it signed goes on serving,
// unless signatures are required.
func (a *Admin) Distrust(ctx context.Context, key, by string) (barred Barred, err error) {
	err = a.change(ctx, nil, func(market *store.Market) ([]trail.Event, error) {
		id, err := findKey(market, key)
		if err != nil {
			return nil, err
		}
		if !market.Trusts(id) {
			return nil, unknown("%s is not trusted; `baton trust list` shows the keys that are", id)
		}
		barred = a.barring(market, id)
		return distrustKey(market, id, by), nil
	})
	return barred, err
}

func distrustKey(market *store.Market, id, by string) []trail.Event {
	delete(market.Keys, id)
	return event("", record.Change{Action: "distrust", By: by}, map[string]string{"key": id})
}

// Revoke bars a module's digest or a key for good, and stops the agents that have it. A key is named
// by the operator's name for it, by its id, or by the start of the id of one that is in use here.
func (a *Admin) Revoke(ctx context.Context, subject, reason, by string) (barred Barred, err error) {
	if len(reason) > maxReason {
		return barred, invalid("a reason may have %d bytes", maxReason)
	}
	if strings.HasPrefix(subject, "sha256:") && !digestSyntax.MatchString(subject) {
		return barred, invalid("%.80q is not a whole digest: write sha256: and 64 hex digits, as `baton agents NAME` prints", subject)
	}
	err = a.change(ctx, nil, func(market *store.Market) (_ []trail.Event, err error) {
		if !digestSyntax.MatchString(subject) {
			if subject, err = findKey(market, subject); err != nil {
				return nil, err
			}
		}
		barred = a.barring(market, subject)
		return revoke(market, subject, reason, by), nil
	})
	return barred, err
}

func revoke(market *store.Market, subject, reason, by string) []trail.Event {
	if market.Revoked(subject) != "" {
		return nil
	}
	delete(market.Keys, subject)
	market.Revocations[subject] = store.Revocation{Reason: reason, Act: store.ActBy(by)}
	return event("", record.Change{Action: "revoke", By: by, Reason: reason}, map[string]string{"subject": subject})
}

// Release frees the name of an agent that is not installed, for any key to publish under. Whoever
// has it next reads nothing that was kept under it.
func (a *Admin) Release(ctx context.Context, name, by string) error {
	return a.change(ctx, nil, func(market *store.Market) ([]trail.Event, error) {
		binding := market.Bindings[name]
		if market.Agents[name] != nil {
			return nil, refuse(CodeNameTaken, "%s is installed; remove it first, or move it to its vendor's new key with `baton upgrade --new-signer`", name)
		}
		if binding.Signer == "" {
			return nil, unknown("the name %.60q is bound to no key; `baton trust list` shows those that are", name)
		}
		market.Bindings[name] = store.Binding{Epoch: binding.Epoch + 1}
		return event(name, record.Change{Action: "release", By: by}, map[string]string{"key": binding.Signer}), nil
	})
}

func findKey(market *store.Market, key string) (string, error) {
	if keyIDSyntax.MatchString(key) {
		return key, nil
	}
	var found []string
	for _, known := range keysOf(market) {
		if key != "" && known.Name == key || len(key) >= len("ed25519:")+8 && strings.HasPrefix(known.ID, key) {
			found = append(found, known.ID)
		}
	}
	if len(found) != 1 {
		return "", unknown("%.80q names no one key; give its name or id from `baton trust list`, or its .pub file", key)
	}
	return found[0], nil
}

func agentsOf(market *store.Market, subject string) []string {
	names := []string{}
	for _, name := range slices.Sorted(maps.Keys(market.Agents)) {
		if version := market.Agents[name].Current(); version.Digest == subject || version.Signer == subject {
			names = append(names, name)
		}
	}
	return names
}

// The values of [Standing.Status].
const (
	Trusted   = "trusted"
	Untrusted = "untrusted"
	Revoked   = "revoked"
)

// Standing is what the operators make of a key, or of a revoked digest.
type Standing struct {
	ID     string `json:"id"`
	Name   string `json:"name,omitempty"`
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
	// Names are the agents' names that are bound to the key.
	Names []string `json:"names"`
	store.Act
}

// Keys lists the keys that are trusted, revoked or hold a name, and the revoked digests.
func (a *Admin) Keys(ctx context.Context) ([]Standing, error) {
	market, err := a.store.Market(ctx)
	if err != nil {
		return nil, err
	}
	return keysOf(market), nil
}

func keysOf(market *store.Market) []Standing {
	bound := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(market.Bindings)) {
		if signer := market.Bindings[name].Signer; signer != "" {
			bound[signer] = append(bound[signer], name)
		}
	}
	all := []Standing{}
	for _, id := range keysIn(bound, market.Keys, market.Revocations) {
		standing := Standing{ID: id, Status: Untrusted, Names: append([]string{}, bound[id]...)}
		if revocation, revoked := market.Revocations[id]; revoked {
			standing.Status, standing.Reason, standing.Act = Revoked, revocation.Reason, revocation.Act
		} else if key, trusted := market.Keys[id]; trusted {
			standing.Status, standing.Name, standing.Act = Trusted, key.Name, key.Act
		}
		all = append(all, standing)
	}
	return all
}

// keysIn lists the keys of three maps, sorted and each once.
func keysIn[A, B, C any](a map[string]A, b map[string]B, c map[string]C) []string {
	keys := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)), slices.Collect(maps.Keys(c)))
	slices.Sort(keys)
	return slices.Compact(keys)
}
