package trust

import (
	"fmt"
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
