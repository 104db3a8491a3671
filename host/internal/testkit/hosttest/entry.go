package hosttest

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/outbound/remote"
	"github.com/baton/baton/host/internal/testkit/hosttest/puppet"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

// These are opened once for each engine in a test process, and never closed.
var runtimes, puppets sync.Map

func once[T any](tb testing.TB, cache *sync.Map, engine string, open func() (T, error)) T {
	get, _ := cache.LoadOrStore(engine, sync.OnceValues(open))
	value, err := get.(func() (T, error))()
	must.OK(tb, err)
	return value
}

// Runtime returns the process's runtime for an engine.
func Runtime(tb testing.TB, engine string) *sandbox.Runtime {
	return once(tb, &runtimes, engine, func() (*sandbox.Runtime, error) {
		return sandbox.Open(sandbox.Options{Engine: engine, CacheDir: guesttest.CacheDir(tb)})
	})
}

// Puppet returns the Wasm guest, loaded on that runtime.
func Puppet(tb testing.TB, engine string) *registry.Plugin {
	return once(tb, &puppets, engine, func() (*registry.Plugin, error) {
		wasm := guesttest.Go(tb, "github.com/baton/baton/host/internal/testkit/hosttest/puppet/guest")
		return registry.Load(context.Background(), Runtime(tb, engine), "puppet.wasm", wasm, registry.Options{})
	})
}

// Wasm returns the agents as Wasm guests.
func Wasm(agents ...Agent) []Agent {
	agents = slices.Clone(agents)
	for i := range agents {
		agents[i].Wasm = true
	}
	return agents
}

func (a Agent) entry(tb testing.TB, engine string) roster.Entry {
	if a.Card != nil {
		return roster.FromPlugin(must.Get(remote.Read(must.Get(remote.Canonical(a.Card)))))
	}
	entry := roster.Entry{Handle: native(puppet.Handle), Accept: native(puppet.Accept), Guard: native(puppet.Guard)}
	entry.Digest = registry.Digest([]byte(a.Name))
	if a.Wasm || slices.ContainsFunc(a.Rules, Rule.needsSandbox) {
		entry = roster.FromPlugin(Puppet(tb, engine))
	}
	entry.Origin.Signer, entry.Digest = a.Vendor, cmp.Or(a.Digest, entry.Digest)
	if a.Examples == nil {
		a.Examples = Topics[a.Name]
	}
	entry.Name, entry.Version, entry.Valid, entry.Faults = a.Name, "1.0.0", !a.Routed, nil
	entry.Identity = abi.Identity{Name: a.Name, Version: entry.Version, Description: "About " + a.Name, Needs: a.Needs}
	entry.Scope = abi.Scope{Topics: []abi.Topic{{Topic: a.Name, Description: a.Name, Examples: a.Examples}}}
	if entry.Transfers = (abi.Transfers{}); !a.Routed {
		entry.Transfers = abi.Transfers{Otherwise: abi.TargetRouter, Done: "The user has an answer."}
		for _, role := range a.To {
			entry.Transfers.Transfers = append(entry.Transfers.Transfers, abi.Transfer{When: role, To: role})
		}
	}
	if a.Accepts != "" {
		var err error
		entry.Scope.Accepts = json.RawMessage(a.Accepts)
		entry.Accepts, err = validate.CompileSchema(entry.Scope.Accepts)
		must.OK(tb, err)
	}
	if a.NoAccept {
		entry.Accept = nil
	}
	if a.Guard {
		entry.Handle, entry.Accept = nil, nil
	} else {
		entry.Guard = nil
	}
	if entry.Plugin != nil { // A reviewer's report reads the module's own declaration.
		plugin := *entry.Plugin
		plugin.Name, plugin.Identity, plugin.Scope, plugin.Transfers = a.Name, entry.Identity, entry.Scope, entry.Transfers
		entry.Plugin = &plugin
	}
	return entry
}

func (r Rule) needsSandbox() bool {
	return slices.Contains([]string{"panic", "spin", "sleep", "sense"}, r.Act)
}

// native runs the puppet as Go code. It fails where the sandbox would have stopped it.
func native(play func([]byte, puppet.HostCall) []byte) roster.Handler {
	return func(ctx context.Context, call roster.Call) (roster.Answer, error) {
		var stopped error
		answer := play(call.Input, func(name string, request []byte) (reply []byte) {
			if stopped == nil {
				reply, stopped = call.World.HostCall(ctx, name, request)
			}
			return reply
		})
		switch {
		case ctx.Err() != nil:
			return roster.Answer{}, &sandbox.Failure{Kind: sandbox.KindTimeout, Message: ctx.Err().Error()}
		case stopped != nil:
			return roster.Answer{}, &sandbox.Failure{Kind: sandbox.KindTrap, Message: stopped.Error()}
		}
		return roster.Answer{Result: sandbox.Result{Answer: answer, Answered: answer != nil}}, nil
	}
}
