// Package baton is the Go SDK for Baton plugins. Describe an [Agent], and pass it to [Serve] from
// an init function:
//
//	func init() { baton.Serve(agent) }
//	func main() {}
//
// Build with GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared, or with "baton build". Test with
// plain "go test" and the batontest package.
//
// Every call starts from the memory that initialisation left, so do slow set-up in package
// variables, and keep what must outlast a call with [Turn.Remember] or [Turn.Set]. For the same
// reason math/rand repeats itself from call to call; crypto/rand does not.
//
// A module imports only the capabilities whose methods it calls. Nothing here may be used from
// several goroutines at once.
package baton

import (
	"fmt"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/guest"
	"github.com/baton/baton/plugins/sdk/go/internal/wire"
)

// Agent is a plugin: who it is, where its job ends, and how it answers.
//
// Job, Accept and Guard come from packages of their own because Go exports functions package by
// package: a module has the exports only of those that it uses.
type Agent struct {
	// Identity needs a Name.
	Identity abi.Identity
	// Job, made by declare.Job, is the agent's scope and transfer table. Without one, the host
	// routes each of the agent's turns.
	Job guest.Job
	// Accept, made by accept.Func, checks envelopes. Without it, the host's checks stand in.
	Accept guest.Accept
	// Guard, made by guard.Func, lets an operator place the agent as a guard too.
	Guard guest.Guard
	// Handle answers one turn. A panic fails the turn, and puts its stack in the agent's log.
	Handle func(*Turn) Outcome
	// Warm holds a value of each type that Handle reads or writes as JSON, such as its state and
	// its config. They are prepared once, at initialisation, and not again in every call.
	Warm []any
}

// Serve makes a the module's agent. Call it once, from an init function: main never runs.
// Outside WebAssembly it only checks a.
func Serve(a Agent) {
	if a.Handle == nil {
		panic("baton: the agent has no Handle function")
	}
	guest.Serve(a.exports())
	if guest.InWasm {
		warm(a.Warm)
	}
}

func init() {
	guest.ExportsOf = func(agent any) guest.Exports { return agent.(Agent).exports() }
}

func (a Agent) exports() guest.Exports {
	return guest.Exports{Identity: guest.Declaration(a.Identity), Job: a.Job, Accept: a.Accept, Guard: a.Guard, Handle: a.answer}
}

func (a Agent) answer(input []byte, host guest.Host) []byte {
	t := &Turn{host: host}
	var outcome Outcome
	if err := wire.DecodeTurn(input, &t.Turn); err != nil {
		outcome = Fail(fmt.Errorf("read the turn: %w", err))
	} else {
		outcome = t.withState(t.noted.addTo(a.Handle(t)))
	}
	return wire.EncodeOutcome(&outcome)
}
