package market_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/registry"
)

const oldSays, newSays = "weather 1.0.0", "weather 2.0.0"

func (s *site) tryOut(plugin hosttest.Fixed, share int) *market.Plan {
	s.t.Helper()
	return s.upgrade(market.Request{Source: s.file(plugin), Share: share})
}

// onTrial has 1.0.0 installed, a conversation called "earlier" with it, and then 2.0.0 on trial.
func onTrial(t *testing.T, yaml string, share int) *site {
	t.Helper()
	s := newSite(t, yaml)
	s.install(from(s.file(weather("1.0.0", "acme"))))
	ask(t, s.host, "earlier")
	s.tryOut(weather("2.0.0", "acme"), share)
	return s
}

func ask(t *testing.T, host *hosttest.Host, conversation string) record.Result {
	result, err := host.Turns.Run(t.Context(), turn.Request{Conversation: conversation, Message: "will it rain tomorrow"})
	if err != nil {
		t.Errorf("a turn of %s was lost: %v", conversation, err)
	}
	return result
}

// pair is an operator's command line and two servers, on one database.
func pair(t *testing.T, o store.Options, yaml string) (*site, [2]*hosttest.Host) {
	cfg := hosttest.Config(t, yaml)
	cfg.Database = o.URL
	operator := openSite(t, cfg, "acme")
	// With a known secret, the same conversations draw the new version in every run.
	must.Get(operator.host.Store.UpdateSetting(t.Context(), "user_id_key", func([]byte) ([]byte, []trail.Event) { return []byte("a test's secret"), nil }))
	operator.install(from(operator.file(weather("1.0.0", "acme"))))
	getenv := func(name string) string {
		return map[string]string{"HOOK": "whsec_c2VjcmV0IG9mIHRoaXJ0eS10d28gYnl0ZXMgb3Igc28h"}[name]
	}
	return operator, [2]*hosttest.Host{hosttest.OpenFolder(t, app.Options{Config: cfg, Getenv: getenv}), hosttest.OpenFolder(t, app.Options{Config: cfg, Getenv: getenv})}
}

// inParallel has 16 users work through the numbers below n.
func inParallel(n int, work func(i int)) {
	var next atomic.Int64
	var users sync.WaitGroup
	for range 16 {
		users.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	users.Wait()
}

func TestATrialUnderLoadOnTwoReplicas(t *testing.T) {
	t.Parallel()
	const conversations = 600
	for ending, afterwards := range map[string]string{"promote": newSays, "rollback": oldSays} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			storetest.Each(t, func(t *testing.T, o store.Options) {
				operator, servers := pair(t, o, "")
				operator.tryOut(weather("2.0.0", "acme"), 10)
				// The second replica is not told, and learns of it from a conversation that has the new version.
				must.OK(t, servers[0].Agents.Reload(t.Context()))

				var drew [conversations]string
				var onNew atomic.Int64
				inParallel(conversations, func(i int) {
					if drew[i] = ask(t, servers[0], fmt.Sprint("c", i)).Text; drew[i] == newSays {
						onNew.Add(1)
					}
					if again := ask(t, servers[1], fmt.Sprint("c", i)).Text; again != drew[i] {
						t.Errorf("c%d went from %q to %q", i, drew[i], again)
					}
				})
				if t.Logf("%d of %d drew the new version", onNew.Load(), conversations); onNew.Load() < conversations*8/100 || onNew.Load() > conversations*12/100 {
					t.Error("that is not 8 to 12%")
				}
				compared := must.Get(operator.Trial(t.Context(), "weather"))
				must.Equal(t, compared.Trial.Turns, 2*onNew.Load(), "the new version's turns")

				servers[0].StayUp()
				servers[1].StayUp()
				inParallel(conversations, func(i int) {
					var err error
					if i == conversations/4 && ending == "promote" {
						_, err = operator.Promote(t.Context(), "weather", "2.0.0", "ops")
					} else if i == conversations/4 {
						_, err = operator.Rollback(t.Context(), "weather", market.Rollback{From: "2.0.0"}, "ops")
					}
					// One that already has the version which stays never sees the other.
					if result := ask(t, servers[i%2], fmt.Sprint("c", i)); err != nil || result.Turn != 3 || result.Text != drew[i] && result.Text != afterwards {
						t.Errorf("c%d, which drew %q: %+v, %v", i, drew[i], result, err)
					}
				})
				for _, server := range servers {
					must.OK(t, server.Agents.Reload(t.Context()))
				}
				inParallel(conversations/4, func(i int) {
					if text := ask(t, servers[i%2], fmt.Sprint("c", i)).Text; text != afterwards {
						t.Errorf("c%d ends with %q", i, text)
					}
				})
			})
		})
	}
}

