package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
)

// For returns an agent's settings: its own, over `defaults`, over the built-in ones. Maps are merged
// key by key; a list, and Grants, are replaced whole. Grants is nil if neither place has any.
// History.Last and History.Others are never nil. The caller must not change what the result points to.
func (c *Config) For(agent string) Agent {
	base := defaultAgent()
	base.Handoff.TokenBudget = c.Handoff.TokenBudget
	own := c.Agents[agent]
	merged := overlay(overlay(base, c.Defaults), own)
	merged.Model = Model{}.under(c.Model).under(c.Defaults.Model).under(own.Model)
	return merged
}

// Within returns the configuration as an organisation with those agents has it. Its roles replace all others of their
// names, and its settings go key by key over those of each agent. What it leaves empty stays, unless that is about
// other agents.
func (c *Config) Within(agents []string, entry, fallback string, roles map[string]string, settings map[string]map[string]any) *Config {
	foreign := func(name string) bool { return name != "human" && !slices.Contains(agents, name) }
	own := *c
	own.Entry, own.Fallback, own.Roles, own.Guards = cmp.Or(entry, c.Entry), cmp.Or(fallback, c.Fallback), overlay(c.Roles, roles), nil
	if foreign(own.Entry) {
		own.Entry = ""
	}
	if foreign(own.Fallback) {
		own.Fallback = ""
	}
	for _, guard := range c.Guards {
		forAll := len(guard.Agents) == 0
		if guard.Agents = slices.DeleteFunc(slices.Clone(guard.Agents), foreign); forAll || len(guard.Agents) > 0 {
			own.Guards = append(own.Guards, guard)
		}
	}
	if len(roles)+len(settings) == 0 {
		return &own
	}
	without := func(agent Agent) Agent {
		agent.Roles = maps.Clone(agent.Roles)
		maps.DeleteFunc(agent.Roles, func(role, _ string) bool { return roles[role] != "" })
		return agent
	}
	own.Defaults, own.Agents = without(c.Defaults), map[string]Agent{}
	for name, agent := range c.Agents {
		own.Agents[name] = without(agent)
	}
	for name, values := range settings {
		own.Agents[name] = overlay(own.Agents[name], Agent{Config: values})
	}
	return &own
}

// under merges a model, but never lends one endpoint's key or parameters to another.
func (m Model) under(top Model) Model {
	if top.BaseURL != "" && m.BaseURL != top.BaseURL {
		m.APIKeyEnv, m.APIVersion, m.API, m.Thoughts, m.Extra, m.Omit, m.Attachments = "", "", "", "", nil, nil, nil
	}
	m.Omit = slices.DeleteFunc(slices.Clone(m.Omit), func(name string) bool {
		return top.Extra[name] != nil || name == "temperature" && top.Temperature != nil
	})
	merged := overlay(m, top)
	merged.Extra = MergePatch(m.Extra, top.Extra)
	return merged
}

// MergePatch returns base with patch applied as in RFC 7386: objects merge at every depth, and a
// null removes its key. It changes neither.
func MergePatch(base, patch map[string]any) map[string]any {
	if patch == nil {
		return base
	}
	merged := make(map[string]any, len(base)+len(patch))
	maps.Copy(merged, base)
	for key, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(merged, key)
		case map[string]any:
			inner, _ := base[key].(map[string]any)
			merged[key] = MergePatch(inner, value)
		default:
			merged[key] = value
		}
	}
	return merged
}

// overlay returns base with whatever top sets.
func overlay[T any](base, top T) T {
	overlayValue(reflect.ValueOf(&base).Elem(), reflect.ValueOf(top))
	return base
}

func overlayValue(base, top reflect.Value) {
	switch {
	case top.IsZero():
	case top.Kind() == reflect.Struct:
		for i := range top.NumField() {
			overlayValue(base.Field(i), top.Field(i))
		}
	case top.Kind() == reflect.Map && !base.IsNil():
		merged := reflect.MakeMap(top.Type())
		for _, layer := range []reflect.Value{base, top} {
			for key, value := range layer.Seq2() {
				merged.SetMapIndex(key, value)
			}
		}
		base.Set(merged)
	default:
		base.Set(top)
	}
}
