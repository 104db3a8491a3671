// Package host runs Baton inside a Go program: [Open] a host, give it each user message with
// [Host.Turn], and Close it.
//
// It is the same host as the baton command's, and reads the same baton.yaml. Whoever holds a Host is
// its operator, and reaches every conversation and approval.
package host

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"sync/atomic"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/server"
)

// Options says where a host finds its agents. The zero value reads ./baton.yaml if there is one,
// loads ./plugins, and keeps its data in ./.baton.
type Options struct {
	// Config is the path of a baton.yaml. Plugins, Data and Engine override its keys of those names.
	Config, Plugins, Data, Engine string
	// Log gets warnings, such as a refused plugin, and the agents' logs. Nil is slog's default.
	Log *slog.Logger

	// YAML is the content of a baton.yaml, in place of any file. Its paths start at the working folder.
	YAML string
	// Model replaces the configured models, for the router and for each agent that is granted one.
	Model Model
	// Tools serves the tools of each server that is declared as `mcp: {NAME: {in_process: true}}`.
	Tools Tools
	// ShortLived is for a program that takes a few turns and exits. Its host does nothing in the background:
	// it reloads, signs and prunes nothing. It settles lapsed approvals before its first Turn or Approvals.
	ShortLived bool
}

// Host runs agents. It is safe for concurrent use, and takes up changes to its agents by itself.
type Host struct {
	app       *app.App
	close     func() error
	unsettled atomic.Bool
}

// Open loads the agents and opens the store. A plugin that is refused is logged, and the others
// serve. A mistake in the configuration is [ErrInvalid]. ctx bounds the opening alone. The caller closes
// the host.
func Open(ctx context.Context, options Options) (*Host, error) {
	cfg, err := config.Load(config.Flags{
		Config: options.Config, Plugins: options.Plugins, Data: options.Data, Engine: options.Engine,
		YAML: options.YAML,
	}, os.Getenv)
	if err != nil {
		return nil, named(config.Mistake(err))
	}
	log := cmp.Or(options.Log, slog.Default())
	parts := app.Options{Config: cfg, Log: log, Progress: func(path string) { log.Debug(app.Loading, "file", path) }}
	if options.Model != nil {
		parts.Model = suppliedModel{options.Model, log}
		parts.RouterModel = parts.Model
	}
	if options.Tools != nil {
		parts.Tools = suppliedTools{options.Tools, log}
	}
	opened, err := app.Open(ctx, parts)
	if err != nil {
		return nil, named(err)
	}
	h := &Host{app: opened, close: sync.OnceValue(opened.Shutdown)}
	if h.unsettled.Store(options.ShortLived); !options.ShortLived {
		opened.StayUp()
	}
	return h, nil
}

// Close refuses new turns and decisions, waits for those in flight, makes one attempt at what is waiting
// for the webhook, and frees the host.
func (h *Host) Close() error { return h.close() }

// Agent describes an agent. As JSON it is what `baton agents --json` prints.
type Agent = roster.Summary

// Agents lists the agents that are serving, by name. Their lists and grants are the host's: do not change them.
func (h *Host) Agents() []Agent { return h.app.Agents.Roster().Summaries() }

// HandlerOptions adjust [Host.Handler]. With the zero value each caller needs an API key, which
// `baton keys add` makes.
type HandlerOptions struct {
	// Keyless serves every caller as the operator until the first key has been made, as `baton serve` does
	// on loopback. It answers only as localhost or one of server.hosts, and never through a proxy. Anyone
	// can send such a name, so put the handler on loopback, or behind your own authentication.
	Keyless bool
}

// Handler returns what `baton serve` serves: the HTTP API, OpenAI's protocol, A2A and the console. The
// console works only at the root. The APIs work under http.StripPrefix too, with the prefix in
// server.public_url for A2A's card. The address, TLS, tracing and the timeout for reading are your
// server's. Each handler counts its own rate limits, so make one.
func (h *Host) Handler(options HandlerOptions) (http.Handler, error) {
	handler, err := server.New(h.app, server.Options{Keyless: options.Keyless})
	if err != nil {
		return nil, named(err)
	}
	return handler, nil
}
