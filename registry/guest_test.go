package registry_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/wat"
)

const (
	identity = `{"name":"billing","version":"1.2.0","config":{"required":["currency"]}}`
	scope    = `{"topics":[{"topic":"refunds","description":"Refunds","examples":["refund me","charged twice","undo that"]}],` +
		`"accepts":{"required":["account_id"]}}`
	transfers = `{"transfers":[{"when":"API keys","examples":["rotate my key"],"to":"account"}],"otherwise":"router","done":"Settled."}`
)

// guest describes a module. Each export is left out if empty, is its own body if it starts with a
// parenthesis, and otherwise answers with that text.
type guest struct {
	describe, scope, transfers string
	imports                    []string
	data                       string // at address 0
	more                       string // further fields
	build                      []byte // the content of its build section
}

func (g guest) wasm() []byte {
	var source strings.Builder
	source.WriteString(`(import "baton_v1" "read" (func $read (param i32)))
		(import "baton_v1" "write" (func $write (param i32 i32)))
		(import "wasi_snapshot_preview1" "fd_write" (func $print (param i32 i32 i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "clock_time_get" (func $clock (param i32 i64 i32) (result i32)))`)
	for _, name := range g.imports {
		fmt.Fprintf(&source, `(import "baton_v1" %q (func $%s (param i32 i32) (result i32)))`, name, name)
	}
	source.WriteString(`(memory (export "memory") 4) (func (export "baton_handle") (param i32))` + g.more)
	segment := func(at int, text string) {
		fmt.Fprintf(&source, `(data (i32.const %d) "`, at)
		for _, b := range []byte(text) {
			fmt.Fprintf(&source, `\%02x`, b)
		}
		source.WriteString(`")`)
	}
	segment(0, g.data)
	for i, export := range [][2]string{{"describe", g.describe}, {"scope", g.scope}, {"transfers", g.transfers}} {
		body := export[1]
		if body == "" {
			continue
		}
		if at := (i + 1) << 16; body[0] != '(' {
			segment(at, body)
			body = fmt.Sprintf("(call $write (i32.const %d) (i32.const %d))", at, len(body))
		}
		fmt.Fprintf(&source, `(func (export "baton_%s") (param i32) %s)`, export[0], body)
	}
	module := wat.MustAssemble("(module " + source.String() + ")")
	if g.build == nil {
		return module
	}
	section := append(append([]byte{byte(len(sandbox.BuildSection))}, sandbox.BuildSection...), g.build...)
	return append(binary.AppendUvarint(append(module, 0), uint64(len(section))), section...)
}

func open(t *testing.T) *sandbox.Runtime {
	t.Helper()
	rt, err := sandbox.Open(sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { rt.Close() })
	return rt
}

func (g guest) load(t *testing.T, file string, options registry.Options) *registry.Plugin {
	t.Helper()
	p, err := registry.Load(t.Context(), open(t), file, g.wasm(), options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// wantFindings checks that each finding, as its field and message, starts with the wanted text.
func wantFindings(t *testing.T, got []validate.Finding, want ...string) {
	t.Helper()
	ok := len(got) == len(want)
	for i := 0; ok && i < len(got); i++ {
		ok = strings.HasPrefix(got[i].Field+" "+got[i].Message, want[i])
	}
	if !ok {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
