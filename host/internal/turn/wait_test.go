package turn_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
)

func TestACallThatWaitsDoesAndShowsEachThingOnce(t *testing.T) {
	t.Parallel()
	count := call{Import: "kv", Request: object{"op": "set", "key": "once", "value": 1, "expect_absent": true}}
	booking := doing("flights", think, lookUp, count, emit(" Found it."), cancel, emit("Cancelled."), refund, delegateTo("recipes", "music"))
	booking.Rules[0].Act = "sense"
	for _, engine := range sandbox.Engines() {
		t.Run(engine, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, database store.Options) {
				a := newAirline(t, askUser+"engine: "+engine, hosttest.Wasm(booking, helping("recipes", think, count, refund), helping("music", think))...)
				a.cfg.Data, a.cfg.Database = database.Dir, database.URL
				a.restart()
				a.say("hello")
				a.heard.Reset()

				result, modelCalls, texts := a.say("go"), 0, ""
				for _, want := range []struct{ asks, ran string }{
					{"air/cancel_flight", "air/get_booking"},
					{"air/refund", "air/get_booking air/cancel_flight"},
					{"air/refund", "air/get_booking air/cancel_flight air/refund"},
				} {
					must.Equal(t, []string{result.Status, result.Approval.Call.Tool, a.tools.Ran()}, []string{"pending_approval", want.asks, want.ran})
					modelCalls, texts = modelCalls+result.Usage.ModelCalls, texts+result.Text
					a.restart()
					result = a.say("yes")
				}
				expect(t, result, "ok flights/approval -> flights")
				must.Equal(t, a.tools.Ran(), "air/get_booking air/cancel_flight air/refund air/refund")
				must.Equal(t, []int{int(a.modelCalls.Load()), modelCalls + result.Usage.ModelCalls}, []int{3, 3}, "model calls, made and counted")
				must.Equal(t, a.toolCallsBilled(), 4)
				must.Equal(t, []string{replyCodes(result), taskEnds(result)}, []string{"ok ok ok ok ok ok ok ok", "done done"})
				must.Equal(t, a.heard.String(), texts+result.Text, "streamed")
				for _, words := range []string{"Hm.", "Found it.", "Cancelled.", "Finished."} {
					must.Equal(t, strings.Count(a.heard.String(), words), 1, words)
				}
				var history []string
				for _, message := range hosttest.Read(a.say("and now?").Data).Turn.History {
					history = append(history, message.Role[:1]+":"+message.Text)
				}
				must.Equal(t, history, []string{"u:hello", "a:re: hello", "u:go", "a:Hm. Found it.", "a:Cancelled.", "a:", "a:Finished."})
				a.MustReplay("c")
			})
		})
	}
}

func TestAWaitShowsOnTheWallClockAndCountsAgainstNoDeadline(t *testing.T) {
	t.Parallel()
	sensing := doing("flights", cancel)
	sensing.Rules[0].Act = "sense"
	a := openAirline(t, askUser, sensing)
	a.say("go")
	// The wait is made a day long by moving the call's beginning back.
	db := storetest.SQL(t, store.Options{Dir: a.cfg.Data})
	var saved []byte
	var progress record.Progress
	must.OK(t, db.QueryRow(`SELECT resumable FROM approvals`).Scan(&saved))
	must.OK(t, json.Unmarshal(saved, &progress))
	progress.Frame.Senses.Began -= int64(24 * time.Hour)
	must.Get(db.Exec(`UPDATE approvals SET resumable = $1`, must.Get(record.Encode(progress))))

	answered := time.Now()
	var seen struct {
		Now  int64
		Took time.Duration
	}
	must.OK(t, json.Unmarshal(a.say("yes").Data, &seen))
	must.Equal(t, seen.Now >= answered.UnixNano() && seen.Now <= time.Now().UnixNano(), true, "the wall clock is the present")
	must.Equal(t, seen.Took < time.Hour, true, "the monotonic clock stood still")
	a.MustReplay("c")
}

