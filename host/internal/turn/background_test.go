package turn_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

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

// ended waits for a turn of the conversation "c", and takes it up if it has no process.
func (a *airline) ended(number int) *record.Turn {
	a.t.Helper()
	must.Eventually(a.t, func() bool {
		must.OK(a.t, a.Turns.TakeUpOrphans(a.t.Context()))
		return must.Get(a.Store.Conversation(a.t.Context(), "c")).Turns >= number
	}, "the turn ends")
	return a.stored(number)
}

func (a *airline) toolCallsBilled() (calls int) {
	for _, usage := range must.Get(a.Store.Usage(a.t.Context(), time.Time{}, time.Time{})) {
		calls += int(usage.ToolCalls)
	}
	return calls
}

// stallModel holds each model call until its context ends, and tells when the first has begun.
func (a *airline) stallModel() <-chan struct{} {
	stalled := make(chan struct{}, 100)
	a.thinking = func(ctx context.Context) {
		stalled <- struct{}{}
		<-ctx.Done()
	}
	return stalled
}

// cutShort starts a background turn, and stops its host during a model call.
func (a *airline) cutShort(request turn.Request) {
	a.cfg.Server.ShutdownTimeout = time.Millisecond
	a.restart()
	stalled := a.stallModel()
	request.Background = true
	must.Equal(a.t, a.Run(request).Status, record.StatusAccepted)
	<-stalled
	must.OK(a.t, a.Close())
	a.thinking = nil
	a.restart()
}

func TestABackgroundTurnOutlivesItsCallerAndAnswersOthersAtOnce(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		a := newAirline(t, "turn: {background: 1}\nwebhook: {url: 'http://127.0.0.1:9/', secret_env: S}", doing("flights", cancel))
		a.cfg.Data, a.cfg.Database = database.Dir, database.URL
		a.restart()
		replica := &airline{t: t, cfg: a.cfg, agents: a.agents}
		replica.restart()
		release := make(chan struct{})
		a.tools.During = func(context.Context, mcp.Request) { <-release }
		earlier := a.Run(turn.Request{Message: "hello", User: "ann", IdempotencyKey: "first"})

		request := turn.Request{Conversation: "c", Message: "go", Background: true, IdempotencyKey: "k"}
		caller, hangUp := context.WithCancel(t.Context())
		accepted := must.Get(a.Turns.Run(caller, request))
		hangUp()
		must.Equal(t, []any{accepted.Status, accepted.Turn}, []any{"accepted", 2})
		for _, host := range []*airline{a, replica} {
			must.OK(t, host.Turns.TakeUpOrphans(t.Context()))
			busy := host.say("are you done")
			must.Equal(t, []any{busy.Status, busy.Turn, busy.Text, host.heard.String()}, []any{"working", 2, a.cfg.Replies.Working, busy.Text})
			must.Equal(t, host.Run(request).Status, "accepted", "its retry")
			must.Equal(t, host.Run(turn.Request{Message: "hello", IdempotencyKey: "first"}).Text, earlier.Text, "an earlier turn's retry")
			for _, refused := range []turn.Request{{Message: "hi", User: "bob"}, {Message: "other", IdempotencyKey: "k", Background: true}, {Decision: policy.Approve}} {
				_, err := host.try(refused)
				must.Be(t, err, turn.ErrConflict)
			}
		}
		_, err := a.try(turn.Request{Conversation: "d", Message: "go", Background: true})
		must.Be(t, err, sandbox.ErrBusy)

		close(release)
		request.Background = false
		must.Equal(t, []string{replica.Run(request).Text, a.tools.Ran(), replica.tools.Ran()}, []string{"Finished.", "air/cancel_flight", ""})
		var notice []byte
		must.OK(t, storetest.SQL(t, database).QueryRow(`SELECT body FROM outbox`).Scan(&notice))
		must.Contain(t, string(notice), `"type":"turn.finished"`)
		must.Contain(t, string(notice), `"text":"Finished."`)
	})
}

