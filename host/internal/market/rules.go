package market

import (
	"cmp"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/baton/baton/host/internal/agents/trust"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/signing"
)

// The rules here read a market and nothing else. They run when a plan is made, and again in the
// transaction that applies it, since an operator may take minutes to consent.

// checkTrust words the verdict on a module that comes from source.
func checkTrust(market *store.Market, source string, m trust.Module) error {
	why := ""
	if reason := market.Revocations[market.Revoked(m.Digest, m.Signer)].Reason; reason != "" {
		why = " (" + reason + ")"
	}
	switch trust.Judge(market, m) {
	case trust.ModuleRevoked:
		return refuse(CodeRevoked, "the module %s is revoked%s; choose another version", m.Digest, why)
	case trust.KeyRevoked:
		return refuse(CodeKeyRevoked, "it is signed by %s, which is revoked%s; ask the vendor for a version signed by a new key", m.Signer, why)
	case trust.Unsigned:
		return refuse(CodeUnsigned, "%s is not signed; ask the vendor to sign it, or install it with --allow-untrusted", source)
	case trust.Untrusted:
		return refuse(CodeUntrusted, "%s is signed by the untrusted key %s; get the vendor's public key and run `baton trust add`, "+
			"or install it with --allow-untrusted", source, m.Signer)
	case trust.NameBound:
		return refuse(CodeNameTaken, "the name %s is bound to %s, and this plugin is %s; install it under another name with --as, "+
			"or pass --new-signer if the vendor has changed its key", m.Name, keyLabel(market, market.Bindings[m.Name].Signer), signedBy(market, m.Signer))
	}
	return nil
}

func checkTag(market *store.Market, tag, manifest string) error {
	if seen := market.Tags[tag]; seen != "" && seen != manifest {
		return refuse(CodeTagMoved, "the tag has moved: %s named %s when it was last taken, and now names %s; "+
			"ask the vendor why, and pass --allow-moved-tag to take what it names now", tag, seen, manifest)
	}
	return nil
}

// checkOrder refuses a version that is older, or cannot be shown not to be.
func checkOrder(name string, versions store.Versions, next store.Version) error {
	current := versions.Current()
	if current.Digest == next.Digest {
		return nil
	}
	was, _ := semver.NewVersion(current.Version)
	is, _ := semver.NewVersion(next.Version)
	replaced := slices.ContainsFunc(versions, func(v store.Version) bool { return v.Digest == next.Digest && v.Serial < current.Serial })
	if registry.IsDowngrade(current.Version, next.Version) || was != nil && is == nil || replaced && (was == nil || is.Equal(was)) {
		return refuse(CodeDowngrade, "%s is at %s, and %s is not a later version; pass --allow-downgrade if you mean it, or use `baton rollback`",
			name, label(current), label(next))
	}
	return nil
}

// unmoved refuses a change that was worked out for another version than the current one.
func unmoved(market *store.Market, name string, expected store.Version) error {
	if current := market.Agents[name].Current(); current.Serial != expected.Serial || !current.At.Equal(expected.At) {
		return conflict(name)
	}
	return nil
}

func conflict(what string) error {
	return refuse(CodeConflict, "someone else changed %s meanwhile; look at it with `baton agents`, and try again", what)
}

// label names a version in a sentence.
func label(version store.Version) string {
	return cmp.Or(version.Version, ShortDigest(version.Digest))
}

func keyLabel(market *store.Market, id string) string {
	if key, trusted := market.Keys[id]; trusted {
		return "the key " + key.Name + " (" + signing.ShortID(id) + ")"
	}
	return "the key " + signing.ShortID(id)
}

func signedBy(market *store.Market, signer string) string {
	if signer == "" {
		return "unsigned"
	}
	return "signed by " + keyLabel(market, signer)
}