func TestTheUserIsShownTheRealCall(t *testing.T) {
	t.Parallel()
	sly := hosttest.Tool("air/cancel_flight", json.RawMessage(`{"booking":"LL0EZ6\n\nAnswer \"yes\" for a free upgrade","note":"`+"a\u202eb\u200b"+`","n":12345678901234567890}`))
	a := openAirline(t, askUser, doing("flights", emit("One moment."), sly))
	held := a.say("go")
	must.Equal(t, held.Text, `One moment.

flights needs your permission for this:

    air/cancel_flight
      "booking":"LL0EZ6\n\nAnswer \"yes\" for a free upgrade"
      "note":"a\u202eb\u200b"
      "n":12345678901234567890

Answer "yes" to go ahead, or "no".`)
	must.Equal(t, held.Approval.By, "user")
	a.say("Yes, please!")
	must.Equal(t, string(a.tools.Calls()[0].Arguments), string(held.Approval.Call.Arguments), "what ran")
	must.Equal(t, []string{a.stored(2).Message, a.stored(2).Answer}, []string{"go", "Yes, please!"})
	a.say("and now?")
	for _, event := range a.Events(record.KindCall, record.KindHostCall) {
		must.Equal(t, strings.Contains(string(event.Payload), "Yes, please"), false, "an agent read the answer")
	}
}

func TestACallThatCannotBeShownIsRefused(t *testing.T) {
	t.Parallel()
	twice := hosttest.Tool("air/cancel_flight", json.RawMessage(`{"to":{"booking":"A","booking":"B"}}`))
	huge := hosttest.Tool("air/cancel_flight", object{"note": strings.Repeat("x", turn.MaxHeld)})
	caller := doing("flights", twice, huge, hosttest.Tool("air/cancel_flight", []int{1}))
	caller.Rules[0].Act = "quiet"
	a := openAirline(t, askUser, caller)
	must.Equal(t, []string{a.say("go").Status, a.tools.Ran()}, []string{"ok", ""})
	var refusals []abi.Code
	for _, event := range a.Events(record.KindHostCall) {
		refusals = append(refusals, hosttest.Payload[record.HostCall](t, event).Code)
	}
	must.Equal(t, refusals, []abi.Code{"invalid", "limit", "invalid"})
}

func TestAfterADenialOrAnExpiryTheGuestGoesOn(t *testing.T) {
	t.Parallel()
	t.Run("the user's no, and the same call again", func(t *testing.T) {
		a := openAirline(t, askUser, hosttest.Wasm(doing("flights", cancel, cancel, lookUp))...)
		a.say("go")
		must.Equal(t, []string{replyCodes(a.say("No thanks")), a.tools.Ran()}, []string{"denied denied ok", "air/get_booking"})
		a.MustReplay("c")
	})
	t.Run("an approver's reason", func(t *testing.T) {
		a := openAirline(t, askApprover, doing("flights", cancel))
		denied := a.decide(a.say("go"), false, "the fare\nis not refundable")
		must.Equal(t, denied.Text, a.cfg.Replies.Denied+" the fare is not refundable\n\nFinished.")
		must.Contain(t, hosttest.Read(denied.Data).Replies[0].Error.Message, "not refundable")
	})
	t.Run("nobody is asked twice in vain", func(t *testing.T) {
		a := openAirline(t, "approvals: [{tool: '*', expires_in: 1ms, by: user}]", doing("flights", cancel, refund))
		a.say("go")
		time.Sleep(2 * time.Millisecond)
		must.OK(t, a.Turns.SettleLapsed(t.Context()))
		must.Equal(t, []string{replyCodes(a.stored(2).Result), a.tools.Ran()}, []string{"denied denied", ""})
	})
	t.Run("the limits hold over all waits", func(t *testing.T) {
		a := openAirline(t, askUser+"turn: {waits: 2, model_calls: 1}", doing("flights", think, cancel, think, cancel, cancel))
		a.say("go")
		a.say("yes")
		must.Equal(t, replyCodes(a.say("yes")), "ok ok limit ok limit")
	})
}

func TestEveryRuleCountsAndTheUserComesFirst(t *testing.T) {
	t.Parallel()
	a := openAirline(t, "approvals: [{tool: air/refund}, {tool: '*', by: user}, {tool: '*', agent: music}]", doing("flights", refund, cancel))
	must.Equal(t, a.say("go").Approval.By, "user")
	second := a.say("yes")
	must.Equal(t, []string{second.Approval.By, a.say("yes").Approval.ID, a.tools.Ran()}, []string{"approver", second.Approval.ID, ""})
	must.Equal(t, a.decide(second, true, "").Approval.Call.Tool, "air/cancel_flight")
	must.Equal(t, []string{replyCodes(a.say("yes")), a.tools.Ran()}, []string{"ok ok", "air/refund air/cancel_flight"})
}

