package roster

import (
	"context"
	"encoding/json"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/remote"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

// A Handler is an agent's code. It reads and answers JSON, and the host checks every answer, whatever
// kind of agent gave it. The error is a *sandbox.Failure if the agent is at fault.
type Handler func(context.Context, Call) (Answer, error)

// Call is one call of a Handler.
type Call struct {
	Input []byte
	// World serves the agent's host calls, its clock and its randomness.
	World  sandbox.World
	Share  sandbox.Share
	Limits config.Limits
}

// Answer is what a Handler gave, also beside a failure.
type Answer struct {
	sandbox.Result
	// Sandbox says how a module ran, so that a replay can run it alike. It is zero for other agents.
	Sandbox record.Sandbox
}

// handlerOf is the Handler that takes a plugin's turns, or nil if it takes none.
func handlerOf(plugin *registry.Plugin) Handler {
	if plugin.Remote == nil {
		return exported(plugin.Module, abi.ExportHandle)
	}
	return func(ctx context.Context, call Call) (Answer, error) {
		result, err := remote.Call(ctx, plugin.Remote, sandbox.Call{Input: call.Input, World: call.World, Timeout: call.Limits.Timeout})
		return Answer{Result: result}, err
	}
}

// exported is the Handler that runs one export of a module, or nil if there is no such export.
func exported(module *sandbox.Module, export string) Handler {
	if module == nil || !module.Has(export) {
		return nil
	}
	return func(ctx context.Context, call Call) (Answer, error) {
		how := record.Sandbox{
			Engine: module.Engine(), Rewriter: sandbox.RewriterVersion, Memory: int64(call.Limits.Memory), FuelLimit: sandbox.FuelFor(call.Limits.CPU),
		}
		result, err := module.Call(ctx, sandbox.Call{
			Export: export, Input: call.Input, World: call.World, Share: call.Share, Timeout: call.Limits.Timeout, Fuel: how.FuelLimit,
		})
		return Answer{Result: result, Sandbox: how}, err
	}
}

// Func is the Handler of an agent that is written in Go, and runs unsandboxed in the host. Input is
// abi.Turn, or abi.Envelope for [Entry.Accept].
func Func[Input any](answer func(Input) any) Handler {
	return func(_ context.Context, call Call) (Answer, error) {
		var input Input
		if err := json.Unmarshal(call.Input, &input); err != nil {
			return Answer{}, err
		}
		encoded, err := json.Marshal(answer(input))
		return Answer{Result: sandbox.Result{Answer: encoded, Answered: true}}, err
	}
}