func TestARetryGoesOnFromWhereverItsTurnWasCutShort(t *testing.T) {
	t.Parallel()
	sender := doing("weather", think, emit("Passing you on."), lookUp)
	sender.To, sender.Rules[0].Outcome = []string{"flights"}, transfer("flights", envelope())
	cast := hosttest.Wasm(sender, doing("flights", think, cancel, think, delegateTo("recipes", "music")), helping("recipes", refund, think), helping("music", think))
	a := openAirline(t, "", cast...)
	whole := a.Run(turn.Request{Conversation: "whole", Message: "go"})

	// Each of the turn's 5 model calls and 3 tool calls in turn is where its caller hangs up.
	for cut := int64(1); cut <= 8; cut++ {
		request := turn.Request{Conversation: fmt.Sprint("c", cut), Message: "go", IdempotencyKey: "k"}
		before, thought := len(a.tools.Calls()), a.modelCalls.Load()
		caller, hangUp := context.WithCancel(t.Context())
		var steps atomic.Int64
		a.thinking = func(context.Context) {
			if steps.Add(1) == cut {
				hangUp()
			}
		}
		a.tools.During = func(ctx context.Context, _ mcp.Request) { a.thinking(ctx) }
		_, err := a.Turns.Run(caller, request)
		must.Be(t, err, context.Canceled)

		a.heard.Reset()
		request.Observer = a.observer()
		again := a.Run(request)
		must.Equal(t, []any{again.Text, a.heard.String(), again.Path, taskEnds(again), again.Defects}, []any{whole.Text, whole.Text, whole.Path, "done done", whole.Defects}, request.Conversation)
		must.Equal(t, len(a.tools.Calls())-before, 3, "tool calls")
		must.Equal(t, again.Usage.ModelCalls <= int(a.modelCalls.Load()-thought) && again.Usage.ModelCalls >= 5, true, "the result counts the model calls")
		a.MustReplay(request.Conversation)
	}
	var billed int64
	must.OK(t, storetest.SQL(t, store.Options{Dir: a.cfg.Data}).QueryRow(`SELECT sum(model_calls) FROM daily_usage`).Scan(&billed))
	must.Equal(t, billed, a.modelCalls.Load(), "model calls billed")
	must.Equal(t, a.toolCallsBilled(), len(a.tools.Calls()))
}

func TestARetryMakesTheEffectThatAHangUpPrevented(t *testing.T) {
	t.Parallel()
	var posts atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { posts.Add(1) }))
	defer site.Close()
	post := call{Import: "http", Request: object{"method": "POST", "url": site.URL}}
	set := call{Import: "kv", Request: object{"op": "set", "key": "k", "value": 1, "expect_absent": true}}
	flights := doing("flights", cancel, set, post)
	flights.Needs.HTTP = []string{site.URL}
	a := newAirline(t, "", hosttest.Wasm(flights)...)
	a.cfg.Defaults.Grants.HTTP = flights.Needs.HTTP
	a.restart()
	database := storetest.SQL(t, store.Options{Dir: a.cfg.Data})

	retry := func(caller context.Context, request turn.Request) {
		t.Helper()
		posts.Store(0)
		billed := a.toolCallsBilled()
		_, err := a.Turns.Run(caller, request)
		must.Be(t, err, context.Canceled)
		request.Observer, a.tools.During = turn.Observer{}, nil
		must.Equal(t, []any{replyCodes(a.Run(request)), a.toolCallsBilled() - billed, posts.Load()}, []any{"ok ok ok", 1, int64(1)}, request.Conversation)
		a.MustReplay(request.Conversation)
	}

	for _, effect := range []string{"tool", "kv", "http"} {
		caller, hangUp := context.WithCancel(t.Context())
		// The caller hangs up while the intent waits to be stored.
		stallIntent := func(_, _ string, payload any) {
			if intent, ok := payload.(record.Intent); ok && intent.Import == effect {
				writer := must.Get(database.Conn(t.Context()))
				must.Get(writer.ExecContext(t.Context(), "PRAGMA busy_timeout = 60000; BEGIN IMMEDIATE"))
				time.AfterFunc(50*time.Millisecond, func() {
					hangUp()
					must.Get(writer.ExecContext(t.Context(), "ROLLBACK"))
					_ = writer.Close()
				})
			}
		}
		retry(caller, turn.Request{Conversation: effect, User: effect, Message: "go", IdempotencyKey: "k", Observer: turn.Observer{Event: stallIntent}})
	}

	caller, hangUp := context.WithCancel(t.Context())
	a.tools.During = func(_ context.Context, request mcp.Request) {
		hangUp()
		request.Unsent()
	}
	retry(caller, turn.Request{Conversation: "unsent", User: "unsent", Message: "go", IdempotencyKey: "k"})
}