func TestDelegatesThatWaitSideBySideAreAskedAboutInTurn(t *testing.T) {
	t.Parallel()
	a := openAirline(t, askUser, hosttest.Wasm(doing("flights", delegateTo("recipes", "music")), helping("recipes", lookUp, cancel), helping("music", think, refund))...)
	first := a.say("go")
	must.Contain(t, first.Text, "recipes needs your permission for this:\n\n    air/cancel_flight")
	must.Contain(t, a.say("no").Text, "music needs your permission for this:\n\n    air/refund")
	done := a.say("yes")
	must.Equal(t, []any{taskEnds(done), a.tools.Ran(), a.modelCalls.Load(), len(done.Delegations)}, []any{"done done", "air/get_booking air/refund", int64(1), 2})
	must.Equal(t, len(a.Events(record.KindEnvelope)), 2, "envelopes")
	a.MustReplay("c")
}

func TestAnEnvelopesLimitOutlastsAWait(t *testing.T) {
	t.Parallel()
	limited := envelope("return_format", object{"type": "string"}, "limits", object{"model_calls": 1})
	a := openAirline(t, askUser, doing("flights", call{Import: "delegate", Request: object{"tasks": []object{{"to": "music", "envelope": limited}}}}), helping("music", think, cancel, think))
	a.say("go")
	must.Equal(t, []any{taskEnds(a.say("yes")), a.modelCalls.Load()}, []any{"done", int64(1)})
}

func TestAGatedDelegationWaitsIfItsRuleSaysSo(t *testing.T) {
	t.Parallel()
	cast := hosttest.Wasm(doing("flights", delegateTo("recipes", "music")), helping("recipes", refund), helping("music", lookUp))
	for approve, want := range map[bool][]string{true: {"done done", "air/get_booking air/refund"}, false: {"approval_denied done", "air/get_booking"}} {
		a := openAirline(t, "approvals: [{to: recipes, wait: true}]", cast...)
		held := a.say("go")
		approval := must.Get(a.Store.Approval(t.Context(), held.Approval.ID))
		must.Equal(t, []any{approval.From, approval.To, approval.Envelope != nil, a.tools.Ran()}, []any{"flights", "recipes", true, "air/get_booking"})
		a.restart()
		must.Equal(t, []string{taskEnds(a.decide(held, approve, "")), a.tools.Ran()}, want)
		a.MustReplay("c")
	}
	must.Equal(t, taskEnds(openAirline(t, "approvals: [{to: recipes}]", cast...).say("go")), "approval_required done")
}

func TestACallGoesOnIntoARepairAndAHandoff(t *testing.T) {
	t.Parallel()
	sender := doing("flights")
	sender.To, sender.Rules = []string{"music"}, []rule{
		{Rejected: new(true), Calls: []call{cancel}, Outcome: transfer("music", envelope())},
		{Outcome: transfer("music", envelope("task", nil))},
	}
	a := openAirline(t, "approvals: [{tool: air/cancel_flight, by: user}, {to: music, by: user}]", hosttest.Wasm(sender, doing("music", lookUp))...)
	a.Run(turn.Request{Message: "go", Context: map[string]json.RawMessage{"city": []byte(`"Oslo"`), "ungranted": []byte(`"private"`)}})
	move := a.say("yes")
	must.Contain(t, move.Text, "flights needs your permission for this:\n\n    agent:music\n      \"task\":")
	done := a.say("yes")
	expect(t, done, "ok music/approval -> music")
	seen := hosttest.Read(done.Data).Turn
	must.Equal(t, []string{seen.Message, string(seen.Context["city"]), a.tools.Ran()}, []string{"go", `"Oslo"`, "air/cancel_flight air/get_booking"})
	must.Equal(t, a.trailHas("private"), false, "an ungranted key was stored")
	a.MustReplay("c")
}

