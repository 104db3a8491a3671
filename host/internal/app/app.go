// Package app opens the parts of a host, hands each what it uses, and runs their background jobs.
// The commands, the server and the public host package all start at [Open].
package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/slots"
	"github.com/baton/baton/host/internal/app/labels"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/outbound/webhook"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/host/internal/turn/budget"
	"github.com/baton/baton/host/internal/turn/hostcall"
	"github.com/baton/baton/host/internal/turn/mask"
	"github.com/baton/baton/sandbox"
)

// Loading is the message under which a plugin that starts to load is logged.
const Loading = "loading"

// Options says how to open a host. Only Config is required.
type Options struct {
	Config *config.Config
	Log    *slog.Logger
	Getenv func(string) string
	// Progress is told of each plugin as it starts to load.
	Progress func(path string)

	// The rest replace parts that the host would open. It closes none of them.

	// Entries, unless nil, replace the plugins folder and the installed agents.
	Entries            []roster.Entry
	Runtime            *sandbox.Runtime
	Model, RouterModel model.Completer
	HTTP               hostcall.Requester
	// Tools gets the calls of every server that has no command or URL under `mcp`.
	Tools hostcall.ToolCaller

	// labels replaces the stored labels.
	labels func(context.Context) ([]roster.Label, error)
}

// App holds the open parts, none of which changes once it is open, or knows of the App. It is safe for
// concurrent use. Whoever opens it closes it.
type App struct {
	Config  *config.Config
	Log     *slog.Logger
	Store   *store.Store
	Runtime *sandbox.Runtime
	Agents  *loader.Loader
	Turns   *turn.Runner
	Labels  *labels.Book

	options Options
	meter   *budget.Meter
	webhook *webhook.Sender
	servers *mcp.Servers
	closers []func() error

	// open ends when closing is called.
	open     context.Context
	closing  func()
	jobs     sync.WaitGroup
	tookTurn atomic.Bool
}

// Open loads the agents and readies the host for turns. Call [App.StayUp] too, in a host that does.
func Open(ctx context.Context, options Options) (_ *App, err error) {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	cfg := options.Config
	a := &App{Config: cfg, Log: options.Log, Runtime: options.Runtime, options: options}
	a.open, a.closing = context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		if err != nil {
			_ = a.Close()
		}
	}()

	if a.Runtime == nil {
		if a.Runtime, err = OpenRuntime(cfg, options.Getenv); err != nil {
			return nil, err
		}
		a.closers = append(a.closers, a.Runtime.Close)
	}
	if a.Store, err = OpenStore(ctx, cfg); err != nil {
		return nil, err
	}
	a.meter = &budget.Meter{Store: a.Store}
	a.closers = append(a.closers, a.Store.Close)
	a.onClose(func() {
		if err := a.meter.Flush(context.WithoutCancel(ctx)); err != nil {
			a.Log.Warn("some model calls stay in usage at their estimates", "error", err)
		}
	})
	if cfg.Webhook.URL != "" {
		if a.webhook, err = webhook.New(a.Store, cfg.Webhook, options.Getenv, a.Log); err != nil {
			return nil, config.Mistake(err)
		}
	}
	secret, err := a.userSecret(ctx)
	if err != nil {
		return nil, err
	}
	masks, err := mask.New(cfg.Mask)
	if err != nil {
		return nil, config.Mistake(err)
	}
	services, calls := a.openServices(), slots.New(slots.Options{Memory: int64(cfg.Memory), Calls: a.Runtime.MaxCalls()})
	if a.Labels = (&labels.Book{Config: cfg, Store: a.Store, Masks: masks}); options.labels == nil {
		options.labels = a.Labels.Lessons
	}
	a.Agents, err = loader.Open(ctx, loader.Options{
		Config: cfg, Log: a.Log, Getenv: options.Getenv, Store: a.Store, Runtime: a.Runtime, Slots: calls, Labels: options.labels,
		Progress: options.Progress, Entries: options.Entries, Model: options.Model, RouterModel: options.RouterModel,
	})
	if err != nil {
		return nil, err
	}
	a.onClose(a.Agents.Close)
	a.Labels.Agents = a.Agents
	a.Turns = turn.NewRunner(turn.Options{Config: cfg, Services: services, Agents: a.Agents, Secret: secret, Masks: masks, Slots: calls})
	a.Turns.Subscribe(a.afterTurn)
	return a, nil
}

// afterTurn tells the other parts of what a turn has stored for them.
func (a *App) afterTurn(ctx context.Context, stored turn.Stored) {
	a.tookTurn.Store(true)
	if stored.Notified {
		a.webhook.Wake()
	}
	a.judgeTrials(ctx, stored.Usage)
	if stored.Demoted {
		if err := a.Agents.Refresh(ctx); err != nil {
			a.Log.WarnContext(ctx, "a demotion is stored, but this host has not taken it up yet", "error", err)
		}
	}
}

func (a *App) openServices() *hostcall.Services {
	services := &hostcall.Services{Config: a.Config, Store: a.Store, Meter: a.meter, HTTP: a.options.HTTP, Log: a.Log, Getenv: a.options.Getenv}
	if services.HTTP == nil {
		client := egress.New(egress.Options{})
		services.HTTP = client
		a.onClose(client.Close)
	}
	a.servers = mcp.New(a.Config.MCP, a.options.Getenv, a.Log)
	a.closers = append(a.closers, a.servers.Close)
	services.Tools = tools{configured: a.Config.MCP, servers: a.servers, supplied: a.options.Tools}
	return services
}

// userSecret returns the key behind the user ids that guests see, and makes it the first time.
func (a *App) userSecret(ctx context.Context) ([]byte, error) {
	return a.Store.UpdateSetting(ctx, "user_id_key", func(key []byte) ([]byte, []trail.Event) {
		if key == nil {
			key = []byte(rand.Text())
		}
		return key, nil
	})
}

func (a *App) onClose(closer func()) {
	a.closers = append(a.closers, func() error { closer(); return nil })
}

// Close ends the background jobs, refuses new turns, waits for those in flight, and frees everything.
func (a *App) Close() (err error) {
	a.stop()
	for _, closer := range slices.Backward(a.closers) {
		err = errors.Join(err, closer())
	}
	a.closers = nil
	return err
}
