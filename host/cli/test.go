package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/devkit/conformance"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/sandbox"
)

func init() { register(forVendors, (*application).testCommand) }

func (a *application) testCommand() *cobra.Command {
	var junit string
	var strict bool
	command := &cobra.Command{
		Use:   "test [PATH [SCRIPT...]]",
		Short: "Check that a plugin behaves as it declares, and play its scripted conversations",
		Long: "Check that a plugin behaves as it declares, and play its scripted conversations.\n\n" +
			"PATH is a .wasm file, or a project's folder (by default this one), which is built first. Each SCRIPT is a\n" +
			"YAML file or a folder of them; the default is the folder tests beside the plugin.\n" +
			"Nothing is reached but the configured model.",
		Example: "  baton test orders\n  baton test orders.wasm tests/refund.yaml --junit report.xml",
		RunE: func(command *cobra.Command, args []string) error {
			if junit == "-" && a.json {
				return usagef("--json and `--junit -` both print to stdout; give --junit a file")
			}
			report, err := a.test(command.Context(), projectDir(args), args[min(1, len(args)):])
			if err == nil && junit != "" {
				err = a.writeJUnit(report, junit)
			}
			if err == nil && junit != "-" {
				err = a.report(report, func() { a.printConformance(report) })
			}
			if err == nil && (len(report.Failed()) > 0 || strict && len(report.Skipped()) > 0) {
				return errReported
			}
			return err
		},
	}
	command.Flags().StringVar(&junit, "junit", "", "also write JUnit XML to this `file`; - prints it in place of the text")
	command.Flags().BoolVar(&strict, "strict", false, "exit 1 if a check was skipped, too")
	return command
}

func (a *application) test(ctx context.Context, path string, named []string) (report *conformance.Report, err error) {
	if isFolder(path) {
		a.useProjectConfig(path)
		built, err := a.build(ctx, path, "")
		if err != nil {
			return nil, err
		}
		path = built.Path
	}
	scripts, err := findScripts(path, named)
	if err != nil {
		return nil, usageError{err}
	}
	err = a.withRuntime(func(cfg *config.Config, runtime *sandbox.Runtime) error {
		defer a.status("")
		a.status("loading " + filepath.Base(path))
		plugin, err := loadPlugin(ctx, cfg, runtime, path)
		if err != nil {
			return err
		}
		report, err = conformance.Check(ctx, runtime, plugin, conformance.Options{Config: cfg, Getenv: a.getenv, Scripts: scripts, Progress: a.status})
		return err
	})
	if errors.As(err, new(conformance.ScriptError)) {
		return nil, usageError{err}
	}
	return report, err
}

// useProjectConfig reads a project's own baton.yaml, unless another is named or is in the working folder.
func (a *application) useProjectConfig(dir string) {
	own := filepath.Join(dir, config.FileName)
	_, noOwn := os.Stat(own)
	if _, noOther := os.Lstat(config.FileName); noOwn == nil && noOther != nil && a.flags.Config == "" && a.getenv("BATON_CONFIG") == "" {
		a.flags.Config = own
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func findScripts(plugin string, named []string) (scripts []string, err error) {
	if len(named) == 0 {
		return conformance.FindScripts(filepath.Join(filepath.Dir(plugin), conformance.ScriptFolder))
	}
	for _, path := range named {
		found := []string{path}
		if isFolder(path) {
			if found, err = conformance.FindScripts(path); len(found) == 0 {
				return nil, errors.Join(err, fmt.Errorf("%s holds no .yaml file of scripted conversations", path))
			}
		}
		scripts = append(scripts, found...)
	}
	return scripts, nil
}

func (a *application) writeJUnit(report *conformance.Report, path string) error {
	if path == "-" {
		return report.WriteJUnit(a.stdout)
	}
	var document bytes.Buffer
	if err := report.WriteJUnit(&document); err != nil {
		return err
	}
	return os.WriteFile(path, document.Bytes(), 0o644)
}

var checkMarks = map[string]string{conformance.Passed: "ok  ", conformance.Failed: "FAIL", conformance.Skipped: "skip"}

func (a *application) printConformance(report *conformance.Report) {
	for _, check := range report.Checks {
		a.printf("%s  %s: %s\n", checkMarks[check.Status], terminal.Line(check.Name), terminal.Line(check.Message))
		for _, detail := range check.Details {
			a.printf("        %s\n", terminal.Line(detail))
		}
		if check.Fix != "" {
			a.printf("      Fix: %s\n", terminal.Line(check.Fix))
		}
	}
	failed, skipped := len(report.Failed()), len(report.Skipped())
	a.printf("%s: %d passed, %d failed, %d skipped\n",
		strings.TrimSpace(report.Agent+" "+terminal.Clip(report.Version, 40)), len(report.Checks)-failed-skipped, failed, skipped)
}
