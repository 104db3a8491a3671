package market

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/prose"
)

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
	if len(ids) == 1 {
		return "the organisation " + ids[0]
	}
	return "the organisations " + prose.Some(ids, 5)
}
