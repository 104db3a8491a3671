package record

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/baton/baton/abi"
)

// The values of Turn.Cause.
const (
	CauseMessage  = "message"
	CauseForget   = "forget"
	CauseReset    = "reset"
	CauseApproval = "approval"
	// CauseReminder is a message about a wait, which the host answered itself.
	CauseReminder = "reminder"
	// These two are the staff's turns, which have no message.
	CauseReply    = "reply"
	CauseHandBack = "hand_back"
)

// Turn is the whole record of one turn. It is never changed once stored.
type Turn struct {
	// Parent is the turn that this one follows, or zero.
	Parent int       `json:"parent"`
	At     time.Time `json:"at"`
	Cause  string    `json:"cause"`
	// Message is the user's; a turn that an approval started repeats the one that was held.
	Message string  `json:"message"`
	Parts   []Part  `json:"parts,omitempty"`
	Result  Result  `json:"result"`
	Session Session `json:"session"`
	// Request is a hash of the request, kept with an idempotency key.
	Request string `json:"request,omitempty"`
	// MessageID is the caller's own name for the message.
	MessageID string `json:"message_id,omitempty"`
	// Answer is what the user said to decide the approval that started the turn. No agent reads it.
	Answer string `json:"answer,omitempty"`
	// Continues is the turn in which the call that this one went on with had stopped.
	Continues int `json:"continues,omitempty"`
	// Sources has, by agent, what its part carries to whoever reads it.
	Sources map[string]Sources `json:"sources,omitempty"`
	Screening
	Enclosed
	// Staff names who replied, or handed the conversation back.
	Staff string `json:"staff,omitempty"`
}

// Enclosed is what came with a user's message, beside its words.
type Enclosed struct {
	Data        json.RawMessage  `json:"data,omitempty"`
	Attachments []abi.Attachment `json:"attachments,omitempty"`
}

// Screening is what guards have made of the user's message.
type Screening struct {
	// Rewritten, unless empty, is what agents read in its place. The guard Rewriter wrote it, and it carries RewrittenBy.
	Rewritten   string  `json:"rewritten,omitempty"`
	Rewriter    string  `json:"rewriter,omitempty"`
	RewrittenBy Sources `json:"rewritten_by,omitempty"`
	// Screened names the guards that have had it.
	Screened []string `json:"screened,omitempty"`
}

// Part is what one agent said in a turn.
type Part struct {
	Agent         string `json:"agent"`
	Text          string `json:"text,omitempty"`
	TransferredTo string `json:"transferred_to,omitempty"`
}

// Session is where a conversation stands after a turn.
type Session struct {
	// Active is the pointer, and Envelope what its agent was handed.
	Active    string           `json:"active,omitempty"`
	Envelope  *abi.Envelope    `json:"envelope,omitempty"`
	Inherited []abi.Constraint `json:"inherited,omitempty"`
	Escalated bool             `json:"escalated,omitempty"`
	Held      *Held            `json:"held,omitempty"`

	States map[string]State `json:"states,omitempty"`
	// Threads has the turns of each agent, and under [Everyone] those of all agents.
	Threads map[string]Thread `json:"threads,omitempty"`
	// Epochs says which holder of each name the state and the thread are of. It is replaced, never changed.
	Epochs map[string]int `json:"tenures,omitempty"`

	// EnvelopeSources is what Envelope carries. InheritedSources is what each author's constraints do, and
	// is replaced, never changed.
	EnvelopeSources  Sources            `json:"envelope_sources,omitempty"`
	InheritedSources map[string]Sources `json:"inherited_sources,omitempty"`
	// UserNamed is set once the caller has named the user, if that is by the conversation's own id.
	UserNamed bool `json:"user_named,omitempty"`
	// Closed is set if the turn ended a question to the user and asked no other, so a "yes" comes too late.
	Closed bool `json:"closed,omitempty"`
	// Overtaken has digests of the latest idempotency keys whose turns had effects, and can no longer end.
	Overtaken []string `json:"overtaken,omitempty"`

	// Ticket goes with Escalated, except in what an earlier release stored.
	Ticket *Ticket `json:"ticket,omitempty"`
	// Facts is what agents have shared. Stated lists the keys for which the application has spoken, so that no
	// fact stands in for it. Both are replaced, never changed.
	Facts  map[string]Fact `json:"facts,omitempty"`
	Stated []string        `json:"stated,omitempty"`

	// Trials has, by agent, the digest of the version on trial that the conversation drew as it began. It is replaced, never changed.
	Trials map[string]string `json:"trials,omitempty"`
}

// Ticket is why a conversation is with the staff. It is replaced, never changed.
type Ticket struct {
	// Turn escalated it, at that time. From is the agent that asked, or empty for the host.
	Turn     int           `json:"turn"`
	At       time.Time     `json:"at"`
	From     string        `json:"from,omitempty"`
	Reason   string        `json:"reason"`
	Envelope *abi.Envelope `json:"envelope,omitempty"`
	// Inherited lists the constraints that were in force.
	Inherited []abi.Constraint `json:"inherited,omitempty"`
	// Staff names who replied last, if anyone has.
	Staff string `json:"staff,omitempty"`
}

// Fact is a value that the agent From has shared, and what it carries.
type Fact struct {
	Value   json.RawMessage `json:"value"`
	From    string          `json:"from"`
	Sources Sources         `json:"sources,omitempty"`
}

// Everyone is the key of the thread that holds every agent's turns.
const Everyone = "*"

// Clone returns a copy whose maps can be changed. Slices are shared, and are replaced rather than
// appended to.
func (s Session) Clone() Session {
	states, threads := map[string]State{}, map[string]Thread{}
	maps.Copy(states, s.States)
	maps.Copy(threads, s.Threads)
	s.States, s.Threads = states, threads
	return s
}

// State is an agent's own data, with the version that wrote it.
type State struct {
	Value   json.RawMessage `json:"value"`
	Version string          `json:"version,omitempty"`
	Sources Sources         `json:"sources,omitempty"`
}

// Thread lists the latest turns that a history is built from, so that a turn costs the same however
// long the conversation is.
type Thread struct {
	Turns []int `json:"turns"`
	// Messages counts all the thread's messages, those of dropped turns too.
	Messages int `json:"messages"`
}

// Held is a move that waits for approval. For a call, whose savepoint is with its approval, it says less.
type Held struct {
	Approval string `json:"approval"`
	// By is who decides it.
	By string `json:"by,omitempty"`
	// Sender made the transfer to Role. It is empty when the host chose the receiver.
	Sender   string        `json:"sender,omitempty"`
	Role     string        `json:"role,omitempty"`
	Envelope *abi.Envelope `json:"envelope,omitempty"`
	GaveAway []string      `json:"gave_away,omitempty"`
	// Context keeps the keys that some agent is granted or some tool is bound to, for the turn that the decision starts.
	Context map[string]json.RawMessage `json:"context,omitempty"`
	// Sources had reached the sender.
	Sources Sources `json:"sources,omitempty"`
	// Obscured is set if an agent's markup may have hidden the host's question from the user.
	Obscured bool `json:"obscured,omitempty"`
	// Filled is that of the waiting call's [Gate].
	Filled []string `json:"filled,omitempty"`
	Screening
}
