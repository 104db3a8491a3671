package turn

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/slots"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn/hostcall"
)

var tracer = otel.Tracer("github.com/baton/baton/host/internal/turn")

// Agents gives turns the agents that are serving.
type Agents interface {
	// Pin resolves every name to a version for one turn, and keeps those open until release is called.
	Pin() (agents *roster.Roster, release func())
	Roster() *roster.Roster
}

// Options is what a Runner works with. It closes none of it.
type Options struct {
	Config   *config.Config
	Services *hostcall.Services
	Agents   Agents
	// Secret keys the ids that guests see for users, and is the same on every replica.
	Secret []byte
}

// Stored is a turn that has just been stored.
type Stored struct {
	Turn  *record.Turn
	Usage []store.Usage
	// Notified is set if it left something for the webhook, and Demoted if it demoted an agent.
	Notified, Demoted bool
}

// Runner runs turns. It is safe for concurrent use; the turns of one conversation wait for each
// other.
type Runner struct {
	Options
	archive *archive
	slots   *slots.Pool
	cohorts cohorts
	// cleanAt holds, by agent, when its window was last seen to have no breach.
	cleanAt sync.Map

	// working is held for reading by each turn, and for good by Close.
	working sync.RWMutex
	closing sync.Once

	subscribing sync.RWMutex
	subscribers []func(context.Context, Stored)
}

// Subscribe has a function told of each turn that is stored from now on. It holds up the turn's answer,
// so it must be quick.
func (r *Runner) Subscribe(subscriber func(context.Context, Stored)) {
	r.subscribing.Lock()
	defer r.subscribing.Unlock()
	r.subscribers = append(r.subscribers, subscriber)
}

func (r *Runner) publish(ctx context.Context, stored Stored) {
	r.subscribing.RLock()
	defer r.subscribing.RUnlock()
	for _, subscriber := range r.subscribers {
		subscriber(ctx, stored)
	}
}

// NewRunner returns a Runner.
func NewRunner(options Options) *Runner {
	return &Runner{Options: options, archive: newArchive(options.Services.Store), slots: slots.New()}
}

// Close refuses new turns and decisions with [ErrClosed], and waits for those that have begun.
func (r *Runner) Close() { r.closing.Do(r.working.Lock) }

// Run takes one turn, and stores it before it returns. An agent's failure is a result with the
// status "failed". An error means that there was no turn: it is one of this package's, the store's,
// sandbox.ErrBusy, or ctx's.
func (r *Runner) Run(ctx context.Context, request Request) (record.Result, error) {
	if !r.working.TryRLock() {
		return record.Result{}, ErrClosed
	}
	defer r.working.RUnlock()
	if err := request.check(r.Config); err != nil {
		return record.Result{}, err
	}
	lease, err := r.Services.Store.Acquire(ctx, request.Conversation)
	if err != nil {
		return record.Result{}, err
	}
	defer lease.Release()
	r.cohorts.join(stage{work: "begin"})
	if err := checkCaller(lease.Conversation(), request); err != nil {
		return record.Result{}, err
	}
	if result, repeated, err := r.repeat(ctx, request); repeated || err != nil {
		return result, err
	}
	return r.take(ctx, lease, request, (*turn).play)
}

func checkCaller(conversation store.Conversation, request Request) error {
	switch {
	case conversation.User == "":
		return nil
	case request.Owner != "" && request.Owner != conversation.Owner:
		return ErrNotOwner
	case request.User != "" && request.User != conversation.User:
		return fmt.Errorf("%w: conversation %q belongs to another user; start a new one", ErrConflict, request.Conversation)
	}
	return nil
}

// repeat returns the result of an earlier request with the same idempotency key.
func (r *Runner) repeat(ctx context.Context, request Request) (record.Result, bool, error) {
	if request.IdempotencyKey == "" {
		return record.Result{}, false, nil
	}
	stored, err := r.Services.Store.TurnByIdempotencyKey(ctx, request.Conversation, request.IdempotencyKey)
	if errors.Is(err, store.ErrNotFound) {
		return record.Result{}, false, nil
	} else if err != nil {
		return record.Result{}, false, err
	}
	earlier, err := Decode(stored)
	if err != nil {
		return record.Result{}, false, err
	}
	if earlier.Request != request.fingerprint() {
		return record.Result{}, false, fmt.Errorf("%w: turn %d used this idempotency key for another request; use a new key", ErrConflict, stored.Number)
	}
	if request.Observer.Text != nil {
		request.Observer.Text(earlier.Result.Agent, earlier.Result.Text)
	}
	return earlier.Result, true, nil
}

// take runs script as the conversation's next turn, and commits it.
func (r *Runner) take(ctx context.Context, lease *store.Lease, request Request, script func(*turn, context.Context) error) (record.Result, error) {
	ctx, span := tracer.Start(ctx, "turn")
	defer span.End()
	agents, release := r.Agents.Pin()
	defer release()
	if request.Agent != "" && agents.Agent(request.Agent) == nil {
		return record.Result{}, fmt.Errorf("%w: %.60q; the agents are: %s", ErrUnknownAgent, request.Agent, strings.Join(agents.Names(), ", "))
	}
	t, err := r.begin(ctx, lease, agents, request)
	if err != nil {
		return record.Result{}, err
	}

	bounded, cancel := context.WithTimeout(ctx, r.Config.Turn.Timeout)
	defer cancel()
	if err = script(t, bounded); ctx.Err() != nil {
		err = ctx.Err()
	}
	if err != nil {
		span.SetStatus(codes.Error, "abandoned")
		t.abandon(ctx)
		return record.Result{}, err
	}
	r.cohorts.join(stage{work: "commit"})
	if err := t.commit(ctx); err != nil {
		span.SetStatus(codes.Error, "not stored")
		return record.Result{}, err
	}
	if span.IsRecording() {
		span.SetAttributes(attribute.String("baton.conversation", request.Conversation), attribute.Int("baton.turn", t.result.Turn),
			attribute.String("baton.status", t.result.Status), attribute.String("baton.agent", t.result.Agent))
	}
	return t.result, nil
}
