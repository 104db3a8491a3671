// Package guest is the SDK's side of the ABI: real imports and exports in WebAssembly, and a
// function in their place everywhere else.
package guest

import (
	"encoding/json"
	"fmt"
)

// Exports holds what stands behind a module's exports. Declarations are encoded beforehand.
type Exports struct {
	Identity []byte
	Job      Job
	Accept   Accept
	Guard    Guard
	Handle   func(turn []byte, host Host) (outcome []byte)
}

// Job is an encoded scope and transfer table, or nothing.
type Job struct{ scope, transfers []byte }

// NewJob is for the declare package, which has the exports that go with a Job.
func NewJob(scope, transfers any) Job { return Job{Declaration(scope), Declaration(transfers)} }

// Declared returns the answers of baton_scope and baton_transfers.
func Declared(j Job) (scope, transfers []byte) { return j.scope, j.transfers }

// Accept answers baton_accept, or is nothing.
type Accept struct{ answer func(envelope []byte) []byte }

// NewAccept is for the accept package, which has the export that goes with an Accept.
func NewAccept(answer func(envelope []byte) []byte) Accept { return Accept{answer} }

// Acceptor returns the function behind baton_accept, or nil.
func Acceptor(a Accept) func(envelope []byte) []byte { return a.answer }

// Guard answers baton_guard, or is nothing.
type Guard struct {
	answer func(input []byte, host Host) []byte
}

// NewGuard is for the guard package, which has the export that goes with a Guard.
func NewGuard(answer func(input []byte, host Host) []byte) Guard { return Guard{answer} }

// Checker returns the function behind baton_guard, or nil.
func Checker(g Guard) func(input []byte, host Host) []byte { return g.answer }

// ExportsOf returns the exports of a baton.Agent. It lets batontest reach them without their
// being public. It is nil unless package baton is linked.
var ExportsOf func(agent any) Exports

// Declaration encodes part of a declaration. It panics if a schema in it is not JSON, which stops
// the plugin's tests and its loading alike.
func Declaration(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("baton: a schema in the agent's %T is not valid JSON: %v", v, err))
	}
	return data
}
