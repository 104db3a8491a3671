package neighbours

import (
	"crypto/rand"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
)

// addOrgs gives each organisation all the agents, and its tokens for a day.
func (s *street) addOrgs(tokens map[string]int) {
	must.OK(s.t, s.Store.UpdateMarket(s.t.Context(), nil, func(market *store.Market) ([]trail.Event, error) {
		for name, limit := range tokens {
			market.Orgs[name] = store.Org{Name: name, OrgSettings: store.OrgSettings{Agents: s.Agents.Roster().Names(), TokensPerDay: limit}}
		}
		return []trail.Event{loader.ChangeEvent("", record.Change{Action: "org"})}, nil
	}))
	must.OK(s.t, s.Agents.Refresh(s.t.Context()))
}

func (s *street) askIn(org, agent string) (record.Result, error) {
	return s.Turns.Run(s.t.Context(), turn.Request{Conversation: rand.Text(), Owner: store.OwnerIn(org, "key"), Agent: agent, Message: "where is my parcel"})
}

func (s *street) tokensOf(org string) (tokens, calls int64) {
	for _, line := range must.Get(s.Store.UsageOf(s.t.Context(), store.UsageFilter{Org: org}, false)) {
		tokens, calls = tokens+line.TokensIn+line.TokensOut, calls+line.ModelCalls
	}
	return tokens, calls
}

func TestAnOrganisationOnTwoReplicasPassesItsTokensByOneCallAtMost(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		const limit, yaml = 6000, "agents: {one: {model: {max_tokens: 10}}, two: {model: {max_tokens: 10}, limits: {tokens_per_day: 1000000}}}"
		calls := []Call{{Import: "model", Request: `{"messages":[{"role":"user","content":"` + strings.Repeat("a ", 500) + `"}]}`}}
		model, plugins := modeltest.New(t, fine), []Plugin{{Name: "one", Calls: calls, Frail: true}, {Name: "two", Calls: calls, Frail: true}}
		replicas := []*street{open(t, database, model, yaml, plugins...), open(t, database, model, yaml, plugins...)}
		replicas[0].addOrgs(map[string]int{"poor": limit, "rich": 0})
		var turns sync.WaitGroup
		for i := range 48 {
			turns.Go(func() {
				org := []string{"poor", "poor", "rich"}[i%3]
				if result, err := replicas[i%2].askIn(org, plugins[i/2%2].Name); err != nil || org == "rich" && result.Status != record.StatusOK {
					t.Errorf("a turn in %s: %+v, %v", org, result, err)
				}
			})
		}
		turns.Wait()
		spent, made := replicas[0].tokensOf("poor")
		if _, others := replicas[0].tokensOf("rich"); spent < limit || spent >= limit+spent/made || others != 16 || made+others != int64(model.Calls()) {
			t.Errorf("%d calls spent %d tokens, beside %d calls of the other organisation", made, spent, others)
		}

		result := must.Get(replicas[1].askIn("poor", "one"))
		must.Equal(t, []any{result.Status, result.Defects[0].Agent, result.Defects[0].Message}, []any{"failed", "", "the organisation has spent its tokens for today, UTC"})
		replicas[1].MustReplay(result.Conversation)
		replicas[0].blameless("one")
		replicas[0].blameless("two")
	})
}

func TestACallThatWaitsInVainForItsOrganisationsTokensIsRefused(t *testing.T) {
	t.Parallel()
	s := open(t, store.Options{}, nil, "agents: {talker: {limits: {timeout: 1s}}}", talker)
	s.addOrgs(map[string]int{"poor": 1000})
	elsewhere := store.Charge{ID: "of another replica", Agent: "other", Owner: store.OwnerIn("poor", "key"), At: time.Now(), Most: 1000, Expires: time.Now().Add(time.Hour)}
	must.OK(t, s.Store.Reserve(t.Context(), elsewhere, store.TokenLimits{}))
	_, err := s.askIn("poor", "talker")
	must.Be(t, err, sandbox.ErrBusy)
	must.Contain(t, err, "the organisation's tokens")
	must.Equal(t, s.model.Calls(), 0)
	s.blameless("talker")
}

func TestTheRoutersCallsCountAndItsModelStaysOnForOthers(t *testing.T) {
	t.Parallel()
	s := open(t, store.Options{}, nil, "router: {use_model: always}", Plugin{Name: "weather", Examples: hosttest.Topics["weather"]}, Plugin{Name: "music", Examples: hosttest.Topics["music"]})
	s.addOrgs(map[string]int{"poor": 1, "rich": 0})
	var asked []int
	for _, org := range []string{"poor", "poor", "rich"} {
		asked = append(asked, must.Get(s.askIn(org, "")).Usage.RouterModelCalls)
	}
	must.Equal(t, asked, []int{1, 0, 1})
}

func TestASpentBudgetGetsNothingPastAGuard(t *testing.T) {
	t.Parallel()
	guard := Plugin{Name: "warden", Guard: true, Calls: []Call{AskModel}, Frail: true, Answer: `{"verdict":"allow"}`}
	s := open(t, store.Options{}, nil, "guards: [{plugin: warden, at: [message], on_failure: allow}]", guard, Plugin{Name: "quiet"})
	s.addOrgs(map[string]int{"poor": 1})
	must.Equal(t, must.Get(s.askIn("poor", "quiet")).Status, record.StatusOK)
	must.Equal(t, must.Get(s.askIn("poor", "quiet")).Status, record.StatusBlocked)
	s.blameless("warden")
}

func TestAToolThatCannotBeReachedIsNotBilled(t *testing.T) {
	t.Parallel()
	yaml := "mcp: {air: {command: [" + t.TempDir() + "/absent]}}\nagents: {flights: {grants: {tools: [air/get_booking, air/cancel_flight]}}}"
	s := &street{Host: hosttest.Open(t, yaml, hosttest.Flights), t: t}
	s.Tell("flights", "cancel")
	must.Equal(t, len(s.Events(record.KindIntent)) > 0, true, "it was tried")
	must.Equal(t, []int64{s.usage("flights").Turns, s.usage("flights").ToolCalls}, []int64{1, 0})
}
