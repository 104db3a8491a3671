package replay_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit/replay"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/wat"
)

type (
	object = hosttest.Object
	rule   = hosttest.Rule
)

func call(name string, request any) hosttest.Call {
	return hosttest.Call{Import: name, Request: request}
}

// forged is a record that someone has edited and sealed again.
type forged struct {
	events []trail.Event
	wasm   []byte
}

func forge(wasm []byte, events ...trail.Event) forged {
	events = slices.Clone(events)
	trail.Seal(trail.Head{}, "c", events)
	return forged{events, wasm}
}

func (f forged) Module(context.Context, string) ([]byte, error) {
	if f.wasm == nil {
		return nil, store.ErrNotFound
	}
	return f.wasm, nil
}

func (forged) ReadAttachment(context.Context, string, int, int) ([]byte, error) {
	return nil, store.ErrNotFound
}

func (f forged) Chain(context.Context, string) iter.Seq2[trail.Event, error] {
	return func(yield func(trail.Event, error) bool) {
		for _, event := range f.events {
			if !yield(event, nil) {
				return
			}
		}
	}
}

func event(tb testing.TB, kind string, payload any) trail.Event {
	encoded, err := record.Encode(payload)
	must.OK(tb, err)
	return trail.Event{Turn: 1, Kind: kind, Agent: "weather", Payload: encoded}
}

// outline is a report's first departure or skip, in a line.
func outline(report *replay.Report, err error) string {
	switch {
	case err != nil:
		return err.Error()
	case report.Departed > 0:
		d := report.Departures[0]
		return fmt.Sprintf("turn %d %s %d %s: %s => %s", d.Turn, d.In, d.Request, d.Field, d.Recorded, d.Replayed)
	case report.Skipped > 0:
		return "skipped: " + report.Skips[0].Reason
	}
	return fmt.Sprint(report.Identical, " identical")
}

