package roster

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
)

// Audience is whom a roster is derived for. The zero value gets the whole roster.
type Audience struct {
	// Org is an organisation's id.
	Org string
	// Trials has, by agent, the digest of the version on trial that a conversation drew.
	Trials map[string]string
}

// IsEveryone reports whether the whole roster serves it.
func (a Audience) IsEveryone() bool { return a.Org == "" && len(a.Trials) == 0 }

// Whole returns the roster that this one was derived from, or else this one.
func (r *Roster) Whole() *Roster { return cmp.Or(r.whole, r) }

// Organisation is the one that the roster was derived for, or zero.
func (r *Roster) Organisation() store.Org {
	if r.market == nil {
		return store.Org{}
	}
	return r.market.Orgs[r.Org]
}

// HasOrgs reports whether the host has ever had an organisation.
func (r *Roster) HasOrgs() bool { return r.market != nil && len(r.market.Orgs) > 0 }

// Offers reports whether an organisation may have an agent of that name, as everyone may if its id is empty.
func (r *Roster) Offers(org, agent string) bool {
	return org == "" || r.market != nil && r.market.Orgs[org].Has(agent)
}

// guardsFor reports whether the operator has placed a plugin as a guard of all agents, or of one of an organisation's.
func (r *Roster) guardsFor(org, plugin string) bool {
	return slices.ContainsFunc(r.cfg.Guards, func(place config.Guard) bool {
		return place.Plugin == plugin && (len(place.Agents) == 0 || slices.ContainsFunc(place.Agents, func(agent string) bool { return r.Offers(org, agent) }))
	})
}

// Lacks reports whether an audience names an organisation or a version that the roster has not heard of, or not loaded.
func (r *Roster) Lacks(audience Audience) bool {
	for name, digest := range audience.Trials {
		if r.version(name, digest) == nil {
			return true
		}
	}
	return audience.Org != "" && (r.market == nil || r.market.Orgs[audience.Org].Name == "")
}

// version returns the plugin of that name and digest, whether it is current or on trial.
func (r *Roster) version(name, digest string) *Agent {
	for _, agent := range [...]*Agent{r.byName[name], r.trials[name]} {
		if agent != nil && agent.Digest == digest {
			return agent
		}
	}
	return nil
}

// Derive returns the roster as an audience has it. It shares the modules, and has a router that knows no other agents
// and no other organisation's labels. An organisation that is unknown or removed has no agents.
func (r *Roster) Derive(ctx context.Context, audience Audience, routers *Routers) (*Roster, error) {
	d := &Roster{Org: audience.Org, cfg: r.cfg, market: r.market, byName: map[string]*Agent{}, whole: r, taught: r.taught}
	org := d.Organisation()
	if org.Removed {
		org.Agents = nil
	}
	if d.Org != "" {
		d.cfg = r.cfg.Within(org.Agents, org.Entry, org.Fallback, org.Roles, org.Config)
	}
	for _, original := range r.Plugins {
		member := d.Org == "" || slices.Contains(org.Agents, original.Name)
		if !member && !r.guardsFor(d.Org, original.Name) {
			continue
		}
		drawn, configured := cmp.Or(r.version(original.Name, audience.Trials[original.Name]), original), org.Config[original.Name] != nil
		agent, err := d.adopt(drawn, configured)
		if err != nil && drawn != original {
			// The organisation sits the trial out. Otherwise some of its conversations would lack the agent, and no figure would show it.
			agent, err = d.adopt(original, configured)
		}
		if err != nil {
			d.Refused = append(d.Refused, registry.Refusal{Path: original.Name, Err: err})
			continue
		}
		if !member {
			agent.Handle, agent.Accept = nil, nil
			if agent.setMode(); agent.Guard == nil {
				continue
			}
		}
		d.byName[agent.Name], d.Plugins = agent, append(d.Plugins, agent)
	}
	for _, agent := range r.Disabled {
		if d.Org == "" || slices.Contains(org.Agents, agent.Name) {
			if idle, err := d.adopt(agent, org.Config[agent.Name] != nil); err == nil {
				d.Disabled = append(d.Disabled, idle)
			}
		}
	}
	d.link()
	var err error
	if d.Router, err = routers.of(ctx, d); err != nil {
		return nil, fmt.Errorf("training the router: %w", err)
	}
	return d, nil
}

// adopt returns an agent of the whole roster under this one's settings.
func (r *Roster) adopt(original *Agent, configured bool) (*Agent, error) {
	agent := new(*original)
	if configured {
		// A setting can change which URLs it needs.
		var err error
		if agent, err = Vet(original.Entry, r.cfg); err != nil {
			return nil, err
		}
		if err := agent.CheckReview(r.market, r.cfg.RequireReview); err != nil {
			return nil, err
		}
		agent.Model = original.Model
	} else if len(r.Organisation().Roles) > 0 {
		agent.Settings.Roles = r.cfg.For(agent.Name).Roles
	}
	if agent.original, agent.org = original, r.Org; r.Org == "" {
		return agent, nil
	}
	if err := agent.dropUnusedGrants(r.cfg); err != nil {
		return nil, err
	}
	if agent.Standing.Demoted {
		agent.Standing.Reason = "it answered messages that belonged to other agents" // The whole reason names one.
		agent.setMode()
	}
	return agent, nil
}

// dropUnusedGrants leaves the agent only the grants that it needs under these settings. The rest may be there for other
// organisations, as their URLs are, and this one must neither read those nor be sent links to them.
func (a *Agent) dropUnusedGrants(cfg *config.Config) error {
	if a.Grants == nil {
		return nil
	}
	a.Rights.Links = slices.Concat(a.Rights.HTTP, a.Rights.Links[len(a.Rights.GrantedHTTP):])
	used := a.Rights.AsGrants()
	used.Links = a.Grants.Links
	if !reflect.DeepEqual(&used, a.Grants) {
		a.Grants = &used
	}
	if len(a.Rights.GrantedHTTP) == 0 {
		return nil
	}
	return a.findSinks(cfg)
}
