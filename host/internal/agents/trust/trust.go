// Package trust decides whether a module may run in a marketplace. Installing and loading both ask
// here, and each words the verdict for its own reader.
package trust

import "github.com/baton/baton/host/internal/storage/store"

// Module is what is known of a module before it is compiled.
type Module struct {
	// Signer is the id of the key that signed it, or empty.
	Digest, Signer string
	// Waived lets it run without a trusted signature.
	Waived bool
	// Name, unless empty, is a name that it claims.
	Name string
}

// Verdict is Allowed, or the first reason why a module is not.
type Verdict int

// The verdicts, in the order in which they are tried.
const (
	Allowed Verdict = iota
	ModuleRevoked
	KeyRevoked
	Unsigned
	Untrusted
	// NameBound is a name that belongs to another key.
	NameBound
)

// Judge holds a module to the marketplace's revocations, trusted keys and bound names.
func Judge(market *store.Market, m Module) Verdict {
	bound := market.Bindings[m.Name].Signer
	switch {
	case market.Revoked(m.Digest) != "":
		return ModuleRevoked
	case market.Revoked(m.Signer) != "":
		return KeyRevoked
	case !m.Waived && m.Signer == "":
		return Unsigned
	case !m.Waived && !market.Trusts(m.Signer):
		return Untrusted
	case bound != "" && bound != m.Signer:
		return NameBound
	}
	return Allowed
}
