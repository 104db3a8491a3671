package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/config"
)

func init() { register(forOperators, (*application).initCommand) }

func (a *application) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a commented baton.yaml, and an empty plugins folder",
		Long: `Write a baton.yaml that explains the usual settings, and make the plugins folder beside it. The file
sets strict, and changes no other default until you edit it. An existing one is left alone.`,
		Example: "  baton init\n  baton init --config /etc/baton/baton.yaml",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			path := cmp.Or(a.flags.Config, a.getenv("BATON_CONFIG"), config.FileName)
			if err := config.WriteStarter(path); err != nil {
				return usageError{err}
			}
			return a.report(map[string]string{"config": path}, func() {
				a.printf("Wrote %s. Next, trust a vendor with `baton trust add`, and `baton install` its plugin.\n", path)
			})
		},
	}
}
