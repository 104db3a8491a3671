package market

import (
	"cmp"
	"slices"
	"strings"

	"github.com/baton/baton/registry"
)

// Choices are the operator's say on grants. Without any, a plugin gets what it asks for, except
// secrets and internal addresses, which are granted only by name.
type Choices struct {
	// Grant and Deny hold a kind of need, such as "http", or one need, such as "context:customer_id". Grant may
	// also hold a URL under one that the plugin asks for, which it then gets in its place, and "links:" with a URL.
	Grant, Deny []string
	// Secrets maps the plugin's name for a secret to the operator's.
	Secrets map[string]string
}

// kindLinks is the kind of grant for which a plugin declares no need.
const kindLinks = "links"

// under returns the URLs in Grant that lie under a prefix, and are narrower.
func (c Choices) under(prefix string) (urls []string) {
	for _, choice := range c.Grant {
		if url, ok := strings.CutPrefix(choice, "http:"); ok && isNarrower(url, prefix) {
			urls = append(urls, url)
		}
	}
	return urls
}

func isNarrower(url, prefix string) bool {
	return prefixOf(prefix).Covers(prefixOf(url)) && prefixOf(url) != prefixOf(prefix)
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
		if !slices.Contains(slices.Concat(asked, more, []string{"model", "kv", "http", "secrets", "context", "tools", "delegate", kindLinks}), choice) {
			return invalid("the plugin does not ask for %.200q; it asks for: %s", choice, cmp.Or(strings.Join(asked, ", "), "nothing"))
		}
	}
	return nil
}
