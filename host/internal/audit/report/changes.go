package report

import (
	"context"
	"encoding/json"
	"slices"
	"sort"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// maxRemembered bounds the agents, changes and links that a report keeps, and maxListed the sources and grants that
// it goes through for one request. Only a forged trail has more.
const maxRemembered, maxListed = 10_000, 1000

// changes is what the system chain says.
type changes struct {
	// served has the latest versions and grants of the agent, oldest first.
	served  []served
	serving bool
	vendors vendors
}

// served is the detail of a change to what a host serves.
type served struct {
	Digest, Mode string
	Grants       *config.Grants

	since time.Time
}

func (r Records) readChanges(ctx context.Context, name string) (*changes, error) {
	past := &changes{vendors: vendors{}}
	for event, err := range r.trail().Select(ctx, store.EventFilter{Conversation: trail.System, Kinds: []string{record.KindChange}}) {
		if err != nil {
			return nil, err
		}
		var change struct {
			Action string
			Detail struct {
				served
				Signer string
			}
		}
		_ = json.Unmarshal(event.Payload, &change) // Other actions have details of other shapes.
		if change.Detail.Signer != "" {
			past.vendors.note(event.Agent, change.Detail.Signer)
		}
		switch change.Detail.since = event.At; {
		case event.Agent != name || name == "":
		case slices.Contains([]string{"load", "grants", "mode"}, change.Action):
			past.served, past.serving = append(past.served[max(len(past.served)+1-maxRemembered, 0):], change.Detail.served), true
		case change.Action == "unload":
			past.serving = false
		}
	}
	return past, nil
}

// grantsAt returns the agent's grants as they were then, or nil.
func (c *changes) grantsAt(at time.Time) *config.Grants {
	if len(c.served) == 0 {
		return nil
	}
	later := sort.Search(len(c.served), func(i int) bool { return c.served[i].since.After(at) })
	return c.served[max(later-1, 0)].Grants
}

// vendors has the vendor of each agent, which is empty if the name has had several.
type vendors map[string]string

func (v vendors) note(agent, vendor string) {
	if known, ok := v[agent]; ok && known != vendor {
		v[agent] = ""
	} else if len(v) < maxRemembered {
		v[agent] = vendor
	}
}

// differ errs towards yes. The staff are no vendor.
func (v vendors) differ(a, b string) bool {
	return a != b && a != abi.TargetHuman && b != abi.TargetHuman && (v[a] == "" || v[a] != v[b])
}