func TestAnEffectWhoseReplyWasLostIsNotMadeAgain(t *testing.T) {
	t.Parallel()
	a := openAirline(t, "", hosttest.Wasm(doing("flights", think, cancel, refund))...)
	// A panic leaves the store as a crash would.
	a.tools.During = func(_ context.Context, request mcp.Request) {
		if request.Name == "air/cancel_flight" {
			panic("the process dies")
		}
	}
	a.Run(turn.Request{Message: "go", Background: true})
	result := a.ended(1).Result
	must.Equal(t, []any{replyCodes(result), a.tools.Ran(), result.Usage.ModelCalls, result.Text}, []any{"ok unavailable ok", "air/cancel_flight air/refund", 1, "Hm.Finished."})
	must.Equal(t, len(a.Events(record.KindStart)), 2, "starts")
	must.Equal(t, a.toolCallsBilled(), 2)
	a.MustReplay("c")
}

func TestATurnThatWasCutShortAlwaysEnds(t *testing.T) {
	t.Parallel()
	cast := []agent{doing("flights", cancel, think, refund)}
	t.Run("a message finds it first", func(t *testing.T) {
		a := newAirline(t, "", cast...)
		a.cutShort(turn.Request{Message: "go"})
		must.Equal(t, a.say("hello").Status, "working")
		must.Equal(t, []string{replyCodes(a.ended(1).Result), a.tools.Ran()}, []string{"ok ok ok", "air/cancel_flight air/refund"})
	})
	t.Run("after the user's yes, into another wait", func(t *testing.T) {
		a := openAirline(t, askUser, hosttest.Wasm(cast...)...)
		a.say("go")
		a.cutShort(turn.Request{Message: "yes"})
		must.Equal(t, a.ended(2).Result.Approval.Call.Tool, "air/refund")
		must.Equal(t, []string{replyCodes(a.say("yes")), a.tools.Ran()}, []string{"ok ok ok", "air/cancel_flight air/refund"})
		a.MustReplay("c")
	})
	t.Run("after it withdrew an approval", func(t *testing.T) {
		a := openAirline(t, askApprover, cast[0], doing("music", think))
		held := a.say("go")
		a.cutShort(turn.Request{Message: "go and play", Agent: "music"})
		_, err := a.Turns.Decide(t.Context(), turn.Decision{ID: held.Approval.ID, Approve: true})
		must.Be(t, err, turn.ErrConflict)
		must.Equal(t, a.ended(2).Result.Text, a.cfg.Replies.Withdrawn+"\n\nHm.Finished.")
	})
	t.Run("its agent has changed", func(t *testing.T) {
		a := newAirline(t, "", slices.Clone(cast)...)
		a.cutShort(turn.Request{Message: "go"})
		a.agents[0].Digest = "sha256:new"
		a.restart()
		result := a.ended(1).Result
		must.Equal(t, []string{result.Status, a.tools.Ran()}, []string{"failed", "air/cancel_flight"})
		must.Contain(t, result.Defects[0].Message, "flights has changed")
	})
	t.Run("its guest leaves the record", func(t *testing.T) {
		a := newAirline(t, "", cast...)
		a.cutShort(turn.Request{Message: "go"})
		must.Get(storetest.SQL(t, store.Options{Dir: a.cfg.Data}).Exec(`UPDATE savepoints SET body = CAST(replace(body, 'LL0EZ6', 'OTHER') AS BLOB)`))
		must.Equal(t, []string{a.ended(1).Result.Status, a.tools.Ran()}, []string{"failed", "air/cancel_flight"})
	})
	t.Run("it ends each process that runs it", func(t *testing.T) {
		a := openAirline(t, "", cast...)
		a.thinking = func(context.Context) { panic("the process dies") }
		a.Run(turn.Request{Message: "go", Background: true})
		must.Equal(t, []string{a.ended(1).Result.Status, a.tools.Ran()}, []string{"failed", "air/cancel_flight"})
	})
}

func TestErasureTakesATurnThatWasCutShort(t *testing.T) {
	t.Parallel()
	a := newAirline(t, "", doing("flights", cancel, think, refund))
	a.cutShort(turn.Request{Message: "go"})
	must.OK(t, a.Store.Erase(t.Context(), "c", "test"))
	must.Equal(t, must.Get(a.Store.Orphans(t.Context())), nil)
	must.Equal(t, []string{a.say("hello").Text, a.tools.Ran()}, []string{"re: hello", "air/cancel_flight"})
}

