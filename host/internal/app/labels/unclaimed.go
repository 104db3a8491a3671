package labels

import (
	"context"
	"slices"
	"time"

	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/router/review"
)

// Unclaimed is a message that no agent answered, and that none would take now.
type Unclaimed struct {
	// Text is for the operator, and Words for a router. Neither has a masked value.
	Text, Words string
	// User tells its sender from others.
	User string
}

// Unclaimed returns those since a time, the newest first, and whether a limit left some out. A zero time means
// [DefaultPeriod] ago.
func (b *Book) Unclaimed(ctx context.Context, since time.Time) (all []Unclaimed, partial bool, _ error) {
	if since.IsZero() {
		since = time.Now().Add(-DefaultPeriod)
	}
	agents, report := b.Agents.Roster(), &Review{Since: since}
	messages, origins, err := b.readMisses(ctx, agents, report)
	for i, message := range messages {
		if message.Answered != "" || router.Canonical(message.Words) == "" || review.IsFollowUp(agents.Router, message.Words, message.Midway) {
			continue
		}
		if now := agents.Router.RouteLocally(message.Words).Agent; now == "" || slices.Contains(message.Declined, now) {
			all = append(all, Unclaimed{Text: origins[i].text, Words: message.Words, User: message.User})
		}
	}
	return all, report.Partial, err
}
