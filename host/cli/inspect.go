package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/audit/report"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/devkit/promptagent"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

func init() { register(forReviewers, (*application).inspectCommand) }

type inspection struct {
	report.Inspection
	// Prompt is nil if the plugin is code.
	Prompt *promptagent.Source `json:"prompt,omitempty"`
}

func (a *application) inspectCommand() *cobra.Command {
	var sourceDir string
	command := &cobra.Command{
		Use:   "inspect FILE|REF|a2a:URL",
		Short: "Show what a plugin declares and can do, and what is wrong with that",
		Long: `Show a plugin's problems, signatures and toolchain, what its imports let it do, its needs against the grants
that it has here, from the configuration or its install, the URLs in its data, its scope and its
transfers. A module that is exactly what "baton build" makes of a prompt has that shown too. Only its
declarations run, in the sandbox. Exits 1 only if the module is refused, or cannot be fetched.

A plugin in TypeScript or Python names its runtime and dependencies, and carries its source. With --source,
that is extracted instead, with the licence texts in DIR/.licences, and a module that has none exits 1.
All of this is the module's own word, which nothing checks against its code.`,
		Example: "  baton inspect plugins/billing.wasm\n  baton inspect registry.example.com/acme/billing:1.2.0\n  baton inspect orders.wasm --source orders",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if sourceDir == "" && command.Flags().Changed("source") {
				return usagef("--source needs the name of a folder")
			}
			return a.withRuntime(func(cfg *config.Config, runtime *sandbox.Runtime) error {
				plugin, err := a.loadSigned(command.Context(), cfg, runtime, args[0])
				if err != nil {
					return err
				}
				defer plugin.Module.Close()
				if sourceDir != "" {
					return a.extractSource(plugin.Plugin, args[0], sourceDir)
				}
				in := inspection{report.Inspect(plugin, cfg, a.marketToRead(command.Context(), cfg)), promptagent.Decompile(plugin.Wasm)}
				return a.report(in, func() { a.printInspection(in) })
			})
		},
	}
	command.Flags().StringVar(&sourceDir, "source", "", "extract the plugin's source into this `DIR`, which must be empty or absent")
	return command
}

// marketToRead returns the stored marketplace, or else an empty one, since a plugin can be read without it.
func (a *application) marketToRead(ctx context.Context, cfg *config.Config) *store.Market {
	market, err := readMarket(ctx, cfg)
	if err != nil {
		a.notef("The trusted keys and the grants agreed to at install are left out, since the store cannot be read: %v", err)
		return new(store.Market)
	}
	return market
}

var modeWords = map[string]string{
	registry.ModeDeclared: "it keeps a conversation until it hands it on",
	registry.ModeRouted:   "the router decides each of its turns",
	registry.ModeGuard:    "it takes no turns, and judges what passes where it is placed",
}

