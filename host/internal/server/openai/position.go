package openai

import (
	"context"
	"errors"
	"net/http"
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
	// known is the turn of the last answer that the client holds, and missed what was said after it.
	known  store.Resume
	missed []*record.Turn
	// answered is set when an earlier try of this request took its turn.
	answered *record.Turn
}

// locate finds the chat's position. With final set, it is one that no other turn can take first.
func (h *Handler) locate(ctx context.Context, c *chat, final bool) (position, error) {
	previous, err := h.lookUp(ctx, c.owner, c.user, c.previous)
	if err != nil {
		return position{}, err
	} else if previous == nil && c.previous != "" {
		return position{}, refuse(http.StatusNotFound, "previous_response_not_found", "previous_response_id",
			"this key and user have no response %.80q; leave previous_response_id out to start a new conversation", c.previous)
	}
	marks, passable := c.marks(), maxUnknownAnswers
	if c.anonymous() {
		passable = maxUnknownAnswersAnonymous
	}
	for _, m := range slices.Backward(marks[max(len(marks)-1-maxUnknownAnswers, 0):]) {
		if m.depth == 1 && previous != nil {
			break
		}
		if at, found, err := h.locateMark(ctx, c, m, final); found || err != nil {
			return at, err
		}
		if !m.doubtful {
			passable--
		}
		if passable < 0 {
			break
		}
	}
	if previous != nil {
		return h.resumeNamed(ctx, c, previous, final)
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

// locateMark finds an answer by its id, or else by the words up to it.
func (h *Handler) locateMark(ctx context.Context, c *chat, m mark, final bool) (at position, found bool, _ error) {
	answer, err := h.lookUp(ctx, c.owner, c.user, m.id)
	if answer != nil {
		at, err = h.resumeNamed(ctx, c, answer, final)
	}
	if answer != nil || err != nil {
		return at, true, err
	}
	alike, err := h.Store.FindResume(ctx, m.key, fewResumes)
	if len(alike) > 0 {
		at, err = h.choose(ctx, c, m, alike, final)
	}
	return at, len(alike) > 0, err
}

// resumeNamed goes on from an answer that was found by its id. A client that sends only the id of its last answer
// was given that answer's question, if it had one.
func (h *Handler) resumeNamed(ctx context.Context, c *chat, answer *named, final bool) (position, error) {
	last := c.said[len(c.said)-len(c.unanswered)-1]
	if last.reference && answer.own && strings.HasSuffix(last.id, answer.id.String()) {
		stored, err := turn.Decode(answer.row)
		if err != nil {
			return position{}, err
		}
		if asked := stored.Result.Approval; asked != nil {
			c.lastAnswer = asked.ID
		}
	}
	return h.resume(ctx, c, answer.resume(), final)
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
	fork, err := h.Turn(ctx, found[0].Conversation, found[0].Turn)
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
			return position{conversation: r.Conversation, Position: turn.Position{Parent: &r.Turn, NoBranch: true}, known: r, claimed: true}, true
		}
	}
	return position{}, false
}

// resume continues a conversation that is known to be the chat's.
func (h *Handler) resume(ctx context.Context, c *chat, from store.Resume, final bool) (position, error) {
	at := position{conversation: from.Conversation, known: from}
	var g gap
	var err error
	if from.Turn < from.Latest {
		at.answered, g, err = h.repeated(ctx, c, from.Conversation, from.Turn, from.Latest)
	}
	if at.answered == nil && err == nil {
		g, err = h.gapAfter(ctx, from.Conversation, from.Turn, from.Latest)
	}
	at.Parent, at.NoBranch, at.missed, at.opening = &g.parent, g.parent == from.Latest && !final, g.missed, g.parent == 0
	return at, err
}
