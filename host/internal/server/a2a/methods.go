package a2a

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

const (
	// A subscriber reads the store, since the decision may be made on another replica or by a command.
	pollEvery       = 500 * time.Millisecond
	maxSubscription = 5 * time.Minute

	defaultPage, maxPage = 50, 100
	// maxListed is how many of a conversation's latest turns ListTasks reads, listBatch at a time.
	maxListed, listBatch = 1000, 32
)

// GetTask returns a task as it stands.
func (p *peer) GetTask(ctx context.Context, get *a2a.GetTaskRequest) (*a2a.Task, error) {
	t, err := p.find(ctx, get.ID)
	if err != nil {
		return nil, err
	}
	return t.view(get.HistoryLength, true), nil
}

// CancelTask withdraws the approval that a task waits for.
func (p *peer) CancelTask(ctx context.Context, cancel *a2a.CancelTaskRequest) (*a2a.Task, error) {
	t, err := p.find(ctx, cancel.ID)
	if err != nil {
		return nil, err
	}
	if t.waits() {
		if err := p.Turns.Withdraw(ctx, t.result().Approval.ID); err != nil && !errors.Is(err, turn.ErrConflict) {
			return nil, p.explain(ctx, err)
		}
		if t, err = p.find(ctx, cancel.ID); err != nil {
			return nil, err
		}
	}
	if t.state != a2a.TaskStateCanceled {
		return nil, fail(a2a.ErrTaskNotCancelable, "the task is in %s; only one that waits for approval can be canceled", t.state)
	}
	return t.view(nil, true), nil
}

// SubscribeToTask follows a task that is running or waits until it ends, or for maxSubscription.
func (p *peer) SubscribeToTask(ctx context.Context, subscribe *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		out := &stream{yield: yield}
		if err := p.subscribe(ctx, subscribe.ID, out); err != nil {
			out.fail(err)
		}
	}
}

func (p *peer) subscribe(ctx context.Context, id a2a.TaskID, out *stream) error {
	t, err := p.find(ctx, id)
	if err != nil {
		return err
	}
	if t.state.Terminal() && !t.wasRunning {
		return fail(a2a.ErrUnsupportedOperation, "the task has ended; GetTask has its answer")
	}
	out.task = t.view(nil, true)
	out.begin()
	for end := time.Now().Add(maxSubscription); !t.state.Terminal() && time.Now().Before(end); {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pollEvery):
		}
		now, err := p.find(ctx, id)
		if err != nil {
			return err
		}
		if now.state != t.state || len(now.turns) != len(t.turns) {
			out.catchUp(now, len(t.turns))
		}
		t = now
	}
	return nil
}

// ListTasks lists the tasks of one context, newest first. A page's token is its last task's turn.
func (p *peer) ListTasks(ctx context.Context, list *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	before, badToken := strconv.Atoi(cmp.Or(list.PageToken, "0"))
	switch err := p.checkVersion(); {
	case err != nil:
		return nil, err
	case turn.CheckID("context", list.ContextID) != nil:
		return nil, fail(a2a.ErrInvalidParams, "tasks are listed one context at a time; give a contextId")
	case list.PageSize < 0 || list.PageSize > maxPage:
		return nil, fail(a2a.ErrInvalidParams, "pageSize must be from 1 to %d", maxPage)
	case badToken != nil || before < 0:
		return nil, fail(a2a.ErrInvalidParams, "pageToken must be the nextPageToken of an earlier page")
	}
	page := &a2a.ListTasksResponse{Tasks: []*a2a.Task{}, PageSize: cmp.Or(list.PageSize, defaultPage)}
	last := 0
	err := p.eachTask(ctx, list.ContextID, func(t *task) {
		if (list.Status != "" && list.Status != t.state) || (list.StatusTimestampAfter != nil && t.at.Before(*list.StatusTimestampAfter)) {
			return
		}
		page.TotalSize++
		switch number := t.turns[0].Result.Turn; {
		case before > 0 && number >= before:
		case len(page.Tasks) < page.PageSize:
			page.Tasks, last = append(page.Tasks, t.view(list.HistoryLength, list.IncludeArtifacts)), number
		default:
			page.NextPageToken = strconv.Itoa(last)
		}
	})
	if err != nil && !errors.Is(err, store.ErrNotFound) && !errors.Is(err, turn.ErrNotOwner) {
		return nil, p.explain(ctx, err)
	}
	return page, nil
}

func (p *peer) eachTask(ctx context.Context, id string, visit func(*task)) error {
	conversation, err := p.Conversation(ctx, p.owner, id)
	if err != nil {
		return err
	}
	oldest := max(conversation.Turns-maxListed, 0)
	for end := conversation.Turns; end > oldest; end -= listBatch {
		after := max(end-listBatch, oldest)
		batch, err := p.Store.TurnsAfter(ctx, id, after, end-after)
		if err != nil {
			return err
		}
		for _, stored := range slices.Backward(batch) {
			first, err := turn.Decode(stored)
			if err != nil {
				return err
			}
			if first.MessageID == "" {
				continue
			}
			t, err := p.follow(ctx, first)
			if err != nil {
				return err
			}
			visit(t)
		}
	}
	return nil
}
