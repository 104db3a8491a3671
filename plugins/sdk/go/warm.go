package baton

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/guest"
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
			_, _ = json.Marshal(reflect.New(reflect.TypeOf(value)).Interface())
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
}

// growStack makes the stack deep enough for an ordinary call, which then need not copy it.
//
//go:noinline
func growStack(i int) byte {
	var frame [24 << 10]byte
	frame[i] = 1
	return frame[len(frame)-1-i]
}
