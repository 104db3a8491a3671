package config

import (
	"cmp"
	"maps"
	"slices"
)

// NotStrict says what a configuration without strict leaves open.
const NotStrict = "strict is off, so one vendor's agent can have another's call a tool, or post a request, " +
	"without the user's yes, and a plugin can read card numbers and link to any host; set `strict: true` unless you trust every vendor"

// applyStrict sets each key that strict stands for, unless the operator has.
func (c *Config) applyStrict() {
	if !c.Strict {
		return
	}
	for _, implied := range []ApprovalRule{{Tool: "*"}, {HTTP: "*"}} {
		replaces := func(own ApprovalRule) bool {
			return own.Influenced && own.Agent == "" && own.Tool == implied.Tool && own.HTTP == implied.HTTP
		}
		if !slices.ContainsFunc(c.Approvals, replaces) {
			implied.Writes, implied.Influenced, implied.By = true, true, ByUser
			c.Approvals = append(c.Approvals, implied.WithDefaults())
		}
	}
	for name, server := range c.MCP {
		server.Identify = cmp.Or(server.Identify, new(true))
		c.MCP[name] = server
	}
	c.Handoff.UntrustedConstraints = cmp.Or(c.Handoff.UntrustedConstraints, ConstraintsDirect)
	c.Router.UntrustedTasks = cmp.Or(c.Router.UntrustedTasks, TasksIgnore)
	if saidNone := c.Mask != nil && len(c.Mask) == 0; !saidNone {
		masks := map[string]Mask{"card": {}, "iban": {}}
		maps.Copy(masks, c.Mask)
		c.Mask = masks
	}
}

func (c *Config) linksOrDefault() string {
	if c.Strict {
		return cmp.Or(c.Links, LinksGranted)
	}
	return c.Links
}
