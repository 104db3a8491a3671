package market

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

const (
	maxOrgs = 10_000
	// maxOrgSize bounds one organisation's settings as JSON, and maxOrgsSize those of all, which every replica holds.
	maxOrgSize  = 64 << 10
	maxOrgsSize = 32 << 20
)

var orgNameSyntax = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,39}$`)

// Org is an organisation with its id, which is its name unless an earlier one had that.
type Org struct {
	ID string `json:"id"`
	store.Org
}

// Orgs lists the organisations by id, with those that were removed if asked.
func (a *Admin) Orgs(ctx context.Context, removed bool) ([]Org, error) {
	market, err := a.store.Market(ctx)
	if err != nil {
		return nil, err
	}
	all := []Org{}
	for _, id := range slices.Sorted(maps.Keys(market.Orgs)) {
		if org := market.Orgs[id]; removed || !org.Removed {
			all = append(all, Org{id, org})
		}
	}
	return all, nil
}

// AddOrg makes an organisation.
func (m *Market) AddOrg(ctx context.Context, name string, settings store.OrgSettings, by string) (org Org, err error) {
	if !orgNameSyntax.MatchString(name) {
		return org, invalid("%.60q cannot name an organisation: use 1 to 40 lower-case letters, digits and hyphens", name)
	}
	err = m.change(ctx, nil, func(market *store.Market) ([]trail.Event, error) {
		id, found := market.FindOrg(name)
		if found {
			return nil, refuse(CodeNameTaken, "there is an organisation %s already; change it with `baton orgs set %[1]s`", name)
		}
		org = Org{id, store.Org{Name: name, OrgSettings: settings, Act: store.ActBy(by)}}
		return m.putOrg(market, &org, "add_org")
	})
	return org, err
}

// SetOrg changes an organisation. edit gets a copy of its settings, within the transaction. An agent that it takes away
// loses its own settings too.
func (m *Market) SetOrg(ctx context.Context, name string, edit func(*store.OrgSettings), by string) (Org, error) {
	return m.SetOrgAt(ctx, name, time.Time{}, edit, by)
}

// SetOrgAt is SetOrg for one who has read the organisation, as it was last changed at that time. If it has changed since,
// nothing is done. A zero time is any.
func (m *Market) SetOrgAt(ctx context.Context, name string, at time.Time, edit func(*store.OrgSettings), by string) (org Org, err error) {
	err = m.change(ctx, nil, func(market *store.Market) ([]trail.Event, error) {
		if org, err = findOrg(market, name, at); err != nil {
			return nil, err
		}
		before := org.OrgSettings
		org.OrgSettings, org.Act = cloneSettings(before), store.ActBy(by)
		edit(&org.OrgSettings)
		maps.DeleteFunc(org.Config, func(agent string, values map[string]any) bool {
			return !org.Has(agent) && reflect.DeepEqual(values, before.Config[agent])
		})
		return m.putOrg(market, &org, "set_org")
	})
	return org, err
}

// RemoveOrg ends an organisation and its keys. Its conversations and usage stay, for the operator alone.
func (a *Admin) RemoveOrg(ctx context.Context, name, by string) (Org, error) {
	return a.RemoveOrgAt(ctx, name, time.Time{}, by)
}

// RemoveOrgAt is to RemoveOrg what [Market.SetOrgAt] is to SetOrg.
func (a *Admin) RemoveOrgAt(ctx context.Context, name string, at time.Time, by string) (org Org, err error) {
	err = a.change(ctx, nil, func(market *store.Market) ([]trail.Event, error) {
		if org, err = findOrg(market, name, at); err != nil {
			return nil, err
		}
		org.Org = store.Org{Name: org.Name, OrgSettings: store.OrgSettings{Agents: []string{}}, Removed: true, Act: store.ActBy(by)}
		market.Orgs[org.ID] = org.Org
		return event("", record.Change{Action: "remove_org", By: by}, map[string]string{"id": org.ID, "name": org.Name}), nil
	})
	return org, err
}

// Org returns the organisation of that name.
func (a *Admin) Org(ctx context.Context, name string) (Org, error) {
	market, err := a.store.Market(ctx)
	if err != nil {
		return Org{}, err
	}
	return findOrg(market, name, time.Time{})
}

func findOrg(market *store.Market, name string, at time.Time) (Org, error) {
	id, found := market.FindOrg(name)
	switch org := market.Orgs[id]; {
	case !found:
		return Org{}, unknown("there is no organisation %.60q; `baton orgs list` shows them", name)
	case !at.IsZero() && !at.Equal(org.At):
		return Org{}, refuse(CodeConflict, "%s changed the organisation %s meanwhile, so nothing was done; look at it again", org.By, name)
	default:
		return Org{id, org}, nil
	}
}

func cloneSettings(settings store.OrgSettings) store.OrgSettings {
	clone := settings
	clone.Agents, clone.Roles, clone.Config = slices.Clone(settings.Agents), map[string]string{}, map[string]map[string]any{}
	maps.Copy(clone.Roles, settings.Roles)
	for agent, values := range settings.Config {
		clone.Config[agent] = maps.Clone(values)
	}
	return clone
}

// putOrg checks an organisation and puts it in the market, unless it is there as it is.
func (m *Market) putOrg(market *store.Market, org *Org, action string) ([]trail.Event, error) {
	org.OrgSettings = cloneSettings(org.OrgSettings)
	org.Agents = slices.Compact(slices.Sorted(slices.Values(org.Agents)))
	maps.DeleteFunc(org.Config, func(_ string, values map[string]any) bool { return len(values) == 0 })
	encoded, err := json.Marshal(org.OrgSettings)
	if err != nil {
		return nil, invalid("the settings cannot be written as JSON: %v", err)
	} else if len(encoded) > maxOrgSize {
		return nil, invalid("an organisation's settings may have %d KiB as JSON, and these have %d", maxOrgSize>>10, len(encoded)>>10)
	}
	before := market.Orgs[org.ID]
	if err := cmp.Or(checkOrg(org.Org), m.checkOrgAgents(market, org.OrgSettings, before), checkRoom(market, org.ID, len(encoded))); err != nil {
		return nil, err
	}
	if was, _ := json.Marshal(before.OrgSettings); slices.Equal(was, encoded) { // It was read from JSON.
		org.Org = before
		return nil, nil
	}
	market.Orgs[org.ID] = org.Org
	return event("", record.Change{Action: action, By: org.By}, org), nil
}

// ListFor is [Market.List] as the organisation of that id has it, or as it is for "".
func (m *Market) ListFor(ctx context.Context, org string) ([]roster.Summary, error) {
	if org == "" {
		return m.List(ctx)
	}
	agents, err := m.agents.For(ctx, org)
	if err != nil {
		return nil, err
	}
	all := agents.Summaries()
	for _, agent := range agents.Disabled {
		all = append(all, agent.Summary())
	}
	for _, name := range agents.Organisation().Agents {
		if agents.Loaded(name) != nil {
			continue
		}
		why := "the host does not serve it; its operator can tell why"
		for _, refusal := range agents.Refused {
			if refusal.Path == name {
				why = refusal.Err.Error()
			}
		}
		all = append(all, roster.Summary{
			Name: name, Mode: ModeRefused, Problems: []validate.Finding{{Message: why}}, Imports: []string{}, Scope: abi.Scope{Topics: []abi.Topic{}},
		})
	}
	slices.SortFunc(all, func(a, b roster.Summary) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}