func TestAVersionThatTrapsIsWithdrawnWithOneNotice(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, o store.Options) {
		type notice struct{ Type, Agent, Reason string }
		notices := make(chan notice, 10)
		hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			var told notice
			if json.NewDecoder(r.Body).Decode(&told) == nil {
				notices <- told
			}
		}))
		t.Cleanup(hook.Close)
		operator, servers := pair(t, o, "")
		cfg := *operator.host.Config
		cfg.Webhook = hosttest.Config(t, "webhook: {url: "+hook.URL+", secret_env: HOOK}").Webhook
		broken := weather("2.0.0", "acme")
		broken.Traps = true
		operator.tryOut(broken, 10)
		for i := range servers {
			servers[i] = hosttest.OpenFolder(t, app.Options{Config: &cfg, Getenv: servers[i].Turns.Services.Getenv})
			servers[i].StayUp()
		}

		var failed atomic.Int64
		inParallel(700, func(i int) {
			if ask(t, servers[i%2], fmt.Sprint("c", i)).Status == record.StatusFailed {
				failed.Add(1)
			}
		})
		if t.Logf("it failed %d turns", failed.Load()); failed.Load() < 10 || failed.Load() > 50 {
			t.Fatal("it should have gone after 10 to 50")
		}
		told := <-notices
		if told.Type != "version.withdrawn" || told.Agent != "weather" || !strings.HasPrefix(told.Reason, "it failed ") {
			t.Errorf("the notice is %+v", told)
		}
		withdrawals := 0
		for _, event := range operator.host.Events(record.KindChange) {
			if hosttest.Payload[record.Change](t, event).Action == "withdraw" {
				withdrawals++
			}
		}
		must.Equal(t, withdrawals, 1, "withdrawals on the trail")
		must.Equal(t, operator.market().Agents["weather"][1].Withdrawn, told.Reason, "what the version keeps")

		// An operator who comes too late must not take the good version away.
		must.OK(t, operator.host.Agents.Reload(t.Context()))
		operator.refuses(market.CodeConflict, func() error {
			_, err := operator.Rollback(t.Context(), "weather", market.Rollback{From: "2.0.0"}, "ops")
			return err
		})
		operator.refuses(market.CodeNoTrial, func() error { _, err := operator.Promote(t.Context(), "weather", "", "ops"); return err })
	})
}

func TestAConversationKeepsItsVersionWhateverItDoes(t *testing.T) {
	t.Parallel()
	s := onTrial(t, "", 100)
	must.Equal(t, ask(t, s.host, "later").Text, newSays, "a new conversation")
	if plan := s.tryOut(weather("2.0.0", "acme"), 1); plan.Action != market.ActionShare || plan.NeedsConsent() {
		t.Errorf("another share is to %s", plan.Action)
	}
	for conversation, want := range map[string]string{"earlier": oldSays, "later": newSays} {
		for name, request := range map[string]turn.Request{
			"a turn": {}, "a branch from the start": {Position: turn.Position{Parent: new(0)}}, "a reset": {Message: "/reset"}, "forgetting": {Message: "/forget"},
		} {
			request.Conversation = conversation
			if request.Message == "" {
				request.Message = "will it rain tomorrow"
			}
			must.Get(s.host.Turns.Run(t.Context(), request))
			must.Equal(t, ask(t, s.host, conversation).Text, want, conversation+" after "+name)
		}
		latest := must.Get(s.host.Store.Conversation(t.Context(), conversation))
		origin := must.Get(turn.Decode(must.Get(s.host.Store.Turns(t.Context(), conversation, []int{latest.Turns}))[0]))
		fork := turn.Request{Conversation: conversation + "-fork", Message: "will it rain tomorrow", Position: turn.Position{Fork: origin}}
		must.Equal(t, must.Get(s.host.Turns.Run(t.Context(), fork)).Text, want, "a fork of "+conversation)
	}
	must.OK(t, s.rollBack())
	s.host.MustReplay("earlier")
	s.host.MustReplay("later")
}

func TestAnApprovalLastsAsLongAsItsVersion(t *testing.T) {
	t.Parallel()
	s := newSite(t, "approvals: [{to: weather}]")
	s.install(from(s.file(weather("1.0.0", "acme"))))
	held := map[string]string{oldSays: ask(t, s.host, "earlier").Approval.ID}
	s.tryOut(weather("2.0.0", "acme"), 100)
	held[newSays] = ask(t, s.host, "later").Approval.ID
	doomed := ask(t, s.host, "last").Approval.ID

	must.OK(t, s.host.Turns.SettleLapsed(t.Context()))
	for want, id := range held {
		must.Equal(t, must.Get(s.host.Turns.Decide(t.Context(), turn.Decision{ID: id, Approve: true})).Text, want, "the approved turn")
	}
	must.OK(t, s.rollBack())
	must.OK(t, s.host.Turns.SettleLapsed(t.Context()))
	must.Equal(t, must.Get(s.host.Store.Approval(t.Context(), doomed)).Status, store.ApprovalCancelled, "an approval for the version that has gone")
}

