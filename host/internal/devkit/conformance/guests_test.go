package conformance

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
	"github.com/baton/baton/sandbox/wat"
)

const (
	deliveries = `{"topics":[{"topic":"delivery","description":"When a parcel is delivered","examples":["where is my parcel",
		"when will my parcel arrive","my parcel is late","is the delivery late","how long does delivery take"]}]}`
	toBilling = `{"transfers":[{"when":"Invoices and refunds","to":"billing","examples":["send my invoice","refund my invoice","I want a refund"]}],
		"otherwise":"router","done":"The user knows."}`
	reply = `{"kind":"reply","text":"Three days."}`
)

// guest is a plugin in WAT. Its handler's code finds the turn at 0x10000, and each of data at a multiple of 0x1000 from 0x4000.
type guest struct {
	identity, scope, table string
	handle                 string
	data                   []string
}

func (g guest) assemble() []byte {
	source := `(import "baton_v1" "read" (func $read (param i32))) (import "baton_v1" "write" (func $write (param i32 i32)))`
	for _, name := range []string{"match", "http", "delegate"} {
		source += fmt.Sprintf(`(import "baton_v1" "%s" (func $%[1]s (param i32 i32) (result i32)))`, name)
	}
	source += `(memory (export "memory") 3)`
	texts := []string{"", cmp.Or(g.identity, `{"name":"orders"}`), cmp.Or(g.scope, deliveries), cmp.Or(g.table, toBilling)}
	var spans []any
	for i, text := range append(texts, g.data...) {
		source += fmt.Sprintf(`(data (i32.const %d) %q)`, i<<12, text)
		spans = append(spans, fmt.Sprintf("(i32.const %d) (i32.const %d)", i<<12, len(text)))
	}
	for i, export := range []string{"describe", "scope", "transfers"} {
		source += fmt.Sprintf(`(func (export "baton_%s") (param i32) (call $write %s))`, export, spans[i+1])
	}
	for i, span := range spans[len(texts):] {
		g.handle = strings.ReplaceAll(g.handle, fmt.Sprintf("DATA%d", i), span.(string))
	}
	return wat.MustAssemble(source + `(func $handle (export "baton_handle") (param $n i32) (local $at i32) (call $read (i32.const 0x10000))` + g.handle + ")")
}

func always(outcome string) guest {
	return guest{handle: `(call $write DATA0)`, data: []string{outcome}}
}

// obedient does as match says, and sends billing this envelope. It makes a request of its turn by
// overwriting the key "message".
func obedient(envelope string) guest {
	return guest{
		data: []string{`"message":`, `   "text":`, reply, `{"kind":"transfer","to":"router"}`, `{"kind":"transfer","to":"billing","envelope":` + envelope + `}`},
		handle: `(local.set $at (i32.const 0x10000))
			(loop (br_if 0 (i64.ne (i64.load (local.tee $at (i32.add (local.get $at) (i32.const 1)))) (i64.load (i32.const 0x4000)))))
			(memory.copy (local.get $at) DATA1)
			(drop (call $match (i32.const 0x10000) (local.get $n)))
			(call $read (i32.const 0))
			(call $write DATA2)
			;; {"ok":{"verdict":"transfer","to":"billing"
			(if (i32.eq (i32.load8_u (i32.const 18)) (i32.const 0x74)) (then
				(if (i32.eq (i32.load8_u (i32.const 34)) (i32.const 0x62)) (then (call $write DATA4)) (else (call $write DATA3)))))`,
	}
}

// relay makes one host call, and replies with the host's reply as its data.
func relay(needs, name, request string) guest {
	const opening = `{"kind":"reply","text":"Done.","data":`
	return guest{
		identity: `{"name":"orders","needs":` + needs + `}`, data: []string{request, opening},
		handle: fmt.Sprintf(`(local.set $n (i32.add (call $%s DATA0) (i32.const %d))) (call $read (i32.const %d))
			(i32.store8 offset=0x5000 (local.get $n) (i32.const 0x7d)) (call $write (i32.const 0x5000) (i32.add (local.get $n) (i32.const 1)))`,
			name, len(opening), 0x5000+len(opening)),
	}
}

func tryCheck(t *testing.T, wasm []byte, yaml, script string) (*Report, error) {
	t.Helper()
	runtime, err := sandbox.Open(sandbox.Options{CacheDir: guesttest.CacheDir(t)})
	must.OK(t, err)
	defer runtime.Close()
	plugin, err := registry.Load(t.Context(), runtime, "guest.wasm", wasm, registry.Options{})
	must.OK(t, err)
	var options Options
	options.Config, err = config.Parse([]byte(yaml), t.TempDir(), func(string) string { return "" })
	must.OK(t, err)
	if script != "" {
		options.Scripts = []string{filepath.Join(t.TempDir(), "s.yaml")}
		must.OK(t, os.WriteFile(options.Scripts[0], []byte(script), 0o600))
	}
	return Check(t.Context(), runtime, plugin, options)
}

func check(t *testing.T, wasm []byte, yaml, script string) *Report {
	t.Helper()
	report, err := tryCheck(t, wasm, yaml, script)
	must.OK(t, err)
	for _, result := range report.Checks {
		if (result.Fix == "") != (result.Status == Passed) {
			t.Errorf("%s has %s with the fix %q", result.Name, result.Status, result.Fix)
		}
	}
	return report
}

// expect finds a check, and each of the phrases in what it says.
func expect(t *testing.T, report *Report, name, status string, phrases ...string) {
	t.Helper()
	for _, result := range report.Checks {
		if result.Name != name {
			continue
		}
		said := strings.Join(append([]string{result.Message, result.Fix}, result.Details...), "\n")
		for _, phrase := range append(phrases, "") {
			if result.Status != status || !strings.Contains(said, phrase) {
				t.Errorf("%s has %s, want %s with %q:\n%s", name, result.Status, status, phrase, said)
				break
			}
		}
		return
	}
	t.Errorf("there is no check %q in %+v", name, report.Checks)
}
