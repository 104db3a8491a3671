package market

import (
	"maps"
	"slices"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
)

// grantsToCarry returns the grants from which a plan begins. A trial leaves the current version as it is, so the operator's
// last word may be with a version that is on trial, or was withdrawn from one.
func (m *Market) grantsToCarry(market *store.Market, p *Plan) config.Grants {
	versions, tried := market.Agents[p.Name], market.OnTrial(p.Name)
	switch {
	case len(versions) == 0:
	case tried.Digest == p.To.Digest:
		return tried.Grants
	case tried.Serial != 0 || versions[len(versions)-1].Withdrawn != "":
		left, _ := granter{cfg: m.cfg, name: p.Name}.withoutDenied(p.From, versions[len(versions)-1])
		return left.Grants
	}
	return p.From.Grants
}

// withoutDenied returns a version without the grants that were withheld from a later one, and spells those.
func (g granter) withoutDenied(earlier, later store.Version) (_ store.Version, denied []string) {
	if later.Serial <= earlier.Serial {
		return earlier, nil
	}
	g.had = earlier.Grants
	var kept config.Grants
	for _, granted := range spellGrants(earlier.Grants) {
		grant := g.grantFor(granted)
		if includes(later.Grants, grant) || !g.isAmong(later.Withheld, granted) {
			kept = join(kept, grant)
			continue
		}
		denied = append(denied, spelling(granted))
		for _, part := range narrower(later.Grants, granted.Kind, granted.Value) {
			kept = join(kept, g.grantFor(registry.Need{Kind: granted.Kind, Value: part}))
		}
	}
	// Links pass from each version to the next, so only a denial drops one.
	for _, url := range earlier.Grants.Links {
		if slices.Contains(later.Grants.Links, url) {
			kept.Links = append(kept.Links, url)
		} else {
			denied = append(denied, kindLinks+":"+url)
		}
	}
	if denied != nil {
		earlier.Grants = kept
	}
	return earlier, denied
}

// isAmong reports whether a grant gives any part of one of the needs that are spelt.
func (g granter) isAmong(needs []string, granted registry.Need) bool {
	return slices.ContainsFunc(needs, func(spelt string) bool {
		need := parseNeed(spelt)
		value := g.valueOf(need)
		return need.Kind == granted.Kind && (value == granted.Value || liesUnder(need.Kind, value, granted.Value) || liesUnder(need.Kind, granted.Value, value))
	})
}

// spellGrants lists grants, other than links, as the needs that they meet.
func spellGrants(grants config.Grants) (needs []registry.Need) {
	add := func(kind string, values ...string) {
		for _, value := range values {
			needs = append(needs, registry.Need{Kind: kind, Value: value})
		}
	}
	if grants.Model {
		add("model", "")
	}
	if grants.KV {
		add("kv", "")
	}
	add("http", grants.HTTP...)
	add("secrets", slices.Sorted(maps.Keys(grants.Secrets))...)
	add("context", grants.Context...)
	add("tools", grants.Tools...)
	add("delegate", grants.Delegate...)
	add(kindAttachments, grants.Attachments...)
	add("share", grants.Share...)
	return needs
}
