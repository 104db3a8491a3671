package config

import "time"

// Agent is the operator's settings for one agent. A zero field takes its value from `defaults`.
type Agent struct {
	// Digest refuses any other bytes under this name.
	Digest string `yaml:"digest"`
	// Mode "routed" sends every turn through the router, whatever the plugin declares.
	Mode        string   `yaml:"mode" enum:"declared,routed"`
	Description string   `yaml:"description"`
	Examples    []string `yaml:"examples"`

	// Trusts names the agents of other vendors whose words do not influence this one. "*" is all.
	Trusts []string `yaml:"trusts"`

	Grants  *Grants           `yaml:"grants"`
	Roles   map[string]string `yaml:"roles"`
	History History           `yaml:"history"`
	Handoff Receiving         `yaml:"handoff"`
	Limits  Limits            `yaml:"limits"`
	Model   Model             `yaml:"model"`
	Config  map[string]any    `yaml:"config"`
}

// Grants is what the operator allows an agent. It has no effect beyond what the agent needs.
type Grants struct {
	Model bool     `yaml:"model,omitempty" json:"model,omitempty"`
	KV    bool     `yaml:"kv,omitempty" json:"kv,omitempty"`
	HTTP  []string `yaml:"http,omitempty" json:"http,omitempty"`
	// Secrets maps the plugin's name for a secret to the operator's.
	Secrets  map[string]string `yaml:"secrets,omitempty" json:"secrets,omitempty"`
	Context  []string          `yaml:"context,omitempty" json:"context,omitempty"`
	Tools    []string          `yaml:"tools,omitempty" json:"tools,omitempty"`
	Delegate []string          `yaml:"delegate,omitempty" json:"delegate,omitempty"`
	// Attachments holds media types, in which a part may be *.
	Attachments []string `yaml:"attachments,omitempty" json:"attachments,omitempty"`
	Share       []string `yaml:"share,omitempty" json:"share,omitempty"`
	// Links holds the URL prefixes, beside those of HTTP, that its text may link to. A plugin declares no need for them.
	Links []string `yaml:"links,omitempty" json:"links,omitempty"`
}

// History says how much of a conversation an agent reads.
type History struct {
	Last *int `yaml:"last" min:"0" max:"1000"`
	// Others adds the turns of other agents.
	Others *bool `yaml:"others"`
}

// Receiving tightens or loosens the rules for envelopes sent to one agent.
type Receiving struct {
	Require     []string `yaml:"require" enum:"task,inputs,constraints,done_criteria,decisions,claims,not_checked"`
	TokenBudget int      `yaml:"token_budget" min:"1"`
}

// Limits bounds one agent.
type Limits struct {
	Memory Size `yaml:"memory" min:"64KiB" max:"2GiB"`
	// Timeout bounds a call by the clock, waits included.
	Timeout time.Duration `yaml:"timeout" min:"1ms"`
	// CPU bounds the guest's own work in a call, and is turned into fuel.
	CPU          time.Duration `yaml:"cpu" min:"1us"`
	Concurrency  int           `yaml:"concurrency" min:"0"`
	TokensPerDay int           `yaml:"tokens_per_day" min:"0"`
	// StoredPerDay is how much it may add to the trail in a UTC day, before its turns are held to a small size.
	StoredPerDay Size `yaml:"stored_per_day" min:"1"`
	KVKeys       int  `yaml:"kv_keys" min:"1"`
	KVSize       Size `yaml:"kv_size" min:"1"`
}
