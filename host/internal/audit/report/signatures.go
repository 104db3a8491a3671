package report

import (
	"cmp"

	"github.com/baton/baton/host/internal/agents/trust"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/signing"
)

// Subject is a plugin with the signatures that came with it.
type Subject struct {
	*registry.Plugin
	signing.Found
}

// The values of Signature.Status.
const (
	Signed   = "signed"
	Reviewed = "reviewed"
	Unsigned = "unsigned"
	Invalid  = "invalid"
	// Unknown is for a module whose file is gone.
	Unknown = "unknown"
)

// Signature says which key signed a module.
type Signature struct {
	Status  string `json:"status"`
	Signer  string `json:"signer,omitempty"`
	Problem string `json:"problem,omitempty"`

	// The rest is only in Inspection.Signatures. SignerName is empty unless the key is trusted.
	SignerName string          `json:"signer_name,omitempty"`
	Revoked    bool            `json:"revoked,omitempty"`
	Review     *signing.Review `json:"review,omitempty"`
}

// String is the signer's id, or why there is none.
func (s Signature) String() string {
	if s.Status == Invalid {
		return "INVALID: " + s.Problem
	}
	return cmp.Or(s.Signer, s.Status)
}

// boundTo returns the key that holds the plugin's name here, if any does.
func (s Subject) boundTo(market *store.Market) string {
	return market.Bindings[cmp.Or(installedAs(s.Plugin, market), s.Name)].Signer
}

// vendor returns the signature that counts.
func (s Subject) vendor(market *store.Market, bound string) Signature {
	if err := s.Damage(); err != nil {
		return Signature{Status: Invalid, Problem: err.Error()}
	}
	return signedBy(trust.Vendor(market, s.Signatures.Signers(), bound))
}

func (s Subject) signatures(market *store.Market) (all []Signature) {
	for _, signature := range s.Signatures {
		id := signature.KeyID()
		listed := Signature{Status: Signed, Signer: id, SignerName: market.Keys[id].Name, Revoked: market.Revoked(id) != "", Review: signature.Review}
		if listed.Review != nil {
			listed.Status = Reviewed
		}
		all = append(all, listed)
	}
	for _, err := range s.Rejected {
		all = append(all, Signature{Status: Invalid, Problem: err.Error()})
	}
	return all
}
