// Package hostcall serves a guest's calls to the host. Whatever a guest learns or does outside its own
// memory passes [Dispatcher.HostCall], where it is granted, limited and recorded. Replay feeds a guest
// the same from the record.
package hostcall

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/slots"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn/attach"
	"github.com/baton/baton/host/internal/turn/budget"
	"github.com/baton/baton/host/internal/turn/mask"
)

// Services are what the imports reach. They outlive every turn.
type Services struct {
	Config *config.Config
	Store  *store.Store
	Meter  *budget.Meter
	HTTP   Requester
	Tools  ToolCaller
	Log    *slog.Logger
	Getenv func(string) string
}

// Requester makes an HTTP request that the policy allows. It is an *egress.Client, except in a
// conformance check.
type Requester interface {
	Do(context.Context, egress.Policy, abi.HTTPRequest) (abi.HTTPReply, *abi.Error)
}

// ToolCaller calls a tool of one of the operator's MCP servers.
type ToolCaller interface {
	Call(context.Context, mcp.Request) (abi.ToolReply, *abi.Error)
	// Describe returns what the server says of the tool that a request names.
	Describe(context.Context, mcp.Request) (mcp.Tool, *abi.Error)
}

// Matcher says whose a message is. It is the *router.Router, except in a conformance check.
type Matcher interface {
	Match(agent, text string) abi.MatchReply
	Advise(router.Query) abi.MatchReply
}

// Trail takes a turn's events.
type Trail interface {
	// Advance records an event and changes a frame, so that a savepoint has both or neither.
	Advance(kind, agent string, payload any, change func())
	// Change changes a frame alone.
	Change(change func())
	// Flush makes the events so far durable, with a savepoint if the turn keeps one.
	Flush(context.Context) error
	// Saved reports whether the turn has a stored savepoint.
	Saved() bool
	// Room is how many more bytes an agent may add to the turn's events. It is below zero once it has added too many.
	Room(ctx context.Context, agent *roster.Agent, wanted int) int
}

// Caller is the guest call that a Dispatcher serves.
type Caller struct {
	// ID names the call on the trail.
	ID      string
	Agent   *roster.Agent
	Trail   Trail
	Budget  *budget.Ledger
	Spender record.Spender
	Slot    *slots.Slot

	// Turn is nil in baton_accept, where only log works and the fields below are unused.
	Turn *abi.Turn
	// Judging is set in baton_guard, whose Turn has only an id.
	Judging *abi.GuardInput
	Vault   *mask.Vault
	Files   *attach.Set
	// Frame is kept up to date. If the call has been here before, Replies has the host calls that it names.
	Frame   *record.Frame
	Replies []record.HostCall
	Agents  *roster.Roster
	Router  Matcher
	Who     store.Who
	Task    *budget.TaskLimits
	// Identity and Context are what the application says of the user.
	Identity mcp.Caller
	Context  map[string]json.RawMessage
	// Secrets are the values that came with the request, by the operator's names.
	Secrets  map[string]string
	Emit     func(text string) *abi.Error
	Progress func(mcp.Progress)
	// Delegate and Await return ErrWait to stop the guest until a person has decided.
	Delegate func(context.Context, abi.DelegateRequest) (abi.DelegateReply, *abi.Error)
	Await    func(*record.Gate, []policy.Need, *record.HeldCall) *abi.Error
	// Screen, if set, puts a tool's or an HTTP request, which carries sources, to the guards. It returns those of its refusal.
	Screen func(ctx context.Context, request any, sources record.Sources) (record.Sources, *abi.Error)

	// Query shapes the prompt of a model call, as does PassedTo: the agents to which this one has handed the turn before.
	Query    router.Query
	PassedTo []string
	// DoubtsNothing is set when the model's words are a vendor's script, in a conformance check.
	DoubtsNothing bool
}