func TestAChangedRecordDeparts(t *testing.T) {
	h := hosttest.OpenWasm(t, "defaults: {grants: {kv: true}}", hosttest.Agent{Name: "weather", Needs: abi.Needs{KV: true}, Rules: []rule{
		{When: "second", Calls: []hosttest.Call{call("kv", object{"op": "get", "key": "k"})}, Act: "sense"},
	}})
	h.Tell("weather", "first")
	h.Tell("weather", "second")
	puppet := hosttest.Puppet(t, h.Config.Engine)
	events := h.Events(record.KindCall, record.KindHostCall, record.KindTurn)
	const firstTurn, request, second = 1, 2, 3
	text := func(i int, from, to string) func([]trail.Event) []trail.Event {
		return func(events []trail.Event) []trail.Event {
			events[i].Payload = []byte(strings.Replace(string(events[i].Payload), from, to, 1))
			return events
		}
	}
	edit := func(change func(*record.Call)) func([]trail.Event) []trail.Event {
		return func(events []trail.Event) []trail.Event {
			made := hosttest.Payload[record.Call](t, events[second])
			change(&made)
			events[second].Payload = event(t, record.KindCall, made).Payload
			return events
		}
	}
	source := new(forged)
	player := replay.NewPlayer(source, replay.Options{Runtime: h.Runtime})
	defer player.Close()
	for _, test := range []struct {
		want   string
		change func([]trail.Event) []trail.Event
	}{
		{"2 identical", slices.Clone[[]trail.Event]},
		{`turn 2 request 1 kv key: "other" => "k"`, text(request, `"key":"k"`, `"key":"other"`)},
		{`turn 2 request 1 : http {`, text(request, `"import":"kv"`, `"import":"http"`)},
		{`turn 2 request 1 : no request => kv {`, func(e []trail.Event) []trail.Event { return slices.Delete(e, request, request+1) }},
		{`turn 2 request 2 : kv {"key":"k","op":"get"} => no request: it answered`, func(e []trail.Event) []trail.Event { return slices.Insert(e, request, e[request]) }},
		{"turn 2 answer 0 data.replies[0].ok.found: false => true", text(request, `"found":false`, `"found":true`)},
		{`turn 2 answer 0 data.turn.history[0].text: "first" => "other"`, text(firstTurn, `"message":"first"`, `"message":"other"`)},
		{"turn 2 answer 0 data.now", edit(func(c *record.Call) { c.Began++ })},
		{"turn 2 answer 0 data.random", edit(func(c *record.Call) { c.Seed[0]++ })},
		{"turn 2 fuel", edit(func(c *record.Call) { c.Fuel++ })},
		{"2 identical", edit(func(c *record.Call) { c.Fuel, c.Rewriter = 1, 0 })},
		{"turn 2 output 0 : hello => ", edit(func(c *record.Call) { c.Output = "hello" })},
		{"turn 2 ending 0 : failed with trap: no => answered", edit(func(c *record.Call) { c.Failure = &record.Failure{Kind: "trap", Message: "no"} })},
		{"skipped: it ran with 2048 MiB", edit(func(c *record.Call) { c.Memory = 2 << 30 })},
		{"skipped: its module is refused", edit(func(c *record.Call) { c.Memory = -1 })},
		{"skipped: module sha256:00: edited", edit(func(c *record.Call) { c.Digest = "sha256:00" })},
		{`conversation "c", event 4: it cannot be replayed: its history names turn 9`, edit(func(c *record.Call) { c.History.Turns = []int{9} })},
		{`conversation "c", event 4: it cannot be replayed: its history names too many`, edit(func(c *record.Call) { c.History.Turns = make([]int, 1001) })},
		{`conversation "c", event 4: it cannot be replayed`, text(second, `"input":{`, `"input":[{`)},
	} {
		*source = forge(puppet.Wasm, test.change(slices.Clone(events))...)
		if got := outline(player.Conversation(t.Context(), "c")); !strings.HasPrefix(got, test.want) {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}

	*source = forge(puppet.Wasm, events...)
	source.events[request].Payload = json.RawMessage("{}")
	if _, err := player.Conversation(t.Context(), "c"); !errors.As(err, new(*trail.Fault)) {
		t.Errorf("a chain that does not verify gave %v", err)
	}
}

func TestErasedTurnsAreLeftOut(t *testing.T) {
	h := hosttest.OpenWasm(t, "", hosttest.Agent{Name: "weather"})
	options := replay.Options{Runtime: h.Runtime}
	if _, err := replay.Conversation(t.Context(), h.Store, "c", options); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("an unknown conversation gave %v", err)
	}
	h.Tell("weather", "before")
	must.OK(t, h.Store.Erase(t.Context(), "c", "asked"))
	h.Tell("weather", "after")
	h.Tell("weather", "again")
	report, err := replay.Conversation(t.Context(), h.Store, "c", options)
	if err != nil || !report.OK || report.Calls != 2 || report.Erased != 3 {
		t.Errorf("got %+v, %v", report, err)
	}
}

// tiny assembles a guest that runs steps: "log", "loop", a request to kv, or "=" and its answer.
func tiny(tb testing.TB, steps ...string) []byte {
	var data, code string
	for i, step := range steps {
		text, function := step, "(drop (call $kv %s))"
		switch {
		case step == "loop":
			code += "(loop $again (br $again))"
			continue
		case step == "log":
			function = "(drop (call $log %s))"
		case step[0] == '=':
			text, function = step[1:], "(call $write %s)"
		}
		data += fmt.Sprintf("(data (i32.const %d) %q)", i*1000, text)
		code += fmt.Sprintf(function, fmt.Sprintf("(i32.const %d) (i32.const %d)", i*1000, len(text)))
	}
	wasm, err := wat.Assemble(`(module (import "baton_v1" "write" (func $write (param i32 i32)))
		(import "baton_v1" "kv" (func $kv (param i32 i32) (result i32))) (import "baton_v1" "log" (func $log (param i32 i32) (result i32)))
		(memory (export "memory") 1)` + data + `(func (export "baton_handle") (param i32) ` + code + `))`)
	must.OK(tb, err)
	return wasm
}

func openRuntime(tb testing.TB) *sandbox.Runtime {
	runtime, err := sandbox.Open(sandbox.Options{})
	must.OK(tb, err)
	tb.Cleanup(func() { runtime.Close() })
	return runtime
}

const get, answer = `{"op":"get","key":"k"}`, `{"kind":"reply","text":"hi"}`

func recordOf(tb testing.TB, made record.Call) []trail.Event {
	made.Export, made.Rewriter = abi.ExportHandle, sandbox.RewriterVersion
	return []trail.Event{
		event(tb, record.KindHostCall, record.HostCall{Import: "log", Request: []byte("log"), Reply: []byte(`{"ok":{}}`)}),
		event(tb, record.KindHostCall, record.HostCall{Import: "kv", Request: []byte(get), Reply: []byte(`{"ok":{}}`)}),
		event(tb, record.KindCall, made),
	}
}

