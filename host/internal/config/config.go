// Package config reads baton.yaml: what the operator runs, grants and limits.
//
// A new key is a field here. Its tags give its checks: enum, min and max as in package textfile, and
// path:"true" for a path relative to the file. Its default goes in defaults.go, and a rule that
// involves other keys in check.go. A field of [Agent] is merged by [Config.For] with no more code.
package config

import "time"

// Config is the whole of baton.yaml, with defaults filled in and paths made absolute.
type Config struct {
	// File is where this was read from, or empty when there was no file.
	File string `yaml:"-"`

	Plugins  string `yaml:"plugins" path:"true"`
	Data     string `yaml:"data" path:"true"`
	Lock     string `yaml:"lock" path:"true"`
	Database string `yaml:"database"`
	Engine   string `yaml:"engine" enum:"wazero,wasmtime"`
	// Memory bounds the calls of all plugins together. Zero takes it from the machine, or its cgroup.
	Memory Size `yaml:"memory" min:"16MiB"`

	// Strict is read by applyStrict, which sets the keys that it stands for.
	Strict bool `yaml:"strict"`

	Entry       string            `yaml:"entry"`
	Fallback    string            `yaml:"fallback"`
	IdleTimeout time.Duration     `yaml:"idle_timeout" min:"1ms"`
	Roles       map[string]string `yaml:"roles"`

	Model       Model            `yaml:"model"`
	Router      Router           `yaml:"router"`
	Handoff     Handoff          `yaml:"handoff"`
	Turn        TurnLimits       `yaml:"turn"`
	Attachments AttachmentLimits `yaml:"attachments"`
	Replies     Replies          `yaml:"replies"`
	Answers     Answers          `yaml:"answers"`

	// Staff says that people watch the queue of escalations, as a webhook does.
	Staff     bool                 `yaml:"staff"`
	Approvals []ApprovalRule       `yaml:"approvals"`
	Webhook   Webhook              `yaml:"webhook"`
	MCP       map[string]MCPServer `yaml:"mcp"`
	Secrets   map[string]Secret    `yaml:"secrets"`

	Mask   map[string]Mask `yaml:"mask"`
	Links  string          `yaml:"links" enum:"any,granted"`
	Forbid []ForbidRule    `yaml:"forbid"`
	Guards []Guard         `yaml:"guards"`

	RequireSignatures bool `yaml:"require_signatures"`
	// RequireReview names trusted keys. An agent serves only if one of them has countersigned it with its grants.
	RequireReview []string `yaml:"require_review"`

	// Catalog lists where `baton search` looks. Each entry is an oci.Shelf.
	Catalog []string `yaml:"catalog"`

	Audit  Audit  `yaml:"audit"`
	Server Server `yaml:"server"`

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
	Temperature *float64      `yaml:"temperature" min:"0" max:"2"`
	MaxTokens   int           `yaml:"max_tokens" min:"0"`
	Timeout     time.Duration `yaml:"timeout"`
	Retries     *int          `yaml:"retries" min:"0" max:"10"`
	// API is empty to go by the model's name and the provider's answers.
	API string `yaml:"api" enum:"chat,responses"`
	// Extra is merged into each request's body, and then the names in Omit are left out of it.
	Extra map[string]any `yaml:"extra"`
	Omit  []string       `yaml:"omit"`
	// Thoughts says whether the model writes the tag that opens them, or is empty to go by its name and answers.
	Thoughts string `yaml:"thoughts" enum:"opened,unopened"`
	// Attachments lists the media types that it can read. See [Model.Reads].
	Attachments []string `yaml:"attachments"`
	// Batch is the most texts in one request for embeddings.
	Batch int `yaml:"batch" min:"1" max:"2048"`
}

// The values of Model.API and Model.Thoughts.
const (
	APIChat      = "chat"
	APIResponses = "responses"

	ThoughtsOpened   = "opened"
	ThoughtsUnopened = "unopened"
)

// The values of Router.UseModel, Router.Watch and Router.UntrustedTasks.
const (
	UseModelNever  = "never"
	UseModelUnsure = "unsure"
	UseModelAlways = "always"

	WatchOff    = "off"
	WatchFlag   = "flag"
	WatchDivert = "divert"

	TasksIgnore = "ignore"
)

// Router says how a message finds its agent, and how closely declared agents are watched.
type Router struct {
	UseModel   string `yaml:"use_model" enum:"never,unsure,always"`
	Embeddings Model  `yaml:"embeddings"`
	Watch      string `yaml:"watch" enum:"off,flag,divert"`
	Demote     Demote `yaml:"demote"`
	// UntrustedTasks says whether it reads the task in an envelope from a vendor whom some agent does not trust.
	UntrustedTasks string `yaml:"untrusted_tasks" enum:"read,ignore"`
}

