// Package guard is for plugins that judge messages, replies, envelopes or calls before they pass.
// Importing it gives a module the export baton_guard.
//
// A plugin that only guards passes a [Plugin] to [Serve], and does not import package baton, which
// would give it baton_handle. An agent that also guards sets its Guard with [Func].
package guard

import (
	"encoding/json"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/guest"
)

// Plugin is a guard that takes no turns.
type Plugin struct {
	// Identity needs a Name.
	Identity abi.Identity
	// Check judges one input. An error or a panic is the guard's failure, which blocks unless the
	// operator has chosen otherwise.
	Check func(*Input) (Answer, error)
	// Warm holds a value of each type that Check reads or writes as JSON, as in a baton.Agent.
	Warm []any
}

// Serve makes p the module's plugin. Call it once, from an init function: main never runs.
// Outside WebAssembly it only checks p.
func Serve(p Plugin) {
	if p.Check == nil {
		panic("baton: the guard has no Check function")
	}
	guest.Serve(guest.Exports{Identity: guest.Declaration(p.Identity), Guard: Func(p.Check)})
	if !guest.InWasm {
		return
	}
	if guest.ExportsOf != nil {
		panic("baton: the module imports package baton, so it exports baton_handle; remove that import, or serve a baton.Agent with a Guard")
	}
	guest.Warm(p.Warm)
}

// Func makes the Guard of a baton.Agent. check is as in a [Plugin].
func Func(check func(*Input) (Answer, error)) guest.Guard {
	if guest.InWasm {
		guest.Warm([]any{
			Answer{}, abi.Error{}, abi.LogRequest{}, abi.HTTPRequest{}, abi.HTTPReply{}, abi.ToolRequest{}, abi.ToolReply{},
			abi.AttachmentRequest{}, abi.AttachmentReply{},
		})
	}
	return guest.NewGuard(func(data []byte, imports guest.Host) []byte {
		var answer Answer
		in, err := read(data, imports)
		if err == nil {
			answer, err = check(in)
		}
		if err != nil {
			answer = Answer{Verdict: abi.VerdictError, Reason: err.Error()}
		}
		encoded, _ := json.Marshal(answer) // Strings always encode.
		return encoded
	})
}

// Answer is a guard's verdict.
type Answer = abi.GuardAnswer

// Allow lets the input pass.
func Allow() Answer { return Answer{Verdict: abi.VerdictAllow} }

// Block stops the input. The operator reads reason, as does the agent whose envelope or call that was.
// The user reads text after a blocked message or reply, or the operator's own words if it is empty.
func Block(reason, text string) Answer {
	return Answer{Verdict: abi.VerdictBlock, Reason: reason, Text: text}
}

// Rewrite passes text in the place of a message or a reply. Anywhere else it is a failure.
func Rewrite(text string) Answer { return Answer{Verdict: abi.VerdictRewrite, Text: text} }
