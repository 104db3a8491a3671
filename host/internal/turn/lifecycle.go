package turn

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn/budget"
)

// turn is one turn, from its lease to its commit.
type turn struct {
	*Runner
	agents       *roster.Roster
	request      Request
	conversation store.Conversation
	who          store.Who

	at, previousAt time.Time
	parent         int
	cause, message string
	context        map[string]json.RawMessage
	// held is the move that the latest turn left waiting, and waiting its approval while pending.
	held    *record.Held
	waiting *store.Approval

	session     record.Session
	visits      []*visit
	deadEnd     bool
	hops        int
	gaveAway    []string
	saidNo      []string
	notApproved *refusal
	foreign     *foreignMessage

	budget     budget.Ledger
	transcript transcript
	journal    journal

	result            record.Result
	newApproval       *store.Approval
	cancelledApproval string
	outbox            []store.Notice
}

// begin takes up a conversation where its parent turn left it.
func (r *Runner) begin(ctx context.Context, lease *store.Lease, agents *roster.Roster, request Request) (*turn, error) {
	conversation := lease.Conversation()
	conversation.ID = request.Conversation
	who := store.Who{Owner: conversation.Owner, User: conversation.User}
	if who.User == "" {
		who = store.Who{Owner: request.Owner, User: cmp.Or(request.User, request.Conversation)}
	}
	number := conversation.Turns + 1
	t := &turn{
		Runner: r, agents: agents, request: request, conversation: conversation, who: who,
		parent: conversation.Turns, cause: record.CauseMessage, message: request.Message, context: request.Context,
		budget:     budget.Ledger{Limits: r.Config.Turn, Daily: r.Services.Store},
		transcript: transcript{onText: request.Observer.Text},
		journal:    journal{lease: lease, who: who, turn: number, onEvent: request.Observer.Event, attempt: rand.Text()[:6]},
		result:     record.Result{Conversation: request.Conversation, Turn: number, Path: []record.Step{}},
	}
	t.at = t.journal.now()
	if from := request.Position; from.Parent != nil {
		if t.parent = *from.Parent; t.parent < 0 || t.parent > conversation.Turns {
			return nil, fmt.Errorf("%w: the conversation has no turn %d to branch from", ErrInvalid, t.parent)
		}
		if from.NoBranch && t.parent != conversation.Turns {
			return nil, ErrOvertaken
		}
	}
	latest, err := t.recall(ctx)
	if err != nil {
		return nil, err
	}
	t.session = t.session.Clone()
	t.session.Held = nil
	t.forgetPredecessors()
	t.guardBranch(latest)
	return t, nil
}

// recall reads the parent's session, and from the latest turn when that was and what it left waiting.
// It returns the latest turn's session.
func (t *turn) recall(ctx context.Context) (latest record.Session, _ error) {
	if t.conversation.Turns == 0 {
		if fork := t.request.Position.Fork; fork != nil {
			t.previousAt, t.session = fork.At, fork.Session
			t.session.Threads = nil
		}
		return latest, nil
	}
	numbers := []int{t.conversation.Turns}
	if t.parent > 0 && t.parent != t.conversation.Turns {
		numbers = append(numbers, t.parent)
	}
	earlier, err := t.archive.turns(ctx, t.conversation, numbers)
	if err != nil {
		return latest, err
	}
	latest = earlier[0].Session
	t.previousAt, t.held = earlier[0].At, latest.Held
	if t.parent > 0 {
		t.session = earlier[len(earlier)-1].Session
	}
	if t.held == nil {
		return latest, nil
	}
	approval, err := t.Services.Store.Approval(ctx, t.held.Approval)
	if err == nil && approval.Status == store.ApprovalPending {
		t.waiting = &approval
	}
	return latest, err
}

// commit stores the turn whole.
func (t *turn) commit(ctx context.Context) error {
	whole := t.finish()
	t.journal.Record(record.KindTurn, t.result.Agent, whole)
	if err := t.journal.broken.err; err != nil {
		return fmt.Errorf("recording the turn: %w", err)
	}
	events := t.journal.events
	commit := store.Commit{
		Who: t.who, Events: events, Number: t.result.Turn, Parent: t.parent, Active: t.result.Active, Status: t.result.Status,
		IdempotencyKey: t.request.IdempotencyKey, Usage: t.usage(), Edges: t.journal.edges,
		NewApproval: t.newApproval, CancelApproval: t.cancelledApproval, Outbox: t.outbox,
	}
	if key := t.request.Position.ResumeKey; key != nil {
		commit.ResumeKey = key(t.result)
	}
	if err := t.journal.lease.Commit(ctx, commit); err != nil {
		return fmt.Errorf("the turn was not stored: %w", err)
	}

	t.archive.keep(t.conversation, whole, len(events[len(events)-1].Payload))
	ctx = context.WithoutCancel(ctx)
	demoted, err := t.keepStanding(ctx)
	if err != nil {
		t.Services.Log.WarnContext(ctx, "the watch could not keep an agent's standing", "error", err)
	}
	t.publish(ctx, Stored{Turn: whole, Usage: commit.Usage, Notified: len(t.outbox) > 0, Demoted: demoted})
	return nil
}

// finish completes the result, and returns the turn's record.
func (t *turn) finish() *record.Turn {
	parts := t.transcript.record()
	t.extendThreads(parts)
	spent := t.budget.Total()
	result := &t.result
	result.Active, result.Text = t.session.Active, t.transcript.whole.String()
	result.Defects, result.Delegations = append([]record.Fault{}, t.journal.defects...), t.journal.delegations
	result.Usage.ModelCalls, result.Usage.TokensIn, result.Usage.TokensOut = spent.Calls, spent.In, spent.Out
	return &record.Turn{
		Parent: t.parent, At: t.journal.now(), Cause: t.cause, Message: t.message, Parts: parts,
		Result: *result, Session: t.session, Request: t.request.fingerprint(), MessageID: t.request.MessageID,
	}
}

func (t *turn) usage() []store.Usage {
	if t.budget.SpentBy(abi.TargetRouter).Calls > 0 {
		t.journal.count(abi.TargetRouter, turns)
	}
	for i := range t.journal.usage {
		usage := &t.journal.usage[i]
		spent := t.budget.SpentBy(usage.Agent)
		usage.ModelCalls, usage.TokensIn, usage.TokensOut = int64(spent.Calls), int64(spent.In), int64(spent.Out)
		if agent := t.agents.Agent(usage.Agent); agent != nil {
			usage.Vendor = agent.Identity.Vendor
		}
	}
	return t.journal.usage
}

// abandon keeps the trail of what guests did in a turn that will not be stored, and counts what they
// spent, or hanging up would get round the daily budgets.
func (t *turn) abandon(ctx context.Context) {
	if t.journal.calls == 0 {
		return
	}
	spent := t.usage()
	for i := range spent {
		spent[i].Turns = 0
	}
	if err := t.journal.lease.Append(context.WithoutCancel(ctx), t.who, t.journal.events, spent...); err != nil {
		t.Services.Log.WarnContext(ctx, "the trail of an abandoned turn was not stored", "error", err)
	}
}
