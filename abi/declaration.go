package abi

import "encoding/json"

// Identity says who a plugin is and what it needs. It is the answer of baton_describe.
type Identity struct {
	Name        string `json:"name"`
	Version     string `json:"version,omitempty"`
	Description string `json:"description,omitempty"`
	Vendor      string `json:"vendor,omitempty"`
	Needs       Needs  `json:"needs,omitzero"`
	// Config is a JSON Schema for the operator's settings.
	Config json.RawMessage `json:"config,omitempty"`
}

// Needs lists the rights that a plugin asks for. It gets those that the operator also grants.
type Needs struct {
	Model bool `json:"model,omitempty"`
	KV    bool `json:"kv,omitempty"`
	// HTTP holds URL prefixes, or "{{config:KEY}}" for a prefix from the operator's settings.
	HTTP    []string `json:"http,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
	Context []string `json:"context,omitempty"`
	// Tools holds names of the form "server/tool".
	Tools    []string `json:"tools,omitempty"`
	Delegate []string `json:"delegate,omitempty"`
	// Attachments holds media types, such as "application/pdf", "image/*" or "*/*".
	Attachments []string `json:"attachments,omitempty"`
	// Share holds the keys of the facts that an [Outcome] may share.
	Share []string `json:"share,omitempty"`
}

// Scope says which requests are an agent's own. It is the answer of baton_scope.
type Scope struct {
	Topics []Topic `json:"topics"`
	// Accepts is a JSON Schema for the inputs of envelopes sent to this agent.
	Accepts json.RawMessage `json:"accepts,omitempty"`
}

// Topic is one kind of request in a [Scope].
type Topic struct {
	Topic       string   `json:"topic"`
	Description string   `json:"description"`
	Examples    []string `json:"examples,omitempty"`
}

// Transfers says where other requests go, and when the agent is finished. It is the answer of
// baton_transfers.
type Transfers struct {
	Transfers []Transfer `json:"transfers,omitempty"`
	Otherwise string     `json:"otherwise"`
	Done      string     `json:"done"`
}

// Transfer is one row of a transfer table. To is a role, which the host resolves to an agent.
type Transfer struct {
	When     string   `json:"when"`
	Examples []string `json:"examples,omitempty"`
	To       string   `json:"to"`
}
