// Package conformance checks that a plugin behaves as it declares, and plays its vendor's scripted
// conversations. Call [Check].
//
// The plugin runs in a real host of its own, on a temporary database, with a stand-in behind each of
// its roles. It is granted all that it needs, but its HTTP requests and tool calls go to a script:
// nothing is reached but the configured model.
package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

// Options adjusts a check. The zero value uses the default limits, and no model.
type Options struct {
	// Config lends its model, its limits and the agent's own settings. Its store, roles, webhook and
	// MCP servers are never used.
	Config *config.Config
	// Getenv reads the model's key.
	Getenv func(string) string
	// Name is the agent's name in Config and in the report, if that is not the plugin's own.
	Name string
	// Scripts are the paths of YAML files of scripted conversations.
	Scripts []string
	// Progress is told what is about to be checked.
	Progress func(what string)
}

// ScriptError holds the mistakes in files of scripted conversations, a line each.
type ScriptError struct{ error }

func (e ScriptError) Unwrap() error { return e.error }

// Check runs every check that applies to the plugin, which runtime must have loaded, and which stays
// open. What the plugin does wrong is in the report. An error means that there is none: it is a
// [ScriptError], a mistake in the configuration, ctx's, or the machine's.
func Check(ctx context.Context, runtime *sandbox.Runtime, plugin *registry.Plugin, options Options) (*Report, error) {
	options.Config, options.Name = cmp.Or(options.Config, config.Default()), cmp.Or(options.Name, plugin.Name)
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	s := &subject{Options: options, runtime: runtime, plugin: plugin}
	conversations, err := readScripts(options.Scripts, s)
	if err != nil {
		return nil, ScriptError{err}
	}

	report := &Report{Agent: options.Name, Version: plugin.Version, Digest: plugin.Digest, Checks: []Result{checkDeclaration(plugin)}}
	behaviour, err := s.checkBehaviour(ctx)
	if err != nil {
		return nil, err
	}
	report.Checks = append(report.Checks, behaviour...)
	for _, conversation := range conversations {
		options.Progress(conversation.Name)
		result, err := s.play(ctx, conversation)
		if err != nil {
			return nil, err
		}
		report.Checks = append(report.Checks, result)
	}
	return report, nil
}

// subject is the plugin under test.
type subject struct {
	Options
	runtime *sandbox.Runtime
	plugin  *registry.Plugin
}

func (s *subject) onlyGuards() bool { return s.plugin.Mode == registry.ModeGuard }

// checkBehaviour tries the plugin as an agent, as a guard, or as both.
func (s *subject) checkBehaviour(ctx context.Context) ([]Result, error) {
	st, err := s.openStage(ctx, setting{}, false)
	if refused, ok := errors.AsType[refusal](err); ok {
		return []Result{{
			Name: "behaviour", Status: Skipped, Message: "the plugin cannot run with these settings: " + refused.Error(),
			Fix: fmt.Sprintf("Give what it needs under agents.%s.config in baton.yaml.", s.Name),
		}}, nil
	} else if err != nil {
		return nil, err
	}
	defer st.close()
	var asAgent, asGuard []Result
	if !s.onlyGuards() {
		asAgent, err = st.checkAgent(ctx)
	}
	if err == nil && s.plugin.Module.Has(abi.ExportGuard) {
		asGuard, err = st.checkGuard(ctx)
	}
	return append(asAgent, asGuard...), err
}

// checkAgent sends the plugin its own examples and others, and judges what it does with them.
func (st *stage) checkAgent(ctx context.Context) ([]Result, error) {
	probes, err := st.probeAll(ctx)
	if err != nil {
		return nil, err
	}
	var results []Result
	for _, judge := range []func(*stage, []*probe) Result{judgeScope, judgeTransfers, judgeEnvelopes, judgeForeign, judgeLimits} {
		// A check with no name does not apply.
		if result := judge(st, probes); result.Name != "" {
			results = append(results, result)
		}
	}
	return results, nil
}
