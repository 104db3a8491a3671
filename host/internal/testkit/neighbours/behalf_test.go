package neighbours

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
)

// These are about the calls that one plugin has another make, as its delegate or its guard.

const (
	found       = `{"kind":"result","result":{"status":"done","value":"Found.","changed":[],"unverified":[]}}`
	blocked     = `{"verdict":"block"}`
	guardsTools = "guards: [{plugin: guard, at: [tool]}]\n"
)

// delegating gives the receiver that many tasks at once, under those limits.
func delegating(tasks int, limits string) Call {
	task := `{"to":"receiver","envelope":{"version":1,"task":"Find parcel 8812.","inputs":{},"constraints":[],` +
		`"done_criteria":["It is found."],"return_format":{"type":"string"},"limits":{` + limits + `}}}`
	return Call{Import: "delegate", Request: `{"tasks":[` + strings.Join(slices.Repeat([]string{task}, tasks), ",") + `]}`}
}

func times(n int, call Call) Call {
	call.Times = n
	return call
}

// hangingOn is a model that never answers a prompt with those words.
func hangingOn(t *testing.T, words string) *modeltest.Server {
	return modeltest.New(t, func(request modeltest.Request) modeltest.Response {
		if strings.Contains(fmt.Sprint(request.Messages), words) {
			return modeltest.Response{Wait: t.Context().Done()}
		}
		return modeltest.Text("Fine.")
	})
}

func TestNobodyIsBlamedForWhatItsCallerLeftItTooLittleToDo(t *testing.T) {
	t.Parallel()
	useTool := Call{Import: "tool", Request: `{"name":"desk/quick"}`}
	const hurried = "agents: {caller: {limits: {timeout: 1s}}}"
	for name, c := range map[string]struct {
		yaml, hangsOn string
		calls         []Call
	}{
		"an envelope's seconds":     {"", "8812", []Call{delegating(1, `"seconds":0.05`)}},
		"an envelope's deny":        {"", "never", []Call{delegating(1, `"deny":["model"]`)}},
		"an envelope's model calls": {"", "never", []Call{delegating(1, `"model_calls":1`)}},
		"the caller's own time":     {hurried, "8812", []Call{delegating(1, "")}},
		"many tasks":                {"", "never", []Call{times(3, delegating(8, "")), AskModel}},
		"a guard's time":            {guardsTools + hurried, "desk/quick", []Call{useTool}},
		"much for a guard to judge": {guardsTools, "never", []Call{times(20, useTool), AskModel}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			twice := []Call{times(2, AskModel)}
			s := open(t, store.Options{}, hangingOn(t, c.hangsOn), c.yaml, Plugin{Name: "caller", Calls: c.calls},
				Plugin{Name: "receiver", Calls: twice, Frail: true, Answer: found}, Plugin{Name: "guard", Guard: true, Calls: twice, Frail: true, Answer: blocked})
			must.Get(s.try(t.Context(), "c", "caller"))
			must.Equal(t, s.usage("receiver").Turns+s.usage("guard").Turns > 0, true, "one of them ran")
			s.blameless("receiver")
			s.blameless("guard")
			s.MustReplay("c")
		})
	}
}

func TestADelegateIsBlamedForWhatItDoesWithEnough(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct {
		yaml, hangsOn string
		calls         int
	}{
		"ok receiver:timeout": {"agents: {receiver: {limits: {timeout: 300ms}}}", "8812", 1},
		"ok receiver:trap":    {"", "never", 33},
	} {
		s := open(t, store.Options{}, hangingOn(t, c.hangsOn), c.yaml, Plugin{Name: "caller", Calls: []Call{delegating(1, "")}},
			Plugin{Name: "receiver", Calls: []Call{times(c.calls, AskModel)}, Frail: true, Answer: found})
		must.Equal(t, s.ask("c", "caller"), want)
	}
}

func TestAnEarlierCallIsNotBlamedWhenTheTurnsTimeRunsOutInADelegate(t *testing.T) {
	t.Parallel()
	s := open(t, store.Options{}, hangingOn(t, "8812"), "guards: [{plugin: guard, at: [message]}]\nturn: {timeout: 2s}",
		Plugin{Name: "caller", Calls: []Call{delegating(1, "")}}, Plugin{Name: "receiver", Calls: []Call{AskModel}},
		Plugin{Name: "guard", Guard: true, Answer: `{"verdict":"allow"}`})
	must.Equal(t, s.ask("c", "caller"), "failed receiver:timeout caller:timeout")
}

func TestOneCallersTasksLeaveADelegateSlotsForOthers(t *testing.T) {
	t.Parallel()
	s := open(t, store.Options{}, hangingOn(t, "8812"), "agents: {receiver: {limits: {concurrency: 5}}}",
		Plugin{Name: "caller", Calls: []Call{delegating(8, "")}}, Plugin{Name: "receiver", Calls: []Call{AskModel}})
	ctx, hangUp := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { _, err := s.try(ctx, "flood", "caller"); ended <- err }()
	must.Eventually(t, func() bool { return s.model.Calls() >= 4 })
	answer := s.ask("own", "receiver")
	hangUp()
	must.Be(t, <-ended, context.Canceled)
	must.Equal(t, answer, "ok")
}

func TestWordsOnTheTrailCountAgainstTheirAuthor(t *testing.T) {
	t.Parallel()
	s := open(t, store.Options{}, nil, guardsTools+"agents: {floods: {limits: {stored_per_day: 1MiB}}}",
		Plugin{Name: "floods", Calls: []Call{{"tool", `{"name":"desk/quick","arguments":` + Text("a", 200_000) + `}`, 20}}},
		Plugin{Name: "escapes", Calls: []Call{{"emit", `{"text":"` + strings.Repeat(`\u0001`, 1000) + `"}`, 100}}, Answer: Transfer},
		Plugin{Name: "guard", Guard: true, Answer: blocked}, Plugin{Name: "receiver"})
	for author, other := range map[string]string{"floods": "guard", "escapes": "receiver"} {
		must.Equal(t, s.ask(author, author), "ok")
		if billed := s.usage(other).StoredBytes; billed > 32<<10 {
			t.Errorf("%s was billed %d bytes of the %d that %s stored", other, billed, s.stored(author), author)
		}
		s.MustReplay(author)
	}
	if stored := s.stored("floods"); stored > 1200<<10 {
		t.Errorf("%d bytes were stored under a quota of 1 MiB", stored)
	}
}
