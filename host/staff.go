package host

import (
	"context"
	"iter"

	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

// Escalation is a conversation that is with the staff: its Conversation and User, the Ticket that says why, the
// user's LastMessage, and whether they are Waiting for an answer. As JSON it is what `baton queue list --json` prints.
type Escalation = view.Escalation

// Queue yields the escalated conversations, the one that was escalated longest ago first. An error ends it.
func (h *Host) Queue(ctx context.Context) iter.Seq2[Escalation, error] {
	return store.Pages(func(cursor string) ([]Escalation, string, error) {
		page, next, err := view.Queue(ctx, h.app.Store, store.EscalationFilter{Cursor: cursor})
		return page, next, named(err)
	})
}

// Reply is a person's answer to the user of an escalated conversation.
type Reply struct {
	Conversation string
	// By names who replies, for the trail and for other staff.
	By string
	// Text may be empty beside an attachment.
	Text        string
	Attachments []File
	// IdempotencyKey makes a repeated reply return the first one's result.
	IdempotencyKey string
}

// Reply stores a person's answer as a turn. The error is [ErrConflict] if the conversation is not escalated.
func (h *Host) Reply(ctx context.Context, r Reply) (Result, error) {
	return h.runAsStaff(ctx, turn.Request{
		Conversation: r.Conversation, Message: r.Text, Attachments: r.Attachments, IdempotencyKey: r.IdempotencyKey, Staff: &turn.Staff{Name: r.By},
	})
}

// HandBack ends an escalation.
type HandBack struct {
	// Conversation, By and IdempotencyKey are as in a [Reply].
	Conversation, By, IdempotencyKey string
	// To is the agent or role that gets the user's next message. If it is empty, the router chooses.
	To string
	// Envelope is an abi.Envelope, or anything else that encodes as one. Only the router needs none.
	Envelope any
}

// RefusedError is the [ErrInvalid] of a hand-back that cannot cross. Its Problems say what to mend.
type RefusedError = turn.RefusedError

// HandBack gives a conversation back to the agents, none of which answers before the user's next message. The
// error is [ErrConflict] if the conversation is not escalated, and may be a *[RefusedError].
func (h *Host) HandBack(ctx context.Context, b HandBack) (Result, error) {
	envelope, err := encode("the envelope", b.Envelope)
	if err != nil {
		return Result{}, named(err)
	}
	return h.runAsStaff(ctx, turn.Request{
		Conversation: b.Conversation, IdempotencyKey: b.IdempotencyKey,
		Staff: &turn.Staff{Name: b.By, HandBack: &turn.HandBack{To: b.To, Envelope: envelope}},
	})
}

func (h *Host) runAsStaff(ctx context.Context, request turn.Request) (Result, error) {
	if _, err := h.app.Store.Conversation(ctx, request.Conversation); err != nil {
		return Result{}, named(err)
	}
	result, err := h.app.Turns.Run(ctx, request)
	return result, named(err)
}