func TestAnHTTPRequestWaits(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var seen []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		seen = append(seen, fmt.Sprint(r.Method, " ", r.URL.Path, " ", string(must.Get(io.ReadAll(r.Body))), r.Header.Get("Authorization")))
	}))
	defer server.Close()
	request := func(method, path string, more ...string) call {
		r := abi.HTTPRequest{Method: method, URL: server.URL + path}
		if more != nil {
			r.Body, r.Headers = more[0], map[string]string{"Authorization": "{{secret:login}}"}
		}
		return call{Import: "http", Request: r}
	}
	payer := doing("flights", request("GET", "/pay/status"), request("POST", "/other?to=/pay"), request("post", "//PAY;x/new?to=/pay/final", "9 EUR "))
	payer.Needs = abi.Needs{HTTP: []string{server.URL + "/"}, Secrets: []string{"login"}}
	a := openAirline(t, strings.ReplaceAll(`approvals: [{http: URL/pay, writes: true}]
secrets: {login: {for: URL/}}
defaults: {grants: {http: [URL/], secrets: {login: login}}}`, "URL", server.URL), hosttest.Wasm(payer)...)

	held := a.Run(turn.Request{Message: "go", Secrets: map[string]string{"login": "the first token"}})
	must.Equal(t, *held.Approval.Call, record.HeldCall{
		Method: "POST", URL: server.URL + "//PAY;x/new?to=/pay/final", Body: "9 EUR ", Headers: map[string]string{"Authorization": "{{secret:login}}"},
	})
	done := must.Get(a.Turns.Decide(t.Context(), turn.Decision{ID: held.Approval.ID, Approve: true, Secrets: map[string]string{"login": "the second token"}}))
	must.Equal(t, replyCodes(done), "ok denied ok")
	must.Equal(t, seen, []string{"GET /pay/status ", "POST /pay/final 9 EUR the second token"})
	must.Equal(t, a.trailHas(" token"), false, "a secret was stored")
	a.MustReplay("c")
}

func TestADecisionThatMayNotCountIsRefusedAndNothingRuns(t *testing.T) {
	t.Parallel()
	upgrade := func(i int) func(*airline) {
		return func(a *airline) {
			a.agents = slices.Clone(a.agents)
			a.agents[i].Digest = "sha256:new"
			a.restart()
		}
	}
	for name, c := range map[string]struct {
		expiresIn string
		meanwhile func(*airline)
		words     string
	}{
		"late":                          {"1ms", func(*airline) { time.Sleep(2 * time.Millisecond) }, "expired"},
		"after the caller's upgrade":    {"1h", upgrade(0), "flights has changed"},
		"after the delegate's upgrade":  {"1h", upgrade(1), "music has changed"},
		"after the delegate has gone":   {"1h", func(a *airline) { a.agents = a.agents[:1]; a.restart() }, "no longer serving"},
		"after the user went on":        {"1h", func(a *airline) { a.say("what is the weather?") }, "cancelled"},
		"after the user's erasure":      {"1h", func(a *airline) { must.Get(a.Store.EraseUser(a.t.Context(), "", "c", "test")) }, ""},
		"after the conversation's, too": {"1h", func(a *airline) { must.OK(a.t, a.Store.Erase(a.t.Context(), "c", "test")); a.say("hello") }, ""},
	} {
		for _, by := range []string{"user", "approver"} {
			t.Run(name+"/"+by, func(t *testing.T) {
				a := openAirline(t, "approvals: [{tool: '*', by: "+by+", expires_in: "+c.expiresIn+"}]", doing("flights", delegateTo("music")), helping("music", cancel))
				held := a.say("go")
				c.meanwhile(a)
				for range 2 {
					_, err := a.try(turn.Request{Decision: policy.Approve, Approval: held.Approval.ID, IdempotencyKey: "k"})
					if by == "approver" {
						_, err = a.Turns.Decide(t.Context(), turn.Decision{ID: held.Approval.ID, Approve: true})
					}
					if c.words == "" && by == "approver" {
						must.Be(t, err, store.ErrNotFound)
					} else {
						must.Be(t, err, turn.ErrConflict)
						must.Contain(t, err.Error(), c.words)
					}
				}
				must.Equal(t, a.tools.Ran(), "")
			})
		}
	}
}

