package roster

import (
	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
)

// Summary is a plugin or an agent as `inspect`, `agents` and the HTTP API report it.
type Summary struct {
	Name        string             `json:"name"`
	Version     string             `json:"version"`
	Digest      string             `json:"digest"`
	Description string             `json:"description,omitempty"`
	Vendor      string             `json:"vendor,omitempty"`
	Mode        string             `json:"mode"`
	Problems    []validate.Finding `json:"problems"`
	Warnings    []validate.Finding `json:"warnings,omitempty"`
	Imports     []string           `json:"imports"`
	Needs       abi.Needs          `json:"needs"`
	Scope       abi.Scope          `json:"scope"`
	Transfers   abi.Transfers      `json:"transfers"`

	// Remote is nil unless the agent runs elsewhere.
	Remote *registry.Remote `json:"remote,omitempty"`
	// The rest is known only of an agent.
	Grants  *config.Grants `json:"grants,omitempty"`
	Demoted bool           `json:"demoted,omitempty"`
	// Source, Signer and SignerName are those of [Origin].
	Source     string `json:"source,omitempty"`
	Signer     string `json:"signer,omitempty"`
	SignerName string `json:"signer_name,omitempty"`
	// ReviewedBy names the trusted keys that have countersigned it.
	ReviewedBy []string `json:"reviewed_by,omitempty"`
	// Checks is the outcome of the conformance check at install, and Skipped what that left out.
	Checks   string             `json:"checks,omitempty"`
	Skipped  []validate.Finding `json:"skipped,omitempty"`
	Disabled bool               `json:"disabled,omitempty"`
	// TrialShare is the percentage of new conversations that another version gets. Only a marketplace's list has it.
	TrialShare int `json:"trial_share,omitempty"`
	// Revoked is set only of an agent that does not serve.
	Revoked *Revocation `json:"revoked,omitempty"`
}

// Revocation says why a module may never run again. Subject is its digest, or the id of the key that signed it.
type Revocation struct {
	Subject string `json:"subject"`
	Reason  string `json:"reason,omitempty"`
	store.Act
}

// RevocationOf returns nil unless a module's digest or signer is revoked.
func RevocationOf(market *store.Market, digest, signer string) *Revocation {
	subject := market.Revoked(digest, signer)
	if subject == "" {
		return nil
	}
	revocation := market.Revocations[subject]
	return &Revocation{Subject: subject, Reason: revocation.Reason, Act: revocation.Act}
}

// The values of [Summary.Checks], which is empty for an agent from the plugins folder.
const (
	ChecksVerified   = "verified"
	ChecksUnverified = "unverified"
	ChecksFailed     = "failed"
)

// Verdict sums up a review as a value of [Summary.Checks].
func Verdict(review store.Review) string {
	switch {
	case len(review.Failed) > 0:
		return ChecksFailed
	case len(review.Skipped) > 0:
		return ChecksUnverified
	}
	return ChecksVerified
}

// Summarize describes a plugin as it declares itself.
func Summarize(plugin *registry.Plugin) Summary {
	agent := Agent{Entry: FromPlugin(plugin)}
	agent.setMode()
	return agent.Summary()
}

// Summary describes the agent as it serves.
func (a *Agent) Summary() Summary {
	summary := Summary{
		Name: a.Name, Version: a.Version, Digest: a.Digest, Description: a.Description(), Vendor: a.Identity.Vendor, Mode: a.Mode,
		Problems: append([]validate.Finding{}, a.Problems...), Warnings: a.Warnings, Imports: append([]string{}, a.Imports...),
		Needs: a.Identity.Needs, Scope: a.Scope, Transfers: a.Transfers, Remote: a.Remote,
	}
	summary.Scope.Topics = append([]abi.Topic{}, a.Scope.Topics...)
	summary.Grants, summary.Demoted = a.Grants, a.Standing.Demoted
	summary.Source, summary.Signer, summary.SignerName = a.Origin.Source, a.Origin.Signer, a.Origin.SignerName
	summary.Disabled, summary.ReviewedBy = a.Disabled, a.Origin.ReviewedBy
	if review := a.Origin.Review; review != nil {
		summary.Checks, summary.Skipped = Verdict(*review), review.Skipped
	}
	return summary
}

// Summaries describes every plugin that is serving.
func (r *Roster) Summaries() []Summary {
	summaries := make([]Summary, len(r.Plugins))
	for i, agent := range r.Plugins {
		summaries[i] = agent.Summary()
	}
	return summaries
}
