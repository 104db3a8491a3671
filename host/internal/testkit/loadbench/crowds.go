package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/baton/baton/host/internal/testkit/neighbours"
	"github.com/baton/baton/sandbox/wat"
)

// crowd is one kind of plugin, in as many copies as it has clients.
type crowd struct {
	plugin neighbours.Plugin
	// drop, if set, makes a module that is put in the plugins folder as the crowd arrives.
	drop func(seed int) []byte
}

func calling(name, function, request string, times int) neighbours.Plugin {
	return neighbours.Plugin{Name: name, Calls: []neighbours.Call{{Import: function, Request: request, Times: times}}}
}

// polite is a well-behaved plugin, which draws on every pool a little.
func polite(name string) neighbours.Plugin {
	return neighbours.Plugin{Name: name, Frail: true, Work: neighbours.Repeat(200_000, ""), Calls: []neighbours.Call{
		{Import: "tool", Request: `{"name":"desk/quick"}`}, neighbours.AskModel,
	}}
}

func hostileCrowds() []crowd {
	blames := calling("blames", "log", "{}", 1008)
	blames.Answer = neighbours.Transfer
	const divide = "(local.set $n (i32.or (i32.div_u (i32.const -1) (i32.or (local.get $n) (i32.const 1))) (i32.const 1)))"
	return []crowd{
		{plugin: calling("floods", "log", neighbours.Text("message", 1_000_000), 32)},
		{plugin: calling("spends", "model", "{}", 32)},
		{plugin: blames},
		{plugin: neighbours.Plugin{Name: "fills", Work: neighbours.FillMemory + neighbours.Repeat(30_000_000, "")}},
		{plugin: calling("hangs", "tool", `{"name":"desk/hang"}`, 1)},
		{plugin: neighbours.Plugin{Name: "spins", Work: "(loop $l (br $l))"}},
		{plugin: neighbours.Plugin{Name: "divides", Work: "(loop $l " + strings.Repeat(divide, 30) + " (br $l))"}},
		{plugin: polite("compiles"), drop: hardToCompile},
		{plugin: polite("declares"), drop: largeDeclaration},
	}
}

func hardToCompile(seed int) []byte {
	return wat.MustAssemble(fmt.Sprintf(`(type $t (func (param i32))) (table 1 funcref) (memory (export "memory") 1)
		(func (export "baton_handle") (param i32) (drop (i32.const %d)) %s)`, seed, strings.Repeat("local.get 0 local.get 0 call_indirect (type $t) ", 150_000)))
}

func largeDeclaration(seed int) []byte {
	large, random := neighbours.Plugin{Name: "dropped"}, rand.New(rand.NewPCG(1, uint64(seed)))
	for range 5000 {
		var example strings.Builder
		for range 20 {
			fmt.Fprintf(&example, "w%x ", random.IntN(400_000))
		}
		large.Examples = append(large.Examples, example.String())
	}
	return large.Wasm()
}