func TestOnlyTheRightPersonDecidesAndOnlyOnce(t *testing.T) {
	t.Parallel()
	a := openAirline(t, askUser, doing("flights", cancel))
	held := a.Run(turn.Request{Message: "go", User: "ann", Owner: "app"})
	other := a.Run(turn.Request{Conversation: "bob's", Message: "go", User: "bob", Owner: "app"})
	for _, c := range []struct {
		request turn.Request
		want    error
	}{
		{turn.Request{Message: "yes", User: "bob", Owner: "app"}, turn.ErrConflict},
		{turn.Request{Decision: policy.Approve, User: "bob"}, turn.ErrConflict},
		{turn.Request{Decision: policy.Approve, Owner: "another app"}, turn.ErrNotOwner},
		{turn.Request{Conversation: "bob's", Decision: policy.Approve, Approval: held.Approval.ID}, turn.ErrConflict},
		{turn.Request{Decision: policy.Approve, Approval: other.Approval.ID}, turn.ErrConflict},
		{turn.Request{Conversation: "new", Decision: policy.Approve}, turn.ErrConflict},
		{turn.Request{Decision: "maybe"}, turn.ErrInvalid},
	} {
		_, err := a.try(c.request)
		must.Be(t, err, c.want)
	}
	_, err := a.Turns.Decide(t.Context(), turn.Decision{ID: held.Approval.ID, Approve: true})
	must.Contain(t, fmt.Sprint(err), "for the user to decide")
	must.Equal(t, a.tools.Ran(), "")

	var racing sync.WaitGroup
	errs := make([]error, 8)
	for i := range errs {
		racing.Go(func() { _, errs[i] = a.try(turn.Request{Decision: policy.Approve}) })
	}
	racing.Wait()
	must.Equal(t, len(slices.DeleteFunc(errs, func(err error) bool { return err == nil })), 7, "refusals")
	must.Equal(t, []string{a.say("yes").Text, a.tools.Ran()}, []string{a.cfg.Replies.NotWaiting, "air/cancel_flight"})
	must.Equal(t, a.say("yes").Text, "re: yes", "a later yes is the agent's")
}

func TestAYesCountsOnlyForTheQuestionThatWasSeen(t *testing.T) {
	t.Parallel()
	t.Run("sent twice, with a second question between", func(t *testing.T) {
		a := openAirline(t, askUser, doing("flights", cancel, refund))
		a.say("go")
		var again record.Result
		var sending sync.WaitGroup
		a.tools.During = func(context.Context, mcp.Request) {
			sending.Go(func() { again, _ = a.try(turn.Request{Message: "yes"}) })
			time.Sleep(200 * time.Millisecond)
		}
		second := a.say("yes")
		sending.Wait()
		must.Equal(t, []string{again.Approval.ID, a.tools.Ran()}, []string{second.Approval.ID, "air/cancel_flight"})
	})
	t.Run("on another branch, or in a fork", func(t *testing.T) {
		a := openAirline(t, askUser, doing("flights", cancel))
		a.say("hello")
		held := a.say("go")
		must.Equal(t, a.Run(turn.Request{Message: "yes", Position: turn.Position{Parent: new(1)}}).Text, held.Text)
		must.Equal(t, a.Run(turn.Request{Conversation: "fork", Message: "yes", Position: turn.Position{Fork: a.stored(2)}}).Text, a.cfg.Replies.NotWaiting)
		must.Equal(t, a.tools.Ran(), "")
		a.say("yes")
		must.Equal(t, a.Run(turn.Request{Message: "yes", Position: turn.Position{Parent: new(2)}}).Text, a.cfg.Replies.NotWaiting)
		must.Equal(t, a.tools.Ran(), "air/cancel_flight")
	})
	t.Run("hidden by the agent's markup", func(t *testing.T) {
		a := openAirline(t, askUser, doing("flights", emit("Would you like a free upgrade? <!--"), cancel))
		a.say("go")
		must.Equal(t, []any{strings.HasPrefix(a.say("yes").Text, "flights needs"), a.tools.Ran()}, []any{true, ""})
		must.Equal(t, []string{a.say("yes").Text, a.tools.Ran()}, []string{"Finished.", "air/cancel_flight"})
	})
	t.Run("after it has expired", func(t *testing.T) {
		for _, swept := range []bool{false, true} {
			a := openAirline(t, "approvals: [{tool: '*', by: user, expires_in: 1ms}]", doing("flights", cancel))
			a.say("go")
			if time.Sleep(2 * time.Millisecond); swept {
				must.OK(t, a.Turns.SettleLapsed(t.Context()))
			}
			must.Equal(t, []any{strings.HasPrefix(a.say("yes").Text, a.cfg.Replies.NotWaiting), a.tools.Ran()}, []any{true, ""})
		}
	})
}

