package store

import (
	"time"

	"github.com/baton/baton/registry/signing"
)

// Act is who did something to the marketplace, and when.
type Act struct {
	By string    `json:"by,omitempty"`
	At time.Time `json:"at,omitzero"`
}

// ActBy is an act of this moment.
func ActBy(who string) Act { return Act{By: who, At: now()} }

// TrustedKey is a vendor's public key, under the operator's name for it.
type TrustedKey struct {
	Name string
	// Key is a raw Ed25519 public key.
	Key []byte
	Act
}

// Revocation bars a key or a module for good.
type Revocation struct {
	Reason string
	Act
}

// Binding says whose an agent's name is.
type Binding struct {
	// Signer is the key that may publish under the name. It is empty when any may.
	Signer string
	// Epoch grows when the name passes to a stranger. What an agent keeps belongs to one epoch.
	Epoch int
}

// Trusts reports whether the key of that id is trusted.
func (m *Market) Trusts(signer string) bool {
	_, trusted := m.Keys[signer]
	return trusted
}

// Revoked returns the first of the digests and key ids that is revoked, or "".
func (m *Market) Revoked(subjects ...string) string {
	for _, subject := range subjects {
		if _, revoked := m.Revocations[subject]; revoked {
			return subject
		}
	}
	return ""
}

var (
	keyTable = keyedTable[TrustedKey]{"trusted_keys", "id", "name, public_key, actor, at",
		func(k *TrustedKey) []any { return []any{&k.Name, &k.Key, &k.By, &k.At} }}
	revocationTable = keyedTable[Revocation]{"revocations", "subject", "reason, actor, at",
		func(r *Revocation) []any { return []any{&r.Reason, &r.By, &r.At} }}
	bindingTable = keyedTable[Binding]{"name_bindings", "name", "signer, tenure",
		func(b *Binding) []any { return []any{&b.Signer, &b.Epoch} }}
	tagTable = keyedTable[string]{"seen_tags", "reference", "manifest",
		func(manifest *string) []any { return []any{manifest} }}
	reviewTable = keyedTable[signing.Set]{"reviews", "digest", "signatures",
		func(reviews *signing.Set) []any { return []any{asJSON{reviews}} }}
	disabledTable = keyedTable[Act]{"disabled_agents", "name", "actor, at",
		func(a *Act) []any { return []any{&a.By, &a.At} }}
)
