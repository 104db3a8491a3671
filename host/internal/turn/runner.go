package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/slots"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn/hostcall"
	"github.com/baton/baton/host/internal/turn/mask"
	"github.com/baton/baton/sandbox"
)

var tracer = otel.Tracer("github.com/baton/baton/host/internal/turn")

// Agents gives turns the agents that are serving.
type Agents interface {
	// PinFor resolves every name to a version for one turn, and keeps those open until release is called.
	PinFor(context.Context, roster.Audience) (agents *roster.Roster, release func(), err error)
	Roster() *roster.Roster
}

// Options is what a Runner works with. It closes none of it.
type Options struct {
	Config   *config.Config
	Services *hostcall.Services
	Agents   Agents
	// Secret keys the ids that guests see for users and their placeholders, and is the same on every replica.
	Secret []byte
	// Masks is nil if nothing is masked.
	Masks *mask.Masks
	Slots *slots.Pool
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
	cohorts cohorts
	// cleanAt holds, by agent, when its window was last seen to have no breach.
	cleanAt sync.Map

	// working is held for reading by each turn, and for good by Close.
	working sync.RWMutex
	closing sync.Once
	// background has a place for each background turn. They are cut short when life ends.
	background ledger.Pool
	life       context.Context
	endLife    func()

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
	r := &Runner{Options: options, archive: newArchive(options.Services.Store)}
	r.background.Capacity, r.background.Greed = int64(options.Config.Turn.Background), backgroundGreed
	r.life, r.endLife = context.WithCancel(context.Background())
	return r
}

// Close refuses new turns and decisions with [ErrClosed], and waits for those that have begun. A background
// turn that outlasts server.shutdown_timeout is left for another process to take up.
func (r *Runner) Close() {
	r.closing.Do(func() {
		defer time.AfterFunc(r.Config.Server.ShutdownTimeout, r.endLife).Stop()
		r.working.Lock()
	})
}

// Run takes one turn, and stores it before it returns, unless the request is for the background. An
// agent's failure is a result with the status "failed". An error means that there was no turn: it is one
// of this package's, the store's, sandbox.ErrBusy, or ctx's.
func (r *Runner) Run(ctx context.Context, request Request) (record.Result, error) {
	if err := request.check(r.Config); err != nil {
		return record.Result{}, err
	}
	arrived := time.Now()
	c, running, err := r.claimUnlessWorking(ctx, request)
	if running != nil {
		return r.answerMeanwhile(ctx, request, running)
	} else if err != nil {
		return record.Result{}, err
	}
	defer c.release()
	r.cohorts.join(stage{work: "begin"})
	if err := checkCaller(c.Conversation(), request); err != nil {
		return record.Result{}, err
	}
	if result, repeated, err := r.repeat(ctx, request); repeated || err != nil {
		return result, err
	}
	left, err := r.unfinished(ctx, c.Conversation())
	switch {
	case err != nil:
		return record.Result{}, err
	case left != nil && left.isRetriedBy(request):
		return r.takeUp(ctx, c, left, request)
	case left != nil && left.Kind != store.SavedForRetry:
		r.adopt(ctx, c, left)
		return r.answerMeanwhile(ctx, request, left)
	}
	return r.take(ctx, c, request, func(t *turn) error { return t.receive(ctx, arrived, left) })
}

func checkCaller(conversation store.Conversation, request Request) error {
	switch {
	case conversation.ClosedTo(store.OrgOf(request.owner())):
		return ErrNotOwner
	case conversation.User == "":
		return nil
	case request.Owner != "" && request.Owner != conversation.Owner, request.Org != "" && request.Org != conversation.Org:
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
		return record.Result{}, false, keyIsTaken(stored.Number)
	}
	if request.Observer.Text != nil && !request.Background {
		request.Observer.Text(earlier.Result.Agent, earlier.Result.Text)
	}
	return earlier.Result, true, nil
}

func keyIsTaken(turn int) error {
	return fmt.Errorf("%w: turn %d used this idempotency key for another request; use a new key", ErrConflict, turn)
}

// take begins the conversation's next turn, has prepare say what it is, and completes it: here, or in the
// background, which then has the claim.
func (r *Runner) take(ctx context.Context, c *claim, request Request, prepare func(*turn) error) (record.Result, error) {
	if request.Background {
		if err := r.reserveBackground(c, request.owner()); err != nil {
			return record.Result{}, err
		}
		request.Observer, request.Secrets = Observer{}, maps.Clone(request.Secrets)
	}
	t, err := r.begin(ctx, c, request)
	if err == nil {
		err = prepare(t)
	}
	switch {
	case err != nil:
		return record.Result{}, err
	case t.mustEnd() && request.Background:
		accepted := record.Result{Conversation: request.Conversation, Turn: t.result.Turn, Status: record.StatusAccepted}
		go t.completeInBackground(context.WithoutCancel(ctx), c.handOver())
		return accepted, t.refusal
	case t.mustEnd():
		ctx = context.WithoutCancel(ctx)
	}
	result, err := t.complete(ctx)
	if err = cmp.Or(err, t.refusal); err != nil {
		return record.Result{}, err
	}
	return result, nil
}

// bound returns the context in which the turn's guests run.
func (t *turn) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeoutCause(ctx, t.Config.Turn.Timeout, errTurnTimeout)
	ctx, t.stop = context.WithCancelCause(ctx)
	return ctx, cancel
}

// complete plays a turn, and commits it.
func (t *turn) complete(ctx context.Context) (record.Result, error) {
	ctx, span := tracer.Start(ctx, "turn")
	defer span.End()
	defer t.releaseMemory()
	bounded, cancel := t.bound(ctx)
	defer cancel()
	err := t.play(bounded)
	if cause := context.Cause(bounded); errors.Is(cause, sandbox.ErrBusy) && (err != nil || !t.mustEnd()) {
		err = cause
	}
	switch {
	case ctx.Err() != nil || err != nil && !t.mustEnd():
		span.SetStatus(codes.Error, "abandoned")
		t.abandon(ctx)
		return record.Result{}, cmp.Or(ctx.Err(), err)
	case err != nil:
		// Nobody can send this turn again, so with no turn the user would wait for good.
		t.Services.Log.WarnContext(ctx, "a turn that nobody can send again could not run", "error", err)
		t.failAsHost("the host could not run the turn; its log has the cause")
	}
	t.cohorts.join(stage{work: "commit"})
	if err := t.commit(ctx); err != nil {
		span.SetStatus(codes.Error, "not stored")
		return record.Result{}, err
	}
	if span.IsRecording() {
		span.SetAttributes(attribute.String("baton.conversation", t.conversation.ID), attribute.Int("baton.turn", t.result.Turn),
			attribute.String("baton.status", t.result.Status), attribute.String("baton.agent", t.result.Agent))
	}
	return t.result, nil
}
