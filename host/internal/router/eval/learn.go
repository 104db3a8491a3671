package eval

import (
	"context"
	"fmt"

	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/router/review"
)

// Learn returns the suite without its first n cases, and the labels that an operator could have made of those, before any
// that it had. A case gives the turns that open a subject: its first, and each whose agent differs from the one
// before. The others lean on the conversation, and so does a bare follow-up.
func (s *Suite) Learn(ctx context.Context, n int, had []router.Label) (rest *Suite, labels []router.Label, _ error) {
	if n < 0 || n >= len(s.Cases) {
		return nil, nil, fmt.Errorf("cannot learn from %d of the suite's %d cases; give a number from 0 to %d, so that some are left to score", n, len(s.Cases), len(s.Cases)-1)
	}
	if n == 0 {
		return s, had, nil
	}
	untaught, err := router.Train(ctx, s.Agents, router.Options{Labels: had})
	if err != nil {
		return nil, nil, err
	}
	seen := map[string]bool{}
	add := func(label router.Label) {
		if key := router.Canonical(label.Text); !seen[key] {
			seen[key], labels = true, append(labels, label)
		}
	}
	// Of copies the latest counts, as it does in a host.
	for at := n - 1; at >= 0; at-- {
		turns := s.Cases[at].Turns
		for i := len(turns) - 1; i >= 0; i-- {
			if turn := turns[i]; (i == 0 || turn.Agent != turns[i-1].Agent) && !review.IsFollowUp(untaught, turn.User, i > 0) {
				add(router.Label{Text: turn.User, Agent: turn.Agent})
			}
		}
	}
	for _, label := range had {
		add(label)
	}
	if len(labels) > router.MaxLabels {
		return nil, nil, fmt.Errorf("learning from %d cases makes %d labels, and the router reads %d; give a smaller number", n, len(labels), router.MaxLabels)
	}
	return &Suite{Agents: s.Agents, Cases: s.Cases[n:]}, labels, nil
}
