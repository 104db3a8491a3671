package market

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/registry"
)

// Right is one thing that a plugin asks for, and the answer.
type Right struct {
	registry.Need
	Granted bool `json:"granted"`
	// Why says why it is withheld, and how to grant it.
	Why string `json:"why,omitempty"`
}

// granter works out what one agent is granted.
type granter struct {
	cfg  *config.Config
	name string
	Choices
	// had is the grants of the version before, and refused spells the needs withheld from any kept one.
	had     config.Grants
	refused []string
}

// decide returns the grants, and the reason for each need that they leave out.
func (g granter) decide(needs abi.Needs) (grants config.Grants, withheld map[registry.Need]string, err error) {
	described := registry.DescribeNeeds(needs)
	if grants.Links, err = g.links(); err != nil {
		return grants, nil, err
	}
	if err := g.check(described, g.beyondNeeds(needs)); err != nil {
		return grants, nil, err
	}
	withheld = map[registry.Need]string{}
	for _, need := range described {
		grant := g.grantFor(need)
		why := g.objection(need, grant)
		if part := g.partOf(need); len(part) > 0 {
			grants, why = join(grants, config.Grants{HTTP: part}), ""
		} else if why == "" {
			grants = join(grants, grant)
		} else if _, named := g.Secrets[need.Value]; named && need.Kind == "secrets" && !covers(g.Deny, need) {
			return grants, nil, invalid("--secret %s: %s", need.Value, why)
		}
		withheld[need] = why
	}
	return grants, withheld, nil
}

// links returns the URLs that the agent may link to: those of before and those granted, less those denied.
func (g granter) links() (links []string, _ error) {
	for _, url := range g.had.Links {
		if !covers(g.Deny, registry.Need{Kind: kindLinks, Value: url}) {
			links = append(links, url)
		}
	}
	for _, choice := range g.Grant {
		if need := parseNeed(choice); need.Kind == kindLinks && !slices.Contains(links, need.Value) {
			if _, err := egress.ParsePrefix(need.Value); err != nil {
				return nil, invalid("--grant %.200q: %v; write links: and a URL, such as links:https://help.example.com/", choice, err)
			}
			links = append(links, need.Value)
		}
	}
	for _, choice := range g.Deny {
		if url, ok := strings.CutPrefix(choice, kindLinks+":"); ok && !slices.Contains(g.had.Links, url) {
			return nil, invalid("--deny %.200q: its grants of links are: %s", choice, cmp.Or(strings.Join(g.had.Links, ", "), "none"))
		}
	}
	return links, nil
}

// beyondNeeds spells the choices that are valid though they name no need: links, and narrower URLs.
func (g granter) beyondNeeds(needs abi.Needs) (valid []string) {
	for _, choice := range slices.Concat(g.Grant, g.Deny) {
		if parseNeed(choice).Kind == kindLinks {
			valid = append(valid, choice)
		}
	}
	for _, need := range needs.HTTP {
		for _, url := range g.under(roster.FillConfig(need, g.cfg.For(g.name).Config)) {
			if !slices.Contains(g.Deny, "http:"+url) {
				valid = append(valid, "http:"+url)
			}
		}
	}
	return valid
}

// partOf returns the narrower URLs that stand in for a need: those granted now, or else those that did before.
func (g granter) partOf(need registry.Need) []string {
	if need.Kind != "http" || slices.Contains(g.Grant, spelling(need)) {
		return nil
	}
	whole := g.grantFor(need)
	if part := g.under(whole.HTTP[0]); part != nil || covers(g.Deny, need) || covers(g.Grant, need) {
		return part
	}
	if !slices.Contains(g.refused, spelling(need)) || includes(g.had, whole) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(g.had.HTTP), func(url string) bool { return !isNarrower(url, whole.HTTP[0]) })
}

// grantFor returns the least grant that meets a need.
func (g granter) grantFor(need registry.Need) config.Grants {
	one := []string{need.Value}
	switch need.Kind {
	case "http":
		return config.Grants{HTTP: []string{roster.FillConfig(need.Value, g.cfg.For(g.name).Config)}}
	case "secrets":
		return config.Grants{Secrets: map[string]string{need.Value: cmp.Or(g.Secrets[need.Value], g.had.Secrets[need.Value])}}
	case "context":
		return config.Grants{Context: one}
	case "tools":
		return config.Grants{Tools: one}
	case "delegate":
		return config.Grants{Delegate: one}
	}
	return config.Grants{Model: need.Kind == "model", KV: need.Kind == "kv"}
}

func (g granter) objection(need registry.Need, grant config.Grants) string {
	byName := slices.Contains(g.Grant, spelling(need))
	switch {
	case covers(g.Deny, need) && !byName:
		return "you denied it"
	case need.Kind == "secrets" && grant.Secrets[need.Value] == "":
		return "name one of your secrets for it, with --secret " + need.Value + "=NAME"
	case need.Kind == "http" && strings.Contains(grant.HTTP[0], "{{config:"):
		return "that setting is missing from agents." + g.name + ".config"
	}
	if err := g.cfg.CheckGrants(grant); err != nil {
		return err.Error()
	}
	switch {
	case byName, need.Kind == "secrets", includes(g.had, grant):
		return ""
	case need.Kind == "http" && grant.HTTP[0] == need.Value && prefixOf(need.Value).Internal():
		return "that address is inside your network; allow it with --grant " + spelling(need)
	case g.withheldBefore(need) && !covers(g.Grant, need):
		return "it was withheld before; allow it with --grant " + spelling(need)
	}
	return ""
}

