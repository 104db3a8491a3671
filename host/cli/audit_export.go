package cli

import (
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/prose"
)

func (a *application) auditExportCommand() *cobra.Command {
	var options audit.ExportOptions
	var output string
	command := &cobra.Command{
		Use:   "export [CONVERSATION...]",
		Short: "Write a signed bundle that verifies and replays with no database",
		Long: `Write conversations, the changes to agents and grants, and the modules that ran, as one signed zip
file. With no conversation or agent named, it has the whole trail. It holds what users wrote, and a
later erasure does not reach it.`,
		Example: "  baton audit export c1 c2 --output case.zip\n  baton audit export --agent billing --output billing.zip",
		RunE: func(command *cobra.Command, args []string) error {
			options.Conversations = append(options.Conversations, args...)
			return a.withTrail(command.Context(), func(cfg *config.Config, stored *store.Store) (err error) {
				if options.Key, err = audit.SigningKey(cfg); err == nil {
					options.Verify, err = audit.Configured(cfg)
				}
				if err != nil {
					return usageError{err}
				}
				err = a.writeOutput(output, func(w io.Writer) error { return audit.Export(command.Context(), w, stored, options) })
				if err != nil || output == "-" {
					return hintAtConversations(err, "--output names the file to write")
				}
				return a.printExported(output)
			})
		},
	}
	command.Flags().StringArrayVar(&options.Conversations, "conversation", nil, "add this conversation, as an argument does; may be repeated")
	command.Flags().StringVar(&options.Agent, "agent", "", "add every conversation in which this agent took part")
	command.Flags().StringVarP(&output, "output", "o", "baton-bundle.zip", "the `file` to write, or - for stdout")
	return command
}

func (a *application) printExported(path string) error {
	return withBundle(path, func(bundle *audit.Bundle) error {
		conversations := len(bundle.Conversations())
		return a.report(map[string]any{"file": path, "conversations": conversations}, func() {
			a.printf("Wrote %s, with %s. Check it anywhere with `baton audit verify --bundle %[1]s`.\n", path, prose.Count(conversations, "conversation"))
		})
	})
}

func (a *application) auditPruneCommand() *cobra.Command {
	var rewrite bool
	command := &cobra.Command{
		Use:   "prune",
		Short: "Apply audit.retention, and drop the modules that nothing needs",
		Long: `Erase the conversations that have been idle for longer than audit.retention, and drop stored modules
that are not served, installed or named by the trail, a day after they were first found so.
"baton serve" does this by itself.`,
		Example: "  baton audit prune",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withTrail(command.Context(), func(cfg *config.Config, stored *store.Store) error {
				pruned, err := app.Prune(command.Context(), cfg, stored, time.Now())
				if err == nil && rewrite {
					err = stored.Rewrite(command.Context())
				}
				if err != nil {
					return err
				}
				return a.report(pruned, func() {
					a.printf("Erased %s, and dropped %s.\n", prose.Count(pruned.Conversations, "conversation"), prose.Count(pruned.Modules, "module"))
				})
			})
		},
	}
	command.Flags().BoolVar(&rewrite, "rewrite", false, "also go through all of the tables' files for erased bytes; on PostgreSQL, turns wait meanwhile")
	return command
}
