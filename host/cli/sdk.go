package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/devkit/scaffold"
	"github.com/baton/baton/host/internal/text/prose"
)

func init() { register(forVendors, (*application).sdkCommand) }

func (a *application) sdkCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use:     "sdk [DIR]",
		Short:   "Refresh a project's copy of the SDK from this baton",
		Example: "  baton sdk orders",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			change, err := scaffold.RefreshSDK(projectDir(args), force)
			if err != nil {
				return usageError{err}
			}
			return a.report(change, func() {
				if len(change.Written)+len(change.Removed) == 0 {
					a.printf("The SDK is up to date.\n")
					return
				}
				a.printf("Refreshed the SDK: wrote %s, removed %d.\n", prose.Count(len(change.Written), "file"), len(change.Removed))
			})
		},
	}
	command.Flags().BoolVar(&force, "force", false, "overwrite files of the SDK that were edited")
	return command
}
