package cli

import (
	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/devkit/scaffold"
	"github.com/baton/baton/host/internal/devkit/toolchain"
)

func init() { register(forVendors, (*application).newCommand) }

func (a *application) newCommand() *cobra.Command {
	var lang string
	var guard bool
	command := &cobra.Command{
		Use:   "new NAME",
		Short: "Start a plugin project in the folder NAME",
		Long: "Start a plugin project in the folder NAME: a declaration, a handler, tests, a README and a copy of the SDK.\n" +
			"An agent or a guard that is made from a prompt is one YAML file, and needs no compiler.",
		Example: "  baton new orders --lang go\n  baton new concierge --lang prompt\n  baton new no-secrets --guard",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			kind := scaffold.Agent
			if guard {
				kind = scaffold.Guard
			}
			language, err := toolchain.ParseLanguage(lang)
			if err == nil {
				err = scaffold.New(args[0], kind, language)
			}
			if err != nil {
				return usageError{err}
			}
			return a.report(map[string]any{"dir": args[0], "kind": kind, "language": language}, func() {
				a.printf("Created %s (%s). Next:\n\n  cd %[1]s\n  baton build\n  baton test .\n  baton dev\n", args[0], language)
			})
		},
	}
	command.Flags().StringVar(&lang, "lang", string(toolchain.Go), "`language`: go, typescript, python, rust, assemblyscript or prompt")
	command.Flags().BoolVar(&guard, "guard", false, "start a guard, which judges what passes, in place of an agent")
	return command
}