func TestWhatElseEndsATrial(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change func(*site)
		want   string
	}{
		"a whole upgrade":    {func(s *site) { s.upgrade(from(s.file(weather("3.0.0", "acme")))) }, "weather 3.0.0"},
		"the same, whole":    {func(s *site) { s.upgrade(from(s.file(weather("2.0.0", "acme")))) }, newSays},
		"revoking its bytes": {func(s *site) { s.revoke(registry.Digest(weather("2.0.0", "acme").Wasm())) }, oldSays},
		"a removal": {func(s *site) {
			must.OK(s.t, s.Remove(s.t.Context(), "weather", "ops"))
			s.install(from(s.file(weather("1.0.0", "acme"))))
			s.upgrade(from(s.file(weather("1.5.0", "acme"))))
		}, "weather 1.5.0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := onTrial(t, "", 100)
			ask(t, s.host, "later")
			test.change(s)
			must.Equal(t, len(s.market().Trials), 0, "trials")
			for _, conversation := range []string{"earlier", "later", "new"} {
				must.Equal(t, ask(t, s.host, conversation).Text, test.want, conversation)
			}
		})
	}
}

func TestADisabledAgentIsDisabledInBothVersions(t *testing.T) {
	t.Parallel()
	s := onTrial(t, "", 100)
	ask(t, s.host, "later")
	must.OK(t, s.Disable(t.Context(), "weather", "ops"))
	must.Equal(t, ask(t, s.host, "later").Status, record.StatusUnrouted, "while it is disabled")
	must.OK(t, s.Enable(t.Context(), "weather", "ops"))
	must.Equal(t, ask(t, s.host, "later").Text, newSays, "afterwards")
}

func TestWhatCannotBeGradual(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.install(from(s.file(weather("1.0.0", "acme"))))
	s.refusesTo(market.ActionUpgrade, market.CodeNotGradual, market.Request{Source: s.file(weather("1.0.0", "acme")), Share: 10})
	s.refusesTo(market.ActionUpgrade, market.CodeNotGradual, market.Request{Source: s.file(weather("2.0.0", "rival")), Share: 10, NewSigner: true})
	s.tryOut(weather("2.0.0", "acme"), 10)
	s.refuses(market.CodeConflict, func() error { _, err := s.Promote(t.Context(), "weather", "2.0.1", "ops"); return err })
}

func TestFlowsListWhatCanLeaveThroughEitherVersion(t *testing.T) {
	t.Parallel()
	s, first, second := newSite(t, ""), weather("1.0.0", "acme"), weather("2.0.0", "acme")
	first.Needs = abi.Needs{HTTP: []string{"https://both.example/"}, Context: []string{"email"}}
	second.Needs = abi.Needs{HTTP: []string{"https://both.example/", "https://new.example/"}}
	s.install(from(s.file(first)))
	s.tryOut(second, 10)
	sinksOf := func(source string) (sinks []string) {
		for _, flow := range flows.Of(s.host.Config, s.host.Agents.Roster()) {
			if flow.Source == source && strings.HasPrefix(flow.Sink, "http:") {
				sinks = append(sinks, fmt.Sprint(flow.Via, flow.Sink))
			}
		}
		return sinks
	}
	both := []string{"[weather]http:both.example", "[weather]http:new.example"}
	must.Equal(t, sinksOf(flows.Message), both, "the message")
	must.Equal(t, sinksOf("context:email"), both, "what the current version could leave in kv")
	must.OK(t, s.rollBack())
	must.Equal(t, sinksOf(flows.Message), both[:1], "after the trial")
}

func TestADelegateAndABackgroundTurnHaveTheConversationsVersion(t *testing.T) {
	t.Parallel()
	s := onTrial(t, "", 100)
	ask(t, s.host, "later")
	task := hosttest.Object{"to": "weather", "envelope": hosttest.Envelope("return_format", hosttest.Object{"type": "object"})}
	s.install(from(s.file(hosttest.Fixed{
		Name: "music", Needs: abi.Needs{Delegate: []string{"weather"}},
		Calls: []hosttest.Call{{Import: abi.ImportDelegate, Request: hosttest.Object{"tasks": []any{task}}}},
	})))
	for conversation, version := range map[string]string{"earlier": "1.0.0", "later": "2.0.0"} {
		must.Get(s.host.Turns.Run(t.Context(), turn.Request{Conversation: conversation, Agent: "music", Message: "hello", Background: true}))
		must.Eventually(t, func() bool { return must.Get(s.host.Store.Conversation(t.Context(), conversation)).Turns == 2 }, "the background turn")
		var digests []string
		for _, event := range s.host.Events(record.KindCall) {
			if event.Conversation == conversation && event.Turn == 2 && event.Agent == "weather" {
				digests = append(digests, hosttest.Payload[record.Call](t, event).Digest)
			}
		}
		must.Equal(t, digests, []string{registry.Digest(weather(version, "acme").Wasm())}, "the delegate in "+conversation)
	}
}
