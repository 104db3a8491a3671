package openai

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

// An answer that was stopped, failed or rewritten is in the client's history and in no stored turn.
// These bound how many of them in a row are passed over. Words alone are weaker evidence.
const (
	maxUnknownAnswers          = 8
	maxUnknownAnswersAnonymous = 1
)

// fewResumes is how many look-alikes are read at first. The newest is nearly always the one.
const fewResumes = 4

// position is where a chat's message goes.
type position struct {
	conversation string
	turn.Position
	// opening is set for the first message of a chat.
	opening bool
	// claimed is set when the conversation is in Handler.claimed, until the turn ends.
	claimed bool
	// missed is what was said after the parent that the client knows, by turns that approvals started.
	missed []string
	// answered is set when an earlier try of this request took its turn.
	answered *record.Result
}

// locate finds the chat's position. With final set, it is one that no other turn can take first.
func (h *Handler) locate(ctx context.Context, c *chat, final bool) (position, error) {
	marks, passable := c.marks(), maxUnknownAnswers
	if c.anonymous() {
		passable = maxUnknownAnswersAnonymous
	}
	for _, m := range slices.Backward(marks[max(len(marks)-1-passable, 0):]) {
		found, err := h.Store.FindResume(ctx, m.key, fewResumes)
		if err != nil {
			return position{}, err
		}
		if len(found) > 0 {
			return h.choose(ctx, c, m, found, final)
		}
	}
	if c.id == "" {
		return position{conversation: turn.NewConversationID(), opening: true}, nil
	}

	id := "c_" + h.Turns.Opaque("chat", c.owner, c.user, c.id, c.agent)
	conversation, err := h.Store.Conversation(ctx, id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return position{}, err
	}
	from := store.Resume{Conversation: id, Latest: conversation.Turns}
	if len(marks) > 0 {
		// The client has trimmed or rewritten its history, so the id is all there is to go by.
		from.Turn = from.Latest
	}
	return h.resume(ctx, c, from, final)
}

// choose picks among the turns that a history may end with. Several conversations have the same
// history when people open with the same words and get the same answers. Nothing tells those apart,
// so each request takes one that nobody has continued, and failing that starts its own.
func (h *Handler) choose(ctx context.Context, c *chat, m mark, found []store.Resume, final bool) (position, error) {
	if at, ok := h.claim(found, m, final); ok {
		return at, nil
	}
	if len(found) == fewResumes {
		all, err := h.Store.FindResume(ctx, m.key, store.MaxResumes)
		if err != nil {
			return position{}, err
		}
		if at, ok := h.claim(all, m, final); ok {
			return at, nil
		} else if len(all) > 0 {
			found = all
		}
	}
	if !ambiguous(found) {
		return h.resume(ctx, c, found[0], final)
	}
	fork, err := h.read(ctx, found[0].Conversation, found[0].Turn)
	return position{conversation: turn.NewConversationID(), Position: turn.Position{Fork: fork}, opening: fork == nil}, err
}

func ambiguous(found []store.Resume) bool {
	return slices.ContainsFunc(found, func(r store.Resume) bool { return r.Conversation != found[0].Conversation })
}

// claim takes a look-alike that holds this history and nothing else, and has not idled out.
func (h *Handler) claim(found []store.Resume, m mark, final bool) (position, bool) {
	if final || !ambiguous(found) {
		return position{}, false
	}
	for _, r := range found {
		if r.Turn != m.depth || r.Since > 0 || time.Since(r.At) > h.Config.IdleTimeout {
			continue
		}
		if _, taken := h.claimed.LoadOrStore(r.Conversation, nil); !taken {
			return position{conversation: r.Conversation, Position: turn.Position{Parent: &r.Turn, NoBranch: true}, claimed: true}, true
		}
	}
	return position{}, false
}

// resume continues a conversation that is known to be the chat's: as a branch if it has gone on,
// except by the turns about approvals, which the client may have had no way to hear, and which cannot be undone.
func (h *Handler) resume(ctx context.Context, c *chat, from store.Resume, final bool) (position, error) {
	at := position{conversation: from.Conversation, Position: turn.Position{Parent: &from.Turn}, opening: from.Turn == 0}
	for from.Turn < from.Latest {
		next, err := h.read(ctx, from.Conversation, from.Turn+1)
		if err != nil {
			return position{}, err
		}
		if next == nil || next.Cause != record.CauseApproval && next.Cause != record.CauseReminder {
			break
		}
		if next.Answer == c.message && next.Result.Turn == from.Latest {
			at.answered = &next.Result // A decision cannot be taken again, so its answer is given again.
			return at, nil
		}
		if held := next.Session.Held; held != nil && held.Obscured { // Its markup must not hide the question that follows.
			next.Result.Text = strings.ReplaceAll(next.Result.Text, "<", "&lt;")
		}
		if next.Cause == record.CauseApproval {
			at.missed = append(at.missed, next.Result.Text)
		}
		from.Turn++
	}
	at.NoBranch = from.Turn == from.Latest && !final
	if !c.retry || from.Turn == from.Latest {
		return at, nil
	}
	latest, err := h.read(ctx, from.Conversation, from.Latest)
	if latest != nil && latest.Parent == from.Turn && latest.Message == c.message {
		at.answered = &latest.Result
	}
	return at, err
}

// read returns a stored turn, or nil if it has just been erased.
func (h *Handler) read(ctx context.Context, conversation string, number int) (*record.Turn, error) {
	stored, err := h.Store.Turns(ctx, conversation, []int{number})
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	return turn.Decode(stored[0])
}
