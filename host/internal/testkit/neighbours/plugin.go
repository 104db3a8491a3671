// Package neighbours has plugins that try to cost the others, and the tests that they cannot.
// `make bench-neighbours` measures the same plugins.
package neighbours

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/sandbox/wat"
)

// Plugin is a small Wasm guest that does its Work, makes its Calls, and answers.
type Plugin struct {
	Name string
	// Examples make its scope, in topics of 25.
	Examples []string
	// Work is instructions, which have the local $n.
	Work  string
	Calls []Call
	// Frail fails if its last call is refused.
	Frail bool
	// Answer is an outcome. By default it is a reply.
	Answer string
	// Guard makes it a guard, whose Answer is a verdict.
	Guard bool
}

// Call is a host call, which is made Times times or once.
type Call struct {
	Import, Request string
	Times           int
}

// Grants allows all that a Plugin asks for.
const Grants = "{model: true, tools: [desk/quick, desk/hang], delegate: [receiver]}"

// Some things that a plugin can do.
var (
	AskModel = Call{Import: "model", Request: "{}"}
	Transfer = `{"kind":"transfer","to":"receiver","envelope":{"version":1,"task":"Tell the user where parcel 8812 is.","inputs":{},` +
		`"constraints":[],"done_criteria":["The user knows the day."]}}`
	FillMemory = "(drop (memory.grow (i32.const 896))) (memory.fill (i32.const 2097152) (i32.const 1) (i32.const 58720256))"
)

// Repeat returns instructions that run others n times.
func Repeat(n int, instructions string) string {
	return fmt.Sprintf("(local.set $n (i32.const %d)) (loop $again %s (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))", n, instructions)
}

// Text returns a request with one field of that many letters.
func Text(field string, size int) string {
	return fmt.Sprintf(`{%q:%q}`, field, strings.Repeat("x", size))
}

// Wasm assembles the plugin.
func (p Plugin) Wasm() []byte {
	var imports, body, data strings.Builder
	end := 0
	text := func(bytes string) string {
		fmt.Fprintf(&data, `(data (i32.const %d) %q)`, end, bytes)
		end += len(bytes)
		return fmt.Sprintf("(i32.const %d) (i32.const %d)", end-len(bytes), len(bytes))
	}
	for export, declared := range p.declaration {
		encoded, _ := json.Marshal(declared)
		fmt.Fprintf(&body, `(func (export %q) (param i32) (call $write %s))`, export, text(string(encoded)))
	}
	export := abi.ExportHandle
	if p.Guard {
		export = abi.ExportGuard
	}
	fmt.Fprintf(&body, `(func (export %q) (param $n i32) %s`, export, p.Work)
	for i, call := range p.Calls {
		fmt.Fprintf(&imports, `(import "baton_v1" %q (func $call%d (param i32 i32) (result i32)))`, call.Import, i)
		body.WriteString(Repeat(max(call.Times, 1), fmt.Sprintf("(drop (call $call%d %s))", i, text(call.Request))))
	}
	if p.Frail { // A refusal begins {"e, and is read over the declaration.
		fmt.Fprintf(&body, `(call $read (i32.const 0)) (if (i32.eq (i32.load8_u (i32.const 2)) (i32.const %d)) (then unreachable))`, 'e')
	}
	end = max(end, 4096)
	fmt.Fprintf(&body, "(call $write %s))", text(cmp.Or(p.Answer, `{"kind":"reply","text":"Hello."}`)))
	return wat.MustAssemble(fmt.Sprintf(`%s (import "baton_v1" "read" (func $read (param i32))) (import "baton_v1" "write" (func $write (param i32 i32)))
		(memory (export "memory") 32) %s %s`, &imports, &body, &data))
}

func (p Plugin) declaration(yield func(export string, declared any) bool) {
	if p.Examples == nil {
		p.Examples = []string{"ask " + p.Name, "a word with " + p.Name, "is " + p.Name + " there"}
	}
	var scope abi.Scope
	for at := 0; at < len(p.Examples); at += 25 {
		topic := fmt.Sprint(p.Name, at)
		scope.Topics = append(scope.Topics, abi.Topic{Topic: topic, Description: topic, Examples: p.Examples[at:min(at+25, len(p.Examples))]})
	}
	needs := abi.Needs{Model: true, Tools: []string{"desk/quick", "desk/hang"}, Delegate: []string{"receiver"}}
	table := abi.Transfers{Transfers: []abi.Transfer{{When: "Parcels", To: "receiver"}}, Otherwise: abi.TargetRouter, Done: "The user has an answer."}
	_ = yield("baton_describe", abi.Identity{Name: p.Name, Version: "1.0.0", Needs: needs}) && yield("baton_scope", scope) && yield("baton_transfers", table)
}

// Write saves plugins in a folder.
func Write(dir string, plugins ...Plugin) error {
	err := os.MkdirAll(dir, 0o755)
	for _, p := range plugins {
		err = cmp.Or(err, os.WriteFile(filepath.Join(dir, p.Name+".wasm"), p.Wasm(), 0o644))
	}
	return err
}
