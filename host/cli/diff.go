package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/audit/report"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/devkit/promptagent"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/sandbox"
)

func init() { register(forReviewers, (*application).diffCommand) }

type difference struct {
	report.Difference
	PromptDiff []string `json:"prompt_diff,omitempty"`
}

func (a *application) diffCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what an upgrade changes in rights, scope, transfers, prompt and source",
		Long: `Compare two plugins' declarations, imports, signers and prompts. Each is a file or a reference. Exits 1
if rights, scope or targets widen, it becomes a guard, or the signer changes. To compare what they do,
use "baton replay --with".

For plugins in TypeScript and Python, it also compares the runtimes, the dependencies and the source that they
say they were built from. Every file that differs is named. The lines of lock files, and of the copy of the
SDK under sdk/, are shown only with --all or --json.`,
		Example: "  baton diff plugins/billing.wasm billing-2.wasm\n  baton diff registry.example.com/acme/billing:1.2.0 registry.example.com/acme/billing:1.3.0",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withRuntime(func(cfg *config.Config, runtime *sandbox.Runtime) error {
				var plugins [2]report.Subject
				for i, source := range args {
					plugin, err := a.loadSigned(command.Context(), cfg, runtime, source)
					if err != nil {
						// Status 1 is kept for an upgrade that widens.
						return usageError{err}
					}
					defer plugin.Module.Close()
					plugins[i] = plugin
				}
				prompts := promptagent.Compare(plugins[0].Wasm, plugins[1].Wasm)
				d := difference{report.Diff(plugins[0], plugins[1], a.marketToRead(command.Context(), cfg)), prompts.Lines}
				d.Changes = append(d.Changes, prompts.Changes...)
				err := a.report(d, func() { a.printDifference(d, all) })
				if err == nil && (d.Widens || d.SignerChanged) {
					return errReported
				}
				return err
			})
		},
	}
	command.Flags().BoolVar(&all, "all", false, "show the changed lines of lock files and of the SDK too")
	return command
}

func (a *application) printDifference(d difference, all bool) {
	name := func(r report.Release) string { return strings.TrimSpace(r.Name + " " + terminal.Clip(r.Version, 40)) }
	a.printf("%s (%.19s) -> %s (%.19s)\n", name(d.Old), d.Old.Digest, name(d.New), d.New.Digest)
	if d.SignerChanged {
		a.fieldf("! signer", "changes from %s to %s", d.Old.Signature, d.New.Signature)
	}
	for _, change := range d.Changes {
		a.fieldf(map[bool]string{true: "! ", false: "  "}[change.Widens]+change.Area, "%s", change.Words)
	}
	for _, host := range d.NewHosts {
		a.fieldf("  data", "has a URL that it does not declare, at %s", host)
	}
	a.printVerbatim("Its prompt and tools change:", d.PromptDiff)
	a.printSourceDiff(d.SourceDiff, all)
	if d.SourceDiff != nil && len(d.SourceDiff) == 0 && d.Old.Digest != d.New.Digest {
		a.printf("The source that they carry is the same, though the modules differ.\n")
	}
	if d.Downgrade {
		a.printf("This is a downgrade.\n")
	}
	switch {
	case d.Widens || d.SignerChanged:
		a.printf("The lines marked ! need the operator's consent.\n")
	case d.Old.Digest == d.New.Digest:
		a.printf("The modules are the same.\n")
	default:
		a.printf("Nothing widens. `baton replay --with` shows whether it behaves as before.\n")
	}
}
