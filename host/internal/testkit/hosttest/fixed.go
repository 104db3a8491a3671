package hosttest

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry/signing"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/wat"
)

// Fixed is a plugin of a few hundred bytes, for tests that need many modules. To any message it
// replies with its name and version, which it also keeps as its state, and in kv if it may. Its
// data is for [Read]: the turn, and what kv held before.
type Fixed struct {
	Name, Version string
	// Vendor is also the name of the [Key] that signs it. Without one it is unsigned.
	Vendor string
	// Topics are keys of [Topics], by default its name.
	Topics []string
	To     []string
	Needs  abi.Needs
	// Config is a JSON Schema for its settings.
	Config json.RawMessage
	// Calls are made first, and their replies come before kv's.
	Calls []Call
	// Traps makes every turn fail, after those.
	Traps bool
}

// Says is the plugin's reply.
func (f Fixed) Says() string { return strings.TrimSpace(f.Name + " " + f.Version) }

// Wasm assembles the plugin.
func (f Fixed) Wasm() []byte {
	if f.Topics == nil {
		f.Topics = []string{f.Name}
	}
	var scope abi.Scope
	for _, topic := range f.Topics {
		scope.Topics = append(scope.Topics, abi.Topic{Topic: topic, Description: topic, Examples: Topics[topic]})
	}
	table := abi.Transfers{Otherwise: abi.TargetRouter, Done: "The user has an answer."}
	for _, role := range f.To {
		table.Transfers = append(table.Transfers, abi.Transfer{When: role, To: role})
	}

	var data strings.Builder
	end := 0
	// text puts bytes in memory, and returns the instructions that push their place and size.
	text := func(bytes string) string {
		fmt.Fprintf(&data, `(data (i32.const %d) "`, end)
		for _, b := range []byte(bytes) {
			fmt.Fprintf(&data, `\%02x`, b)
		}
		data.WriteString(`")`)
		end += len(bytes)
		return fmt.Sprintf("(i32.const %d) (i32.const %d)", end-len(bytes), len(bytes))
	}
	encoded := func(value any) string {
		bytes, _ := json.Marshal(value)
		return string(bytes)
	}
	says := encoded(f.Says())
	var imports, calls string
	for i, call := range f.Calls {
		imports += fmt.Sprintf(`(import "baton_v1" %q (func $call%d (param i32 i32) (result i32)))`, call.Import, i)
		calls += fmt.Sprintf(`(call $take (call $call%d %s)) (call $add %s)`, i, text(encoded(call.Request)), text(","))
	}
	if f.Traps {
		calls += "(unreachable)"
	}
	return wat.MustAssemble(imports + `
		(import "baton_v1" "read" (func $read (param i32)))
		(import "baton_v1" "write" (func $write (param i32 i32)))
		(import "baton_v1" "kv" (func $kv (param i32 i32) (result i32)))
		(memory (export "memory") 2)
		(global $end (mut i32) (i32.const 32768))
		(func $grow (param i32) (global.set $end (i32.add (global.get $end) (local.get 0))))
		(func $add (param i32 i32) (memory.copy (global.get $end) (local.get 0) (local.get 1)) (call $grow (local.get 1)))
		(func $take (param i32) (call $read (global.get $end)) (call $grow (local.get 0)))
		(func (export "baton_describe") (param i32) (call $write ` + text(encoded(abi.Identity{
		Name: f.Name, Version: f.Version, Vendor: f.Vendor, Description: "About " + f.Name, Needs: f.Needs, Config: f.Config,
	})) + `))
		(func (export "baton_scope") (param i32) (call $write ` + text(encoded(scope)) + `))
		(func (export "baton_transfers") (param i32) (call $write ` + text(encoded(table)) + `))
		(func (export "baton_handle") (param i32)
			(call $add ` + text(`{"kind":"reply","text":`+says+`,"state":`+says+`,"data":{"Turn":`) + `)
			(call $take (local.get 0))
			(call $add ` + text(`,"Replies":[`) + `)` + calls + `
			(call $take (call $kv ` + text(`{"op":"get","key":"k"}`) + `))
			(call $add ` + text(`]}}`) + `)
			(drop (call $kv ` + text(`{"op":"set","key":"k","value":`+says+`}`) + `))
			(call $write (i32.const 32768) (i32.sub (global.get $end) (i32.const 32768))))` + data.String())
}

// Write saves the plugin in dir, with its signature, and returns its path. An empty file name is
// made from the plugin's name, vendor and version.
func (f Fixed) Write(tb testing.TB, dir, file string) string {
	tb.Helper()
	path, wasm := filepath.Join(dir, cmp.Or(file, f.Name+"-"+f.Vendor+"-"+f.Version+".wasm")), f.Wasm()
	must.OK(tb, os.MkdirAll(dir, 0o755))
	must.OK(tb, os.WriteFile(path, wasm, 0o644))
	if f.Vendor == "" {
		must.OK(tb, os.RemoveAll(signing.Path(path)))
	} else {
		must.OK(tb, signing.WriteFile(path, signing.Sign(Key(f.Vendor), wasm)))
	}
	return path
}

// Key is a vendor's signing key, made from its name.
func Key(vendor string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(vendor))
	return ed25519.NewKeyFromSeed(seed[:])
}

// PublicKey is the public half of [Key].
func PublicKey(vendor string) ed25519.PublicKey { return Key(vendor).Public().(ed25519.PublicKey) }

// OpenFolder opens a host that serves its plugins folder and its installed agents, as a real one does.
func OpenFolder(tb testing.TB, options app.Options) *Host {
	tb.Helper()
	runtime, err := sandbox.Open(sandbox.Options{})
	must.OK(tb, err)
	tb.Cleanup(func() { must.OK(tb, runtime.Close()) })
	options.Runtime = runtime
	return OpenPlugins(tb, options)
}
