package store

import (
	"context"
	"time"
)

// Trial is a gradual upgrade: a kept version of an agent gets a share of the new conversations.
type Trial struct {
	Serial int `json:"serial"`
	// Share is a percentage.
	Share int `json:"share"`
	// Act is its beginning, whose time also tells it from the agent's other trials.
	Act
}

// OnTrial returns the version of an agent that is on trial. It has no Serial if there is none.
func (m *Market) OnTrial(name string) Version { return m.Agents[name].Numbered(m.Trials[name].Serial) }

var trialTable = keyedTable[Trial]{"trials", "name", "serial, share, actor, at",
	func(t *Trial) []any { return []any{&t.Serial, &t.Share, &t.By, &t.At} }}

// TrialUsage sums, by digest, what an agent's two versions have used in the trial that began then.
func (s *Store) TrialUsage(ctx context.Context, agent string, began time.Time) (map[string]Usage, error) {
	all := map[string]Usage{}
	// A replica's clock may be behind that of whoever began it.
	return all, s.lookUp(ctx, func(q session) error {
		return q.each(func(scan scanner) error {
			u := Usage{Agent: agent}
			err := scan(append([]any{&u.Build.Digest}, u.amounts()...)...)
			all[u.Build.Digest] = u
			return err
		}, `SELECT digest, `+usageSums+` FROM daily_usage WHERE day >= $1 AND agent = $2 AND trial = $3 GROUP BY digest`, day(began)-1, agent, began)
	})
}
