package record

import (
	"encoding/json"

	"github.com/baton/baton/abi"
)

// Savepoint is a turn that has not ended, in the form from which any replica can go on with it. It is
// stored beside the trail, which has the replies that its guests were given.
type Savepoint struct {
	// These are as in [Turn].
	Parent    int    `json:"parent"`
	Cause     string `json:"cause"`
	Message   string `json:"message"`
	Answer    string `json:"answer,omitempty"`
	Request   string `json:"request,omitempty"`
	MessageID string `json:"message_id,omitempty"`
	Enclosed

	IdempotencyKey string                     `json:"idempotency_key,omitempty"`
	Agent          string                     `json:"agent,omitempty"`
	Context        map[string]json.RawMessage `json:"context,omitempty"`
	UserNamed      bool                       `json:"user_named,omitempty"`
	// Overtaken is as in [Session].
	Overtaken []string `json:"overtaken,omitempty"`
	// Opening is what the host says before any agent does.
	Opening string `json:"opening,omitempty"`
	// Decision started the turn.
	Decision *Approval `json:"decision,omitempty"`
	// Progress is nil if the turn has done nothing that it could not do again.
	Progress *Progress `json:"progress,omitempty"`
}

// Progress is a turn in the middle of a guest's call.
type Progress struct {
	Frame *Frame `json:"frame"`
	// Attempt counts the calls of the agent that holds the turn, with its repairs.
	Attempt int `json:"attempt"`
	// Spoke is set if that agent had said something in an earlier turn of this call.
	Spoke bool `json:"spoke,omitempty"`
	Course
	Spent Spent `json:"spent"`
	// Shares divides that among those who spent it.
	Shares []Share `json:"shares,omitempty"`
	// Gathered is nil after a wait, since the turn that waited has stored it.
	Gathered *Gathered `json:"gathered,omitempty"`
}

// Course is what the rules remember of one message, over all the turns that its calls' waits divide it into.
type Course struct {
	Hops     int      `json:"hops,omitempty"`
	GaveAway []string `json:"gave_away,omitempty"`
	SaidNo   []string `json:"said_no,omitempty"`
	DeadEnd  bool     `json:"dead_end,omitempty"`
	// Answered lists the agents that may be entered again, since another has answered after they gave the turn
	// away. Handoffs lists each one that was made, as "from>to".
	Answered []string `json:"answered,omitempty"`
	Handoffs []string `json:"handoffs,omitempty"`
	// NotApproved is a transfer that a person refused.
	NotApproved *Refusal `json:"not_approved,omitempty"`
	// Foreign is set if the watch took the message for another agent's.
	Foreign *Foreign `json:"foreign,omitempty"`
	Screening

	// Since is a place on the trail before all of the message's host calls.
	Since int64 `json:"since,omitempty"`
	// Continues is the turn that last waited, and Waits counts those that did.
	Continues int `json:"continues,omitempty"`
	Waits     int `json:"waits,omitempty"`
	// Denied has the digests of the calls that a person refused, and Unattended is set once nobody answered.
	Denied     []string `json:"denied,omitempty"`
	Unattended bool     `json:"unattended,omitempty"`
}

// Refusal is why an agent may not be handed the turn.
type Refusal struct {
	To       string        `json:"to"`
	Problems []abi.Problem `json:"problems"`
}

// Foreign is the watch's doubt that a message is Agent's.
type Foreign struct {
	Agent    string   `json:"agent"`
	Decision Decision `json:"decision"`
	// Delegated is set if it has had the message's owner do the work, and Hindered if a receiver kept it from letting go.
	Delegated bool `json:"delegated,omitempty"`
	Hindered  bool `json:"hindered,omitempty"`
	// Verdict is what the agent did with it, once that is known.
	Verdict string `json:"verdict,omitempty"`
}

// Spent counts against a turn's limits.
type Spent struct {
	HostCalls  int `json:"host_calls,omitempty"`
	Traffic    int `json:"traffic,omitempty"`
	ModelCalls int `json:"model_calls,omitempty"`
	Tokens     int `json:"tokens,omitempty"`
	Tasks      int `json:"tasks,omitempty"`
	Saved      int `json:"saved,omitempty"`
	Text       int `json:"text,omitempty"`
}

// Spender is an agent or a guard. For is the agent that holds the turn, if this one is a delegate under it.
type Spender struct {
	Agent string `json:"agent"`
	For   string `json:"for,omitempty"`
}

// Share is what one spender has spent.
type Share struct {
	Spender
	Spent Spent `json:"spent"`
	// Asked counts a delegate's tasks, or the passages that a guard has judged.
	Asked int `json:"asked,omitempty"`
}

// Gathered is what a turn has so far for its commit.
type Gathered struct {
	Session Session `json:"session"`
	Result  Result  `json:"result"`
	Parts   []Part  `json:"parts,omitempty"`
	// Said is all that has been said to the user, as it was written. Where it is missing, that text is in
	// Result and Parts, and Speaker said the last of it.
	Said    []Utterance `json:"said,omitempty"`
	Speaker string      `json:"speaker,omitempty"`
	// Unheard is what the agent that holds the turn has emitted, and a guard has yet to pass.
	Unheard string             `json:"unheard,omitempty"`
	Sources map[string]Sources `json:"sources,omitempty"`
	Usage   []AgentUsage       `json:"usage,omitempty"`
	Edges   []Edge             `json:"edges,omitempty"`
}

// Utterances returns all that has been said, from either form. opening is the savepoint's.
func (g *Gathered) Utterances(opening string) (said []Utterance) {
	if g.Said != nil {
		return g.Said
	}
	for _, part := range append([]Part{{Text: opening}}, g.Parts...) {
		if part.Text != "" {
			said = append(said, Utterance{Agent: part.Agent, Text: part.Text})
		}
	}
	return said
}

