// Package replay runs recorded guest calls again, with every reply, clock reading and random byte
// taken from the trail, and compares what they do with the record. It reaches no model, network or
// kv, and writes nothing.
//
// Call [Conversation] for one conversation, or use a [Player] to share compiled modules among many.
package replay

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/sandbox"
)

// What a zero in Options stands for.
const (
	DefaultTimeout   = 2 * time.Minute
	DefaultMaxMemory = 512 << 20
)

// A record may be hostile, so what is held of it is bounded. No host writes as much.
const (
	maxHeld         = 512 << 20
	maxHistoryTurns = 1000
	maxHistory      = 16 << 20
	maxParts        = 256
	maxAttached     = 64
)

// Source is a store or a bundle.
type Source interface {
	Chain(ctx context.Context, id string) iter.Seq2[trail.Event, error]
	Module(ctx context.Context, digest string) ([]byte, error)
	ReadAttachment(ctx context.Context, digest string, offset, length int) ([]byte, error)
}

// Options says how to replay. Only Runtime is required.
type Options struct {
	// Runtime may be of either engine, whichever made the record. It stays the caller's.
	Runtime *sandbox.Runtime
	// Agent limits the replay to that agent's calls.
	Agent string
	// With is a module to run in place of Agent's. Only what matters to others is then compared:
	// requests other than log, and answers, as JSON values.
	With []byte
	// Timeout bounds each call by the clock, and MaxMemory the memory that a record may ask for.
	Timeout   time.Duration
	MaxMemory int64
}

// Conversation replays one conversation, as [Player.Conversation] does.
func Conversation(ctx context.Context, source Source, id string, options Options) (*Report, error) {
	player := NewPlayer(source, options)
	defer player.Close()
	return player.Conversation(ctx, id)
}

// Player replays one conversation at a time. Whoever makes it closes it.
type Player struct {
	source  Source
	options Options
	modules *modules
}

// NewPlayer returns a Player of the conversations in source.
func NewPlayer(source Source, options Options) *Player {
	options.Timeout, options.MaxMemory = cmp.Or(options.Timeout, DefaultTimeout), cmp.Or(options.MaxMemory, DefaultMaxMemory)
	return &Player{source: source, options: options, modules: newModules(source, options)}
}

// Close frees the modules that were loaded.
func (p *Player) Close() { p.modules.close() }

// Conversation runs each of a conversation's calls again. Each gets its recorded input, so one that
// departs does not affect the next. The error is [store.ErrNotFound] for an unknown id, and a
// [*trail.Fault] for a chain that does not verify or makes no sense.
func (p *Player) Conversation(ctx context.Context, id string) (*Report, error) {
	r := &reading{Player: p, report: &Report{Conversation: id, Engine: p.options.Runtime.Engine(), Departures: []Departure{}, Skips: []Skip{}}}
	r.files.source = p.source
	r.forget()
	verifier := trail.NewVerifier(id)
	for event, err := range p.source.Chain(ctx, id) {
		if err == nil {
			err = verifier.Add(event)
		}
		if err == nil {
			err = r.take(ctx, event)
		}
		if err != nil {
			return nil, err
		}
	}
	if verifier.Head().Seq == 0 {
		return nil, fmt.Errorf("conversation %q: %w", id, store.ErrNotFound)
	}
	if err := verifier.Finish(verifier.Head()); err != nil {
		return nil, err
	}
	r.report.OK = r.report.Identical == r.report.Calls
	return r.report, nil
}

// reading is one pass over a chain.
type reading struct {
	*Player
	report *Report
	turns  map[int]*record.Turn
	files  files
	// requests holds host calls, by call, while a call that made them or goes on from them may come.
	// fresh names the calls of this turn.
	requests                map[string][]record.HostCall
	fresh                   map[string]int
	turnBytes, requestBytes int
	// overdue is set once a call has run out of time, so that a hostile record costs one wait.
	overdue bool
}

func (r *reading) forget() {
	r.turns, r.requests, r.turnBytes, r.requestBytes = map[int]*record.Turn{}, map[string][]record.HostCall{}, 0, 0
	r.fresh = map[string]int{}
}

