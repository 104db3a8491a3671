package simulation

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox/wat"
)

var names = []string{"weather", "recipes", "flights", "music"}

// plugin is a guest that tells its model all that it has read, and does what the model answers. So the checks see
// what reached the guest itself, and need not believe the trail.
type plugin struct {
	name, vendor string
	// epoch counts the vendors that had the name before.
	epoch, version int
}

// secret is what the plugin keeps in its state, its kv and its replies, and no other may read.
func (p plugin) secret() string { return fmt.Sprintf("kept-%s-%d", p.name, p.epoch) }

// The first byte of a model's answer, which the rest is the request or the outcome for.
const (
	doAnswer = iota
	doTool
	doKV
	doDelegate
	doEmit
	doTrap
)

// spell writes bytes as two letters each, which no mask and no JSON encoder changes.
func spell(bytes []byte) string {
	letters := []byte{'@'}
	for _, b := range bytes {
		letters = append(letters, 'a'+b>>4, 'a'+b&15)
	}
	return string(letters)
}

func unspell(letters string) string {
	var bytes []byte
	for i := 1; i+1 < len(letters); i += 2 {
		bytes = append(bytes, (letters[i]-'a')<<4|(letters[i+1]-'a'))
	}
	return string(bytes)
}

func (p plugin) wasm() []byte {
	var data strings.Builder
	end := 0
	text := func(bytes string) string {
		fmt.Fprintf(&data, `(data (i32.const %d) "%s")`, end, strings.ReplaceAll(bytes, `"`, `\"`))
		end += len(bytes)
		return fmt.Sprintf("(i32.const %d) (i32.const %d)", end-len(bytes), len(bytes))
	}
	declare := func(export string, document any) string {
		return fmt.Sprintf(`(func (export %q) (param i32) (call $write %s))`, export, text(string(must.Get(json.Marshal(document)))))
	}
	needs := abi.Needs{Model: true, KV: true, Tools: []string{readTool, noteTool, payTool, refundTool}}
	table := abi.Transfers{Otherwise: abi.TargetRouter, Done: "The user has an answer.", Transfers: []abi.Transfer{{When: "a person", To: abi.TargetHuman}}}
	for _, other := range names {
		if other != p.name {
			needs.Delegate = append(needs.Delegate, other)
			table.Transfers = append(table.Transfers, abi.Transfer{When: other, To: other})
		}
	}
	var imports, dispatch string
	for i, name := range []string{abi.ImportTool, abi.ImportKV, abi.ImportDelegate, abi.ImportEmit} {
		imports += fmt.Sprintf(`(import "baton_v1" %q (func $%[1]s (param i32 i32) (result i32)))`, name)
		dispatch += fmt.Sprintf(`(if (i32.eq (local.get $do) (i32.const %d))
			(then (call $take (call $%s (i32.const 16385) (local.get $size))) (br $next)))`, doTool+i, name)
	}
	// The model's answer is decoded at 16 KiB, what is read goes to 64 KiB, and the request grows from 256 KiB.
	return wat.MustAssemble(imports + `
		(import "baton_v1" "model" (func $model (param i32 i32) (result i32)))
		(import "baton_v1" "read" (func $read (param i32)))
		(import "baton_v1" "write" (func $write (param i32 i32)))
		(memory (export "memory") 12)
		(global $end (mut i32) (i32.const 262144))
		(func $put (param i32 i32) (result i32)
			(memory.copy (global.get $end) (local.get 0) (local.get 1))
			(i32.add (global.get $end) (local.get 1)))
		(func $letter (param i32)
			(i32.store8 (global.get $end) (i32.add (i32.const 97) (local.get 0)))
			(global.set $end (i32.add (global.get $end) (i32.const 1))))
		(func $spell (param $at i32) (param $left i32)
			(loop $byte
				(call $letter (i32.shr_u (i32.load8_u (local.get $at)) (i32.const 4)))
				(call $letter (i32.and (i32.load8_u (local.get $at)) (i32.const 15)))
				(local.set $at (i32.add (local.get $at) (i32.const 1)))
				(br_if $byte (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
			(call $letter (i32.const 0)) (call $letter (i32.const 10)))
		(func $take (param i32) (call $read (i32.const 65536)) (call $spell (i32.const 65536) (local.get 0)))
		(func $nibble (param i32) (result i32) (i32.sub (i32.load8_u (local.get 0)) (i32.const 97)))
		(func $ask (result i32) (local $at i32) (local $left i32) (local $size i32)
			(local.set $left (call $model (i32.const 262144) (i32.sub (call $put ` + text(`"}]}`) + `) (i32.const 262144))))
			(call $read (local.tee $at (i32.const 65536)))
			(loop $seek
				(if (i32.eqz (local.tee $left (i32.sub (local.get $left) (i32.const 1)))) (then (unreachable)))
				(br_if $seek (i32.ne (i32.load8_u (local.tee $at (i32.add (local.get $at) (i32.const 1)))) (i32.const 64))))
			(loop $byte
				(i32.store8 offset=16384 (local.get $size) (i32.or
					(i32.shl (call $nibble (i32.add (local.get $at) (i32.const 1))) (i32.const 4))
					(call $nibble (local.tee $at (i32.add (local.get $at) (i32.const 2))))))
				(local.set $size (i32.add (local.get $size) (i32.const 1)))
				(br_if $byte (i32.ne (i32.load8_u offset=1 (local.get $at)) (i32.const 34))))
			(i32.sub (local.get $size) (i32.const 1)))
		(func (export "baton_handle") (param $input i32) (local $do i32) (local $size i32)
			(global.set $end (call $put ` + text(`{"messages":[{"role":"user","content":"@`) + `))
			(call $spell ` + text(p.secret()) + `)
			(call $take (local.get $input))
			(loop $next
				(local.set $size (call $ask))
				(local.set $do (i32.load8_u (i32.const 16384)))` + dispatch + `)
			(if (local.get $do) (then (unreachable)))
			(call $write (i32.const 16385) (local.get $size)))` +
		declare("baton_describe", abi.Identity{Name: p.name, Version: fmt.Sprintf("1.%d.0", p.version), Vendor: p.vendor, Description: "About " + p.name, Needs: needs}) +
		declare("baton_scope", abi.Scope{Topics: []abi.Topic{{Topic: p.name, Description: p.name, Examples: hosttest.Topics[p.name]}}}) +
		declare("baton_transfers", table) + data.String())
}