// Demote is the threshold for demotion: Breaches among the last Window foreign messages that an
// agent was given.
type Demote struct {
	Breaches int `yaml:"breaches" min:"1"`
	Window   int `yaml:"window" min:"1" max:"1000"`
}

// The values of Handoff.OnDefect and Handoff.UntrustedConstraints.
const (
	OnDefectRoute = "route"
	OnDefectHuman = "human"
	OnDefectFail  = "fail"

	ConstraintsDirect = "direct"
)

// Handoff holds the rules for every crossing.
type Handoff struct {
	TokenBudget int    `yaml:"token_budget" min:"1"`
	MaxHops     int    `yaml:"max_hops" min:"1" max:"100"`
	OnDefect    string `yaml:"on_defect" enum:"route,human,fail"`
	// UntrustedConstraints says whether they bind every later agent, or only the one that they were handed to.
	UntrustedConstraints string `yaml:"untrusted_constraints" enum:"inherit,direct"`
}

// TurnLimits bounds one turn, over all the agents that take part in it.
type TurnLimits struct {
	Timeout       time.Duration `yaml:"timeout" min:"1ms"`
	MessageSize   Size          `yaml:"message_size" min:"1" max:"16MiB"`
	HostCalls     int           `yaml:"host_calls" min:"1"`
	ModelCalls    int           `yaml:"model_calls" min:"1"`
	Tokens        int           `yaml:"tokens" min:"1"`
	DelegateDepth int           `yaml:"delegate_depth" min:"1" max:"16"`
	DelegateWidth int           `yaml:"delegate_width" min:"1"`
	Delegations   int           `yaml:"delegations" min:"1"`
	// Waits bounds the approvals that calls ask for on account of one message.
	Waits int `yaml:"waits" min:"1" max:"1000"`
	// Background bounds the background turns that one process runs at once.
	Background int `yaml:"background" min:"1"`
}

// AttachmentLimits bounds the files of users, tools and agents.
type AttachmentLimits struct {
	Size Size `yaml:"size" min:"1" max:"64MiB"`
	// PerMessage and MessageSize bound those of one message, one answer, one tool's result or one model call.
	PerMessage       int  `yaml:"per_message" min:"1" max:"64"`
	MessageSize      Size `yaml:"message_size" min:"1" max:"64MiB"`
	PerConversation  int  `yaml:"per_conversation" min:"1"`
	ConversationSize Size `yaml:"conversation_size" min:"1"`
}

// HasPeople reports whether anyone would hear of an escalation.
func (c *Config) HasPeople() bool { return c.Staff || c.Webhook.URL != "" }

// Replies is the wording of what the host itself says to a user.
type Replies struct {
	Unrouted        string `yaml:"unrouted"`
	Failed          string `yaml:"failed"`
	Reset           string `yaml:"reset"`
	Forgotten       string `yaml:"forgotten"`
	Blocked         string `yaml:"blocked"`
	Done            string `yaml:"done"`
	PendingApproval string `yaml:"pending_approval"`
	NotApproved     string `yaml:"not_approved"`
	Escalated       string `yaml:"escalated"`
	// WithStaff answers the user's messages once a person has replied, and HandedBack is said when they leave.
	WithStaff  string `yaml:"with_staff"`
	HandedBack string `yaml:"handed_back"`
	// The next two follow PendingApproval and Escalated in a chat client, which shows nothing but text.
	PendingInChat   string `yaml:"pending_in_chat"`
	EscalatedInChat string `yaml:"escalated_in_chat"`
	// Confirm comes before a call that the user must decide on, with its agent for {agent}, and ConfirmHow after it.
	Confirm      string `yaml:"confirm"`
	ConfirmHow   string `yaml:"confirm_how"`
	StillWaiting string `yaml:"still_waiting"`
	NotWaiting   string `yaml:"not_waiting"`
	Withdrawn    string `yaml:"withdrawn"`
	// Denied comes before an approver's reason.
	Denied  string `yaml:"denied"`
	Working string `yaml:"working"`
}

// Webhook is where approvals and escalations are announced.
type Webhook struct {
	URL       string `yaml:"url"`
	SecretEnv string `yaml:"secret_env"`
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
	CheckpointEvery time.Duration `yaml:"checkpoint_every" min:"1ms"`
	// SigningKey is a PEM file. By default it is audit.key in the data folder, made when first needed.
	SigningKey string `yaml:"signing_key" path:"true"`
	// TrustedKeys are the ids of other keys whose checkpoints count, such as the one before a rotation.
	TrustedKeys []string `yaml:"trusted_keys"`
	// CheckpointDir gets a copy of each checkpoint, which verification then holds the store to.
	CheckpointDir string `yaml:"checkpoint_dir" path:"true"`
}
