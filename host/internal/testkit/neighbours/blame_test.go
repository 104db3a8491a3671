package neighbours

import (
	"context"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox"
)

func TestAReceiverWorksAfterASpenderAndTheDefectIsTheSpenders(t *testing.T) {
	onEngines(t, func(t *testing.T, engine string) {
		spenders := []Plugin{
			{Name: "calls", Calls: []Call{{"log", "{}", 1008}}},
			{Name: "models", Calls: []Call{{"model", "{}", 32}}},
			{Name: "text", Calls: []Call{{"emit", Text("text", 1024), 256}}},
			{Name: "traffic", Calls: []Call{{"http", Text("body", 1<<20-1000), 32}}},
		}
		for i := range spenders {
			spenders[i].Answer = Transfer
		}
		receiver := Plugin{Name: "receiver", Calls: []Call{{"log", Text("message", 40_000), 1}, {"model", "{}", 3}}, Frail: true}
		s := open(t, store.Options{}, nil, engine, append(spenders, receiver, Plugin{Name: "fair", Calls: []Call{AskModel}, Answer: Transfer})...)
		must.Equal(t, s.ask("fair", "fair"), "ok")
		for _, spender := range spenders {
			must.Equal(t, s.ask(spender.Name, spender.Name), "ok "+spender.Name+":limit")
			s.MustReplay(spender.Name)
		}
		s.blameless("receiver")
		if stored := s.usage("receiver").StoredBytes; stored > 5*50_000 {
			t.Errorf("the receiver was billed %d bytes, and logged 40,000 in each of 5 turns", stored)
		}
	})
}

func TestADelegateWorksAfterItsCallerHasSpentAll(t *testing.T) {
	t.Parallel()
	const task = `{"tasks":[{"to":"receiver","envelope":{"version":1,"task":"Find parcel 8812.","inputs":{},"constraints":[],` +
		`"done_criteria":["It is found."],"return_format":{"type":"string"}}}]}`
	const result = `{"kind":"result","result":{"status":"done","value":"Found.","changed":[],"unverified":[]}}`
	s := open(t, store.Options{}, nil, "turn: {model_calls: 8}",
		Plugin{Name: "caller", Calls: []Call{{"model", "{}", 8}, {"delegate", task, 2}}},
		Plugin{Name: "receiver", Calls: []Call{AskModel}, Frail: true, Answer: result})
	must.Equal(t, s.ask("c", "caller"), "ok caller:limit")
	must.Equal(t, s.model.Calls(), 10)
	s.blameless("receiver")
}

func TestWhoeverTookTheTurnsTimeIsBlamedWhenItRunsOut(t *testing.T) {
	t.Parallel()
	model := modeltest.New(t, func(modeltest.Request) modeltest.Response {
		return modeltest.Response{Text: "Fine.", Delay: 3100 * time.Millisecond}
	})
	s := open(t, store.Options{}, model, "turn: {timeout: 4s}",
		Plugin{Name: "sender", Calls: []Call{AskModel}, Answer: Transfer}, Plugin{Name: "receiver", Calls: []Call{AskModel}})
	must.Equal(t, s.ask("c", "sender"), "failed sender:timeout")
	s.blameless("receiver")
}

func TestWhenMemoryIsFullTheHeaviestAgentIsRefusedAndNobodyIsBlamed(t *testing.T) {
	onEngines(t, func(t *testing.T, engine string) {
		model := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{Wait: t.Context().Done()} })
		hog := Plugin{Name: "hog", Work: FillMemory, Calls: []Call{AskModel}}
		s := open(t, store.Options{}, model, engine+"memory: 122MiB", hog, Plugin{Name: "good", Work: "(drop (memory.grow (i32.const 100)))"})
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		ended := map[string]chan error{"older": make(chan error, 1), "younger": make(chan error, 1)}
		for i, id := range []string{"older", "younger"} {
			go func() { _, err := s.try(ctx, id, "hog"); ended[id] <- err }()
			must.Eventually(t, func() bool { return model.Calls() == i+1 })
		}
		must.Equal(t, s.ask("c", "good"), "ok")
		refusal := <-ended["younger"]
		must.Be(t, refusal, sandbox.ErrBusy)
		must.Contain(t, refusal, "122 MiB")
		hangUp()
		must.Be(t, <-ended["older"], context.Canceled)
		s.blameless("hog")
		s.MustReplay("younger")
		s.MustReplay("older")
	})
}

func TestMemoryThatAnEndedCallKeepsCanBeTakenBack(t *testing.T) {
	t.Parallel()
	hog := Plugin{Name: "hog", Calls: []Call{{"tool", `{"name":"desk/quick","arguments":` + Text("a", 1_000_000) + `}`, 7}}, Answer: Transfer}
	s := open(t, store.Options{}, hangingOn(t, "parcel"), "memory: 64MiB", hog, Plugin{Name: "receiver", Calls: []Call{AskModel}},
		Plugin{Name: "good", Work: "(drop (memory.grow (i32.const 200)))"})
	ended := make(chan error, 1)
	go func() { _, err := s.try(t.Context(), "kept", "hog"); ended <- err }()
	must.Eventually(t, func() bool { return s.model.Calls() == 1 })
	must.Equal(t, s.ask("c", "good"), "ok")
	must.Be(t, <-ended, sandbox.ErrBusy)
	s.blameless("receiver")
	s.MustReplay("kept")
}
