package cli

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/core"
	"github.com/baton/baton/host/internal/roster"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

func init() { register(forReviewers, (*app).inspectCommand) }

func (a *app) inspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "inspect FILE",
		Short:   "Show what a plugin declares, and what is wrong with that",
		Example: "  baton inspect plugins/billing.wasm",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withRuntime(func(cfg *config.Config, runtime *sandbox.Runtime) error {
				plugin, err := loadPlugin(command.Context(), cfg, runtime, args[0])
				if err != nil {
					return err
				}
				defer plugin.Module.Close()
				summary := roster.Summarize(plugin)
				return a.report(summary, func() { a.printSummary(summary) })
			})
		},
	}
}

// loadPlugin loads a file that the user named. The caller closes its module.
func loadPlugin(ctx context.Context, cfg *config.Config, runtime *sandbox.Runtime, path string) (*registry.Plugin, error) {
	plugin, err := registry.LoadFile(ctx, runtime, path, core.LoadOptions(cfg, nil))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usageError{err}
	}
	return plugin, err
}

func (a *app) printSummary(plugin roster.Summary) {
	a.printf("%s %s, %s\n%s\n", plugin.Name, clip(plugin.Version, 40), plugin.Mode, plugin.Digest)
	a.printf("Imports: %s\n", strings.Join(plugin.Imports, ", "))
	for _, topic := range plugin.Scope.Topics {
		a.printf("Topic %s: %s\n", clip(topic.Topic, 40), clip(topic.Description, 100))
	}
	for _, row := range plugin.Transfers.Transfers {
		a.printf("Transfers to %s: %s\n", clip(row.To, 40), clip(row.When, 100))
	}
	a.printFindings("Problems:", plugin.Problems)
	a.printFindings("Warnings:", plugin.Warnings)
}