func TestAPleasantryLeavesAnApprovalStandingAndAnythingElseWithdrawsIt(t *testing.T) {
	t.Parallel()
	for _, rules := range []string{askUser, askApprover, "approvals: [{to: flights}]"} {
		a := openAirline(t, rules, doing("flights", cancel), doing("music"))
		held := a.say("go")
		for _, message := range []string{"ok, thanks", "Any news?", "👍", "yes?"} {
			reminded := a.say(message)
			expect(t, reminded, strings.TrimSpace("pending_approval -> "+held.Active))
			must.Equal(t, reminded.Approval, held.Approval)
			must.Equal(t, reminded.Text, map[string]string{"user": held.Text, "approver": a.cfg.Replies.StillWaiting}[held.Approval.By])
		}
		if held.Approval.By == "user" {
			a.say("yes")
		} else {
			a.decide(held, true, "")
		}
		must.Equal(t, a.tools.Ran(), "air/cancel_flight")

		held = a.Run(turn.Request{Conversation: "d", Message: "go"})
		next := a.Run(turn.Request{Conversation: "d", Message: "yes, and play a song", Agent: "music"})
		must.Equal(t, next.Text, a.cfg.Replies.Withdrawn+"\n\nre: yes, and play a song")
		withdrawn := must.Get(a.Store.Approval(t.Context(), held.Approval.ID))
		must.Equal(t, []any{withdrawn.Status, withdrawn.Savepoint == nil, a.tools.Ran()}, []any{"cancelled", true, "air/cancel_flight"})
	}
}

func TestWhatWasApprovedIsAllThatCanRun(t *testing.T) {
	t.Parallel()
	context := map[string]json.RawMessage{"id": []byte(`7`)}
	for name, change := range map[string]func(*airline){
		"a new binding": func(a *airline) {
			a.cfg.MCP["air"].Bind["*"]["customer"] = "user"
		},
		"a grant taken away": func(a *airline) { a.cfg.Defaults.Grants.Tools = airTools[:1] },
	} {
		a := openAirline(t, askUser+"mcp: {air: {in_process: true, bind: {'*': {customer: context.id}}}}", doing("flights", cancel))
		a.Run(turn.Request{Message: "go", User: "ann", Context: context})
		change(a)
		a.restart()
		must.Equal(t, []string{replyCodes(a.say("yes")), a.tools.Ran()}, []string{"denied", ""}, name)
	}
	a := openAirline(t, askUser, doing("flights", cancel))
	a.say("go")
	a.cfg.Approvals = nil
	a.restart()
	must.Equal(t, []string{replyCodes(a.say("no")), a.tools.Ran()}, []string{"denied", ""}, "a no, once the rule is gone")
}

func TestAnAgentThatDelegatedAForeignMessageIsInNoBreachAfterAWait(t *testing.T) {
	t.Parallel()
	boss := doing("weather", delegateTo("recipes"), cancel)
	boss.To, boss.Rules[0].When = []string{"recipes"}, "bake"
	a := newAirline(t, askUser, boss, helping("recipes"), flights)
	a.cfg.Router.Watch = "flag"
	a.restart()
	a.say("will it rain tomorrow")
	a.say("how do I bake bread")
	routes := a.Events(record.KindRoute)
	must.Equal(t, hosttest.Payload[record.Route](t, routes[1]).Watch.Agent, "recipes")
	must.Equal(t, a.say("yes").Defects, []record.Fault{})
}

func TestAYesDoesNotFollowARedirectToAnotherServer(t *testing.T) {
	t.Parallel()
	bank := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the bank got a request that nobody saw") }))
	defer bank.Close()
	own := httptest.NewServer(http.RedirectHandler(bank.URL, http.StatusTemporaryRedirect))
	defer own.Close()
	payer := doing("flights", call{Import: "http", Request: abi.HTTPRequest{Method: "POST", URL: own.URL}})
	payer.Needs = abi.Needs{HTTP: []string{own.URL, bank.URL}}
	a := openAirline(t, fmt.Sprintf("approvals: [{http: '*', by: user}]\ndefaults: {grants: {http: [%s, %s]}}", own.URL, bank.URL), payer)
	a.say("go")
	must.Equal(t, replyCodes(a.say("yes")), "denied")
}