// printInspection puts problems first, since they are what a vendor or an operator comes for.
func (a *application) printInspection(in inspection) {
	a.printf("%s, %s: %s\n", strings.TrimSpace(in.Name+" "+terminal.Clip(in.Version, 40)), in.Mode, modeWords[in.Mode])
	a.printFindings("Problems:", in.Problems)
	a.printFindings("Warnings:", in.Warnings)
	a.printf("\n")
	if in.Description != "" {
		a.fieldf("About", "%s", terminal.Clip(in.Description, 200))
	}
	a.fieldf("Vendor", "%s", cmp.Or(terminal.Clip(in.Vendor, 80), "not stated"))
	a.fieldf("Signer", "%s", in.Signature)
	if in.InstalledAs != "" {
		a.fieldf("Grants", "those of the installed agent %s", in.InstalledAs)
	}
	a.fieldf("Digest", "%s", in.Digest)
	if in.Remote != nil {
		a.fieldf("Card", "%s, for A2A over %s", report.Size(in.Examination.Size), in.Remote.Protocol)
	} else if build := in.Examination.Build; build != nil {
		a.fieldf("Module", "%s, %s", report.Size(in.Examination.Size), market.BuildWords(build))
	} else {
		a.fieldf("Module", "%s, built with %s", report.Size(in.Examination.Size), cmp.Or(in.Examination.Toolchain, "a toolchain that it does not name"))
	}
	if in.Remote != nil {
		a.fieldf("Kind", "%s", in.Remote.Words())
	} else if in.Prompt != nil {
		a.fieldf("Kind", "a prompt: compiling what is shown below gives this very module")
	} else {
		a.fieldf("Kind", "code, so what it tells a model cannot be shown")
	}
	if in.Examination.Guard {
		a.fieldf("Guard", "it can read, block and rewrite whatever an operator places it to judge")
	}

	a.section("Its signatures:", describeSignatures(in.Inspection), "")
	if in.Remote == nil {
		a.section("Its imports let it:", describeImports(in.Examination), "do nothing but answer")
	}
	a.section("It asks to:", describeRights(in.Inspection), "do nothing that needs a grant")
	a.section("URLs in its data, each of which may run on into the next string:", describeURLs(in.Examination), "")
	var topics, transfers []string
	for _, topic := range in.Scope.Topics {
		topics = append(topics, terminal.Clip(topic.Topic, 40)+": "+terminal.Clip(topic.Description, 100))
	}
	for _, row := range in.Transfers.Transfers {
		transfers = append(transfers, "to "+terminal.Clip(row.To, 40)+": "+terminal.Clip(row.When, 100))
	}
	if in.Transfers.Otherwise != "" {
		transfers = append(transfers, "to "+terminal.Clip(in.Transfers.Otherwise, 40)+": anything else")
	}
	a.section("Its scope:", topics, "")
	a.section("It transfers:", transfers, "")
	a.printBuild(in.Examination)
	if in.Prompt != nil {
		a.printf("\n")
		a.printVerbatim("Its prompt and tools:", in.Prompt.Lines())
	}
}

// section prints lines under a heading. With none it prints the line for that, if there is one.
func (a *application) section(heading string, lines []string, none string) {
	if len(lines) == 0 && none == "" {
		return
	}
	if len(lines) == 0 {
		lines = []string{none}
	}
	a.printf("\n%s\n", heading)
	for _, line := range lines {
		a.printf("  %s\n", terminal.Clip(line, 600))
	}
}

func describeSignatures(in report.Inspection) (lines []string) {
	for _, signature := range in.Signatures {
		key := market.SignerWords(signature.Signer, signature.SignerName, true)
		if signature.Revoked {
			key = signature.Signer + ", which is revoked"
		}
		switch {
		case signature.Status == report.Invalid:
			lines = append(lines, "[invalid] "+signature.Problem)
		case signature.Review != nil:
			lines = append(lines, "[review] "+key+", on "+signature.Review.At.Format(timeLayout))
			for _, grant := range market.ReviewedGrants(signature.Review) {
				lines = append(lines, "[review] allows "+grant)
			}
		case signature.Signer == in.Signature.Signer:
			lines = append(lines, "[vendor] "+key)
		default:
			lines = append(lines, "[also signed] "+key)
		}
	}
	return lines
}

func describeImports(e registry.Examination) (lines []string) {
	for _, imported := range e.Imports {
		line := imported.Import + ": " + imported.Words
		if slices.Contains(e.UnneededImports, imported) {
			line += " (always denied: it declares no such need)"
		}
		lines = append(lines, line)
	}
	if len(e.WASI) > 0 {
		lines = append(lines, "WASI: "+strings.Join(e.WASI, "; "))
	}
	return lines
}

func describeRights(in report.Inspection) (lines []string) {
	for _, right := range in.Rights {
		status := right.Status
		if right.To != nil {
			status += " to " + strings.Join(right.To, ", ")
		}
		if right.Unusable {
			status += "; no import could use it"
		}
		lines = append(lines, "["+status+"] "+right.Words)
	}
	for _, grant := range in.UnneededGrants {
		lines = append(lines, "[not asked for, so the grant has no effect] "+grant.Words)
	}
	return lines
}

func describeURLs(e registry.Examination) (lines []string) {
	for _, found := range e.URLs {
		lines = append(lines, map[bool]string{true: "[declared] ", false: "[NOT declared] "}[found.Declared]+found.Text)
	}
	if e.URLsOmitted > 0 {
		lines = append(lines, "and "+prose.Count(e.URLsOmitted, "other"))
	}
	if e.Build != nil && len(e.ToolchainURLs) > 0 {
		lines = append(lines, "[runtime] "+fmt.Sprintf("URLs in what it says is its runtime are left out; --json lists %d of them", len(e.ToolchainURLs)))
	}
	return lines
}
