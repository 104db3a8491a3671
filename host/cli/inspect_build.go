package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/buildinfo"
)

// printBuild shows what a module says it was built from, if it says.
func (a *application) printBuild(e registry.Examination) {
	const heading = "It says that it was built from these, which nothing has checked against its code:"
	if e.BuildProblem != "" {
		a.section("What it says it was built from is unreadable:", []string{e.BuildProblem}, "")
	}
	if e.Build == nil {
		return
	}
	source := "[source] " + terminal.Clip(e.Build.Language, 40) + ", which it does not carry"
	if e.Build.SourceFiles > 0 {
		source = fmt.Sprintf("[source] %s, in %s, which `baton inspect --source DIR` extracts", terminal.Clip(e.Build.Language, 40), prose.Count(e.Build.SourceFiles, "file"))
	}
	lines := []string{source}
	for _, p := range e.Build.Runtime {
		lines = append(lines, "[runtime] "+describePackage(p))
	}
	for _, p := range e.Build.Dependencies {
		lines = append(lines, "[dependency] "+describePackage(p))
	}
	a.section(heading, lines, "")
}

// describePackage clips each field alone, so that an escape sequence in one cannot swallow the next.
func describePackage(p buildinfo.Package) string {
	return strings.TrimSpace(terminal.Clip(p.Name, 214)+" "+terminal.Clip(p.Version, 60)) + " (" + cmp.Or(terminal.Clip(p.Licence, 80), "licence not stated") + ")"
}

// describeBuild says in a line what a module runs on.
type extraction struct {
	Digest      string `json:"digest"`
	Folder      string `json:"folder"`
	SourceFiles int    `json:"source_files"`
	Licences    int    `json:"licences"`
}

// extractSource writes the source of the plugin that the user named as from.
func (a *application) extractSource(plugin *registry.Plugin, from, dir string) error {
	info, err := plugin.Source()
	if err != nil {
		return fmt.Errorf("the source in %s is unreadable: %w", from, err)
	} else if info == nil {
		return fmt.Errorf("%s carries no source, as only plugins in TypeScript and Python do; ask its vendor for it", from)
	}
	if err := info.Extract(dir); errors.Is(err, buildinfo.ErrNotEmpty) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	return a.report(extraction{plugin.Digest, dir, len(info.Source), len(info.Notices)}, func() {
		a.printf("Wrote %s to %s", prose.Count(len(info.Source), "source file"), dir)
		if len(info.Notices) > 0 {
			a.printf(", and %s to %s", prose.Count(len(info.Notices), "licence text"), filepath.Join(dir, buildinfo.NoticesFolder))
		}
		a.printf(".\nNothing has checked that %s was built from them.\n", plugin.Digest)
		a.printf("`baton build %s` builds them outside the sandbox, so run it on a machine that holds nothing of value.\n", dir)
	})
}
