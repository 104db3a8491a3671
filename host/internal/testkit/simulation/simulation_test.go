package simulation

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/audit/replay"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

const stepsPerSeed = 150

func TestThePromisesHoldWhereFeaturesMeet(t *testing.T) {
	for name, database := range map[string]func(testing.TB) store.Options{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			seen := map[string]int{}
			for seed := range seeds {
				if !t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { simulate(t, database(t), seed, seen) }) || len(seen) == 0 {
					return
				}
			}
			t.Log(seen)
		})
	}
}

func seeds(yield func(uint64) bool) {
	if one := os.Getenv("BATON_SIMULATE_SEED"); one != "" {
		yield(must.Get(strconv.ParseUint(one, 10, 64)))
	} else if length := os.Getenv("BATON_SIMULATE"); length != "" {
		end := time.Now().Add(must.Get(time.ParseDuration(length)))
		for seed := uint64(time.Now().Unix()) * 1000; time.Now().Before(end) && yield(seed); {
			seed++
		}
	} else if yield(1) {
		yield(2)
	}
}

func simulate(t *testing.T, database store.Options, seed uint64, seen map[string]int) {
	s := openSite(t, database, seed)
	player := replay.NewPlayer(s.operator.Store, replay.Options{Runtime: s.runtime})
	defer player.Close()
	defer func() {
		if t.Failed() {
			t.Logf("the last steps:\n%s", strings.Join(s.log[max(0, len(s.log)-200):], "\n"))
		}
	}()
	for range stepsPerSeed {
		c := s.step()
		s.count("a step")
		s.checkUsage()
		s.checkTrail(player, c)
		if t.Failed() {
			return
		}
	}
	if verdict := must.Get(audit.Verify(t.Context(), s.operator.Store, audit.VerifyOptions{})); !verdict.OK {
		t.Errorf("trail: %+v", verdict.Faults)
	}
	for what, n := range s.seen {
		seen[what] += n
	}
}

// checkUsage holds each organisation's bill to the calls that reached the model and the tools.
func (s *site) checkUsage() {
	billed := map[string]spending{}
	for _, line := range must.Get(s.operator.Store.UsageOf(s.t.Context(), store.UsageFilter{}, true)) {
		billed[line.Org] = spending{billed[line.Org].ModelCalls + line.ModelCalls, billed[line.Org].ToolCalls + line.ToolCalls}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range s.users {
		if org := u.org.name; billed[org] != s.spent[org] {
			s.t.Fatalf("bill: %q has used %+v, and is billed %+v", org, s.spent[org], billed[org])
		}
	}
}

func (s *site) checkTrail(player *replay.Player, c *conversation) {
	if s.stored(c).ID == "" {
		return
	}
	verdict := must.Get(audit.Verify(s.t.Context(), s.operator.Store, audit.VerifyOptions{Conversations: []string{c.id}}))
	if report := must.Get(player.Conversation(s.t.Context(), c.id)); !verdict.OK || !report.OK {
		s.t.Errorf("trail: %s has the faults %+v, and replays as %+v", c.id, verdict.Faults, report)
	}
}
