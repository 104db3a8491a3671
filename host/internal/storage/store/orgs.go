package store

import (
	"strconv"
	"strings"
)

// Org is an organisation: one customer's part of the marketplace.
type Org struct {
	Name string `json:"name"`
	OrgSettings
	// Removed is set for one that is gone. Its id is never used again.
	Removed bool `json:"removed,omitempty"`
	Act
}

// OrgSettings is what an organisation has of its own. What it leaves empty comes from the configuration.
type OrgSettings struct {
	// Agents names all that it can reach.
	Agents   []string          `json:"agents"`
	Roles    map[string]string `json:"roles,omitempty"`
	Entry    string            `json:"entry,omitempty"`
	Fallback string            `json:"fallback,omitempty"`
	// Config has, by agent, the settings that replace those of the same keys under agents.NAME.config.
	Config map[string]map[string]any `json:"config,omitempty"`
	// TokensPerDay bounds all its agents and its router together. Zero is no limit.
	TokensPerDay int `json:"tokens_per_day,omitempty"`
}

// FindOrg returns the id of the organisation of that name. If there is none, it is the id that a new one gets.
func (m *Market) FindOrg(name string) (id string, found bool) {
	id = name
	for n := 2; m.Orgs[id].Removed; n++ {
		id = name + "~" + strconv.Itoa(n)
	}
	_, found = m.Orgs[id]
	return id, found
}

const orgPrefix = "org:"

// OwnerIn returns the owner of what a key begins in the organisation of that id, which may be empty. Whatever
// is kept by owner is then kept by organisation too.
func OwnerIn(org, key string) string {
	if org == "" {
		return key
	}
	return orgPrefix + org + "/" + key
}

// OrgOf returns the id of an owner's organisation, or "".
func OrgOf(owner string) string {
	rest, inOrg := strings.CutPrefix(owner, orgPrefix)
	if !inOrg {
		return ""
	}
	org, _, _ := strings.Cut(rest, "/")
	return org
}

var orgTable = keyedTable[Org]{"organisations", "id", "name, settings, removed, actor, at",
	func(o *Org) []any { return []any{&o.Name, asJSON{&o.OrgSettings}, &o.Removed, &o.By, &o.At} }}