// Dispatcher is the sandbox.World of one guest call.
type Dispatcher struct {
	Senses
	Caller
	// Denials counts the host calls that were refused for want of a grant.
	Denials int
	// Sources have reached the agent, and Drafts is what its model has written.
	Sources record.Sources
	Drafts  record.Drafts
	// Earlier names the host calls whose replies it has been fed from the record.
	Earlier []record.Span
	// Suspended is set once the guest has been stopped to wait, and Departed if it has left its record.
	Suspended, Departed bool

	services *Services
	// entry is the record of the host call that is being served.
	entry record.HostCall
	// read is the bytes of an attachment, which that record names and does not hold.
	read []byte
	// needed is set once its request has gone, or may yet go, where the trail must show it.
	needed bool
	// unmade is set if it was announced as an effect, and is known not to have been made.
	unmade bool
	// served counts the host calls that were served live, and toolReplies the tools' replies by request.
	served      int
	toolReplies map[string]int
	logged      int
	output      strings.Builder
}

// Open starts the clock of one guest call, or winds it back for one that goes on from its frame.
func (s *Services) Open(caller Caller) *Dispatcher {
	d := &Dispatcher{Senses: liveSenses(), Caller: caller, services: s}
	if frame := caller.Frame; frame != nil {
		if d.Sources, d.Drafts = frame.Sources, frame.Drafts; len(caller.Replies) > 0 || frame.Open != nil {
			d.Senses = *RecordedSenses(frame.Senses)
		}
	}
	return d
}

// Party is an agent as masks know it.
func Party(agent *roster.Agent) mask.Party {
	return mask.Party{Name: agent.Name, Namespace: agent.Namespace()}
}

// Can lists the imports that need a grant, and that agent can use within a task's limits, which may be nil.
func Can(agent *roster.Agent, task *budget.TaskLimits) []string {
	var can []string
	for _, name := range [...]string{abi.ImportModel, abi.ImportHTTP, abi.ImportKV, abi.ImportTool, abi.ImportDelegate, abi.ImportAttachment} {
		if granted(agent.Rights, name) && !task.Denies(name) && (name != abi.ImportModel || agent.Model != nil) {
			can = append(can, name)
		}
	}
	return can
}

func granted(rights roster.Rights, name string) bool {
	switch name {
	case abi.ImportLog, abi.ImportEmit, abi.ImportMatch:
		return true
	case abi.ImportModel:
		return rights.Model
	case abi.ImportHTTP:
		return len(rights.HTTP) > 0
	case abi.ImportKV:
		return rights.KV
	case abi.ImportTool:
		return len(rights.Tools) > 0
	case abi.ImportDelegate:
		return len(rights.Delegate) > 0
	case abi.ImportAttachment:
		return len(rights.Attachments) > 0
	}
	return false
}

// HostCall implements sandbox.World.
func (d *Dispatcher) HostCall(ctx context.Context, name string, request []byte) ([]byte, error) {
	defer d.AfterHostCall()
	if d.Suspended || d.Departed {
		return nil, errStopped
	}
	if len(d.Replies) > 0 {
		return d.replay(ctx, name, request)
	}
	d.entry, d.needed, d.unmade = record.HostCall{Call: d.ID, Import: name, Request: request}, false, false
	entry := &d.entry
	refusal, err := d.admit(ctx, name, request)
	var ok any
	if err == nil && refusal == nil {
		ok, refusal = d.serve(ctx, name, request)
	}
	if refusal == ErrWait {
		d.Suspended, err = true, errors.New(refusal.Message)
	}
	var reply []byte
	if err == nil {
		entry.Reply, err = encodeReply(ok, refusal)
		reply, d.read = entry.WithBody(d.read), nil
		d.Budget.SettleHostCall(d.Spender, len(reply))
	}
	if err != nil {
		entry.Ended = err.Error()
	} else if refusal != nil {
		entry.Code = refusal.Code
	}
	if entry.Code == abi.CodeDenied {
		d.Denials++
	}
	d.abridge()
	d.finish(ctx, *entry)
	return reply, err
}

