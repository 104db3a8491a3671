package trust

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry/signing"
)

// ErrUnreviewed means that no key under require_review has countersigned a module.
var ErrUnreviewed = errors.New("it has no review")

// Reviews returns a module's reviews by trusted keys: the latest of each, among those that the market keeps
// and those that came with it.
func Reviews(market *store.Market, digest string, brought signing.Set) signing.Set {
	return slices.DeleteFunc(market.Reviews[digest].With(brought...), func(review signing.Signature) bool { return !market.Trusts(review.KeyID()) })
}

// Required returns those of [Reviews] whose keys have one of the names. If there are names and no such
// review, the error matches [ErrUnreviewed].
func Required(market *store.Market, names []string, digest string, brought signing.Set) (signing.Set, error) {
	if len(names) == 0 {
		return nil, nil
	}
	reviews := slices.DeleteFunc(Reviews(market, digest, brought), func(review signing.Signature) bool {
		return !slices.Contains(names, market.Keys[review.KeyID()].Name)
	})
	if len(reviews) > 0 {
		return reviews, nil
	}
	err := fmt.Errorf("%w by %s, which require_review asks for", ErrUnreviewed, strings.Join(names, " or "))
	if unknown := UnknownNames(market, names); len(unknown) == len(names) {
		return nil, fmt.Errorf("%w, and no trusted key has such a name; run `baton trust add FILE --name %s`", err, unknown[0])
	}
	if others := market.Reviews[digest].With(brought...); len(others) > 0 {
		err = fmt.Errorf("%w (the one by %s does not count)", err, describeKey(market, others[0].KeyID()))
	}
	return nil, fmt.Errorf("%w; have it countersigned with `baton sign --review`", err)
}

func describeKey(market *store.Market, id string) string {
	switch {
	case market.Trusts(id):
		return market.Keys[id].Name
	case market.Revoked(id) != "":
		return "the revoked key " + signing.ShortID(id)
	}
	return "the untrusted key " + signing.ShortID(id)
}

// UnknownNames returns the names that no trusted key has.
func UnknownNames(market *store.Market, names []string) []string {
	keys := slices.Collect(maps.Values(market.Keys))
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(keys, func(key store.TrustedKey) bool { return key.Name == name })
	})
}
