package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/audit/replay"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/sandbox"
)

func init() { register(forReviewers, (*application).replayCommand) }

func (a *application) replayCommand() *cobra.Command {
	var options replay.Options
	var bundle, with string
	memory := config.Size(replay.DefaultMaxMemory)
	command := &cobra.Command{
		Use:   "replay [CONVERSATION...]",
		Short: "Run recorded calls again, and compare requests, answers and fuel",
		Long: `Run each guest call of a conversation again, with every reply, clock reading and random byte taken
from the record: no model or network is reached, and nothing is stored. --engine may name either
engine. A bundle is replayed whole unless conversations are named. With --json, each conversation is a
line. Exits 1 if a call departs from the record, or could not be compared.

With --with, another module runs in one agent's place. Its requests and answers are compared as JSON
values; its log and its fuel are not.`,
		Example: "  baton replay c1\n  baton replay --bundle case.zip --engine wasmtime\n  baton replay c1 --with billing-2.wasm",
		RunE: func(command *cobra.Command, ids []string) error {
			ctx := command.Context()
			if len(ids) == 0 && bundle == "" {
				return usagef("name a conversation, or a bundle with --bundle; `baton conversations list` lists them")
			}
			return a.withRuntime(func(cfg *config.Config, runtime *sandbox.Runtime) error {
				options.Runtime, options.MaxMemory = runtime, int64(memory)
				if with != "" {
					plugin, err := loadPlugin(ctx, cfg, runtime, with)
					if err != nil {
						return err
					}
					_ = plugin.Module.Close()
					options.With, options.Agent = plugin.Wasm, cmp.Or(options.Agent, plugin.Name)
				}
				return a.withSource(ctx, bundle, func(source audit.Source) error { return a.replayAll(ctx, source, ids, options) })
			})
		},
	}
	flags := command.Flags()
	flags.StringVar(&with, "with", "", "run this .wasm `file` in place of the agent of its name, or of --agent")
	flags.StringVar(&options.Agent, "agent", "", "replay only this agent's calls")
	flags.DurationVar(&options.Timeout, "timeout", replay.DefaultTimeout, "the longest that one call may take")
	flags.TextVar(&memory, "max-memory", memory, "the largest memory limit that a record may ask for, as a `size`")
	bundleFlag(command, &bundle)
	return command
}

func (a *application) replayAll(ctx context.Context, source audit.Source, ids []string, options replay.Options) error {
	if bundle, ok := source.(*audit.Bundle); ok && len(ids) == 0 {
		ids = bundle.Conversations()
	}
	player := replay.NewPlayer(source, options)
	defer player.Close()
	calls, unlike := 0, 0
	for _, id := range ids {
		a.status("replaying " + id)
		result, err := player.Conversation(ctx, id)
		a.status("")
		if err == nil {
			err = a.report(result, func() { a.printReplay(result, options.With != nil) })
		}
		if err != nil {
			return hintAtConversations(err, "--bundle names an exported file")
		}
		calls, unlike = calls+result.Calls, unlike+result.Calls-result.Identical
	}
	switch {
	case calls == 0 && options.Agent != "":
		return usagef("there is no call of %s to replay; name the agent with --agent", options.Agent)
	case calls == 0:
		return usagef("there is no call to replay: no agent ran, or the content was erased")
	case len(ids) > 1 && !a.json:
		a.printf("In all: %d of %s identical, in %s.\n", calls-unlike, prose.Count(calls, "call"), prose.Count(len(ids), "conversation"))
	}
	if unlike > 0 {
		return errReported
	}
	return nil
}

func (a *application) printReplay(r *replay.Report, otherVersion bool) {
	details := []string{prose.Count(r.Turns, "turn"), prose.Count(r.HostCalls, "host call"), fmt.Sprint(r.Fuel, " fuel")}
	if otherVersion {
		details[2] += fmt.Sprint(" against ", r.RecordedFuel)
	}
	if r.Failed > 0 {
		details = append(details, fmt.Sprint(r.Failed, " failed as recorded"))
	}
	if r.Erased > 0 {
		details = append(details, prose.Count(r.Erased, "erased event"))
	}
	a.printf("%s: %d of %s identical on %s (%s)\n", terminal.Clip(r.Conversation, 200), r.Identical, prose.Count(r.Calls, "call"), r.Engine, strings.Join(details, ", "))
	if r.Remote > 0 {
		a.printf("No remote agent ran again: in %s, the host's side was replayed on the recorded replies.\n", prose.Count(r.Remote, "call"))
	}
	place := func(p replay.Place) string {
		return terminal.Clip(fmt.Sprintf("turn %d, event %d, %.40s %s", p.Turn, p.Seq, p.Agent, p.Export), 160)
	}
	for i, d := range r.Departures {
		where := d.In
		if d.Request > 0 {
			where += fmt.Sprint(" ", d.Request)
		}
		if d.Field != "" {
			where += ", at " + terminal.Clip(d.Field, 160)
		}
		a.printf("%s at %s, in its %s:\n", map[bool]string{true: "First departs", false: "Also departs"}[i == 0], place(d.Place), where)
		a.fieldf("recorded", "%s", d.Recorded)
		a.fieldf("replayed", "%s", d.Replayed)
	}
	for _, skip := range r.Skips {
		a.printf("Not compared at %s: %s\n", place(skip.Place), terminal.Clip(skip.Reason, 400))
	}
}
