package host

import (
	"context"
	"iter"

	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

// What is stored of a conversation. As JSON it is what `baton conversations --json` prints.
type (
	// Conversation is where a conversation stands: its ID, User, Active agent, Status and LastTurn.
	Conversation = view.Conversation
	// Transcript is a Conversation with its Turns, each of which is a [Result] with the user's Message.
	Transcript = view.Transcript
)

// Conversations yields a user's conversations, or everyone's if user is empty, the most recent first.
// An error ends it.
func (h *Host) Conversations(ctx context.Context, user string) iter.Seq2[Conversation, error] {
	return store.Pages(func(cursor string) ([]Conversation, string, error) {
		rows, next, err := h.app.Store.Conversations(ctx, store.ConversationFilter{User: user, Cursor: cursor})
		page := make([]Conversation, len(rows))
		for i, row := range rows {
			page[i] = view.Summarize(row.Conversation)
		}
		return page, next, named(err)
	})
}

// Transcript reads a whole conversation.
func (h *Host) Transcript(ctx context.Context, conversation string) (Transcript, error) {
	transcript, err := view.ReadTranscript(ctx, h.app.Store, conversation)
	return transcript, named(err)
}

// Erase removes all that was said in a conversation, with its approvals. Its trail still
// verifies, and keeps the reason.
func (h *Host) Erase(ctx context.Context, conversation, reason string) error {
	return named(h.app.Store.Erase(ctx, conversation, reason))
}

// EraseUser erases a user's conversations, and what agents keep about them. It returns how many there were.
func (h *Host) EraseUser(ctx context.Context, user, reason string) (int, error) {
	if err := turn.CheckID("user", user); err != nil {
		return 0, named(err)
	}
	erased, err := h.app.Store.EraseUserEverywhere(ctx, user, reason)
	return erased, named(err)
}
