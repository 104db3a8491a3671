package baton

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/guest"
)

const rehearsalTurn = `{"id":"t","message":"a\nb","history":[{"role":"user","text":"a"}],"can":["kv"],
"envelope":{"version":1,"inputs":{},"claims":[{"confidence":0.5,"checked_at":"2026-01-01T00:00:00Z"}]},
"targets":{"a":{"accepts":{}}},"context":{"a":1},"state":{"a":["b",1.5]}}`

// warm does, before the host takes its snapshot, the work that Go otherwise leaves to first use.
func warm(types []any) {
	own := []any{
		abi.Envelope{}, abi.Result{}, abi.Rejection{}, abi.Acceptance{}, abi.Error{}, abi.LogRequest{},
		[]abi.ToolCall{}, abi.HTTPRequest{}, abi.HTTPReply{},
		abi.ToolRequest{}, abi.ToolReply{}, abi.DelegateRequest{}, abi.DelegateReply{},
		abi.AttachmentRequest{}, abi.AttachmentReply{},
		map[string]json.RawMessage{}, "", 0, 0.0, false, []string{},
	}
	guest.Warm(slices.Concat(types, own))
	rehearsal := Agent{Handle: func(t *Turn) Outcome {
		var state any
		_ = t.Remember(&state)
		return Transfer("a", NewEnvelope(fmt.Sprintf("%s %d", t.Message, 1)).Observed("a", "b"))
	}}
	var none guest.Host
	rehearsal.answer([]byte(rehearsalTurn), none)
}
