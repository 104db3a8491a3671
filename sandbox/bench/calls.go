package main

import (
	"context"
	"fmt"
	"time"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"

	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/bench/guest/work"
	"github.com/baton/baton/sandbox/wat"
)

func sandboxed(engine string, m *sandbox.Module, export string) *way {
	return &way{name: engine, call: func(input []byte) []byte {
		return must(m.Call(context.Background(), sandbox.Call{Export: export, Input: input, Timeout: time.Minute})).Answer
	}}
}

func extismWays(binary []byte) (fresh, reused *way) {
	ctx := context.Background()
	manifest := extism.Manifest{Wasm: []extism.Wasm{extism.WasmData{Data: binary}}, Timeout: 60_000}
	compiled := must(extism.NewCompiledPlugin(ctx, manifest, extism.PluginConfig{EnableWasi: true}, nil))
	instance := func() *extism.Plugin {
		return must(compiled.Instance(ctx, extism.PluginInstanceConfig{ModuleConfig: wazero.NewModuleConfig()}))
	}
	call := func(plugin *extism.Plugin, input []byte) []byte {
		_, output, err := plugin.CallWithContext(ctx, "handle", input)
		return must(output, err)
	}
	kept := instance()
	return &way{name: "Extism, new instance", call: func(input []byte) []byte {
			plugin := instance()
			defer plugin.Close(ctx)
			return call(plugin, input)
		}},
		&way{name: "Extism, reused (not clean)", call: func(input []byte) []byte { return call(kept, input) }}
}

func (b *bench) calls() {
	ctx := context.Background()
	binary := b.guest("baton")
	fresh, reused := extismWays(b.guest("extism"))
	var ours, long, loops []*way
	for _, engine := range sandbox.Engines() {
		r := must(sandbox.Open(sandbox.Options{Engine: engine}))
		defer r.Close()
		m := must(r.Load(ctx, binary, sandbox.Limits{}))
		ours, long = append(ours, sandboxed(engine, m, "handle")), append(long, sandboxed(engine, m, "repeat"))
		loops = append(loops, sandboxed(engine, must(r.Load(ctx, checksum, sandbox.Limits{})), "repeat"))
	}

	for _, test := range []struct {
		size       int
		overNew    float64
		overReused float64
	}{{1_000, 70, 3}, {10_000, 3, 3}} {
		input := work.Turn(test.size)
		race(input, work.Reply(input), append([]*way{fresh, reused}, ours...)...)
		fmt.Printf("\nA call to a Go guest with %d bytes of JSON, time-outs on; medians, and ratios of CPU time\n", len(input))
		for _, w := range []*way{fresh, reused} {
			fmt.Printf("  %-28s%s\n", w.name, w)
		}
		for _, w := range ours {
			fmt.Printf("  %-28s%s  %.1f× new%s, %.1f× reused%s\n", "Baton, "+w.name+", clean", w,
				ratio(fresh, w), b.verdict(w.name, fmt.Sprint(test.overNew, "×"), ratio(fresh, w) >= test.overNew),
				ratio(reused, w), b.verdict(w.name, fmt.Sprint(test.overReused, "×"), ratio(reused, w) >= test.overReused))
		}
	}

	fmt.Println("\nMetering: a long call in the sandbox, beside the original module on the bare engine with no limits")
	b.metering("Go guest, JSON", binary, long)
	b.metering("tight loop", checksum, loops)
}

func (b *bench) metering(name string, binary []byte, metered []*way) {
	input := work.Turn(1_000)
	for _, w := range metered {
		bare := &way{name: "bare " + w.name, call: bareEngines[w.name](binary, "repeat")}
		race(input, bare.call(input), bare, w)
		cost := 100 * (ratio(w, bare) - 1)
		fmt.Printf("  %-16s%-9s bare %s, metered %s  %+.0f%%%s\n", name, w.name, bare, w,
			cost, b.verdict(w.name, "20%", cost <= 20))
	}
}

// checksum is FNV-1a over its input, 5,000 times. Unlike Go's code, it has no
// jumps that the rewriter can shorten to offset the metering.
var checksum = wat.MustAssemble(`(module
	(import "baton_v1" "read" (func $read (param i32)))
	(import "baton_v1" "write" (func $write (param i32 i32)))
	(memory (export "memory") 1)
	(func (export "repeat") (param $n i32) (local $round i32) (local $i i32) (local $hash i32)
		(call $read (i32.const 0))
		(loop $rounds
			(local.set $i (i32.const 0))
			(loop $bytes
				(local.set $hash (i32.mul (i32.xor (local.get $hash) (i32.load8_u (local.get $i))) (i32.const 16777619)))
				(br_if $bytes (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n))))
			(br_if $rounds (i32.lt_u (local.tee $round (i32.add (local.get $round) (i32.const 1))) (i32.const 5000))))
		(i32.store (i32.const 0) (local.get $hash))
		(call $write (i32.const 0) (i32.const 4))))`)
