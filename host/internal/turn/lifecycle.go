package turn

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/outbound/model"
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
	// latest is the session after the conversation's last turn, which need not be the parent.
	latest record.Session
	// held is what the latest turn left waiting, and waiting its approval while pending. withdrawn is set if
	// a turn that was abandoned has cancelled that.
	held      *record.Held
	waiting   *store.Approval
	withdrawn bool
	// asked is what the parent turn left waiting.
	asked *record.Held

	// point says what the turn is: its parent, cause and message, and how far it came if it was cut short.
	// It is saved as the kind saves, unless that is empty.
	point record.Savepoint
	saves string
	// left is the stored savepoint from which the turn was taken up.
	left store.Savepoint
	// reminder, if set, is all that the turn does.
	reminder func()
	// refusal is what the caller gets in place of the result, if its decision came too late.
	refusal error

	record.Course
	session record.Session
	visits  []*visit
	// frame is the call of the holder, which has the turn, and waits are what stops the calls under it.
	holder *visit
	frame  *record.Frame
	waits  map[*record.Gate]wait
	// served has the stored host calls that frames name, by call.
	served map[string][]record.HostCall

	budget     budget.Ledger
	transcript transcript
	journal    journal

	result      record.Result
	newApproval *store.Approval
	outbox      []store.Notice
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
		point: record.Savepoint{
			Parent: conversation.Turns, Cause: record.CauseMessage, Message: request.Message, Agent: request.Agent, Context: request.Context,
			Request: request.fingerprint(), MessageID: request.MessageID, IdempotencyKey: request.IdempotencyKey, UserNamed: request.User == who.User,
		},
		Course:     record.Course{Since: lease.Seq()},
		budget:     budget.Ledger{Limits: r.Config.Turn, Daily: r.Services.Store},
		transcript: transcript{onText: request.Observer.Text},
		journal:    journal{lease: lease, who: who, turn: number, onEvent: request.Observer.Event, attempt: rand.Text()[:6]},
		result:     record.Result{Conversation: request.Conversation, Turn: number, Path: []record.Step{}},
	}
	t.at, t.journal.savepoint = t.journal.now(), t.savepoint
	if from := request.Position; from.Parent != nil {
		if t.point.Parent = *from.Parent; t.point.Parent < 0 || t.point.Parent > conversation.Turns {
			return nil, fmt.Errorf("%w: the conversation has no turn %d to branch from", ErrInvalid, t.point.Parent)
		}
		if from.NoBranch && t.point.Parent != conversation.Turns {
			return nil, ErrOvertaken
		}
	}
	parent, err := t.recall(ctx)
	if err != nil {
		return nil, err
	}
	t.asked, t.point.Overtaken = parent.Held, t.latest.Overtaken
	t.startFrom(parent)
	t.guardBranch()
	return t, nil
}

// startFrom makes the turn's session from an earlier one. What holds for the whole conversation comes from its latest.
func (t *turn) startFrom(earlier record.Session) {
	t.session = earlier.Clone()
	t.session.Held, t.session.Closed = nil, false
	t.session.UserNamed = t.latest.UserNamed
	t.forgetPredecessors()
}

// recall returns the parent's session, and reads from the latest turn when that was and what it left waiting.
func (t *turn) recall(ctx context.Context) (parent record.Session, _ error) {
	if t.conversation.Turns == 0 {
		if fork := t.request.Position.Fork; fork != nil {
			t.previousAt, parent = fork.At, fork.Session
			parent.Threads = nil
		}
		return parent, nil
	}
	numbers := []int{t.conversation.Turns}
	if t.point.Parent > 0 && t.point.Parent != t.conversation.Turns {
		numbers = append(numbers, t.point.Parent)
	}
	earlier, err := t.archive.turns(ctx, t.conversation, numbers)
	if err != nil {
		return parent, err
	}
	t.previousAt, t.latest, t.held = earlier[0].At, earlier[0].Session, earlier[0].Session.Held
	if t.point.Parent > 0 {
		parent = earlier[len(earlier)-1].Session
	}
	if t.held == nil {
		return parent, nil
	}
	approval, err := t.Services.Store.Approval(ctx, t.held.Approval)
	if err == nil && approval.Status == store.ApprovalPending {
		t.waiting = &approval
	}
	t.withdrawn = approval.Status == store.ApprovalCancelled
	return parent, err
}

// commit stores the turn whole.
func (t *turn) commit(ctx context.Context) error {
	whole := t.finish()
	if t.saves == store.SavedBackground || t.request.Background {
		t.notify(notice{Type: "turn.finished", To: t.result.Agent, Reason: t.result.Status, Result: &whole.Result})
	}
	t.journal.Record(record.KindTurn, t.result.Agent, whole)
	if err := t.journal.broken.err; err != nil {
		return fmt.Errorf("recording the turn: %w", err)
	}
	events := t.journal.events
	commit := store.Commit{
		Who: t.who, Events: events, Number: t.result.Turn, Parent: t.point.Parent, Active: t.result.Active, Status: t.result.Status,
		IdempotencyKey: t.point.IdempotencyKey, Usage: t.usage(), Edges: t.journal.edges,
		NewApproval: t.newApproval, Outbox: t.outbox,
	}
	if key := t.request.Position.ResumeKey; key != nil {
		commit.ResumeKey = key(t.result)
	}
	if err := t.journal.lease.Commit(ctx, commit); err != nil {
		return fmt.Errorf("the turn was not stored: %w", err)
	}

	if whole.Session.Held == nil { // A wait may be long, and holds no memory.
		t.archive.keep(t.conversation, whole, len(events[len(events)-1].Payload))
	}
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
	t.report(spent)
	t.session.UserNamed = t.who.User == t.conversation.ID && t.userIsNamed()
	t.session.Closed, t.session.Overtaken = t.closesQuestion(), t.point.Overtaken
	point := t.point
	return &record.Turn{
		Parent: point.Parent, At: t.journal.now(), Cause: point.Cause, Message: point.Message, Answer: point.Answer, Continues: t.Continues,
		Parts: parts, Sources: t.transcript.sources, Result: *result, Session: t.session, Request: point.Request, MessageID: point.MessageID,
	}
}

// report adds model calls to the result's usage.
func (t *turn) report(spent model.Usage) {
	usage := &t.result.Usage
	usage.ModelCalls, usage.TokensIn, usage.TokensOut = usage.ModelCalls+spent.Calls, usage.TokensIn+spent.In, usage.TokensOut+spent.Out
}

// userIsNamed reports whether the application has said who the user is. Otherwise the user's id is
// the conversation's, which a visitor may have chosen.
func (t *turn) userIsNamed() bool {
	return t.who.User != t.conversation.ID || t.point.UserNamed || t.session.UserNamed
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
