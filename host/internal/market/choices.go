package market

import (
	"cmp"
	"slices"
	"strings"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/registry"
)

// Choices are the operator's say on grants. Without any, a plugin gets what it asks for, except
// secrets and internal addresses, which are granted only by name.
type Choices struct {
	// Grant and Deny hold a kind of need, such as "http", or one need, such as "context:customer_id". Grant may
	// also hold a URL or a media type under one that the plugin asks for, which it then gets in its place, and
	// "links:" with a URL.
	Grant, Deny []string
	// Secrets maps the plugin's name for a secret to the operator's.
	Secrets map[string]string
}

// kindLinks is the kind of grant for which a plugin declares no need.
const kindLinks = "links"

// kindAttachments, like "http", is a kind of need of which a part can be granted.
const kindAttachments = "attachments"

// under returns the values in Grant that lie under one of that kind, and are narrower.
func (c Choices) under(kind, whole string) (parts []string) {
	for _, choice := range c.Grant {
		if need := parseNeed(choice); need.Kind == kind && isNarrower(kind, need.Value, whole) {
			parts = append(parts, need.Value)
		}
	}
	return parts
}

// liesUnder reports whether one URL or media type includes another.
func liesUnder(kind, part, whole string) bool {
	if kind == kindAttachments {
		return validate.MediaRange(part) == nil && config.Matches(whole, part)
	}
	return kind == "http" && prefixOf(whole).Covers(prefixOf(part))
}

func isNarrower(kind, part, whole string) bool {
	return liesUnder(kind, part, whole) && !liesUnder(kind, whole, part)
}

// narrower returns those of the grants that meet only a part of a need.
func narrower(grants config.Grants, kind, whole string) []string {
	values := map[string][]string{"http": grants.HTTP, kindAttachments: grants.Attachments}[kind]
	return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !isNarrower(kind, value, whole) })
}

func spelling(need registry.Need) string { return strings.TrimSuffix(need.Kind+":"+need.Value, ":") }

func parseNeed(spelt string) registry.Need {
	kind, value, _ := strings.Cut(spelt, ":")
	return registry.Need{Kind: kind, Value: value}
}

func covers(choices []string, need registry.Need) bool {
	return slices.Contains(choices, need.Kind) || slices.Contains(choices, spelling(need))
}

// check refuses a choice that would grant nothing, or deny nothing because it is misspelt. more spells
// what may be chosen beside the needs.
func (c Choices) check(needs []registry.Need, more []string) error {
	asked := []string{}
	for _, need := range needs {
		asked = append(asked, spelling(need))
	}
	wanted := slices.Concat(c.Grant, c.Deny)
	for name := range c.Secrets {
		wanted = append(wanted, "secrets:"+name)
	}
	for _, choice := range wanted {
		if !slices.Contains(slices.Concat(asked, more, []string{"model", "kv", "http", "secrets", "context", "tools", "delegate", kindAttachments, "share", kindLinks}), choice) {
			return invalid("the plugin does not ask for %.200q; it asks for: %s", choice, cmp.Or(strings.Join(asked, ", "), "nothing"))
		}
	}
	return nil
}
