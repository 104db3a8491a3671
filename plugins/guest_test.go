package plugins_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins"
	"github.com/baton/baton/plugins/examples/exampletest"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

const (
	testdata = plugins.GoModule + "/plugins/sdk/go/testdata/"
	minimal  = testdata + "minimal"
)

// world answers every host call with one reply, and keeps what the guest prints.
type world struct {
	reply  string
	stderr strings.Builder
}

func (w *world) HostCall(context.Context, string, []byte) ([]byte, error) {
	return []byte(w.reply), nil
}
func (w *world) Random(p []byte)                            { clear(p) }
func (w *world) Sleep(context.Context, time.Duration) error { return nil }
func (w *world) Output(_ int, p []byte)                     { w.stderr.Write(p) }

func (w *world) Now(monotonic bool) int64 {
	if monotonic {
		return 1
	}
	return time.Now().UnixNano()
}

func example(tb testing.TB, name string) []byte {
	wasm, err := os.ReadFile(filepath.Join(exampletest.Dir(tb, name), name+".wasm"))
	if err != nil {
		tb.Fatal(err)
	}
	return wasm
}

func load(tb testing.TB, wasm []byte) *sandbox.Module {
	runtime, err := sandbox.Open(sandbox.Options{CacheDir: guesttest.CacheDir(tb)})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { runtime.Close() })
	module, err := runtime.Load(tb.Context(), wasm, sandbox.Limits{})
	if err != nil {
		tb.Fatal(err)
	}
	return module
}

func handle(input []byte, w *world) sandbox.Call {
	return sandbox.Call{Export: abi.ExportHandle, Input: input, World: w, Timeout: time.Minute, Fuel: sandbox.FuelFor(time.Second)}
}

func TestAGuestLinksOnlyWhatItUses(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"minimal":    "read write | baton_describe baton_handle",
		"guard":      "read write | baton_describe baton_guard",
		"legacy-faq": "model read write | baton_describe baton_handle",
		"intake":     "log match model read write | baton_describe baton_handle baton_scope baton_transfers",
		"account":    "kv log match model read write | baton_accept baton_describe baton_handle baton_scope baton_transfers",
	} {
		var wasm []byte
		if name == "minimal" || name == "guard" {
			wasm = guesttest.Go(t, testdata+name)
		} else {
			wasm = example(t, name)
		}
		info, err := sandbox.Inspect(wasm)
		if err != nil {
			t.Fatal(err)
		}
		var imports []string
		for _, i := range info.Imports {
			if i.Module == abi.Module {
				imports = append(imports, i.Name)
			}
		}
		exports := slices.DeleteFunc(info.Exports, func(name string) bool { return !strings.HasPrefix(name, "baton_") })
		slices.Sort(imports)
		slices.Sort(exports)
		if got := strings.Join(slices.Concat(imports, []string{"|"}, exports), " "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", name, got, want)
		}
		if strings.Contains(string(wasm), "Guests link this package") {
			t.Errorf("%s carries the embedded sources", name)
		}
	}
}

func TestAGuestAnswersAndItsPanicIsReadable(t *testing.T) {
	t.Parallel()
	module, w := load(t, guesttest.Go(t, minimal)), new(world)
	result, err := module.Call(t.Context(), handle([]byte(`{"message":"caf\u00e9"}`), w))
	if want := `{"kind":"reply","text":"café"}`; err != nil || string(result.Answer) != want {
		t.Errorf("got %s, %v; want %s", result.Answer, err, want)
	}
	_, err = module.Call(t.Context(), handle([]byte(`{"message":"panic"}`), w))
	if said := w.stderr.String(); err == nil || !strings.Contains(said, "panic: the ledger is on fire") || !strings.Contains(said, "minimal/main.go:") {
		t.Errorf("got %v, and on stderr:\n%s", err, said)
	}
}

func turnWith(message string, exchanges int, can ...string) []byte {
	turn := abi.Turn{
		ID: strings.Repeat("1", 32), Conversation: strings.Repeat("2", 32), User: strings.Repeat("3", 32), Message: message, Can: can,
		State: json.RawMessage(`{"asked":"cancel","topic":"cancellation","leaving":true}`), StateVersion: "1.0.0",
		Targets: map[string]abi.Target{
			"account":      {Accepts: json.RawMessage(`{"type":"object","required":["account_id"],"properties":{"account_id":{"type":"string"}}}`)},
			"tech-support": {},
		},
	}
	for range exchanges {
		turn.History = append(turn.History, abi.Message{Role: abi.RoleUser, Text: "how often am I billed?"},
			abi.Message{Role: abi.RoleAssistant, Text: strings.Repeat("You are billed monthly. ", 6)})
	}
	data, _ := json.Marshal(turn)
	return data
}

// BenchmarkGuest times one whole call in the sandbox, with the reset that follows it.
func BenchmarkGuest(b *testing.B) {
	const mine = `{"ok":{"verdict":"mine","topic":"billing_cycle","confidence":0.9}}`
	const theirs = `{"ok":{"verdict":"transfer","to":"account","confidence":0.9}}`
	const says = `{"ok":{"message":{"role":"assistant","content":"Monthly."},"outcome":{"kind":"reply","text":"Monthly."}}}`
	echo, billing := load(b, guesttest.Go(b, minimal)), load(b, example(b, "billing"))
	for _, c := range []struct {
		name   string
		module *sandbox.Module
		input  []byte
		reply  string
		kind   abi.Kind
	}{
		{"minimal", echo, turnWith("hello", 2), "", abi.KindReply},
		{"minimal", echo, turnWith("hello", 10), "", abi.KindReply},
		{"billing-rules", billing, turnWith("how often am I billed?", 2), mine, abi.KindReply},
		{"billing-rules", billing, turnWith("how often am I billed?", 10), mine, abi.KindReply},
		{"billing-transfer", billing, turnWith("do my API keys stop working then?", 2), theirs, abi.KindTransfer},
		{"billing-model", billing, turnWith("how often am I billed?", 2, abi.ImportModel), says, abi.KindReply},
	} {
		b.Run(fmt.Sprintf("%s/%dB", c.name, len(c.input)), func(b *testing.B) {
			call, prefix := handle(c.input, &world{reply: c.reply}), `{"kind":"`+string(c.kind)
			var result sandbox.Result
			var times []time.Duration
			for b.Loop() {
				var err error
				start := time.Now()
				if result, err = c.module.Call(b.Context(), call); err != nil || !strings.HasPrefix(string(result.Answer), prefix) {
					b.Fatalf("%s, %v", result.Answer, err)
				}
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2].Microseconds()), "median-µs")
			b.ReportMetric(float64(result.Fuel), "fuel/op")
		})
	}
}
