package labels

import (
	"context"
	"maps"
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

// Unclaimed returns those since a time, in all organisations, and whether a limit left some out. A zero time means
// [DefaultPeriod] ago.
func (b *Book) Unclaimed(ctx context.Context, since time.Time) (all []Unclaimed, partial bool, _ error) {
	if since.IsZero() {
		since = time.Now().Add(-DefaultPeriod)
	}
	agents, report := b.Agents.Roster(), &Review{Since: since}
	byOrg, err := b.readMisses(ctx, "", agents, report)
	for _, org := range slices.Sorted(maps.Keys(byOrg)) {
		for i, message := range byOrg[org].messages {
			if message.Answered != "" || router.Canonical(message.Words) == "" || review.IsFollowUp(agents.Router, message.Words, message.Midway) {
				continue
			}
			// An organisation may only lack an agent that the host has, and then no plugin is wanted.
			if now := agents.Router.RouteLocally(message.Words).Agent; now == "" || slices.Contains(message.Declined, now) {
				all = append(all, Unclaimed{Text: byOrg[org].origins[i].text, Words: message.Words, User: message.User})
			}
		}
	}
	return all, report.Partial, err
}
