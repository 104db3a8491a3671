package registry

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/baton/baton/registry/buildinfo"
)

// The values of [FileChange.Part], in the order in which [DiffSource] lists them.
const (
	PartOwn  = "own"
	PartSDK  = "sdk"
	PartLock = "lock"
)

// The values of [FileChange.NotCompared].
const (
	Binary   = "binary"
	TooLarge = "too large"
)

const (
	maxLinesCompared = 1_000_000
	maxLinesShown    = 10_000
	maxLinesOfAFile  = 2_000
	maxLineLength    = 1_000
)

// SourceDiff is how the source that two modules carry differs.
type SourceDiff struct {
	// Changes has one sentence or none. It never widens.
	Changes Changes
	// Files names every file that differs, whatever the limits leave out of its lines. It is nil if
	// the new module has no source that can be read.
	Files []FileChange
}

// FileChange is one file that differs. Its path and lines are the vendor's text, to be escaped wherever they are shown.
type FileChange struct {
	Path string `json:"path"`
	Kind string `json:"kind"`
	Part string `json:"part"`
	// NotCompared says why the rest is empty, if it is.
	NotCompared  string `json:"not_compared,omitempty"`
	LinesAdded   int    `json:"lines_added"`
	LinesRemoved int    `json:"lines_removed"`
	// Lines is a unified diff without its header, and LinesOmitted counts what is cut from its end.
	Lines        []string `json:"lines,omitempty"`
	LinesOmitted int      `json:"lines_omitted,omitempty"`
}

// Source unpacks what the module says it was built from. It returns nil if the module carries no source.
func (p *Plugin) Source() (*buildinfo.Info, error) {
	if p.BuildSection == nil {
		return nil, nil
	}
	info, err := buildinfo.Decode(p.BuildSection)
	if err != nil || len(info.Source) == 0 {
		return nil, err
	}
	return info, nil
}

// DiffSource unpacks the source of two plugins, and compares it.
func DiffSource(from, to *Plugin) SourceDiff {
	say := func(kind, words string) Changes {
		return Changes{{Area: AreaSource, Kind: kind, Subject: "source", Words: words}}
	}
	before, _ := from.Source() // What cannot be read is as good as none.
	after, err := to.Source()
	switch {
	case err != nil:
		return SourceDiff{Changes: say(Removed, "its source is unreadable: "+err.Error())}
	case before == nil && after == nil:
		return SourceDiff{}
	case after == nil:
		return SourceDiff{Changes: say(Removed, "no longer carries its source")}
	case before == nil:
		return SourceDiff{say(Added, "now carries its source"), diffFiles(nil, after.Source)}
	}
	files := diffFiles(before.Source, after.Source)
	if len(files) == 0 {
		return SourceDiff{Files: files}
	}
	kinds := map[string]int{}
	for _, file := range files {
		kinds[file.Kind]++
	}
	return SourceDiff{say(Changed, fmt.Sprintf("its source files differ: %d changed, %d added, %d removed", kinds[Changed], kinds[Added], kinds[Removed])), files}
}

func diffFiles(from, to map[string][]byte) []FileChange {
	files := []FileChange{}
	for name, content := range to {
		if old, existed := from[name]; !existed {
			files = append(files, FileChange{Path: name, Kind: Added, Part: partOf(name)})
		} else if !bytes.Equal(old, content) {
			files = append(files, FileChange{Path: name, Kind: Changed, Part: partOf(name)})
		}
	}
	for name := range from {
		if _, remains := to[name]; !remains {
			files = append(files, FileChange{Path: name, Kind: Removed, Part: partOf(name)})
		}
	}
	// The vendor's own files come first, so that the others cannot use up the budget.
	rank := map[string]int{PartOwn: 0, PartSDK: 1, PartLock: 2}
	slices.SortFunc(files, func(a, b FileChange) int { return cmp.Or(rank[a.Part]-rank[b.Part], strings.Compare(a.Path, b.Path)) })
	budget := lineBudget{compared: maxLinesCompared, shown: maxLinesShown}
	for i, file := range files {
		files[i].compare(from[file.Path], to[file.Path], &budget)
	}
	return files
}

func partOf(name string) string {
	switch {
	case strings.HasPrefix(name, "sdk/"):
		return PartSDK
	case slices.Contains([]string{"package-lock.json", "npm-shrinkwrap.json", "pylock.toml"}, name),
		strings.HasSuffix(name, ".lock") && !strings.Contains(name, "/"):
		return PartLock
	}
	return PartOwn
}

// lineBudget is how many more lines may be compared, and shown.
type lineBudget struct{ compared, shown int }

func (f *FileChange) compare(from, to []byte, budget *lineBudget) {
	cost := bytes.Count(from, []byte("\n")) + bytes.Count(to, []byte("\n"))
	if isBinary(from) || isBinary(to) {
		f.NotCompared = Binary
		return
	} else if cost > budget.compared {
		f.NotCompared = TooLarge
		return
	}
	budget.compared -= cost
	// The library takes O(n log n) time whatever the text.
	_, hunks, _ := bytes.Cut(diff.Diff("old", from, "new", to), []byte("+++ new\n"))
	for line := range bytes.Lines(hunks) {
		switch line[0] {
		case '+':
			f.LinesAdded++
		case '-':
			f.LinesRemoved++
		}
		if budget.shown == 0 || len(f.Lines) == maxLinesOfAFile {
			f.LinesOmitted++
			continue
		}
		budget.shown--
		f.Lines = append(f.Lines, shortLine(bytes.TrimSuffix(line, []byte("\n"))))
	}
}

func isBinary(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 || !utf8.Valid(content) }

func shortLine(line []byte) string {
	if len(line) <= maxLineLength {
		return string(line)
	}
	kept := bytes.ToValidUTF8(line[:maxLineLength], nil)
	return fmt.Sprintf("%s… (%d more bytes)", kept, len(line)-len(kept))
}