func TestAnotherVersionIsComparedByWhatOthersSee(t *testing.T) {
	runtime := openRuntime(t)
	answered := forge(nil, recordOf(t, record.Call{Answer: []byte(answer), Answered: true, Sandbox: record.Sandbox{FuelLimit: 10_000}})...)
	timedOut := forge(nil, recordOf(t, record.Call{Sandbox: record.Sandbox{FuelLimit: 10_000}, Failure: &record.Failure{Kind: sandbox.KindTimeout, Stop: &record.Stop{Step: 1}}})...)
	for _, test := range []struct {
		want   string
		source forged
		steps  []string
	}{
		{"1 identical", answered, []string{get, "=" + answer}},
		{"1 identical", answered, []string{"log", "log", `{"key": "k", "op": "get"}`, `={"text":"hi", "kind":"reply"}`}},
		{`turn 1 answer 0 text: "hi" => "ho"`, answered, []string{get, `={"kind":"reply","text":"ho"}`}},
		{`turn 1 answer 0 state: nothing => 1`, answered, []string{get, `={"kind":"reply","text":"hi","state":1}`}},
		{`turn 1 request 1 kv op: "get" => "list"`, answered, []string{`{"op":"list","key":"k"}`}},
		{`turn 1 request 2 : no request => kv`, answered, []string{get, get}},
		{`turn 1 ending 0 : answered => failed with out_of_fuel`, answered, []string{get, "loop"}},
		{`skipped: the clock had ended it`, timedOut, []string{get, get}},
		{`turn 1 request 1 kv`, timedOut, []string{"{}"}},
	} {
		options := replay.Options{Runtime: runtime, Agent: "weather", With: tiny(t, test.steps...)}
		if got := outline(replay.Conversation(t.Context(), test.source, "c", options)); !strings.HasPrefix(got, test.want) {
			t.Errorf("%q:\ngot  %s\nwant %s", test.steps, got, test.want)
		}
	}
}

func TestAnEndlessRecordCostsOneWait(t *testing.T) {
	wasm := tiny(t, "loop")
	endless := event(t, record.KindCall, record.Call{
		Export: abi.ExportHandle, Digest: registry.Digest(wasm), Sandbox: record.Sandbox{Rewriter: sandbox.RewriterVersion, FuelLimit: 1 << 62},
		Failure: &record.Failure{Kind: sandbox.KindTimeout, Stop: &record.Stop{Step: 1 << 62}},
	})
	options := replay.Options{Runtime: openRuntime(t), Timeout: 20 * time.Millisecond}
	report, err := replay.Conversation(t.Context(), forge(wasm, endless, endless), "c", options)
	must.OK(t, err)
	if report.OK || report.Skipped != 2 || !strings.Contains(report.Skips[0].Reason, "did not finish in 20ms") || !strings.Contains(report.Skips[1].Reason, "earlier call") {
		t.Errorf("got %+v", report)
	}
}

// FuzzRecord gives replay soundly sealed payloads of any content, as a hostile bundle can.
func FuzzRecord(f *testing.F) {
	runtime, wasm := openRuntime(f), tiny(f, "log", get, "="+answer)
	seeds := recordOf(f, record.Call{Digest: registry.Digest(wasm), Input: []byte(`{"id":"a"}`), History: &record.HistoryRef{Turns: []int{1}}, Answer: []byte(answer), Answered: true})
	f.Add([]byte(`{"message":"m","parts":[{"agent":"weather","text":"t"}]}`), []byte(seeds[1].Payload), []byte(seeds[2].Payload))
	f.Fuzz(func(t *testing.T, turn, request, made []byte) {
		events := []trail.Event{{Turn: 1, Kind: record.KindTurn, Payload: turn}, seeds[0], seeds[1], seeds[2]}
		events[2].Payload, events[3].Payload = request, made
		report, err := replay.Conversation(t.Context(), forge(wasm, events...), "c", replay.Options{Runtime: runtime})
		if err != nil && !errors.As(err, new(*trail.Fault)) || err == nil && report.Identical+report.Departed+report.Skipped != 1 {
			t.Errorf("got %+v, %v", report, err)
		}
	})
}
