package market

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/storage/store"
)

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
