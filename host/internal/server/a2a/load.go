package a2a

import (
	"cmp"
	"context"
	"errors"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

var errNoSuchTask = errors.New("no such task")

// find returns one of the caller's tasks. One that is running, other than in the background, is not stored
// yet, on this replica or any other, so find waits for the conversation's turn to end.
func (p *peer) find(ctx context.Context, id a2a.TaskID) (*task, error) {
	if err := p.checkVersion(); err != nil {
		return nil, err
	}
	t, err := p.lookUp(ctx, id)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, turn.ErrNotOwner) || errors.Is(err, errNoSuchTask) {
		return nil, fail(a2a.ErrTaskNotFound, "there is no task %.300q", id)
	}
	return t, p.explain(ctx, err)
}

func (p *peer) lookUp(ctx context.Context, id a2a.TaskID) (*task, error) {
	conversation, key := splitTaskID(id)
	if turn.CheckID("context", conversation) != nil {
		return nil, store.ErrNotFound
	}
	stored := func() (*task, error) {
		found, err := p.Conversation(ctx, p.owner, conversation)
		if err != nil {
			return nil, err
		}
		running, err := p.Turns.Running(ctx, found)
		if err != nil {
			return nil, err
		} else if running != nil && running.IdempotencyKey == key && running.MessageID != "" {
			return p.newTask(conversation, running.MessageID, cmp.Or(running.Answer, running.Message), running.Enclosed), nil
		}
		t, err := p.load(ctx, conversation, key)
		if errors.Is(err, store.ErrNotFound) && found.Unfinished == store.SavedBackground {
			return nil, errNoSuchTask // No other task can be running, so there is nothing to wait for.
		}
		return t, err
	}
	if t, err := stored(); !errors.Is(err, store.ErrNotFound) || conversation[0] == '@' {
		return t, err
	}
	lease, err := p.Store.Acquire(ctx, conversation)
	if err != nil {
		return nil, err
	}
	lease.Release()
	t, err := stored()
	if err == nil {
		t.wasRunning = true
	}
	return t, err
}

// load reads a task, whoever owns it.
func (p *peer) load(ctx context.Context, conversation, key string) (*task, error) {
	stored, err := p.Store.TurnByIdempotencyKey(ctx, conversation, key)
	if err != nil {
		return nil, err
	}
	first, err := turn.Decode(stored)
	if err != nil {
		return nil, err
	}
	if first.MessageID == "" {
		return nil, store.ErrNotFound
	}
	t, err := p.follow(ctx, first)
	if err == nil {
		err = p.hearStaff(ctx, t)
	}
	return t, err
}

// hearStaff gives a task the staff's turns on either side of it. A peer that polls its latest task thus learns
// of them, and so does one that only sends its next message.
func (p *peer) hearStaff(ctx context.Context, t *task) (err error) {
	if t.staff, err = p.StaffAround(ctx, t.ContextID, t.turns[0].Result.Turn, -1); err != nil || t.result().Status != record.StatusEscalated {
		return err
	}
	later, err := p.StaffAround(ctx, t.ContextID, t.result().Turn, 1)
	t.staff = append(t.staff, later...)
	return err
}

// follow builds the task that a turn began, through the approvals that it has waited for.
func (p *peer) follow(ctx context.Context, first *record.Turn) (*task, error) {
	t := p.newTask(first.Result.Conversation, first.MessageID, cmp.Or(first.Answer, first.Message), first.Enclosed)
	t.add(first)
	for t.waits() {
		approval, err := p.Store.Approval(ctx, t.result().Approval.ID)
		if err != nil || approval.Status == store.ApprovalPending {
			return t, err
		}
		// In this order, a turn that ends meanwhile is seen as running or as stored.
		conversation, err := p.Store.Conversation(ctx, t.ContextID)
		if err != nil {
			return nil, err
		}
		next, err := p.Turn(ctx, t.ContextID, approval.NextTurn)
		if err != nil {
			return nil, err
		}
		p.decided(t, approval, next, conversation.Unfinished != "")
	}
	return t, nil
}

// decided moves a task on by its approval's decision. next is the turn that followed, if any.
func (p *peer) decided(t *task, approval store.Approval, next *record.Turn, running bool) {
	replies := p.Config.Replies
	started := next != nil && next.Cause == record.CauseApproval
	if t.at = approval.DecidedAt; started {
		t.add(next)
	}
	switch {
	case approval.Status == store.ApprovalCancelled:
		t.state, t.why = a2a.TaskStateCanceled, replies.NotApproved
	case started && t.state == a2a.TaskStateCompleted && approval.Status != store.ApprovalApproved:
		t.state = a2a.TaskStateRejected
	case started:
	case next == nil && running:
		t.state = a2a.TaskStateWorking
	default: // In version 1, a process could die between a decision and its turn.
		t.state, t.why = a2a.TaskStateFailed, replies.Failed
	}
}
