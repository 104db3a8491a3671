package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/devkit/scaffold"
	"github.com/baton/baton/host/internal/devkit/toolchain"
)

func init() { register(forVendors, (*application).newCommand) }

func (a *application) newCommand() *cobra.Command {
	var lang string
	command := &cobra.Command{
		Use:   "new NAME",
		Short: "Start a plugin project in the folder NAME",
		Long: "Start a plugin project in the folder NAME: a declaration, a handler, tests, a README and a copy of the SDK.\n" +
			"A prompt agent is one YAML file, and needs no compiler.",
		Example: "  baton new orders --lang go\n  baton new concierge --lang prompt",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			language, err := toolchain.ParseLanguage(lang)
			if err == nil {
				err = scaffold.New(args[0], language)
			}
			if err != nil {
				return usageError{err}
			}
			return a.report(map[string]any{"dir": args[0], "language": language}, func() {
				a.printf("Created %s (%s). Next:\n\n  cd %[1]s\n  baton build\n  baton test .\n  baton dev\n", args[0], language)
			})
		},
	}
	command.Flags().StringVar(&lang, "lang", string(toolchain.Go), "`language`: go, rust, assemblyscript or prompt")
	return command
}
