// Package app assembles a running host from its configuration: the store, the sandbox, the agents
// and the turn runner. The commands, the server and the public host package all start at [Open].
package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/outbound/webhook"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/host/internal/turn/hostcall"
	"github.com/baton/baton/sandbox"
)

// Options says how to open a host. Only Config is required.
type Options struct {
	Config *config.Config
	Log    *slog.Logger
	Getenv func(string) string
	// Progress is told of each plugin as it starts to load.
	Progress func(path string)
	// Finished sees every stored turn.
	Finished func(*record.Turn, []store.Usage)

	// The rest stand in for the world, in conformance checks and tests. The host closes none of them.

	// Entries, unless nil, replace the plugins folder and the installed agents.
	Entries []roster.Entry
	Runtime *sandbox.Runtime
	Model   model.Completer
	HTTP    hostcall.Requester
	Tools   hostcall.ToolCaller
}

// Host is safe for concurrent use. Whoever opens it closes it.
type Host struct {
	Config  *config.Config
	Log     *slog.Logger
	Store   *store.Store
	Runtime *sandbox.Runtime
	Turns   *turn.Runner

	options Options
	webhook *webhook.Sender
	closers []func() error

	// reloading guards the library and the model clients, and lets one reload run at a time.
	reloading sync.Mutex
	library   library
	models    map[modelKey]*model.Client

	// consulting orders reads of the marketplace, so that an older one never replaces a newer.
	consulting sync.Mutex

	current  sync.RWMutex
	serving  *edition
	market   *store.Market
	retiring sync.WaitGroup
}

// Open loads the agents and readies the host for turns. A plugin that is refused is logged and
// listed in the roster; the others serve. Call [Host.Maintain] too, in a host that stays up.
func Open(ctx context.Context, options Options) (_ *Host, err error) {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	cfg := options.Config
	h := &Host{Config: cfg, Log: options.Log, Runtime: options.Runtime, options: options}
	defer func() {
		if err != nil {
			_ = h.Close()
		}
	}()

	if h.Runtime == nil {
		if h.Runtime, err = OpenRuntime(cfg, options.Getenv); err != nil {
			return nil, err
		}
		h.closers = append(h.closers, h.Runtime.Close)
	}
	if h.Store, err = OpenStore(ctx, cfg); err != nil {
		return nil, err
	}
	h.closers = append(h.closers, h.Store.Close)
	if cfg.Webhook.URL != "" {
		if h.webhook, err = webhook.New(h.Store, cfg.Webhook, options.Getenv, h.Log); err != nil {
			return nil, misconfigured(err)
		}
	}
	secret, err := h.userSecret(ctx)
	if err != nil {
		return nil, err
	}
	h.Turns = turn.NewRunner(turn.Options{
		Config: cfg, Services: h.openServices(), Rosters: h, Engine: h.Runtime.Engine(), Secret: secret,
		Announce: func() { h.webhook.Wake() }, Finished: options.Finished,
	})
	return h, h.Reload(ctx)
}

// OpenStore opens the configured store alone, for a command that runs no agent.
func OpenStore(ctx context.Context, cfg *config.Config) (*store.Store, error) {
	return store.Open(ctx, store.Options{Dir: cfg.Data, URL: cfg.Database})
}

// OpenRuntime opens the configured engine alone, for a command that needs no store.
func OpenRuntime(cfg *config.Config, getenv func(string) string) (*sandbox.Runtime, error) {
	runtime, err := sandbox.Open(sandbox.Options{Engine: cfg.Engine, CacheDir: filepath.Join(CacheDir(cfg, getenv), "compiled")})
	return runtime, misconfigured(err)
}

// CacheDir is where compiled code is kept. It is native code, so it belongs with the user rather
// than in a data folder that may have come from someone else.
func CacheDir(cfg *config.Config, getenv func(string) string) string {
	if dir := getenv("BATON_CACHE"); dir != "" {
		return dir
	}
	if users, err := os.UserCacheDir(); err == nil {
		if dir := filepath.Join(users, "baton"); os.MkdirAll(dir, 0o700) == nil {
			return dir
		}
	}
	return filepath.Join(cfg.Data, "cache")
}

func (h *Host) openServices() *hostcall.Services {
	services := &hostcall.Services{Store: h.Store, HTTP: h.options.HTTP, Tools: h.options.Tools, Log: h.Log, Getenv: h.options.Getenv}
	if services.HTTP == nil {
		client := egress.New(egress.Options{})
		services.HTTP, h.closers = client, append(h.closers, func() error { client.Close(); return nil })
	}
	if services.Tools == nil {
		servers := mcp.New(h.Config.MCP, h.options.Getenv, h.Log)
		services.Tools, h.closers = servers, append(h.closers, servers.Close)
	}
	return services
}

// userSecret returns the key behind the user ids that guests see, and makes it the first time.
func (h *Host) userSecret(ctx context.Context) ([]byte, error) {
	return h.Store.UpdateSetting(ctx, "user_id_key", func(key []byte) ([]byte, []trail.Event) {
		if key == nil {
			key = []byte(rand.Text())
		}
		return key, nil
	})
}

// Close waits for the turns in flight, and frees everything. No turn may start after it.
func (h *Host) Close() error {
	h.reloading.Lock()
	h.swap(nil)
	h.reloading.Unlock()
	h.retiring.Wait()

	var err error
	for i := len(h.closers) - 1; i >= 0; i-- {
		err = errors.Join(err, h.closers[i]())
	}
	h.closers = nil
	return err
}

// ConfigError is a fault that the operator mends in the configuration or the flags.
type ConfigError struct{ error }

func (e ConfigError) Unwrap() error { return e.error }

func misconfigured(err error) error {
	if err == nil {
		return nil
	}
	return ConfigError{err}
}
