package neighbours

import (
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/audit/replay"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

func (s *street) stored(conversation string) (bytes int64) {
	for _, event := range s.Events() {
		if event.Conversation == conversation {
			bytes += int64(len(event.Payload))
		}
	}
	return bytes
}

func TestRequestsThatTakeNothingOutCannotFillTheTrail(t *testing.T) {
	onEngines(t, func(t *testing.T, engine string) {
		padding := strings.Repeat(" ", 60<<10)
		floods := []Plugin{
			{Name: "refused", Calls: []Call{{"log", Text("message", 1_000_000), 4}}},
			{Name: "denied", Calls: []Call{{"http", Text("body", 60<<10), 50}}},
			{Name: "malformed", Calls: []Call{{"model", "{" + padding, 50}}},
			{Name: "matched", Calls: []Call{{"match", Text("text", 60<<10), 50}}},
			{Name: "padded", Calls: []Call{{"emit", `{"text":"a"` + padding + "}", 50}, {"log", "{" + padding + "}", 50}}},
		}
		s := open(t, store.Options{}, nil, engine, floods...)
		for _, flood := range floods {
			must.Equal(t, s.ask(flood.Name, flood.Name), "ok")
			stored, billed := s.stored(flood.Name), s.usage(flood.Name).StoredBytes
			if stored > 180<<10 || billed < stored || billed > 2*stored {
				t.Errorf("%s stored %d bytes, and was billed %d", flood.Name, stored, billed)
			}
			s.MustReplay(flood.Name)
		}

		other := Plugin{Name: "denied", Calls: []Call{{"http", Text("body", 60<<10), 49}, {"http", Text("BODY", 60<<10), 1}}}
		report := must.Get(replay.Conversation(t.Context(), s.Store, "denied", replay.Options{Runtime: s.Runtime, With: other.Wasm(), Agent: "denied"}))
		must.Equal(t, report.Departures[0].Request, 50, "the request at which another module departs")
	})
}

func TestACallThatWaitsGoesOnPastRequestsThatWereKeptAsDigests(t *testing.T) {
	t.Parallel()
	flood := Plugin{Name: "flood", Calls: []Call{{"log", Text("message", 1_000_000), 2}, {Import: "tool", Request: `{"name":"desk/quick"}`}}}
	s := open(t, store.Options{}, nil, "approvals: [{tool: 'desk/*', by: user}]", flood)
	must.Equal(t, s.ask("c", "flood"), "pending_approval")
	must.Equal(t, s.Run(turn.Request{Message: "yes"}).Text, "Hello.")
	s.MustReplay("c")
}

func TestPastItsQuotaAnAgentHasOnlySmallTurns(t *testing.T) {
	onEngines(t, func(t *testing.T, engine string) {
		prompt := fmt.Sprintf(`{"messages":[{"role":"user","content":%q}]}`, strings.Repeat("word ", 30_000))
		s := open(t, store.Options{}, nil, engine+"agents: {asks: &quota {limits: {stored_per_day: 700KiB}}, answers: *quota, small: {limits: {stored_per_day: 1}}}",
			Plugin{Name: "asks", Calls: []Call{{"model", prompt, 2}}, Frail: true},
			Plugin{Name: "answers", Answer: `{"kind":"reply","text":"Hello."` + strings.Repeat(" ", 300_000) + "}"},
			Plugin{Name: "small", Calls: []Call{AskModel}, Frail: true})
		for agent, refused := range map[string]string{"asks": "failed asks:trap", "answers": "failed answers:limit", "small": "ok"} {
			must.Equal(t, []string{s.ask(agent, agent), s.ask(agent, agent), s.ask(agent, agent)}, []string{"ok", "ok", refused})
			if stored := s.stored(agent); stored > 700<<10 {
				t.Errorf("%s stored %d bytes", agent, stored)
			}
			s.MustReplay(agent)
		}
		must.Contain(t, must.Get(record.Encode(s.Events(record.KindDefect))), "has stored its 700KiB for today")
	})
}
