package openai

import (
	"context"
	"slices"

	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
)

// gap is what lies between the last turn that a client knows and its next.
type gap struct {
	// parent is the turn from which the next goes on.
	parent int
	// missed has the turns whose words the client has had no way to hear, the earliest first.
	missed []*record.Turn
}

// gapAfter passes over the turns about approvals and the staff's, up to latest, since those cannot be undone.
// Any other turn is one that the client has taken back, so its next is a branch.
func (h *Handler) gapAfter(ctx context.Context, conversation string, known, latest int) (gap, error) {
	g := gap{parent: known}
	for ; g.parent < latest; g.parent++ {
		next, err := h.Turn(ctx, conversation, g.parent+1)
		switch {
		case err != nil || next == nil:
			return g, err
		case next.Cause == record.CauseApproval || wire.ByStaff(next):
			g.missed = append(g.missed, next)
		case next.Cause != record.CauseReminder:
			return h.withStaff(ctx, conversation, g, latest)
		}
	}
	return g, nil
}

// withStaff adds to a branch what the staff have said since the user last wrote. A client that goes back to a point
// within an escalation has lost all that they said after it, and hears that again.
func (h *Handler) withStaff(ctx context.Context, conversation string, g gap, latest int) (gap, error) {
	parent, err := h.Turn(ctx, conversation, g.parent)
	if err != nil {
		return g, err
	}
	var later []*record.Turn
	for number := latest; number > max(g.parent+1, latest-wire.MaxMissed); number-- {
		t, err := h.Turn(ctx, conversation, number)
		if err != nil {
			return g, err
		}
		if wire.ByStaff(t) {
			later = append(later, t)
		} else if parent == nil || !parent.Session.Escalated {
			break
		}
	}
	if len(later) > 0 && later[0].Result.Turn == latest {
		g.parent = latest
	}
	slices.Reverse(later)
	g.missed = append(g.missed, later...)
	return g, nil
}

// repeated returns the turn that the chat's message has taken already, with the gap that it had, or else nil.
// That is so of a retry whose answer was lost, and of a decision, which cannot be taken again.
func (h *Handler) repeated(ctx context.Context, c *chat, conversation string, known, latest int) (*record.Turn, gap, error) {
	staff, err := h.StaffAround(ctx, conversation, latest+1, -1)
	number := latest - len(staff)
	if err != nil || number <= known {
		return nil, gap{}, err
	}
	last, err := h.Turn(ctx, conversation, number)
	if err != nil || last == nil {
		return nil, gap{}, err
	}
	decided := last.Answer != "" && last.Answer == c.message
	if !decided && (!c.retry || last.Cause == record.CauseApproval || last.Message != c.message) {
		return nil, gap{}, nil
	}
	g, err := h.gapAfter(ctx, conversation, known, number-1)
	if err != nil || g.parent != last.Parent {
		return nil, gap{}, err
	}
	if same, err := h.sameEnclosed(ctx, c, last); !same && (!decided || len(c.files) != c.earlierFiles) {
		return nil, gap{}, err
	}
	return last, g, nil
}
