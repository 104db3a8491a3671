package sandbox

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/baton/baton/sandbox/internal/wasm"
)

const batonModule = "baton_v1"

// capabilities are the imports that go to World.HostCall.
var capabilities = []string{"log", "emit", "match", "model", "http", "kv", "tool", "delegate", "attachment"}

// A hostFunction is a function that a rewritten module may import.
type hostFunction struct {
	wasm.Import
	fuel  int64
	serve func(*run, arguments) uint32
}

type arguments []uint64

func (a arguments) u32(n int) uint32 { return uint32(a[n]) }

// length is u32, widened so that arithmetic on it cannot overflow.
func (a arguments) length(n int) uint64 { return uint64(uint32(a[n])) }

var hostFunctions = slices.Concat(hookFunctions(), batonFunctions(), wasiFunctions())

func importTypes() []wasm.Import {
	imports := make([]wasm.Import, len(hostFunctions))
	for n, f := range hostFunctions {
		imports[n] = f.Import
	}
	return imports
}

// define spells a signature with i for i32 and I for i64.
func define(module, name, params, results string, serve func(*run, arguments) uint32) hostFunction {
	types := func(letters string) (list []wasm.ValueType) {
		for _, letter := range letters {
			list = append(list, map[rune]wasm.ValueType{'i': wasm.I32, 'I': wasm.I64}[letter])
		}
		return list
	}
	signature := wasm.Signature{Params: types(params), Results: types(results)}
	return hostFunction{wasm.Import{Module: module, Name: name, Signature: signature}, importFuel, serve}
}

func hookFunctions() []hostFunction {
	return []hostFunction{
		{wasm.Hooks[wasm.HookRefuel], 0, (*run).refuel},
		{wasm.Hooks[wasm.HookGrowMemory], importFuel, (*run).growMemory},
		{wasm.Hooks[wasm.HookGrowTable], importFuel, (*run).growTable},
	}
}

func batonFunctions() []hostFunction {
	functions := []hostFunction{
		define(batonModule, "read", "i", "", (*run).read),
		define(batonModule, "write", "ii", "", (*run).write),
	}
	for _, name := range capabilities {
		functions = append(functions, define(batonModule, name, "ii", "i", func(r *run, a arguments) uint32 {
			return r.hostCall(name, a)
		}))
	}
	return functions
}

// growMemory lets growth past the module's own maximum fail as Wasm says it
// does. Growth past the host's limit ends the call, so that the cause is named
// rather than left to whatever the guest's allocator makes of it.
func (r *run) growMemory(a arguments) uint32 {
	const impossible = math.MaxUint32
	region, limit := r.instance.region, r.module.limits.Memory
	size := int64(len(region.Bytes())) + int64(a.u32(0))*wasm.PageSize
	if own := int64(r.module.parsed.Memory.Max) * wasm.PageSize; size > own && own <= limit {
		return impossible
	}
	if size > limit {
		fail(KindOutOfMemory, "the guest asked for %s of memory, and the limit is %s", byteSize(size), byteSize(limit))
	}
	r.memorySize = size
	r.proceed()
	return a.u32(0)
}

func (r *run) growTable(a arguments) uint32 {
	if r.tableEntries += int64(a.u32(0)); r.tableEntries > wasm.MaxTableEntries {
		fail(KindOutOfMemory, "the guest asked for %d table entries, and the limit is %d", r.tableEntries, wasm.MaxTableEntries)
	}
	r.proceed()
	r.charge(int64(a.u32(0)))
	return a.u32(0)
}

func (r *run) read(a arguments) uint32 {
	copy(r.memory(a.u32(0), uint64(len(r.pending))), r.pending)
	return 0
}

func (r *run) write(a arguments) uint32 {
	r.answer, r.answered = append(r.answer[:0], r.message("the answer", a)...), true
	return 0
}

func (r *run) hostCall(name string, a arguments) uint32 {
	request := bytes.Clone(r.message("a request to the host", a))
	r.wait(func(ctx context.Context) (err error) {
		r.pending, err = r.world.HostCall(ctx, name, request)
		return err
	})
	return uint32(len(r.pending))
}

// message returns the bytes that the first two arguments point to.
func (r *run) message(what string, a arguments) []byte {
	message := r.memory(a.u32(0), a.length(1))
	if limit := r.module.limits.Answer; len(message) > limit {
		fail(KindAnswerTooLarge, "%s is %d bytes, and the limit is %s", what, len(message), byteSize(int64(limit)))
	}
	return message
}
