package turn_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
)

var askModel = call{Import: "model", Request: object{}}

func TestATurnForAFullAgentIsRefusedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	asked, release := make(chan struct{}), make(chan struct{})
	server := modeltest.New(t, func(modeltest.Request) modeltest.Response {
		close(asked)
		<-release
		return modeltest.Text("fine")
	})
	h := hosttest.Open(t, "defaults: {grants: {model: true}, limits: {concurrency: 1, timeout: 1h}}\nmodel: {name: m, base_url: "+server.URL+"}",
		worker("weather", rule{Calls: []call{askModel}}))
	var first sync.WaitGroup
	defer first.Wait()
	defer close(release)
	first.Go(func() {
		if _, err := h.Turns.Run(t.Context(), turn.Request{Conversation: "first", Agent: "weather", Message: "hi"}); err != nil {
			t.Error(err)
		}
	})
	<-asked

	_, err := h.Turns.Run(t.Context(), turn.Request{Conversation: "second", Agent: "weather", Message: "hi"})
	must.Equal(t, errors.Is(err, sandbox.ErrBusy), true, "busy")
	must.Contain(t, err, "limits.concurrency")
	_, err = h.Store.Conversation(t.Context(), "second")
	must.Equal(t, errors.Is(err, store.ErrNotFound), true, "nothing stored")
}

func TestHangingUpDoesNotGetRoundTheDailyBudget(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Text("fine") })
	h := hosttest.Open(t, "defaults: {grants: {model: true}, limits: {tokens_per_day: 1}}\nmodel: {name: m, base_url: "+server.URL+"}",
		worker("weather", rule{Calls: []call{askModel}}))
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	_, err := h.Turns.Run(ctx, turn.Request{Conversation: "c", Agent: "weather", Message: "hi", Observer: turn.Observer{Text: func(string, string) { hangUp() }}})
	must.Equal(t, errors.Is(err, context.Canceled), true, "abandoned")
	h.Tell("weather", "hi")
	must.Equal(t, hostCalls(t, h, "weather"), []string{"model:", "model:limit"}, "host calls")
}