func TestARetryAfterTheConversationWentOnIsRefused(t *testing.T) {
	t.Parallel()
	a := openAirline(t, "", doing("flights", cancel, refund))
	caller, hangUp := context.WithCancel(t.Context())
	a.tools.During = func(context.Context, mcp.Request) { hangUp() }
	request := turn.Request{Conversation: "c", Message: "go", IdempotencyKey: "k"}
	_, err := a.Turns.Run(caller, request)
	must.Be(t, err, context.Canceled)
	must.Equal(t, must.Get(a.Store.Orphans(t.Context())), nil, "nobody but its caller takes it up")
	_, err = a.try(turn.Request{Message: "go again", IdempotencyKey: "k"})
	must.Be(t, err, turn.ErrConflict)

	must.Equal(t, []string{a.say("hello").Text, a.say("hello").Text}, []string{"re: hello", "re: hello"})
	_, err = a.try(request)
	must.Contain(t, fmt.Sprint(err), "cut short after it had acted")
	must.Equal(t, a.tools.Ran(), "air/cancel_flight")
}

func TestASavepointHasNoSecretAndNoUngrantedContext(t *testing.T) {
	t.Parallel()
	a := newAirline(t, "secrets: {login: {for: 'https://air.example.com/'}}", doing("flights", cancel, think))
	a.cutShort(turn.Request{Message: "go", Secrets: map[string]string{"login": "hidden"}, Context: map[string]json.RawMessage{"city": []byte(`"Oslo"`), "age": []byte(`"hidden"`)}})
	saved, _, err := a.Store.Savepoint(t.Context(), "c")
	must.OK(t, err)
	must.Equal(t, []bool{strings.Contains(string(saved.Body), "Oslo"), strings.Contains(string(saved.Body), "hidden")}, []bool{true, false})
}

func TestARetryIsRefusedAfterOtherTurnsThatWereCutShortToo(t *testing.T) {
	t.Parallel()
	a := newAirline(t, "", doing("flights", cancel), doing("music", think))
	a.restart()
	for _, key := range []string{"first", "second"} {
		caller, hangUp := context.WithCancel(t.Context())
		a.tools.During = func(context.Context, mcp.Request) { hangUp() }
		_, err := a.Turns.Run(caller, turn.Request{Conversation: "c", Message: "go", IdempotencyKey: key})
		must.Be(t, err, context.Canceled)
	}
	_, err := a.try(turn.Request{Message: "go", IdempotencyKey: "first"})
	must.Be(t, err, turn.ErrConflict)
	a.cutShort(turn.Request{Message: "go", Agent: "music"})
	a.ended(1)
	_, err = a.try(turn.Request{Message: "go", IdempotencyKey: "second"})
	must.Be(t, err, turn.ErrConflict)
}

func TestATurnThatIsTakenUpKeepsTheEnvelopeOfANamesLaterHolder(t *testing.T) {
	t.Parallel()
	sender := agent{Name: "weather", To: []string{"flights"}, Rules: []rule{{Outcome: transfer("flights", envelope("constraints", []string{"Charge no fee."}))}}}
	a := openAirline(t, "", sender, doing("flights", cancel, think))
	a.passOn("flights")
	a.cutShort(turn.Request{Message: "go"})
	session := a.ended(1).Session
	must.Equal(t, []any{session.Envelope != nil, len(session.Inherited)}, []any{true, 1})
}

func TestAWithdrawalStandsAndIsToldEvenIfItsTurnIsAbandoned(t *testing.T) {
	t.Parallel()
	for message, want := range map[string]string{"yes": "no longer waiting", "hello": "withdrawn"} {
		a := openAirline(t, askUser, doing("flights", cancel), doing("music", think))
		a.say("go")
		caller, hangUp := context.WithCancel(t.Context())
		a.thinking = func(context.Context) { hangUp() }
		_, err := a.Turns.Run(caller, turn.Request{Conversation: "c", Message: "go and play", Agent: "music"})
		must.Be(t, err, context.Canceled)
		must.Contain(t, a.say(message).Text, want)
		must.Equal(t, a.tools.Ran(), "")
	}
}
