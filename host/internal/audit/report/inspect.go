package report

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
)

// Inspection is what can be told of a plugin without giving it a turn.
type Inspection struct {
	roster.Summary
	// InstalledAs is the installed agent whose grants these are, if there is one.
	InstalledAs string    `json:"installed_as,omitempty"`
	Signature   Signature `json:"signature"`
	// Signatures lists all that came with the module, reviews included.
	Signatures  []Signature          `json:"signatures,omitempty"`
	Examination registry.Examination `json:"examination"`
	// Rights holds each need against the grants, and UnneededGrants those that no need takes up.
	Rights         []Right         `json:"rights"`
	UnneededGrants []registry.Need `json:"unneeded_grants"`
}

// The values of Right.Status.
const (
	Granted    = "granted"
	Narrowed   = "narrowed"
	NotGranted = "not granted"
)

// Right is a need, and what the operator made of it.
type Right struct {
	registry.Need
	Status string `json:"status"`
	// To lists what a narrowed need is left with.
	To []string `json:"to,omitempty"`
	// Unusable says that the module has no import through which to use it.
	Unusable bool `json:"unusable,omitempty"`
}

// Inspect examines a plugin under the grants that it has here: the configuration's, or else
// those agreed to for the installed agent that it is a version of.
func Inspect(subject Subject, cfg *config.Config, market *store.Market) Inspection {
	plugin := subject.Plugin
	installed := installedAs(plugin, market)
	settings, summary := cfg.For(cmp.Or(installed, plugin.Name)), roster.Summarize(plugin)
	summary.Grants = settings.Grants
	if installed != "" && cfg.Agents[installed].Grants == nil {
		summary.Grants = new(market.Agents[installed].Current().Grants)
	}
	inspection := inspect(plugin, summary, settings)
	inspection.InstalledAs, inspection.Signatures = installed, subject.signatures(market)
	inspection.Signature = subject.vendor(market, subject.boundTo(market))
	return inspection
}

// installedAs prefers an agent that serves these very bytes, and then the one of the plugin's name.
func installedAs(plugin *registry.Plugin, market *store.Market) string {
	names := append([]string{plugin.Name}, slices.Sorted(maps.Keys(market.Agents))...)
	for _, fits := range []func(store.Version) bool{
		func(v store.Version) bool { return v.Digest == plugin.Digest },
		func(v store.Version) bool { return v.Plugin == plugin.Name },
	} {
		for _, name := range names {
			if fits(market.Agents[name].Current()) {
				return name
			}
		}
	}
	return ""
}

func inspect(plugin *registry.Plugin, summary roster.Summary, settings config.Agent) Inspection {
	in := Inspection{Summary: summary, Examination: registry.Examine(plugin), Rights: []Right{}}
	grants := cmp.Or(summary.Grants, &config.Grants{})
	granted := registry.DescribeNeeds(abi.Needs{
		Model: grants.Model, KV: grants.KV, HTTP: grants.HTTP, Secrets: slices.Sorted(maps.Keys(grants.Secrets)),
		Context: grants.Context, Tools: grants.Tools, Delegate: grants.Delegate, Attachments: grants.Attachments, Share: grants.Share,
	})
	in.UnneededGrants = slices.Clone(granted)
	for _, need := range in.Examination.Needs {
		right := Right{Need: need, Status: NotGranted, Unusable: slices.Contains(in.Examination.UnusableNeeds, need)}
		for _, grant := range granted {
			if right.takeUp(grant, settings) {
				in.UnneededGrants = slices.DeleteFunc(in.UnneededGrants, func(other registry.Need) bool { return other == grant })
			}
		}
		in.Rights = append(in.Rights, right)
	}
	return in
}

// takeUp widens the right by what a grant gives it, and reports whether that is anything.
func (r *Right) takeUp(grant registry.Need, settings config.Agent) bool {
	whole, part := grant == r.Need, false
	switch {
	case r.Kind != grant.Kind:
	case r.Kind == "attachments":
		whole, part = config.Matches(grant.Value, r.Value), config.Matches(r.Value, grant.Value)
	case r.Kind == "http":
		needed, err := egress.ParsePrefix(roster.FillConfig(r.Value, settings.Config))
		given, grantErr := egress.ParsePrefix(grant.Value)
		if err != nil || grantErr != nil {
			return false
		}
		whole, part = given.Covers(needed), needed.Covers(given)
	}
	if whole {
		r.Status, r.To = Granted, nil
	} else if part && r.Status != Granted {
		r.Status, r.To = Narrowed, append(r.To, grant.Value)
	}
	return whole || part
}

// Difference is what an upgrade changes.
type Difference struct {
	Old     Release          `json:"old"`
	New     Release          `json:"new"`
	Changes registry.Changes `json:"changes"`
	// NewHosts are in the new module's data, and in neither its needs nor the old one's data.
	NewHosts      []string `json:"new_hosts"`
	Downgrade     bool     `json:"downgrade"`
	Widens        bool     `json:"widens"`
	SignerChanged bool     `json:"signer_changed"`
	// SourceDiff is nil if the new module has no source that can be read, and empty if that is as it was.
	SourceDiff []registry.FileChange `json:"source_diff,omitzero"`
}

// Release is one side of a [Difference].
type Release struct {
	Name      string    `json:"name"`
	Version   string    `json:"version"`
	Digest    string    `json:"digest"`
	Signature Signature `json:"signature"`
}

// Diff compares two plugins. A new signature that does not verify is a change of signer, and one that is
// added beside the vendor's is not.
func Diff(from, to Subject, market *store.Market) Difference {
	release := func(s Subject, bound string) Release {
		return Release{s.Name, s.Version, s.Digest, s.vendor(market, bound)}
	}
	d := Difference{Old: release(from, from.boundTo(market)), Changes: registry.Diff(from.Plugin, to.Plugin), NewHosts: []string{}}
	source := registry.DiffSource(from.Plugin, to.Plugin)
	d.Changes, d.SourceDiff = append(d.Changes, source.Changes...), source.Files
	d.New = release(to, d.Old.Signature.Signer)
	d.Widens, d.Downgrade = d.Changes.Widens(), registry.IsDowngrade(from.Version, to.Version)
	d.SignerChanged = d.Old.Signature.Signer != d.New.Signature.Signer || d.New.Signature.Status == Invalid
	known := map[string]bool{}
	for _, found := range registry.Examine(from.Plugin).URLs {
		known[origin(found.Text)] = true
	}
	for _, found := range registry.Examine(to.Plugin).URLs {
		if host := origin(found.Text); !found.Declared && !known[host] {
			known[host], d.NewHosts = true, append(d.NewHosts, host)
		}
	}
	return d
}

// origin is a URL's scheme, host and port, or the text itself if it is no URL.
func origin(text string) string {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" {
		return text
	}
	return strings.ToLower(parsed.Scheme + "://" + parsed.Host)
}
