package trust

import (
	"slices"

	"github.com/baton/baton/host/internal/storage/store"
)

// Vendor picks the one of a module's signers, listed earliest first, that counts as its vendor. bound is the
// key that holds the module's name, if any does.
//
// Anyone who can push can add a signature, so the name's holder comes before any other key, and of two
// trusted keys the earlier. A revoked key comes before a stranger's, which could otherwise hide it.
func Vendor(market *store.Market, signers []string, bound string) string {
	revoked := func(signer string) bool { return market.Revoked(signer) != "" }
	for _, counts := range []func(string) bool{
		func(signer string) bool { return signer == bound && !revoked(signer) }, market.Trusts, revoked, func(string) bool { return true },
	} {
		if i := slices.IndexFunc(signers, counts); i >= 0 {
			return signers[i]
		}
	}
	return ""
}