// withheldBefore also knows a URL that was withheld in other words, so that no upgrade gets it by
// asking for a little more or less.
func (g granter) withheldBefore(need registry.Need) bool {
	return slices.ContainsFunc(g.refused, func(spelt string) bool {
		earlier := parseNeed(spelt)
		a, b := prefixOf(earlier.Value), prefixOf(need.Value)
		same := spelt == spelling(need) || earlier.Kind == "http" && need.Kind == "http" && (a.Covers(b) || b.Covers(a))
		return same && !includes(g.had, g.grantFor(earlier))
	})
}

// leftOut spells the needs, of now and before, that grants do not meet. It is stored, so that a denial
// outlasts a version that is revoked, rolled back, or does not ask.
func (g granter) leftOut(needs abi.Needs, grants config.Grants) (out []string) {
	all := slices.Clone(g.refused)
	for _, need := range registry.DescribeNeeds(needs) {
		all = append(all, spelling(need))
	}
	slices.Sort(all)
	for _, spelt := range slices.Compact(all) {
		// A secret is granted only by name, so there is nothing to remember of one.
		if need := parseNeed(spelt); need.Kind != "secrets" && !includes(grants, g.grantFor(need)) {
			out = append(out, spelt)
		}
	}
	return out
}

// prefixOf returns the zero prefix, which covers nothing, for what is no URL.
func prefixOf(url string) egress.Prefix {
	prefix, _ := egress.ParsePrefix(url)
	return prefix
}

func join(a, b config.Grants) config.Grants {
	secrets := a.Secrets
	if len(b.Secrets) > 0 {
		secrets = maps.Clone(b.Secrets)
		maps.Copy(secrets, a.Secrets)
	}
	return config.Grants{
		Model: a.Model || b.Model, KV: a.KV || b.KV, Secrets: secrets, HTTP: union(a.HTTP, b.HTTP), Links: union(a.Links, b.Links),
		Context: append(a.Context, b.Context...), Tools: append(a.Tools, b.Tools...), Delegate: append(a.Delegate, b.Delegate...),
	}
}

func union(a, b []string) []string {
	return append(a, slices.DeleteFunc(slices.Clone(b), func(item string) bool { return slices.Contains(a, item) })...)
}

// includes reports whether outer allows everything that inner does.
func includes(outer, inner config.Grants) bool {
	subset := func(outer, inner []string) bool {
		return !slices.ContainsFunc(inner, func(item string) bool { return !slices.Contains(outer, item) })
	}
	under := func(outer, inner []string) bool {
		return !slices.ContainsFunc(inner, func(url string) bool {
			return !slices.ContainsFunc(outer, func(granted string) bool { return prefixOf(granted).Covers(prefixOf(url)) })
		})
	}
	if !under(outer.HTTP, inner.HTTP) || !under(slices.Concat(outer.HTTP, outer.Links), inner.Links) {
		return false
	}
	for name, secret := range inner.Secrets {
		if outer.Secrets[name] != secret || secret == "" {
			return false
		}
	}
	return (outer.Model || !inner.Model) && (outer.KV || !inner.KV) &&
		subset(outer.Context, inner.Context) && subset(outer.Tools, inner.Tools) && subset(outer.Delegate, inner.Delegate)
}

// rights answers each need by the grants that will be in force, which the configuration's replace.
func (g granter) rights(needs abi.Needs, grants config.Grants, withheld map[registry.Need]string) []Right {
	own := g.cfg.Agents[g.name].Grants
	if own != nil {
		grants = *own
	}
	rights := []Right{}
	for _, need := range registry.DescribeNeeds(needs) {
		right := Right{Need: need, Granted: includes(grants, g.grantFor(need))}
		switch need.Kind {
		case "secrets":
			secret := grants.Secrets[need.Value]
			if right.Granted = secret != ""; right.Granted {
				right.Words += " (your " + secret + ", sent only to " + g.cfg.Secrets[secret].For + ")"
			}
		case "http":
			part := slices.DeleteFunc(slices.Clone(grants.HTTP), func(url string) bool { return !isNarrower(url, g.grantFor(need).HTTP[0]) })
			if !right.Granted && len(part) > 0 {
				right.Granted, right.Words = true, right.Words+" (only under "+strings.Join(part, " and ")+")"
			}
		}
		if !right.Granted {
			if right.Why = cmp.Or(withheld[need], "it is not among its grants"); own != nil {
				right.Why = "it is not under agents." + g.name + ".grants"
			}
		}
		rights = append(rights, right)
	}
	return rights
}
