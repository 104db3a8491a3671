package market

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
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

// InexactNumber returns the first whole number in a JSON text that is beyond those which a float64 holds exactly, or "".
func InexactNumber(text string) string {
	if !json.Valid([]byte(text)) {
		return ""
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if number, is := token.(json.Number); is && !strings.ContainsAny(string(number), ".eE") {
			if _, err := strconv.ParseInt(string(number), 10, 54); err != nil {
				return string(number)
			}
		}
	}
	return ""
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

// checkOrg holds an organisation's settings to one another.
func checkOrg(org store.Org) error {
	outside := func(what, agent string) error {
		return invalid("%s names %.60q, which is not among the organisation's agents: %s", what, agent, validate.Shorten(strings.Join(org.Agents, ", "), 500))
	}
	switch {
	case len(org.Agents) == 0:
		return invalid("an organisation needs an agent; name some with --agents, as `baton agents` lists them")
	case org.TokensPerDay < 0:
		return invalid("the tokens per day cannot be negative; 0 is no limit")
	case org.Entry != "" && !org.Has(org.Entry):
		return outside("the entry", org.Entry)
	case org.Fallback != "" && org.Fallback != abi.TargetHuman && !org.Has(org.Fallback):
		return outside("the fallback", org.Fallback)
	}
	for _, role := range slices.Sorted(maps.Keys(org.Roles)) {
		if err := validate.Name(role); err != nil {
			return invalid("a role is named as an agent is, and %v", err)
		}
		if to := org.Roles[role]; to != abi.TargetRouter && to != abi.TargetHuman && !org.Has(to) {
			return outside("the role "+role, to)
		}
	}
	for _, agent := range slices.Sorted(maps.Keys(org.Config)) {
		if !org.Has(agent) {
			return outside("a setting", agent)
		}
	}
	return nil
}

// checkOrgAgents holds an organisation's settings to the plugins. An agent that it has already may be out of service.
func (m *Market) checkOrgAgents(market *store.Market, settings store.OrgSettings, before store.Org) error {
	agents := m.agents.Roster()
	for _, name := range settings.Agents {
		agent := agents.Loaded(name)
		switch {
		case agent == nil && !before.Has(name) && market.Agents[name] == nil:
			return invalid("there is no agent %.60q; `baton agents` lists them", name)
		case agent == nil && !reflect.DeepEqual(settings.Config[name], before.Config[name]) && settings.Config[name] != nil:
			return refuse(CodeSettings, "%s is not loaded, so its settings cannot be checked; `baton agents` says why", name)
		case agent == nil:
			continue
		case agent.OnlyGuards() && (name == settings.Entry || name == settings.Fallback):
			return invalid("%s only guards, so it cannot be the entry or the fallback", name)
		case settings.Config[name] == nil:
			continue
		}
		for _, version := range append(agents.Versions(), agent) {
			if version.Name != name {
				continue
			}
			if err := m.suits(market, version.Entry, settings); err != nil {
				return refuse(CodeSettings, "%s %s could not serve under these settings: %v", name, version.Version, err)
			}
		}
	}
	return nil
}

// suits says why a version cannot serve under an organisation's settings, if it cannot.
func (m *Market) suits(market *store.Market, version roster.Entry, org store.OrgSettings) error {
	agent, err := roster.Vet(version, m.cfg.Within(org.Agents, org.Entry, org.Fallback, org.Roles, org.Config))
	if err != nil {
		return err
	}
	return agent.CheckReview(market, m.cfg.RequireReview)
}

// unsuited names the organisations under whose settings a version cannot serve, with the first one's reason. It may be empty.
func (m *Market) unsuited(market *store.Market, version roster.Entry) string {
	var ids []string
	var first error
	for _, id := range orgsWith(market, version.Name) {
		if org := market.Orgs[id]; org.Config[version.Name] != nil {
			if err := m.suits(market, version, org.OrgSettings); err != nil {
				ids, first = append(ids, id), cmp.Or(first, err)
			}
		}
	}
	if first == nil {
		return ""
	}
	return fmt.Sprintf("%s (%s)", someOrgs(ids), validate.Shorten(first.Error(), 300))
}

// StoppedFor is for after a change of version. It names the organisations whose settings the agent does not accept, and says why.
func (m *Market) StoppedFor(name string) string {
	agents := m.agents.Roster()
	if agent := agents.Loaded(name); agent != nil && agents.HasOrgs() {
		return m.unsuited(agents.Market(), agent.Entry)
	}
	return ""
}

// orgNotes tells what a plan means for the organisations that list its name.
func (m *Market) orgNotes(market *store.Market, p *Plan) (notes []string) {
	if listing := orgsWith(market, p.Name); p.Action == ActionInstall && len(listing) > 0 {
		notes = append(notes, "it will serve "+someOrgs(listing)+", since the name is listed there, and read any settings that are kept for the name")
	}
	if unsuited := m.unsuited(market, p.agent.Entry); unsuited != "" && p.Share > 0 {
		notes = append(notes, "the trial leaves out, and a promotion would stop it for, "+unsuited)
	} else if unsuited != "" {
		notes = append(notes, "it will not serve "+unsuited)
	}
	return notes
}

// orgsWith lists the ids of the organisations that have an agent of that name.
func orgsWith(market *store.Market, agent string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(market.Orgs)), func(id string) bool { return !market.Orgs[id].Has(agent) })
}

func someOrgs(ids []string) string {
	const named = 5
	switch {
	case len(ids) == 1:
		return "the organisation " + ids[0]
	case len(ids) > named:
		return fmt.Sprintf("the organisations %s and %d more", strings.Join(ids[:named], ", "), len(ids)-named)
	}
	return "the organisations " + strings.Join(ids, ", ")
}

// checkRoom refuses settings of that size for one organisation if all together would be too many or too large.
func checkRoom(market *store.Market, id string, size int) error {
	count := 1
	for other, org := range market.Orgs {
		if other != id && !org.Removed {
			encoded, _ := json.Marshal(org.OrgSettings) // It was read from JSON.
			count, size = count+1, size+len(encoded)
		}
	}
	if count > maxOrgs || size > maxOrgsSize {
		return refuse(CodeTooLarge, "a host has at most %d organisations, with %d MiB of settings in all; remove some first", maxOrgs, maxOrgsSize>>20)
	}
	return nil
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
