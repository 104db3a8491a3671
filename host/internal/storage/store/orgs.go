package store

import (
	"fmt"
	"slices"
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

// OrgID returns the id of the organisation that an operator names. One that was removed is found by its id, and by its
// name until another has that. The error is [ErrInvalid].
func (m *Market) OrgID(name string) (string, error) {
	if id, found := m.FindOrg(name); found {
		return id, nil
	}
	id := strings.TrimSuffix(name, "~1")
	if _, found := m.Orgs[id]; !found {
		return "", fmt.Errorf("%w: there is no organisation %.60q; `baton orgs list` shows them", ErrInvalid, name)
	}
	return id, nil
}

// Has reports whether an agent is one of the organisation's.
func (o Org) Has(agent string) bool { return !o.Removed && slices.Contains(o.Agents, agent) }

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

func endKeysOfRemoved(q session, before, after map[string]Org) error {
	for id, org := range after {
		if !org.Removed || before[id].Removed {
			continue
		}
		prefix := OwnerIn(id, "")
		err := q.exec(`UPDATE api_keys SET revoked_at = $1 WHERE revoked_at = 0 AND substr(owner, 1, length($2)) = $2`, org.At, prefix)
		if err == nil {
			err = increment(q, "keys")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
