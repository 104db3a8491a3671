package config

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
)

// The values of ApprovalRule.By.
const (
	ByApprover = "approver"
	ByUser     = "user"
)

// ApprovalRule holds something until a person has decided: a move (To), or a call (Tool or HTTP).
type ApprovalRule struct {
	// A move is from one agent, or from "*". With BelowConfidence or OlderThan only an envelope with such a
	// claim is held. A delegation is refused, unless it may Wait.
	From            string        `yaml:"from"`
	To              string        `yaml:"to"`
	BelowConfidence float64       `yaml:"below_confidence" min:"0" max:"1"`
	OlderThan       time.Duration `yaml:"older_than"`
	Wait            bool          `yaml:"wait"`

	// Tool is a pattern for [Matches], and HTTP a URL prefix or "*". The other three narrow them.
	Tool       string `yaml:"tool"`
	HTTP       string `yaml:"http"`
	Agent      string `yaml:"agent"`
	Writes     bool   `yaml:"writes"`
	Influenced bool   `yaml:"influenced"`

	By        string        `yaml:"by" enum:"approver,user"`
	ExpiresIn time.Duration `yaml:"expires_in" min:"1ms"`
}

// WithDefaults fills in what the rule leaves out.
func (r ApprovalRule) WithDefaults() ApprovalRule {
	r.By, r.ExpiresIn = cmp.Or(r.By, ByApprover), cmp.Or(r.ExpiresIn, DefaultApprovalExpiry)
	if r.Tool == "" && r.HTTP == "" {
		r.From = cmp.Or(r.From, "*")
	}
	return r
}

// Matches reports whether a name fits a pattern in which * stands for any text.
func Matches(pattern, name string) bool {
	first, rest, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, first)
	if !ok || !wild {
		return ok && name == ""
	}
	parts := strings.Split(rest, "*")
	for _, part := range parts[:len(parts)-1] {
		if _, name, ok = strings.Cut(name, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(name, parts[len(parts)-1])
}

func (k checker) approval(path string, rule ApprovalRule) {
	misplaced, reason := []string{"agent", "writes", "influenced"}, "this narrows a rule with tool or http; remove it"
	switch {
	case rule.Tool != "" && rule.HTTP != "":
		k.Faultf(path, "give tool or http, and write a second rule for the other")
	case rule.Tool != "":
		k.report(path+".tool", k.c.checkToolPattern(rule.Tool))
	case rule.HTTP == "*":
	case rule.HTTP != "":
		k.report(path+".http", checkPrefix(rule.HTTP))
	case k.required(path+".to", rule.To, "the agent that needs approval, or else tool or http"):
		k.report(path+".to", checkName(rule.To))
	}
	if rule.Tool != "" || rule.HTTP != "" {
		misplaced, reason = []string{"from", "to", "below_confidence", "older_than", "wait"}, "this is for a move, and the rule holds a call; remove it"
	}
	for _, key := range misplaced {
		if k.Has(path + "." + key) {
			k.Faultf(path+"."+key, "%s", reason)
		}
	}
	for key, name := range map[string]string{"from": rule.From, "agent": rule.Agent} {
		if name != "*" {
			k.optional(path+"."+key, name, checkName)
		}
	}
}

// checkToolPattern refuses a pattern that can match nothing, since its rule would protect nothing.
func (c *Config) checkToolPattern(pattern string) error {
	server, tool, divided := strings.Cut(pattern, "/")
	switch {
	case !divided && strings.HasPrefix(pattern, "*"):
		return nil
	case tool == "":
		return errors.New(`expected server/tool, in which * stands for any text, or "*"`)
	case slices.ContainsFunc(slices.Collect(maps.Keys(c.MCP)), func(name string) bool { return Matches(server, name) }):
		return nil
	}
	return checkDeclared("mcp", c.MCP, server)
}