// Utterance is a piece of a turn's text. Agent is empty for the host, which may be quoting Author.
type Utterance struct {
	Agent  string `json:"agent,omitempty"`
	Author string `json:"author,omitempty"`
	Text   string `json:"text"`
}

// AgentUsage is a store.Usage as a savepoint keeps it.
type AgentUsage struct {
	Agent      string `json:"agent"`
	Vendor     string `json:"vendor,omitempty"`
	Turns      int64  `json:"turns,omitempty"`
	ModelCalls int64  `json:"model_calls,omitempty"`
	TokensIn   int64  `json:"tokens_in,omitempty"`
	TokensOut  int64  `json:"tokens_out,omitempty"`
	Defects    int64  `json:"defects,omitempty"`
	Failures   int64  `json:"failures,omitempty"`
	Breaches   int64  `json:"breaches,omitempty"`
	Denials    int64  `json:"denials,omitempty"`
	Fuel       uint64 `json:"fuel,omitempty"`

	TokensEstimated int64 `json:"tokens_estimated,omitempty"`
	StoredBytes     int64 `json:"stored_bytes,omitempty"`
	Micros          int64 `json:"micros,omitempty"`
}

// Edge is a store.Edge as a savepoint keeps it.
type Edge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Via   string `json:"via"`
	Count int64  `json:"count"`
}

// Frame is a call of baton_handle that has not returned: what the guest has read so far, and what it is waiting for.
type Frame struct {
	Agent   string      `json:"agent"`
	Author  Source      `json:"author"`
	Digest  string      `json:"digest"`
	Input   Bytes       `json:"input"`
	History *HistoryRef `json:"history,omitempty"`
	Senses  Senses      `json:"senses"`
	// Served names the host calls that have had their replies.
	Served  []Span  `json:"served,omitempty"`
	Sources Sources `json:"sources,omitempty"`
	Duty    Duty    `json:"duty,omitzero"`
	Drafts  Drafts  `json:"drafts,omitzero"`
	// Open is the host call after those served, if the guest has made it.
	Open *OpenCall `json:"open,omitempty"`
}

// Duty is a prompt.Duty as a savepoint keeps it.
type Duty struct {
	MustAnswer bool              `json:"must_answer,omitempty"`
	Unfinished []abi.ChatMessage `json:"unfinished,omitempty"`
}

// Drafts is what an agent's model wrote. Latest is of the current call of the handler. Transfer outlasts
// that, since an agent's own code may mend a model's envelope, or copy from it.
type Drafts struct {
	Latest   Draft `json:"latest,omitzero"`
	Transfer Draft `json:"transfer,omitzero"`
}

// Draft is what the host remembers of a model's answer.
type Draft struct {
	Outcome *abi.Outcome      `json:"outcome,omitempty"`
	Doubts  []Doubt           `json:"doubts,omitempty"`
	Loop    []abi.ChatMessage `json:"loop,omitempty"`
	CutOff  bool              `json:"cut_off,omitempty"`
}

// Doubt is a problem with one value, given as JSON, in an envelope that a model wrote.
type Doubt struct {
	abi.Problem
	Value string `json:"value"`
}

// OpenCall is a host call that has had no reply.
type OpenCall struct {
	Import string `json:"import"`
	// Request is a digest.
	Request string `json:"request"`
	// Begun is set once its effect may have happened.
	Begun bool `json:"begun,omitempty"`
	Gate  Gate `json:"gate,omitzero"`
	// Tasks are those of a delegation.
	Tasks []Task `json:"tasks,omitempty"`
}

// Gate is what people have said of one call, or of one delegation.
type Gate struct {
	// Subject is a digest of what they were shown.
	Subject string `json:"subject,omitempty"`
	// Asking is who has been asked and has not answered, and Approved lists who said yes.
	Asking   string   `json:"asking,omitempty"`
	Approved []string `json:"approved,omitempty"`
	// Refusal is the denial or the expiry that ended it.
	Refusal *Approval `json:"refusal,omitempty"`
	// Filled has the placeholders whose values are in what they are shown.
	Filled []string `json:"filled,omitempty"`
}

// Task is one task of a delegation that has not returned.
type Task struct {
	// To has acknowledged Envelope, as the module with that Digest.
	To       string        `json:"to,omitempty"`
	Digest   string        `json:"digest,omitempty"`
	Envelope *abi.Envelope `json:"envelope,omitempty"`
	Gate     Gate          `json:"gate,omitzero"`

	Frame *Frame `json:"frame,omitempty"`
	// ModelCalls count against the envelope's limit.
	ModelCalls int `json:"model_calls,omitempty"`

	// Result is set once the task has ended, and carries Sources.
	Result  *abi.TaskResult `json:"result,omitempty"`
	Sources Sources         `json:"sources,omitempty"`
}

// Frames yields f and the frames of its delegates, at any depth.
func (f *Frame) Frames(yield func(*Frame) bool) { f.walk(yield) }

func (f *Frame) walk(yield func(*Frame) bool) bool {
	if f == nil {
		return true
	}
	if !yield(f) {
		return false
	}
	for i := 0; f.Open != nil && i < len(f.Open.Tasks); i++ {
		if !f.Open.Tasks[i].Frame.walk(yield) {
			return false
		}
	}
	return true
}

// Gates yields the gate of each open call and each unfinished task under f.
func (f *Frame) Gates(yield func(*Gate) bool) {
	for frame := range f.Frames {
		if frame.Open == nil {
			continue
		}
		if !yield(&frame.Open.Gate) {
			return
		}
		for i := range frame.Open.Tasks {
			if task := &frame.Open.Tasks[i]; task.Result == nil && !yield(&task.Gate) {
				return
			}
		}
	}
}
