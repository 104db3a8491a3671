package turn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/sandbox"
)

// maxTries is how often a turn is taken up without moving on. It may be what ends each process that runs it.
const maxTries = 10

// backgroundGreed lets one key have four fifths of the background turns.
const backgroundGreed = 4

// unfinished is a conversation's next turn, as its savepoint has it.
type unfinished struct {
	record.Savepoint
	Kind         string
	stored       store.Savepoint
	conversation store.Conversation
}

// unfinished returns nil for a conversation that has no savepoint.
func (r *Runner) unfinished(ctx context.Context, conversation store.Conversation) (*unfinished, error) {
	if conversation.Unfinished == "" {
		return nil, nil
	}
	stored, turn, err := r.Services.Store.Savepoint(ctx, conversation.ID)
	if errors.Is(err, store.ErrNotFound) || err == nil && turn != conversation.Turns+1 {
		return nil, nil // It has just ended.
	} else if err != nil {
		return nil, err
	}
	left := &unfinished{Kind: stored.Kind, stored: stored, conversation: conversation}
	if err := json.Unmarshal(stored.Body, &left.Savepoint); err != nil {
		return nil, fmt.Errorf("the savepoint of turn %d cannot be read, so the store is damaged: %w", turn, err)
	}
	return left, nil
}

// Running returns the savepoint of a conversation's next turn, if that has begun and is sure to end.
func (r *Runner) Running(ctx context.Context, conversation store.Conversation) (*record.Savepoint, error) {
	left, err := r.unfinished(ctx, conversation)
	if left == nil || left.Kind == store.SavedForRetry {
		return nil, err
	}
	return &left.Savepoint, nil
}

func (u *unfinished) isRetriedBy(request Request) bool {
	return request.IdempotencyKey != "" && request.IdempotencyKey == u.IdempotencyKey
}

// answerMeanwhile answers a request that finds a turn running in the background. It stores nothing.
func (r *Runner) answerMeanwhile(ctx context.Context, request Request, running *unfinished) (record.Result, error) {
	if err := checkCaller(running.conversation, request); err != nil {
		return record.Result{}, err
	}
	result := record.Result{Conversation: request.Conversation, Turn: running.conversation.Turns + 1, Path: []record.Step{}, Defects: []record.Fault{}}
	if running.isRetriedBy(request) {
		if running.Request != request.fingerprint() {
			return record.Result{}, keyIsTaken(result.Turn)
		}
		result.Status = record.StatusAccepted
		return result, nil
	}
	if earlier, repeated, err := r.repeat(ctx, request); repeated || err != nil {
		return earlier, err
	}
	if request.Decision != "" {
		return record.Result{}, fmt.Errorf("%w: turn %d is running, and nothing is waiting for a decision", ErrConflict, result.Turn)
	}
	if request.Staff != nil { // A result would tell them that the user has their words.
		return record.Result{}, fmt.Errorf("%w: turn %d is running, and nothing was sent; try again when it has ended", ErrConflict, result.Turn)
	}
	result.Status, result.Active, result.Text = record.StatusWorking, running.conversation.Active, r.Config.Replies.Working
	if request.Observer.Text != nil {
		request.Observer.Text("", result.Text)
	}
	return result, nil
}

func (r *Runner) reserveBackground(c *claim, key string) error {
	place := r.background.Open(ledger.Account{Key: key})
	if c.also(place.Release); !place.TryReserve(1) {
		return fmt.Errorf("%w: %d turns are running in the background (turn.background), and one key may have four fifths; try again shortly",
			sandbox.ErrBusy, r.background.Held())
	}
	return nil
}

// completeInBackground leaves the savepoint if it fails, so the turn is taken up again.
func (t *turn) completeInBackground(ctx context.Context, release func()) {
	defer release()
	defer func() {
		if cause := recover(); cause != nil {
			t.Services.Log.ErrorContext(ctx, "a background turn panicked", "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.life, cancel)()
	if _, err := t.complete(ctx); err != nil {
		t.Services.Log.WarnContext(ctx, "a background turn was cut short, and will be taken up again", "error", err)
	}
}

// TakeUpOrphans goes on, in the background, with the turns that must end and whose process has.
func (r *Runner) TakeUpOrphans(ctx context.Context) error {
	ids, failures := r.Services.Store.Orphans(ctx)
	for _, id := range ids {
		if r.background.Held() == r.background.Capacity {
			break
		}
		if err := r.takeUpOrphan(ctx, id); !errors.Is(err, store.ErrBusy) && !errors.Is(err, ErrClosed) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func (r *Runner) takeUpOrphan(ctx context.Context, id string) error {
	c, err := r.claim(ctx, id, r.Services.Store.TryAcquire)
	if err != nil {
		return err
	}
	defer c.release()
	left, err := r.unfinished(ctx, c.Conversation())
	if left != nil && left.Kind != store.SavedForRetry {
		r.adopt(ctx, c, left)
	}
	return err
}

// adopt takes up a turn in the background. If it cannot now, the savepoint stays for later.
func (r *Runner) adopt(ctx context.Context, c *claim, left *unfinished) {
	if _, err := r.takeUp(ctx, c, left, Request{Conversation: left.conversation.ID, Background: true}); err != nil && !errors.Is(err, sandbox.ErrBusy) {
		r.Services.Log.WarnContext(ctx, "a turn that was cut short could not be taken up", "error", err)
	}
}

// takeUp goes on with a turn from its savepoint. Only a retry has its secrets.
func (r *Runner) takeUp(ctx context.Context, c *claim, left *unfinished, retry Request) (record.Result, error) {
	if left.isRetriedBy(retry) && left.Request != retry.fingerprint() {
		return record.Result{}, keyIsTaken(left.conversation.Turns + 1)
	}
	retry.Position = Position{Parent: &left.Parent}
	return r.take(ctx, c, retry, func(t *turn) error {
		t.origin, t.left = left.Savepoint, left.stored
		if retry.Background {
			t.left.Kind = store.SavedBackground
		}
		if t.left.Kind != store.SavedForRetry { // A caller decides for itself when to stop.
			t.left.Tries++
		}
		t.saves = t.left.Kind
		t.journal.Record(record.KindStart, "", record.Start{Why: record.StartTakenUp})
		return t.journal.save(ctx, t.left, "")
	})
}

// giveUp ends a turn that has been taken up too often.
func (t *turn) giveUp() {
	if t.origin.Progress != nil {
		t.restore(t.origin.Progress)
	}
	t.failAsHost(fmt.Sprintf("the turn was cut short %d times at the same point", maxTries+1))
}
