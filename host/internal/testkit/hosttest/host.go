// Package hosttest gives tests a real host whose agents are roles played by the puppet: as Go code, or
// as a Wasm guest where a test needs the sandbox.
package hosttest

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/audit/replay"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
)

// Host is an open host, which closes when its test ends.
type Host struct {
	*app.App
	tb testing.TB
}

// Open opens a host on a new database, with a baton.yaml and the puppet in each role.
func Open(tb testing.TB, yaml string, agents ...Agent) *Host {
	tb.Helper()
	return OpenWith(tb, app.Options{Config: Config(tb, yaml)}, agents...)
}

// OpenWasm is Open with every agent in the sandbox.
func OpenWasm(tb testing.TB, yaml string, agents ...Agent) *Host {
	tb.Helper()
	return Open(tb, yaml, Wasm(agents...)...)
}

// Config reads a baton.yaml as if it were in an empty folder.
func Config(tb testing.TB, yaml string) *config.Config {
	tb.Helper()
	cfg, err := config.Parse([]byte(yaml), tb.TempDir(), func(string) string { return "" })
	must.OK(tb, err)
	return cfg
}

// OpenWith is Open with options. To open the same database again, pass the first host's Config.
func OpenWith(tb testing.TB, options app.Options, agents ...Agent) *Host {
	tb.Helper()
	cfg := *options.Config
	cfg.Agents = map[string]config.Agent{}
	maps.Copy(cfg.Agents, options.Config.Agents)
	options.Config, options.Entries = &cfg, []roster.Entry{}
	options.Runtime = Runtime(tb, cfg.Engine)
	for _, agent := range agents {
		options.Entries = append(options.Entries, agent.entry(tb, cfg.Engine))
		settings := cfg.Agents[agent.Name]
		settings.Config = Object{"rules": agent.Rules}
		cfg.Agents[agent.Name] = settings
	}
	return OpenPlugins(tb, options)
}

// OpenPlugins opens a host with no puppet, on the plugins that options name.
func OpenPlugins(tb testing.TB, options app.Options) *Host {
	tb.Helper()
	placeDatabase(tb, options.Config)
	opened, err := app.Open(tb.Context(), options)
	must.OK(tb, err)
	tb.Cleanup(func() { must.OK(tb, opened.Close()) })
	return &Host{App: opened, tb: tb}
}

// Backend is the host as a protocol's handler sees it.
func (h *Host) Backend() wire.Backend {
	return wire.Backend{Config: h.Config, Log: h.Log, Store: h.Store, Turns: h.Turns, Agents: h.Agents.For}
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
	must.OK(h.tb, err)
	return result
}

// Events returns the events of those kinds, or of all kinds, in the whole trail.
func (h *Host) Events(kinds ...string) []trail.Event {
	h.tb.Helper()
	var all []trail.Event
	for event, err := range h.Store.Select(h.tb.Context(), store.EventFilter{Kinds: kinds}) {
		must.OK(h.tb, err)
		all = append(all, event)
	}
	return all
}

// Handled returns the turns, without their history, that an agent's handler was called with.
func (h *Host) Handled(agent string) []abi.Turn {
	h.tb.Helper()
	var turns []abi.Turn
	for _, event := range h.Events(record.KindCall) {
		if call := Payload[record.Call](h.tb, event); event.Agent == agent && call.Export == abi.ExportHandle {
			var given abi.Turn
			must.OK(h.tb, json.Unmarshal(call.Input, &given))
			turns = append(turns, given)
		}
	}
	return turns
}

// MustReplay fails the test unless the conversation's trail verifies, and each of its calls replays on every engine.
func (h *Host) MustReplay(conversation string) {
	h.tb.Helper()
	_, err := h.Store.VerifyChain(h.tb.Context(), conversation, func(trail.Event) {})
	must.OK(h.tb, err)
	for _, engine := range sandbox.Engines() {
		report, err := replay.Conversation(h.tb.Context(), h.Store, conversation, replay.Options{Runtime: Runtime(h.tb, engine)})
		if must.OK(h.tb, err); !report.OK || report.Calls == 0 {
			h.tb.Fatalf("%s does not replay on %s: %+v", conversation, engine, report)
		}
	}
}

// Payload decodes an event's payload.
func Payload[T any](tb testing.TB, event trail.Event) (payload T) {
	tb.Helper()
	must.OK(tb, json.Unmarshal(event.Payload, &payload))
	return payload
}
