package registry_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/wat"
)

func TestLoadDeclared(t *testing.T) {
	g := guest{describe: identity, scope: scope, transfers: transfers, imports: []string{"model", "kv"}}
	p := g.load(t, "dir/other.wasm", registry.Options{})
	if p.Name != "billing" || p.Version != "1.2.0" || p.Mode != registry.ModeDeclared || p.Path != "dir/other.wasm" ||
		p.Digest != registry.Digest(g.wasm()) || !slices.Equal(p.Imports, []string{"kv", "model"}) || p.Transfers.Transfers[0].To != "account" {
		t.Errorf("got %+v", p)
	}
	if len(p.Accepts.Check([]byte(`{}`), "")) != 1 || len(p.ConfigSchema.Check([]byte(`{}`), "")) != 1 {
		t.Error("the declared schemas accept anything")
	}
	wantFindings(t, append(p.Problems, p.Warnings...))
}

func TestFaultyDeclarationsStillLoad(t *testing.T) {
	const sleepForAnHour = `(i64.store (i32.const 24) (i64.const 3600000000000))
		(drop (call $poll (i32.const 0) (i32.const 64) (i32.const 1) (i32.const 128)))`
	for name, c := range map[string]struct {
		guest
		name, mode string
		problems   []string
	}{
		"nothing declared": {guest{}, "file", "routed", []string{"baton_scope is not exported", "baton_transfers is not exported"}},
		"no identity":      {guest{scope: scope, transfers: transfers}, "file", "declared", nil},
		"no table":         {guest{describe: identity, scope: scope}, "billing", "routed", []string{"baton_transfers is not exported"}},
		"a bad table": {guest{describe: identity, scope: scope, transfers: `{"transfers":[{"when":"x","examples":["refund me"],"to":"billing"}]}`},
			"billing", "routed", []string{"transfers[0].examples[0]", "transfers[0].to is the agent itself", "otherwise is missing", "done is missing"}},
		"a table naming the file": {guest{scope: scope, transfers: `{"otherwise":"file","done":"x"}`}, "file", "routed", []string{"otherwise is the agent itself"}},
		"not JSON":                {guest{scope: "refunds", transfers: transfers}, "file", "routed", []string{"baton_scope is not JSON"}},
		"no answer":               {guest{scope: "(nop)", transfers: transfers}, "file", "routed", []string{"baton_scope gave no answer"}},
		"a trap":                  {guest{scope: scope, transfers: "(unreachable)"}, "file", "routed", []string{"baton_transfers failed (trap)"}},
		"an endless loop":         {guest{scope: "(loop (br 0))", transfers: transfers}, "file", "routed", []string{"baton_scope timed out (out_of_fuel)"}},
		"a long sleep":            {guest{scope: sleepForAnHour, transfers: transfers}, "file", "routed", []string{"baton_scope timed out (timeout)"}},
		"a reserved name":         {guest{describe: `{"name":"router"}`, scope: scope, transfers: transfers}, "file", "declared", []string{`name "router" is a reserved name`}},
		"a trap in the identity":  {guest{describe: "(unreachable)", scope: scope, transfers: transfers}, "file", "declared", []string{"baton_describe failed (trap)"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := c.load(t, "file.wasm", registry.Options{})
			if p.Name != c.name || p.Identity.Name != c.name || p.Mode != c.mode {
				t.Errorf("loaded as %s, %s", p.Name, p.Mode)
			}
			wantFindings(t, p.Problems, c.problems...)
		})
	}
}

func TestATrapShowsWhatTheGuestPrinted(t *testing.T) {
	g := guest{data: "\x08\x00\x00\x00\x0f\x00\x00\x00panic: \x1b[2J\nmore",
		scope: "(drop (call $print (i32.const 2) (i32.const 0) (i32.const 1) (i32.const 64))) (unreachable)"}
	if got := g.load(t, "a.wasm", registry.Options{}).Problems[0].Message; !strings.HasSuffix(got, `it printed "panic: \x1b[2J"`) {
		t.Error(got)
	}
}