func (r *reading) take(ctx context.Context, event trail.Event) (err error) {
	mine := r.options.Agent == "" || event.Agent == r.options.Agent
	switch {
	case event.Erased():
		r.report.Erased++
	case event.Kind == trail.KindTombstone:
		r.forget()
	case event.Kind == record.KindTurn:
		err = r.keepTurn(event)
	case event.Kind == record.KindHostCall && mine:
		var request record.HostCall
		err = json.Unmarshal(event.Payload, &request)
		r.requests[request.Call] = append(r.requests[request.Call], request)
		r.requestBytes += len(event.Payload) + entryOverhead
		r.fresh[request.Call] += len(event.Payload) + entryOverhead
	case event.Kind == record.KindCall && mine:
		var call recorded
		if call, err = r.recall(event); err == nil {
			return r.compare(ctx, call)
		}
	}
	if err == nil && r.turnBytes+r.requestBytes > maxHeld {
		err = fmt.Errorf("a replay holds %d MiB of a conversation at most", maxHeld>>20)
	}
	if err != nil {
		return &trail.Fault{Conversation: event.Conversation, Seq: event.Seq, Reason: fmt.Sprintf("it cannot be replayed: %.200s", err)}
	}
	return nil
}

// entryOverhead is about what it costs to hold an entry beyond its text.
const entryOverhead = 128

// keepTurn keeps what later histories are built from, and the requests of a message whose calls wait.
func (r *reading) keepTurn(event trail.Event) error {
	var said struct {
		Message   string `json:"message"`
		Rewritten string `json:"rewritten"`
		Cause     string `json:"cause"`
		Continues int    `json:"continues"`
		Result    struct {
			Status string `json:"status"`
		} `json:"result"`
		// Arrays, so that a longer list is not decoded at all.
		Parts       [maxParts]*record.Part `json:"parts"`
		Attachments [maxAttached]*struct{} `json:"attachments"`
	}
	if err := json.Unmarshal(event.Payload, &said); err != nil {
		return err
	}
	turn := &record.Turn{Message: cmp.Or(said.Rewritten, said.Message), Continues: said.Continues}
	r.report.Turns++
	r.turns[event.Turn], r.turnBytes = turn, r.turnBytes+len(turn.Message)+entryOverhead
	for _, part := range said.Parts {
		if part != nil {
			turn.Parts = append(turn.Parts, *part)
			r.turnBytes += len(part.Agent) + len(part.Text) + len(part.TransferredTo) + entryOverhead
		}
	}
	for _, file := range said.Attachments {
		if file != nil { // A history has only their number.
			turn.Attachments = append(turn.Attachments, abi.Attachment{})
			r.turnBytes += entryOverhead
		}
	}
	if waits := said.Result.Status == record.StatusPendingApproval; !waits || said.Cause == record.CauseMessage {
		maps.DeleteFunc(r.requests, func(call string, _ []record.HostCall) bool { return !waits || r.fresh[call] == 0 })
		r.requestBytes = 0
		for call := range r.requests {
			r.requestBytes += r.fresh[call]
		}
	}
	clear(r.fresh)
	return nil
}

// recorded is a call with all that it read.
type recorded struct {
	record.Call
	place    Place
	input    []byte
	requests []record.HostCall
}

func (r *reading) recall(event trail.Event) (call recorded, err error) {
	if err := json.Unmarshal(event.Payload, &call.Call); err != nil {
		return call, err
	}
	call.place = Place{Turn: event.Turn, Seq: event.Seq, Agent: event.Agent, Export: excerpt(call.Export)}
	earlier, whole := record.Spanned(call.Earlier, r.requests)
	if !whole {
		return call, errors.New("it goes on from host calls that are not before it on the chain")
	}
	call.input, call.requests = call.Input, append(earlier, r.requests[call.ID]...)
	if call.History == nil {
		return call, nil
	}
	if len(call.History.Turns) > maxHistoryTurns {
		return call, errors.New("its history names too many turns")
	}
	turns := make([]*record.Turn, len(call.History.Turns))
	for i, number := range call.History.Turns {
		if turns[i] = r.turns[number]; turns[i] == nil {
			return call, fmt.Errorf("its history names turn %d, which is not before it on the chain", number)
		}
	}
	messages, size := call.History.Messages(event.Agent, turns), 0
	for _, message := range messages {
		if size += len(message.Text) + len(message.Agent) + len(message.TransferredTo) + entryOverhead; size > maxHistory {
			return call, fmt.Errorf("its history is over %d MiB", maxHistory>>20)
		}
	}
	call.input, err = record.WithHistory(call.Input, messages)
	return call, err
}
