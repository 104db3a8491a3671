package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/registry"
)

// printSourceDiff shows the lines of the vendor's own files, or of all, and then names every file that differs.
func (a *application) printSourceDiff(files []registry.FileChange, all bool) {
	var names []string
	for _, file := range files {
		shown := all || file.Part == registry.PartOwn
		if shown && len(file.Lines) > 0 {
			a.printHunks(file)
		}
		names = append(names, describeFileChange(file, shown))
	}
	if len(names) == 0 {
		return
	}
	a.printf("\n")
	a.printVerbatim("The source that it carries, which nothing has checked against its code, differs in:", names)
	if slices.ContainsFunc(files, func(file registry.FileChange) bool { return file.NotCompared != "" || file.LinesOmitted > 0 }) {
		a.printf("To compare the rest, extract both with `baton inspect --source DIR`.\n")
	}
}

// printHunks escapes whatever cannot be seen except tabs, which indent ordinary code.
func (a *application) printHunks(file registry.FileChange) {
	lines := make([]string, len(file.Lines))
	for i, line := range file.Lines {
		pieces := strings.Split(line, "\t")
		for j, piece := range pieces {
			pieces[j] = terminal.Escape(piece)
		}
		lines[i] = strings.Join(pieces, "\t")
	}
	a.printf("\n")
	a.printSection(`In "`+terminal.Escape(file.Path)+`":`, lines)
}

func describeFileChange(file registry.FileChange, shown bool) string {
	detail := fmt.Sprintf("+%d -%d", file.LinesAdded, file.LinesRemoved)
	switch {
	case file.NotCompared != "":
		detail = file.NotCompared + ", so not compared"
	case !shown:
		detail += ", which --all shows"
	case file.LinesOmitted > 0:
		detail += ", with " + prose.Count(file.LinesOmitted, "line") + " of the diff left out"
	}
	return fmt.Sprintf(`%-7s "%s": %s`, file.Kind, file.Path, detail)
}
