package trust

import (
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestJudge(t *testing.T) {
	market := &store.Market{
		Keys: map[string]store.TrustedKey{"acme": {}, "rival": {}, "leaked": {}}, Bindings: map[string]store.Binding{"billing": {Signer: "acme"}},
		Revocations: map[string]store.Revocation{"bad": {}, "leaked": {}},
	}
	for module, want := range map[Module]Verdict{
		{Signer: "acme", Name: "billing"}:             Allowed,
		{Signer: "rival", Name: "other"}:              Allowed,
		{Waived: true}:                                Allowed,
		{Digest: "bad", Signer: "acme", Waived: true}: ModuleRevoked,
		{Signer: "leaked", Waived: true}:              KeyRevoked,
		{}:                                            Unsigned,
		{Signer: "stranger"}:                          Untrusted,
		{Signer: "rival", Name: "billing"}:            NameBound,
		{Waived: true, Name: "billing"}:               NameBound,
	} {
		must.Equal(t, Judge(market, module), want, fmt.Sprint(module))
	}
}

func TestVendor(t *testing.T) {
	market := &store.Market{Keys: map[string]store.TrustedKey{"acme": {}, "rival": {}}, Revocations: map[string]store.Revocation{"leaked": {}}}
	for _, c := range []struct{ signers, bound, want string }{
		{"", "acme", ""},
		{"rival acme", "", "rival"},
		{"acme rival", "", "acme"},
		{"rival acme", "acme", "acme"},
		{"stranger nobody", "", "stranger"},
		{"stranger leaked acme", "", "acme"},
		{"stranger leaked", "", "leaked"},
		{"leaked acme stranger", "stranger", "stranger"},
		{"leaked acme", "leaked", "acme"},
	} {
		must.Equal(t, Vendor(market, strings.Fields(c.signers), c.bound), c.want, fmt.Sprint(c))
	}
}
