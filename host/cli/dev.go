package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/host/internal/devkit/workbench"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

func init() { register(forVendors, (*application).devCommand) }

const saveInterval = 100 * time.Millisecond

func (a *application) devCommand() *cobra.Command {
	var flags turnFlags
	command := &cobra.Command{
		Use:   "dev [DIR]",
		Short: "Chat with the project in DIR, which is rebuilt on every save",
		Long: "Chat with the project in DIR, which is rebuilt on every save. Routing, envelopes, host calls and the\n" +
			"guest's log are shown as they happen. The plugins folder gives it neighbours, and baton.yaml, which is\n" +
			"read once, its grants. A guard stands at every message, unless baton.yaml places it. Nothing is stored.\n\n" + chatHelp,
		Example: "  baton dev orders\n  baton dev --plugins ../marketplace",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			request, err := flags.request(a.getenv)
			if err != nil {
				return err
			}
			a.useProjectConfig(projectDir(args))
			cfg, err := a.config()
			if err != nil {
				return err
			}
			bench, err := workbench.Open(projectDir(args), *cfg)
			if err != nil {
				return usageError{err}
			}
			defer bench.Close()
			// The builds and the host share an engine, which then holds an interpreter's code once.
			return a.withRuntime(func(_ *config.Config, runtime *sandbox.Runtime) error {
				setup := toolchain.Setup{Log: a.stderr, Cache: app.CacheDir(cfg, a.getenv), Runtime: runtime}
				return (&dev{chat: chat{application: a, request: request, narrate: narrateForVendor}, bench: bench, setup: setup}).start(command.Context())
			})
		},
	}
	flags.add(command)
	return command
}

// dev is a chat whose agent is rebuilt between turns.
type dev struct {
	chat
	bench  *workbench.Bench
	setup  toolchain.Setup
	loader *loader.Loader
}

func (d *dev) start(ctx context.Context) error {
	if err := d.firstBuild(ctx); err != nil {
		return err
	}
	if err := d.placeProject(ctx); err != nil {
		return err
	}
	return d.withHostOn(ctx, d.bench.Config, d.setup.Runtime, func(host *app.App) error {
		agent, err := d.bench.Agent(host.Agents.Roster())
		if err != nil {
			return err
		}
		d.agents, d.loader, d.prepare = assembled{host}, host.Agents, func(ctx context.Context) { d.refresh(ctx) }
		d.announce(agent)
		host.Go(d.watch)
		host.StayUp()
		defer host.Shutdown() //nolint:errcheck // Its store is thrown away.
		return d.loop(ctx)
	})
}

// placeProject lets the vendor see what the plugin does with any message, even one that the router
// finds no home for.
func (d *dev) placeProject(ctx context.Context) error {
	cfg := d.bench.Config
	plugin, err := loadPlugin(ctx, cfg, d.setup.Runtime, d.bench.Output)
	if err != nil {
		return err
	}
	defer plugin.Module.Close()
	if plugin.Mode == registry.ModeGuard {
		return d.bench.PlaceGuard(plugin.Name)
	}
	cfg.Fallback = cmp.Or(cfg.Fallback, plugin.Name)
	return nil
}

// firstBuild waits for a fault to be mended, if there is someone to do that.
func (d *dev) firstBuild(ctx context.Context) error {
	for {
		d.notef("Building…")
		err := d.bench.Build(ctx, d.setup)
		if err == nil || ctx.Err() != nil || !isTerminal(d.stdin) {
			return err
		}
		d.notef("baton: %v\nWaiting for a save.", err)
		if !d.awaitSave(ctx) {
			return ctx.Err()
		}
	}
}

func (d *dev) awaitSave(ctx context.Context) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(saveInterval):
		}
		d.busy.Lock()
		saved := d.bench.Stale()
		d.busy.Unlock()
		if saved {
			return true
		}
	}
}

func (d *dev) watch(ctx context.Context) {
	for d.awaitSave(ctx) {
		d.busy.Lock()
		if d.refresh(ctx) {
			d.prompt()
		}
		d.busy.Unlock()
	}
}

// refresh rebuilds if a source has changed, and reports whether it printed anything.
func (d *dev) refresh(ctx context.Context) bool {
	if !d.bench.Stale() {
		return false
	}
	d.status("building")
	before, _ := d.bench.Agent(d.loader.Roster())
	err := d.bench.Build(ctx, d.setup)
	if err == nil {
		err = d.loader.Reload(ctx)
	}
	var agent *roster.Agent
	if err == nil {
		agent, err = d.bench.Agent(d.loader.Roster())
	}
	switch {
	case ctx.Err() != nil:
		return false
	case err != nil:
		d.notef("baton: %v\nThe conversation goes on with the last build that loaded.", err)
	case before != nil && before.Digest == agent.Digest:
		d.notef("Rebuilt, with no change to the plugin.")
	default:
		d.announce(agent)
	}
	return true
}

func (d *dev) announce(agent *roster.Agent) {
	d.notef("Loaded %s, %s.", strings.TrimSpace(agent.Name+" "+terminal.Clip(agent.Version, 40)), agent.Mode)
	for _, problem := range agent.Problems {
		d.notef("  problem: %s", terminal.Clip(problem.Field+" "+problem.Message, 300))
	}
	for _, guard := range d.bench.Config.Guards {
		if guard.Plugin == agent.Name {
			d.notef("  It guards at %s.", strings.Join(guard.At, ", "))
		}
	}
	if agent.Identity.Needs.Model && !agent.Rights.Model {
		d.notef("  It needs a model; put `agents: {%s: {grants: {model: true}}}` in baton.yaml.", agent.Name)
	}
}

// narrateForVendor shows all that an agent does. Its defects follow the turn, as in any chat.
func narrateForVendor(kind, agent string, payload any) (lines []string) {
	const most = 400
	switch event := payload.(type) {
	case record.Defect, record.Guard:
	case record.HostCall:
		var entry abi.LogRequest
		if event.Import == abi.ImportLog && json.Unmarshal(event.Request, &entry) == nil {
			lines = []string{fmt.Sprintf("%s logs [%s] %s", agent, terminal.Clip(entry.Level, 10), terminal.Clip(entry.Message, most))}
		} else if event.Import != abi.ImportEmit || event.Code != "" {
			lines = []string{fmt.Sprintf("%s calls %s %s → %s", agent, event.Import, terminal.Clip(string(event.Request), most/4), terminal.Clip(string(event.Reply)+event.Ended, most))}
		}
	case record.Call:
		// A panic's own lines are shown with its stack.
		output, _, _ := strings.Cut("\n"+event.Output, "\npanic: ")
		for line := range strings.Lines(strings.TrimSpace(output)) {
			lines = append(lines, fmt.Sprintf("%s prints %s", agent, terminal.Clip(line, most)))
		}
		if event.Export == abi.ExportGuard && event.Answered {
			lines = append(lines, fmt.Sprintf("%s answers %s", agent, terminal.Clip(string(event.Answer), most)))
		}
	default:
		lines = explainEvent(kind, agent, payload)
	}
	for i, line := range lines {
		lines[i] = "  " + line
	}
	return lines
}
