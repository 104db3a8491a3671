package audit_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

type object = hosttest.Object

func claim(text, basis string, confidence float64, caveats ...string) object {
	return object{"claim": text, "basis": basis, "confidence": confidence, "source": "radar", "checked_at": "2026-06-02T09:00:00Z", "caveats": append([]string{}, caveats...)}
}

// relay hands a turn through three envelopes, and returns its trail as a store and as a bundle.
func relay(t *testing.T) map[string]audit.Source {
	passing := func(name, to string, pairs ...any) hosttest.Agent {
		denied := hosttest.Call{Import: "kv", Request: object{"op": "get", "key": name}}
		return hosttest.Agent{Name: name, To: []string{to}, Rules: []hosttest.Rule{
			{When: "go", Calls: []hosttest.Call{denied}, Outcome: hosttest.Transfer(to, hosttest.Envelope(pairs...))},
		}}
	}
	h := hosttest.OpenWasm(t, "",
		passing("weather", "recipes", "constraints", []string{"Spend nothing."}, "not_checked", []string{"The wind."},
			"claims", []object{claim("It will rain.", "inferred", 0.5, "A guess.")}),
		passing("recipes", "flights", "claims", []object{claim("it will  rain.", "observed", 0.9)}),
		passing("flights", "music", "constraints", []string{"Be brief."}, "claims", []object{claim("It will rain.", "observed", 0.9)}),
		hosttest.Agent{Name: "music"})
	h.Run(turn.Request{Conversation: "other", Agent: "music", Message: "hello"})
	h.Tell("weather", "go")
	var out bytes.Buffer
	must.OK(t, audit.Export(t.Context(), &out, h.Store, audit.ExportOptions{}))
	return map[string]audit.Source{"store": h.Store, "bundle": openBundle(t, out.Bytes())}
}

func logOf(t *testing.T, source audit.Source, by audit.LogFilter) (lines []string) {
	for entry, err := range audit.Log(t.Context(), source, by) {
		must.OK(t, err)
		lines = append(lines, entry.Summary)
	}
	return lines
}

func TestLogAndTrace(t *testing.T) {
	t.Parallel()
	for name, source := range relay(t) {
		t.Run(name+" log", func(t *testing.T) {
			must.Contain(t, logOf(t, source, audit.LogFilter{Denied: true}), "[denied: kv get weather denied: kv get recipes denied: kv get flights]")
			turns := []string{record.KindTurn}
			for want, by := range map[int]store.EventFilter{
				0: {Until: time.Now().Add(-time.Hour)},
				1: {Conversation: "other", Kinds: turns},
				2: {Kinds: turns, Since: time.Now().Add(-time.Hour), Turn: 1},
				3: {Agent: "music", Kinds: []string{record.KindCall}},
				4: {Conversation: "@system"},
			} {
				if got := logOf(t, source, audit.LogFilter{EventFilter: by}); len(got) != want {
					t.Errorf("%+v gave %q", by, got)
				}
			}
		})
		t.Run(name+" trace", func(t *testing.T) {
			envelopes := logOf(t, source, audit.LogFilter{EventFilter: store.EventFilter{Kinds: []string{record.KindEnvelope}}})
			trace, err := audit.TraceEnvelope(t.Context(), source, "", strings.Fields(envelopes[2])[0])
			must.OK(t, err)
			var got []string
			for _, hop := range trace.Hops {
				got = append(got, hop.From+">"+hop.To+" "+hop.AckBy)
			}
			for _, thread := range trace.Threads {
				got = append(got, fmt.Sprint(thread.Text, " ", thread.Reached, thread.Inherited, thread.Steps))
			}
			must.Contain(t, strings.Join(got, "\n"), `weather>recipes receiver
recipes>flights receiver
flights>music receiver
Spend nothing. false true [{1 weather stated } {2 recipes dropped }]
Be brief. true true [{3 flights stated }]
It will rain. true false [{1 weather stated basis inferred, confidence 0.5, source "radar", checked_at 2026-06-02T09:00:00Z, caveats ["A guess."]} `+
				`{2 recipes changed basis inferred -> observed, confidence 0.5 -> 0.9, caveats ["A guess."] -> []} {3 flights passed on }]
The wind. false false [{1 weather stated } {2 recipes dropped }]`)

			// The second envelope's id is also in the third, as its parent.
			if trace, err = audit.TraceEnvelope(t.Context(), source, "", trace.Hops[1].ID); err != nil || len(trace.Hops) != 2 {
				t.Errorf("got %+v, %v", trace, err)
			}
			if _, err := audit.TraceEnvelope(t.Context(), source, "", "env_"); !errors.Is(err, store.ErrNotFound) {
				t.Errorf("a part of an id gave %v", err)
			}
		})
	}
}

func TestAConversationsTrailGrowsLinearly(t *testing.T) {
	t.Parallel()
	const turns, size = 90, 1000
	h := hosttest.OpenWasm(t, "defaults: {history: {last: 60}}", hosttest.Agent{Name: "weather", Rules: []hosttest.Rule{{Act: "quiet"}}})
	for i := range turns {
		h.Tell("weather", fmt.Sprintf("message %03d ", i)+strings.Repeat("x", size))
	}
	bytesOf, copies := map[int]int{}, 0
	for _, event := range h.Events() {
		bytesOf[event.Turn] += len(event.Payload)
		if event.Turn != 1 && bytes.Contains(event.Payload, []byte("message 000")) {
			copies++
		}
	}
	calls := h.Events(record.KindCall)
	if last := hosttest.Payload[record.Call](t, calls[turns-1]); len(last.History.Turns) != 30 {
		t.Fatalf("the last turn had the history %+v", last.History)
	}
	if copies > 0 || bytesOf[turns] > bytesOf[2]+size || bytesOf[turns] > bytesOf[turns/2]+size/5 {
		t.Errorf("the first message is in %d later events; turns 2, %d and %d take %d, %d and %d bytes", copies, turns/2, turns, bytesOf[2], bytesOf[turns/2], bytesOf[turns])
	}
}
