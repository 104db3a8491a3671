package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "rewrite docs/cli.md from the commands' help")

const referenceOpening = `# Commands

Results go to stdout, and progress and warnings to stderr. The exit status is 0 for success, 1 for a failed check or
turn, and 2 for a wrong call or configuration. ` + "`baton completion bash|zsh|fish|powershell`" + ` prints shell completions.
This page is made from ` + "`baton help`" + `. Every command takes:

`

func TestTheReferenceMatchesTheHelp(t *testing.T) {
	root := (&application{}).root()
	var page strings.Builder
	page.WriteString(referenceOpening)
	writeFlags(&page, root.PersistentFlags())
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "## %s\n\n", strings.TrimSuffix(group.Title, ":"))
		for _, command := range root.Commands() {
			if command.GroupID == group.ID {
				writeCommand(t, &page, command)
			}
		}
	}
	const path = "../../docs/cli.md"
	want := strings.TrimSpace(page.String()) + "\n"
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Error("docs/cli.md is out of date; run: go test ./host/cli -run Reference -update")
	}
}

func writeCommand(t *testing.T, page *strings.Builder, command *cobra.Command) {
	if !strings.Contains(command.Example, command.CommandPath()) {
		t.Errorf("the help of %q has no example of it", command.CommandPath())
	}
	if !command.HasSubCommands() || command.Use != command.Name() { // One that takes arguments does more than hold others.
		writeEntry(page, command)
	}
	for _, child := range command.Commands() {
		writeCommand(t, page, child)
	}
}

func writeEntry(page *strings.Builder, command *cobra.Command) {
	about := command.Long
	if about == "" {
		about = command.Short + "."
	}
	fmt.Fprintf(page, "### %s\n\n%s\n\n```sh\n", strings.TrimSuffix(command.UseLine(), " [flags]"), about)
	for line := range strings.Lines(command.Example + "\n") {
		page.WriteString(strings.TrimPrefix(line, "  "))
	}
	page.WriteString("```\n\n")
	writeFlags(page, command.LocalNonPersistentFlags())
}

func writeFlags(page *strings.Builder, flags *pflag.FlagSet) {
	if !flags.HasAvailableFlags() {
		return
	}
	page.WriteString("| Flag | Meaning |\n|---|---|\n")
	flags.VisitAll(func(f *pflag.Flag) {
		if value, usage := pflag.UnquoteUsage(f); !f.Hidden {
			row := strings.TrimSpace("--"+f.Name+" "+strings.ToUpper(value)) + "`\t" + usage
			fmt.Fprintf(page, "| `%s |\n", strings.NewReplacer("|", `\|`, "\t", " | ").Replace(row))
		}
	})
	page.WriteString("\n")
}