// abridge keeps a guest that can do nothing from filling the trail with its attempts.
func (d *Dispatcher) abridge() {
	entry := &d.entry
	local := entry.Import == abi.ImportLog || entry.Import == abi.ImportMatch || entry.Import == abi.ImportEmit
	idle := (local || entry.Code != "" || entry.Ended != "") && entry.Sent == 0 && !d.needed && !d.Suspended
	if idle && !d.Budget.ReserveIdle(d.Agent.Name, len(entry.Request)) && len(entry.Request) > smallRequest {
		entry.Request, entry.RequestOmitted = nil, record.Omit(entry.Request)
	}
	d.Slot.Keep(len(entry.Request) + len(entry.Reply) + smallRequest)
}

// smallRequest is about the size of a digest, and of the rest of an event.
const smallRequest = 128

// Sleep implements sandbox.World.
func (d *Dispatcher) Sleep(ctx context.Context, duration time.Duration) (err error) {
	d.Slot.Block(func() { err = d.Senses.Sleep(ctx, duration) })
	return err
}

func encodeReply(ok any, refusal *abi.Error) ([]byte, error) {
	if refusal != nil {
		return record.Encode(abi.Reply{Error: refusal})
	}
	return record.Encode(struct {
		OK any `json:"ok"`
	}{ok})
}

func (d *Dispatcher) serve(ctx context.Context, name string, request []byte) (any, *abi.Error) {
	switch {
	case d.Turn == nil && name != abi.ImportLog:
		return nil, abi.Errorf(abi.CodeDenied, "%s works only inside %s", name, abi.ExportHandle)
	case d.Judging != nil && (name == abi.ImportEmit || name == abi.ImportMatch || name == abi.ImportDelegate):
		return nil, abi.Errorf(abi.CodeDenied, "%s works only inside %s", name, abi.ExportHandle)
	case !granted(d.Agent.Rights, name):
		return nil, abi.Errorf(abi.CodeDenied, "%s may not use %s: the plugin must list it under needs, and the operator under agents.%s.grants",
			d.Agent.Name, name, d.Agent.Name)
	case d.Task.Denies(name):
		d.Budget.Starve(d.Spender)
		return nil, abi.Errorf(abi.CodeDenied, "the envelope's limits deny %s to this task", name)
	}
	switch name {
	case abi.ImportLog:
		return decoded(ctx, request, d.log)
	case abi.ImportEmit:
		return decoded(ctx, request, d.emit)
	case abi.ImportMatch:
		return decoded(ctx, request, d.match)
	case abi.ImportModel:
		return decoded(ctx, request, d.model)
	case abi.ImportHTTP:
		return decoded(ctx, request, blocking(d.Slot, d.http))
	case abi.ImportKV:
		return decoded(ctx, request, blocking(d.Slot, d.kv))
	case abi.ImportTool:
		return decoded(ctx, request, blocking(d.Slot, d.tool))
	case abi.ImportAttachment:
		return decoded(ctx, request, blocking(d.Slot, d.attachment))
	default:
		return decoded(ctx, request, blocking(d.Slot, d.delegate))
	}
}

func decoded[Request, Reply any](ctx context.Context, data json.RawMessage, serve func(context.Context, Request) (Reply, *abi.Error)) (any, *abi.Error) {
	var request Request
	if err := validate.Decode(data, &request); err != nil {
		return nil, abi.Errorf(abi.CodeInvalid, "the request cannot be read: %v", err)
	}
	return serve(ctx, request)
}

// blocking marks an import that waits on others, so that it holds no processor, and calls which queue behind it are refused soon.
func blocking[Request, Reply any](slot *slots.Slot, serve func(context.Context, Request) (Reply, *abi.Error)) func(context.Context, Request) (Reply, *abi.Error) {
	return func(ctx context.Context, request Request) (reply Reply, refusal *abi.Error) {
		slot.Block(func() { reply, refusal = serve(ctx, request) })
		return reply, refusal
	}
}
