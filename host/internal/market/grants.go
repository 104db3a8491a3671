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
	if err := g.check(described, g.beyondNeeds(described)); err != nil {
		return grants, nil, err
	}
	withheld = map[registry.Need]string{}
	for _, need := range described {
		grant := g.grantFor(need)
		why := g.objection(need, grant)
		if part := g.partOf(need); len(part) > 0 {
			why = ""
			for _, value := range part {
				grants = join(grants, g.grantFor(registry.Need{Kind: need.Kind, Value: value}))
			}
		} else if why == "" {
			grants = join(grants, grant)
		} else if _, named := g.Secrets[need.Value]; named && need.Kind == "secrets" && !covers(g.Deny, need) {
			return grants, nil, invalid("--secret %s: %s", need.Value, why)
		}
		withheld[need] = why
	}
	for _, choice := range g.Deny {
		// One need can cover another, and a grant can make no exception.
		if denied := parseNeed(choice); denied.Kind == kindAttachments && denied.Value != "" && !slices.Contains(g.Grant, choice) && includes(grants, g.grantFor(denied)) {
			return grants, nil, invalid("--deny %.200q: a wider type would still be granted; deny that too, and name the types to allow with --grant attachments:TYPE", choice)
		}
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

// beyondNeeds spells the choices that are valid though they name no need: links, and narrower URLs and types.
func (g granter) beyondNeeds(needs []registry.Need) (valid []string) {
	for _, choice := range slices.Concat(g.Grant, g.Deny) {
		if parseNeed(choice).Kind == kindLinks {
			valid = append(valid, choice)
		}
	}
	for _, need := range needs {
		for _, part := range g.under(need.Kind, g.valueOf(need)) {
			if choice := need.Kind + ":" + part; !slices.Contains(g.Deny, choice) {
				valid = append(valid, choice)
			}
		}
	}
	return valid
}

// partOf returns the narrower URLs or types that stand in for a need: those granted now, or else those that did before.
func (g granter) partOf(need registry.Need) []string {
	if slices.Contains(g.Grant, spelling(need)) {
		return nil
	}
	if part := g.under(need.Kind, g.valueOf(need)); part != nil || covers(g.Deny, need) || covers(g.Grant, need) {
		return part
	}
	if !slices.Contains(g.refused, spelling(need)) || includes(g.had, g.grantFor(need)) {
		return nil
	}
	return narrower(g.had, need.Kind, g.valueOf(need))
}

// valueOf is a need's value, with any setting that it names filled in.
func (g granter) valueOf(need registry.Need) string {
	return roster.FillConfig(need.Value, g.cfg.For(g.name).Config)
}

// grantFor returns the least grant that meets a need.
func (g granter) grantFor(need registry.Need) config.Grants {
	one := []string{need.Value}
	switch need.Kind {
	case "http":
		return config.Grants{HTTP: []string{g.valueOf(need)}}
	case "secrets":
		return config.Grants{Secrets: map[string]string{need.Value: cmp.Or(g.Secrets[need.Value], g.had.Secrets[need.Value])}}
	case "context":
		return config.Grants{Context: one}
	case "tools":
		return config.Grants{Tools: one}
	case "delegate":
		return config.Grants{Delegate: one}
	case kindAttachments:
		return config.Grants{Attachments: one}
	case "share":
		return config.Grants{Share: one}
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

// withheldBefore also knows a URL or a type that was withheld in other words, so that no upgrade gets it by
// asking for a little more or less.
func (g granter) withheldBefore(need registry.Need) bool {
	return slices.ContainsFunc(g.refused, func(spelt string) bool {
		earlier := parseNeed(spelt)
		overlaps := liesUnder(need.Kind, need.Value, earlier.Value) || liesUnder(need.Kind, earlier.Value, need.Value)
		same := spelt == spelling(need) || earlier.Kind == need.Kind && overlaps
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
		need := parseNeed(spelt)
		left := !includes(grants, g.grantFor(need))
		if need.Kind == "secrets" {
			// One is granted only by name, so only its loss is worth remembering, for a rollback.
			left = grants.Secrets[need.Value] == "" && (g.had.Secrets[need.Value] != "" || slices.Contains(g.refused, spelt))
		}
		if left {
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
		Attachments: union(a.Attachments, b.Attachments), Share: append(a.Share, b.Share...),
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
	if slices.ContainsFunc(inner.Attachments, func(kind string) bool { return !config.MediaTypes(outer.Attachments).Cover(kind) }) {
		return false
	}
	for name, secret := range inner.Secrets {
		if outer.Secrets[name] != secret || secret == "" {
			return false
		}
	}
	return (outer.Model || !inner.Model) && (outer.KV || !inner.KV) && subset(outer.Share, inner.Share) &&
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
		case "http", kindAttachments:
			only := map[string]string{"http": " (only under ", kindAttachments: " (only "}[need.Kind]
			if part := narrower(grants, need.Kind, g.valueOf(need)); !right.Granted && len(part) > 0 {
				right.Granted, right.Words = true, right.Words+only+strings.Join(part, " and ")+")"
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
