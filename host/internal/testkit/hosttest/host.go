// Package hosttest gives tests a real host whose agents are roles played by one Wasm guest, the
// puppet, which is written on the bare ABI.
package hosttest

import (
	"context"
	"encoding/json"
	"sync"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

// Host is an open host, which closes when its test ends.
type Host struct {
	*app.Host
	tb testing.TB
}

// Open opens a host on a new database, with a baton.yaml and the puppet in each role.
func Open(tb testing.TB, yaml string, agents ...Agent) *Host {
	tb.Helper()
	return OpenWith(tb, app.Options{Config: Config(tb, yaml)}, agents...)
}

// Config reads a baton.yaml as if it were in an empty folder.
func Config(tb testing.TB, yaml string) *config.Config {
	tb.Helper()
	cfg, err := config.Parse([]byte(yaml), tb.TempDir(), func(string) string { return "" })
	check(tb, err)
	return cfg
}

// OpenWith is Open with options. To open the same database again, pass the first host's Config.
func OpenWith(tb testing.TB, options app.Options, agents ...Agent) *Host {
	tb.Helper()
	cfg := *options.Config
	cfg.Agents = map[string]config.Agent{}
	for name, settings := range options.Config.Agents {
		cfg.Agents[name] = settings
	}
	options.Config, options.Entries = &cfg, []roster.Entry{}
	var loaded *registry.Plugin
	options.Runtime, loaded = Puppet(tb, cfg.Engine)
	for _, agent := range agents {
		options.Entries = append(options.Entries, agent.entry(tb, *loaded))
		settings := cfg.Agents[agent.Name]
		settings.Config = Object{"rules": agent.Rules}
		cfg.Agents[agent.Name] = settings
	}
	return OpenPlugins(tb, options)
}

// OpenPlugins opens a host with no puppet, on the plugins that options name.
func OpenPlugins(tb testing.TB, options app.Options) *Host {
	tb.Helper()
	opened, err := app.Open(tb.Context(), options)
	check(tb, err)
	tb.Cleanup(func() { check(tb, opened.Close()) })
	return &Host{Host: opened, tb: tb}
}

var compiled = struct {
	sync.Mutex
	runtimes map[string]*sandbox.Runtime
	plugins  map[string]*registry.Plugin
}{runtimes: map[string]*sandbox.Runtime{}, plugins: map[string]*registry.Plugin{}}

// Puppet loads the guest on an engine, once for the whole test process. Nobody closes either result.
func Puppet(tb testing.TB, engine string) (*sandbox.Runtime, *registry.Plugin) {
	compiled.Lock()
	defer compiled.Unlock()
	if compiled.plugins[engine] == nil {
		runtime, err := sandbox.Open(sandbox.Options{Engine: engine, CacheDir: guesttest.CacheDir(tb)})
		check(tb, err)
		wasm := guesttest.Go(tb, "github.com/baton/baton/host/internal/testkit/hosttest/puppet")
		plugin, err := registry.Load(context.Background(), runtime, "puppet.wasm", wasm, registry.Options{})
		check(tb, err)
		compiled.runtimes[engine], compiled.plugins[engine] = runtime, plugin
	}
	return compiled.runtimes[engine], compiled.plugins[engine]
}

func (a Agent) entry(tb testing.TB, plugin registry.Plugin) roster.Entry {
	if a.Examples == nil {
		a.Examples = Topics[a.Name]
	}
	plugin.Name, plugin.Version, plugin.Mode, plugin.Problems = a.Name, "1.0.0", registry.ModeDeclared, nil
	plugin.Identity = abi.Identity{Name: a.Name, Version: plugin.Version, Description: "About " + a.Name, Needs: a.Needs}
	plugin.Scope = abi.Scope{Topics: []abi.Topic{{Topic: a.Name, Description: a.Name, Examples: a.Examples}}}
	plugin.Transfers = abi.Transfers{Otherwise: abi.TargetRouter, Done: "The user has an answer."}
	for _, role := range a.To {
		plugin.Transfers.Transfers = append(plugin.Transfers.Transfers, abi.Transfer{When: role, To: role})
	}
	if a.Accepts != "" {
		var err error
		plugin.Scope.Accepts = json.RawMessage(a.Accepts)
		plugin.Accepts, err = validate.CompileSchema(plugin.Scope.Accepts)
		check(tb, err)
	}
	if a.Routed {
		plugin.Mode, plugin.Transfers = registry.ModeRouted, abi.Transfers{}
	}
	entry := roster.Entry{Name: a.Name, Plugin: &plugin}
	if a.NoAccept {
		entry.Guest = withoutAccept{plugin.Module}
	}
	return entry
}

type withoutAccept struct{ *sandbox.Module }

func (w withoutAccept) Has(export string) bool {
	return export != abi.ExportAccept && w.Module.Has(export)
}

// Say takes a turn in the conversation "c".
func (h *Host) Say(message string) record.Result {
	h.tb.Helper()
	return h.Run(turn.Request{Message: message})
}

// Tell takes a turn in the conversation "c", with a named agent.
func (h *Host) Tell(agent, message string) record.Result {
	h.tb.Helper()
	return h.Run(turn.Request{Agent: agent, Message: message})
}

// Run takes a turn, by default in the conversation "c". An error fails the test.
func (h *Host) Run(request turn.Request) record.Result {
	h.tb.Helper()
	if request.Conversation == "" {
		request.Conversation = "c"
	}
	result, err := h.Turns.Run(h.tb.Context(), request)
	check(h.tb, err)
	return result
}

// Events returns the events of those kinds, or of all kinds, in the whole trail.
func (h *Host) Events(kinds ...string) []trail.Event {
	h.tb.Helper()
	var all []trail.Event
	for filter := (store.EventFilter{Kinds: kinds}); ; {
		page, next, err := h.Store.Events(h.tb.Context(), filter)
		check(h.tb, err)
		if all, filter.Cursor = append(all, page...), next; next == "" {
			return all
		}
	}
}

// Handled returns the turns, without their history, that an agent's handler was called with.
func (h *Host) Handled(agent string) []abi.Turn {
	h.tb.Helper()
	var turns []abi.Turn
	for _, event := range h.Events(record.KindCall) {
		if call := Payload[record.Call](h.tb, event); event.Agent == agent && call.Export == abi.ExportHandle {
			var given abi.Turn
			check(h.tb, json.Unmarshal(call.Input, &given))
			turns = append(turns, given)
		}
	}
	return turns
}

// Payload decodes an event's payload.
func Payload[T any](tb testing.TB, event trail.Event) (payload T) {
	tb.Helper()
	check(tb, json.Unmarshal(event.Payload, &payload))
	return payload
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
