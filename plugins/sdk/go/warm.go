package baton

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/guest"
	"github.com/baton/baton/plugins/sdk/go/internal/wire"
)

const rehearsalTurn = `{"id":"t","message":"a\nb","history":[{"role":"user","text":"a"}],"can":["kv"],
"envelope":{"version":1,"inputs":{},"claims":[{"confidence":0.5,"checked_at":"2026-01-01T00:00:00Z"}]},
"targets":{"a":{"accepts":{}}},"context":{"a":1},"state":{"a":["b",1.5]}}`

// warm does, before the host takes its snapshot, the work that Go otherwise leaves to first use.
// Whatever is not in the snapshot is repeated by every call.
func warm(types []any) {
	own := []any{
		abi.Envelope{}, abi.Result{}, abi.Rejection{}, abi.Acceptance{}, abi.Error{}, abi.LogRequest{},
		[]abi.ToolCall{}, abi.HTTPRequest{}, abi.HTTPReply{},
		abi.ToolRequest{}, abi.ToolReply{}, abi.DelegateRequest{}, abi.DelegateReply{},
		map[string]json.RawMessage{}, "", 0, 0.0, false, []string{},
	}
	for _, value := range slices.Concat(types, own) {
		if value != nil {
			// Encoding fills the cache of fields that decoding uses too, for every nested type.
			_, _ = json.Marshal(value)
			pointer := reflect.New(reflect.TypeOf(value)).Interface()
			_, _ = json.Marshal(pointer)
			_, _ = wire.Marshal(pointer)
		}
	}
	growStack(0)
	rehearsal := Agent{Handle: func(t *Turn) Outcome {
		var state any
		_ = t.Remember(&state)
		return Transfer("a", NewEnvelope(fmt.Sprintf("%s %d", t.Message, 1)).Observed("a", "b"))
	}}
	var none guest.Host
	rehearsal.answer([]byte(rehearsalTurn), none)
	openSpans()
}

// Allocations go here so that they reach the heap.
var (
	plain    []byte
	pointers []*byte
)

// openSpans leaves the allocator with a nearly empty span for each small size, with pointers and
// without. Starting a span costs as much as a dozen allocations.
func openSpans() {
	const spanSize, word = 8192, 8
	// The first object of a span is at its start, or just after a header.
	opens := func(p unsafe.Pointer) bool { return uintptr(p)%spanSize <= word }
	for size := 16; size <= 4096; size = cap(plain) + word {
		for range spanSize / size {
			if plain = slices.Grow([]byte(nil), size); opens(unsafe.Pointer(unsafe.SliceData(plain))) {
				break
			}
		}
	}
	for count := 1; count*word <= 1536; count = cap(pointers) + 1 {
		for range spanSize / word / count {
			if pointers = slices.Grow([]*byte(nil), count); opens(unsafe.Pointer(unsafe.SliceData(pointers))) {
				break
			}
		}
	}
}

// growStack makes the stack deep enough for an ordinary call, which then need not copy it.
//
//go:noinline
func growStack(i int) byte {
	var frame [24 << 10]byte
	frame[i] = 1
	return frame[len(frame)-1-i]
}
