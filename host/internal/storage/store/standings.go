package store

import (
	"context"
	"errors"
	"time"

	"github.com/baton/baton/host/internal/storage/trail"
)

// Standing is how well an agent has kept to its declared scope.
type Standing struct {
	Agent, Digest string
	// Recent is the watch's window, one letter for each foreign message.
	Recent  string
	Demoted bool
	Reason  string
	Since   time.Time
}

const selectStandings = `SELECT agent, digest, recent, demoted, reason, since FROM standings`

func scanStanding(scan scanner) (s Standing, err error) {
	err = scan(&s.Agent, &s.Digest, &s.Recent, &s.Demoted, &s.Reason, &s.Since)
	return s, err
}

// Standings lists every agent that has one, by name.
func (s *Store) Standings(ctx context.Context) (all []Standing, err error) {
	err = s.read(ctx, func(q session) error {
		all, err = collect(q, scanStanding, selectStandings+` ORDER BY agent`)
		return err
	})
	return all, err
}

// UpdateStanding lets change edit the agent's standing, blank at first, in one
// transaction. Any events that it returns go on the [trail.System] chain and raise the
// [Store.Generation]. change runs at most once; it must be quick and not call the Store.
func (s *Store) UpdateStanding(ctx context.Context, agent string, change func(*Standing) []trail.Event) error {
	return s.write(ctx, func(q session) error {
		if err := q.lock("standing " + agent); err != nil {
			return err
		}
		old, err := scanStanding(q.row(selectStandings+` WHERE agent = $1`, agent))
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		old.Agent = agent
		next := old
		events := change(&next)
		if next != old {
			err := q.exec(`INSERT INTO standings (agent, digest, recent, demoted, reason, since) VALUES ($1, $2, $3, $4, $5, $6)
				ON CONFLICT (agent) DO UPDATE SET digest = excluded.digest, recent = excluded.recent,
					demoted = excluded.demoted, reason = excluded.reason, since = excluded.since`,
				agent, next.Digest, next.Recent, next.Demoted, next.Reason, next.Since)
			if err != nil {
				return err
			}
		}
		if len(events) == 0 {
			return nil
		}
		return announce(q, events...)
	})
}