func TestNamesFromFiles(t *testing.T) {
	for file, want := range map[string]string{
		"plugins/legacy-faq.wasm": "legacy-faq", "My Agent_v2.WASM": "my-agent-v2", "router.wasm": "plugin-router",
		"Human.wasm": "plugin-human", "7up.wasm": "plugin-7up", "請求.wasm": "plugin", "": "plugin",
		strings.Repeat("a", 39) + "-long.wasm": strings.Repeat("a", 39),
	} {
		if got := (guest{}).load(t, file, registry.Options{}).Name; got != want {
			t.Errorf("%q is named %q, want %q", file, got, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	g := guest{describe: `{"name":"a","colour":"red"}`, scope: scope, transfers: transfers, more: `(func (export "baton_acept") (param i32))`}
	p := g.load(t, "a.wasm", registry.Options{})
	wantFindings(t, p.Warnings, "colour is not a known field", `exports has "baton_acept"`)
	if p.Mode != registry.ModeDeclared {
		t.Error(p.Problems)
	}
}

func TestConstructorsThatNeverRunDrawAWarning(t *testing.T) {
	const start, ctors, initialize = `(func (export "_start") unreachable)`, `(func (export "__wasm_call_ctors") unreachable)`, `(func (export "_initialize"))`
	for exports, want := range map[string][]string{
		start:              {"exports has _start and no _initialize"},
		start + ctors:      {"exports has _start and no _initialize"},
		ctors:              {"exports has __wasm_call_ctors"},
		start + initialize: nil,
		ctors + initialize: nil,
	} {
		p := guest{describe: `{"name":"a"}`, scope: scope, transfers: transfers, more: exports}.load(t, "a.wasm", registry.Options{})
		wantFindings(t, append(p.Problems, p.Warnings...), want...)
	}
}

func TestOnlyLogWorksInADeclaration(t *testing.T) {
	const request = `{"level":"warn","message":"hello"}`
	for _, name := range []string{"log", "emit", "match", "model", "http", "kv", "tool", "delegate"} {
		// The guest answers with the host's reply, whose one key then shows up as an unknown field.
		g := guest{imports: []string{name}, data: request, describe: fmt.Sprintf(`(local.set 0 (call $%s (i32.const 0) (i32.const %d)))
			(call $read (i32.const 0)) (call $write (i32.const 0) (local.get 0))`, name, len(request))}
		var log bytes.Buffer
		p := g.load(t, "a.wasm", registry.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		worked, logged := p.Warnings[0].Field == "ok", strings.Contains(log.String(), "level=WARN") && strings.Contains(log.String(), "text=hello")
		if worked != (name == "log") || logged != worked {
			t.Errorf("%s: reply has %q, log has %q", name, p.Warnings[0].Field, &log)
		}
	}
}

func TestADeclarationCannotVary(t *testing.T) {
	const template = `{"name":"a","vendor":"................"}`
	g := guest{data: template, describe: fmt.Sprintf(`(drop (call $random (i32.const 64) (i32.const 8)))
		(drop (call $clock (i32.const 0) (i64.const 1) (i32.const 72)))
		(i64.store (i32.const 22) (call $letters (i64.load (i32.const 64))))
		(i64.store (i32.const 30) (call $letters (i64.load (i32.const 72))))
		(call $write (i32.const 0) (i32.const %d))`, len(template)),
		more: `(func $letters (param i64) (result i64)
			(i64.or (i64.and (local.get 0) (i64.const 0x0f0f0f0f0f0f0f0f)) (i64.const 0x6060606060606060)))`}
	first, second := g.load(t, "a.wasm", registry.Options{}).Identity.Vendor, g.load(t, "a.wasm", registry.Options{}).Identity.Vendor
	if first != second || len(first) != 16 || strings.Contains(first, ".") {
		t.Errorf("declared %q, then %q", first, second)
	}
}

func TestTheDeclaredNamesLimitsApply(t *testing.T) {
	limit := func(memory int64) registry.Options {
		return registry.Options{Limits: func(name string) sandbox.Limits {
			if name == "billing" {
				return sandbox.Limits{Memory: memory}
			}
			return sandbox.Limits{}
		}}
	}
	g := guest{describe: identity, scope: "(drop (memory.grow (i32.const 100)))", transfers: transfers}
	wantFindings(t, g.load(t, "harmless.wasm", limit(1<<20)).Problems, "baton_scope failed (out_of_memory)")
	if _, err := registry.Load(t.Context(), open(t), "harmless.wasm", g.wasm(), limit(1<<16)); err == nil || !strings.Contains(err.Error(), "limits of billing") {
		t.Errorf("got %v", err)
	}
}

func write(t *testing.T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoadingAFolder(t *testing.T) {
	dir, billing := t.TempDir(), guest{describe: identity}.wasm()
	for name, data := range map[string][]byte{
		"a.wasm": billing, "c-half.wasm": billing[:len(billing)/2], "d-text.wasm": []byte("hello"), "e-empty.wasm": nil,
		"f-library.wasm": wat.MustAssemble(`(module (memory (export "memory") 1))`), "old_faq.wasm": guest{}.wasm(),
		".partial.wasm": nil, "a.wasm.sig": nil,
	} {
		write(t, dir, name, data)
	}
	if err := errors.Join(os.Mkdir(filepath.Join(dir, "folder.wasm"), 0o700), os.Truncate(write(t, dir, "g-huge.wasm", nil), sandbox.MaxModuleSize+1)); err != nil {
		t.Fatal(err)
	}
	paths, err := registry.Files(dir)
	want := [][2]string{{"a.wasm", "loaded billing"}, {"c-half.wasm", "refused"}, {"d-text.wasm", "refused"}, {"e-empty.wasm", "refused"},
		{"f-library.wasm", "does not export baton_handle"}, {"g-huge.wasm", "over the limit"}, {"old_faq.wasm", "loaded old-faq"}}
	if err != nil || len(paths) != len(want) {
		t.Fatal(paths, err)
	}
	rt := open(t)
	for i, path := range paths {
		var got string
		if plugin, err := registry.LoadFile(t.Context(), rt, path, registry.Options{}); err != nil {
			got = "refused: " + err.Error()
		} else {
			got = "loaded " + plugin.Name
		}
		if filepath.Base(path) != want[i][0] || !strings.Contains(got, want[i][1]) {
			t.Errorf("%s: %s; want %q", path, got, want[i])
		}
	}
}

func TestLoadingErrors(t *testing.T) {
	dir, rt := t.TempDir(), open(t)
	if _, err := registry.Files(filepath.Join(dir, "absent")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("no folder: %v", err)
	}
	path := write(t, dir, "a.wasm", guest{describe: identity}.wasm())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := registry.LoadFile(ctx, rt, path, registry.Options{Progress: func(string) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	rt.Close()
	if _, err := registry.LoadFile(t.Context(), rt, path, registry.Options{}); !errors.Is(err, sandbox.ErrClosed) {
		t.Errorf("closed: %v", err)
	}
}
