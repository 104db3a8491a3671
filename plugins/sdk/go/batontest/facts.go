//go:build !wasip1

package batontest

import (
	"encoding/json"
	"maps"
	"slices"
)

// keepFacts puts facts in the next turn's context, unless the application has said otherwise.
func (h *Host) keepFacts(facts map[string]json.RawMessage) {
	if len(facts) == 0 {
		return
	}
	// The test's own maps may serve other Hosts.
	context, authors := map[string]json.RawMessage{}, map[string]string{}
	maps.Copy(context, h.Turn.Context)
	maps.Copy(authors, h.Turn.SharedBy)
	for key, value := range facts {
		switch {
		case !slices.Contains(h.identity.Needs.Share, key):
			h.tb.Errorf("the agent shared %q, which is not in its Needs.Share", key)
		case context[key] != nil && authors[key] == "":
		case string(value) == "null":
			delete(context, key)
			delete(authors, key)
		default:
			context[key], authors[key] = value, h.identity.Name
		}
	}
	h.Turn.Context, h.Turn.SharedBy = context, authors
}
