// Package config reads baton.yaml: what the operator runs, grants and limits.
package config

import "time"

// Config is the whole of baton.yaml, with defaults filled in and paths made absolute.
type Config struct {
	// File is where this was read from, or empty when there was no file.
	File string `yaml:"-"`

	Plugins  string `yaml:"plugins"`
	Data     string `yaml:"data"`
	Database string `yaml:"database"`
	Engine   string `yaml:"engine"`

	Entry       string            `yaml:"entry"`
	Fallback    string            `yaml:"fallback"`
	IdleTimeout time.Duration     `yaml:"idle_timeout"`
	Roles       map[string]string `yaml:"roles"`

	Model   Model   `yaml:"model"`
	Router  Router  `yaml:"router"`
	Handoff Handoff `yaml:"handoff"`
	Turn    Turn    `yaml:"turn"`
	Replies Replies `yaml:"replies"`

	Approvals []ApprovalRule       `yaml:"approvals"`
	Webhook   Webhook              `yaml:"webhook"`
	MCP       map[string]MCPServer `yaml:"mcp"`
	Secrets   map[string]Secret    `yaml:"secrets"`

	RequireSignatures bool   `yaml:"require_signatures"`
	Audit             Audit  `yaml:"audit"`
	Server            Server `yaml:"server"`

	Defaults Agent            `yaml:"defaults"`
	Agents   map[string]Agent `yaml:"agents"`
}

// Model is an endpoint that speaks OpenAI's protocol. It is configured when Name is set.
type Model struct {
	BaseURL   string `yaml:"base_url"`
	Name      string `yaml:"name"`
	APIKeyEnv string `yaml:"api_key_env"`
	// APIVersion is set for Azure only.
	APIVersion  string        `yaml:"api_version"`
	Temperature *float64      `yaml:"temperature"`
	MaxTokens   int           `yaml:"max_tokens"`
	Timeout     time.Duration `yaml:"timeout"`
	Retries     *int          `yaml:"retries"`
}

// The values of Router.UseModel and Router.Watch.
const (
	UseModelNever  = "never"
	UseModelUnsure = "unsure"
	UseModelAlways = "always"

	WatchOff    = "off"
	WatchFlag   = "flag"
	WatchDivert = "divert"
)

// Router says how a message finds its agent, and how closely declared agents are watched.
type Router struct {
	UseModel   string `yaml:"use_model"`
	Embeddings Model  `yaml:"embeddings"`
	Watch      string `yaml:"watch"`
	Demote     Demote `yaml:"demote"`
}

// Demote is the threshold for demotion: Breaches among the last Window foreign messages that an
// agent was given.
type Demote struct {
	Breaches int `yaml:"breaches"`
	Window   int `yaml:"window"`
}

// The values of Handoff.OnDefect.
const (
	OnDefectRoute = "route"
	OnDefectHuman = "human"
	OnDefectFail  = "fail"
)

// Handoff holds the rules for every crossing.
type Handoff struct {
	TokenBudget int    `yaml:"token_budget"`
	MaxHops     int    `yaml:"max_hops"`
	OnDefect    string `yaml:"on_defect"`
}

// Turn bounds one turn, over all the agents that take part in it.
type Turn struct {
	Timeout       time.Duration `yaml:"timeout"`
	MessageSize   Size          `yaml:"message_size"`
	HostCalls     int           `yaml:"host_calls"`
	ModelCalls    int           `yaml:"model_calls"`
	Tokens        int           `yaml:"tokens"`
	DelegateDepth int           `yaml:"delegate_depth"`
	DelegateWidth int           `yaml:"delegate_width"`
	Delegations   int           `yaml:"delegations"`
}

// Replies is the wording of what the host itself says to a user.
type Replies struct {
	Unrouted        string `yaml:"unrouted"`
	Failed          string `yaml:"failed"`
	Reset           string `yaml:"reset"`
	Done            string `yaml:"done"`
	PendingApproval string `yaml:"pending_approval"`
	NotApproved     string `yaml:"not_approved"`
	Escalated       string `yaml:"escalated"`
}

// ApprovalRule holds a move from one agent, or from "*", into another. With BelowConfidence or
// OlderThan it holds only an envelope with such a claim.
type ApprovalRule struct {
	From            string        `yaml:"from"`
	To              string        `yaml:"to"`
	BelowConfidence float64       `yaml:"below_confidence"`
	OlderThan       time.Duration `yaml:"older_than"`
	ExpiresIn       time.Duration `yaml:"expires_in"`
}

// Webhook is where approvals and escalations are announced.
type Webhook struct {
	URL       string `yaml:"url"`
	SecretEnv string `yaml:"secret_env"`
}

// MCPServer is started with Command, or reached at URL.
type MCPServer struct {
	Command []string `yaml:"command"`
	// PassEnv names the variables that the command inherits, beyond PATH and HOME.
	PassEnv  []string      `yaml:"pass_env"`
	URL      string        `yaml:"url"`
	TokenEnv string        `yaml:"token_env"`
	Timeout  time.Duration `yaml:"timeout"`
}

// Secret is sent only to URLs under For. Without Env, the caller gives its value with each turn.
type Secret struct {
	Env string `yaml:"env"`
	For string `yaml:"for"`
}

// Audit says how long the trail's content is kept, and how its heads are signed.
type Audit struct {
	// Retention erases a conversation this long after its last turn; zero keeps it.
	Retention       time.Duration `yaml:"retention"`
	CheckpointEvery time.Duration `yaml:"checkpoint_every"`
	SigningKey      string        `yaml:"signing_key"`
}

// Server holds the settings of `baton serve`.
type Server struct {
	Listen string `yaml:"listen"`
}
