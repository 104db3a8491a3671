package turn

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/slots"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn/attach"
	"github.com/baton/baton/host/internal/turn/budget"
	"github.com/baton/baton/host/internal/turn/mask"
)

// turn is one turn, from its lease to its commit.
type turn struct {
	*Runner
	// agents are those of the conversation's organisation, with the versions on trial that trials names.
	agents       *roster.Roster
	trials       map[string]string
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

	// origin is what the turn starts from: its parent, cause and message, and how far it came if it was cut
	// short. saves is the kind of savepoint that it keeps, or empty for none.
	origin record.Savepoint
	saves  string
	// left is the stored savepoint from which the turn was taken up.
	left store.Savepoint
	// byHost, if set, is all that the turn does.
	byHost func()
	// refusal is what the caller gets in place of the result, if its decision came too late.
	refusal error

	record.Course
	// before is the session as the turn found it.
	session, before record.Session
	// unread is set if a guard blocked the message, which then enters no history.
	unread bool
	visits []*visit
	// frame is the call of the holder, which has the turn, and waits are what stops the calls under it.
	holder *visit
	frame  *record.Frame
	waits  map[*record.Gate]wait
	// served has the stored host calls that frames name, by call.
	served map[string][]record.HostCall

	vault  *mask.Vault
	files  attach.Set
	budget budget.Ledger
	// kept has the calls that have ended, and whose records take much memory. The journal's lock guards it.
	kept []*slots.Slot
	// stop cuts the play short, when the host needs that memory.
	stop       context.CancelCauseFunc
	transcript transcript
	journal    journal

	result      record.Result
	newApproval *store.Approval
	outbox      []store.Notice
}

// begin takes up a conversation where its parent turn left it.
func (r *Runner) begin(ctx context.Context, c *claim, request Request) (*turn, error) {
	lease := c.Lease
	conversation := lease.Conversation()
	conversation.ID = request.Conversation
	who := store.Who{Owner: conversation.Owner, User: conversation.User}
	if who.User == "" {
		who = store.Who{Owner: request.owner(), User: cmp.Or(request.User, request.Conversation)}
	}
	number := conversation.Turns + 1
	t := &turn{
		Runner: r, request: request, conversation: conversation, who: who,
		origin: record.Savepoint{
			Parent: conversation.Turns, Cause: record.CauseMessage, Message: request.Message, Agent: request.Agent, Context: request.Context,
			Request: request.fingerprint(), MessageID: request.MessageID, IdempotencyKey: request.IdempotencyKey, UserNamed: request.User == who.User,
			Enclosed: record.Enclosed{Data: request.Data},
		},
		Course:     record.Course{Since: lease.Seq()},
		files:      attach.Set{Lease: lease, Salt: conversation.Salt, Limits: r.Config.Attachments, Masks: r.Masks},
		budget:     budget.Ledger{Limits: r.Config.Turn},
		transcript: transcript{onText: request.Observer.Text},
		journal:    journal{lease: lease, store: r.Services.Store, who: who, turn: number, onEvent: request.Observer.Event, attempt: rand.Text()[:6]},
		result:     record.Result{Conversation: request.Conversation, Turn: number, Path: []record.Step{}},
	}
	t.at, t.journal.savepoint, t.transcript.display.turn = t.journal.now(), t.savepoint, t
	if r.Masks != nil { // A background turn outlives ctx.
		t.vault = r.Masks.Open(r.Secret, who, shelf{context.WithoutCancel(ctx), lease, who})
	}
	if from := request.Position; from.Parent != nil {
		if t.origin.Parent = *from.Parent; t.origin.Parent < 0 || t.origin.Parent > conversation.Turns {
			return nil, fmt.Errorf("%w: the conversation has no turn %d to branch from", ErrInvalid, t.origin.Parent)
		}
		if from.NoBranch && t.origin.Parent != conversation.Turns {
			return nil, ErrOvertaken
		}
	}
	parent, err := t.recall(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.pin(ctx, c); err != nil {
		return nil, err
	}
	t.asked, t.origin.Overtaken = parent.Held, t.latest.Overtaken
	t.startFrom(parent)
	t.leaveRemoteContexts()
	t.guardBranch()
	return t, nil
}

// startFrom makes the turn's session from an earlier one. What holds for the whole conversation comes from its latest.
func (t *turn) startFrom(earlier record.Session) {
	t.session = earlier.Clone()
	t.session.Held, t.session.Closed = nil, false
	t.session.UserNamed = t.latest.UserNamed
	if t.conversation.Turns > 0 {
		t.session.Stated = t.latest.Stated
	}
	t.forgetPredecessors()
}

// recall returns the parent's session, and reads from the latest turn when that was and what it left waiting.
func (t *turn) recall(ctx context.Context) (parent record.Session, _ error) {
	if t.conversation.Turns == 0 {
		if fork := t.request.Position.Fork; fork != nil {
			t.previousAt, parent = fork.At, fork.Session
			parent.Threads = nil
			return parent, t.adoptValues(ctx, fork)
		}
		return parent, nil
	}
	numbers := []int{t.conversation.Turns}
	if t.origin.Parent > 0 && t.origin.Parent != t.conversation.Turns {
		numbers = append(numbers, t.origin.Parent)
	}
	earlier, err := t.archive.turns(ctx, t.conversation, numbers)
	if err != nil {
		return parent, err
	}
	t.previousAt, t.latest, t.held = earlier[0].At, earlier[0].Session, earlier[0].Session.Held
	if t.origin.Parent > 0 {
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
