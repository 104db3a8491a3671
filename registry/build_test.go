package registry_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/buildinfo"
)

func section(t *testing.T, info buildinfo.Info) []byte {
	t.Helper()
	info.Language = "python"
	encoded, err := info.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// packages takes names and versions by turns.
func packages(fields ...string) (out []buildinfo.Package) {
	for pair := range slices.Chunk(fields, 2) {
		out = append(out, buildinfo.Package{Name: pair[0], Version: pair[1]})
	}
	return out
}

func withSource(t *testing.T, files map[string]string) *registry.Plugin {
	source := map[string][]byte{}
	for name, text := range files {
		source[name] = []byte(text)
	}
	return &registry.Plugin{BuildSection: section(t, buildinfo.Info{Source: source})}
}

func TestExamineSetsTheRuntimesURLsAside(t *testing.T) {
	examine := func(build []byte) registry.Examination {
		return registry.Examine(guest{data: "https://runtime.example/ https://both.example/",
			describe: `{"name":"a","description":"https://both.example/ https://own.example/"}`, build: build}.load(t, "a.wasm", registry.Options{}))
	}
	e := examine(section(t, buildinfo.Info{RuntimeSegments: 1, Runtime: packages("CPython", "3.14.0")}))
	if fmt.Sprint(e.URLs, e.ToolchainURLs, e.Build.Runtime) != "[{https://both.example/ false} {https://own.example/ false}] [{https://runtime.example/ false}] [CPython 3.14.0]" {
		t.Errorf("got %+v", e)
	}
	if e := examine(section(t, buildinfo.Info{RuntimeSegments: 1 << 30})); len(e.ToolchainURLs) != 3 {
		t.Errorf("with more segments than there are: got %v", e.ToolchainURLs)
	}
	var many strings.Builder
	for n := range 2 * registry.MaxURLs {
		fmt.Fprintf(&many, "https://runtime.example/%d ", n)
	}
	e = registry.Examine(guest{data: many.String(), build: section(t, buildinfo.Info{RuntimeSegments: 1})}.load(t, "a.wasm", registry.Options{}))
	if len(e.URLs)+e.URLsOmitted != 0 || len(e.ToolchainURLs) != registry.MaxURLs {
		t.Errorf("with more in the runtime than are listed: got %v and %d others", e.URLs, e.URLsOmitted)
	}
	for _, bad := range []string{"", "no archive"} {
		if e := examine([]byte(bad)); e.Build != nil || !strings.Contains(e.BuildProblem, "not a valid zip") || len(e.URLs) != 3 {
			t.Errorf("with the section %q: got %+v", bad, e)
		}
	}
}

func TestDiffComparesPackages(t *testing.T) {
	built := func(runtime string, dependencies []buildinfo.Package) *registry.Plugin {
		return &registry.Plugin{BuildSection: section(t, buildinfo.Info{Runtime: packages("CPython", runtime), Dependencies: dependencies})}
	}
	old, silent := built("3.14.0", packages("a", "1", "b", "1", "c", "1")), &registry.Plugin{}
	relicensed := packages("a", "1", "b", "1", "c", "1")
	relicensed[0].Licence = "AGPL-3.0"
	wantChanges(t, "same", registry.Diff(old, old), "")
	wantChanges(t, "licence", registry.Diff(old, built("3.14.0", relicensed)), "packages changed a")
	wantChanges(t, "upgrade", registry.Diff(old, built("3.14.1", packages("a", "1", "b", "1", "b", "2", "d", "1"))),
		"runtime changed runtime, packages changed b, packages added d, packages removed c")
	wantChanges(t, "gone", registry.Diff(old, silent), "runtime removed runtime")
	wantChanges(t, "new", registry.Diff(silent, built("3.14.0", packages("a", "1"))), "runtime added runtime, packages added a")
	wantChanges(t, "unreadable", registry.Diff(old, &registry.Plugin{BuildSection: []byte("x")}), "runtime changed build")
}

func TestDiffSource(t *testing.T) {
	old := withSource(t, map[string]string{"same.py": "a\n", "z.py": "a\nb\n", "gone.py": "", "sdk/a.py": "a\n", "logo.png": "\x00", "a.lock": "1\n"})
	got := registry.DiffSource(old, withSource(t, map[string]string{"same.py": "a\n", "z.py": "a\n++ new\n", "sdk/a.py": "", "logo.png": "\xff", "a.lock": "2\n", "x/a.lock": "a"}))
	want := []registry.FileChange{
		{Path: "gone.py", Kind: "removed", Part: "own"},
		{Path: "logo.png", Kind: "changed", Part: "own", NotCompared: "binary"},
		{Path: "x/a.lock", Kind: "added", Part: "own", LinesAdded: 1, Lines: []string{"@@ -0,0 +1,1 @@", "+a", `\ No newline at end of file`}},
		{Path: "z.py", Kind: "changed", Part: "own", LinesAdded: 1, LinesRemoved: 1, Lines: []string{"@@ -1,2 +1,2 @@", " a", "-b", "+++ new"}},
		{Path: "sdk/a.py", Kind: "changed", Part: "sdk", LinesRemoved: 1, Lines: []string{"@@ -1,1 +0,0 @@", "-a"}},
		{Path: "a.lock", Kind: "changed", Part: "lock", LinesAdded: 1, LinesRemoved: 1, Lines: []string{"@@ -1,1 +1,1 @@", "-1", "+2"}},
	}
	if !reflect.DeepEqual(got.Files, want) {
		t.Errorf("got  %+v\nwant %+v", got.Files, want)
	}
	none := &registry.Plugin{}
	wantChanges(t, "changed", got.Changes, "source changed source")
	wantChanges(t, "same", registry.DiffSource(old, old).Changes, "")
	wantChanges(t, "never any", registry.DiffSource(none, none).Changes, "")
	wantChanges(t, "new", registry.DiffSource(none, old).Changes, "source added source")
	for _, next := range []*registry.Plugin{none, withSource(t, nil), {BuildSection: []byte("x")}} {
		wantChanges(t, "gone", registry.DiffSource(old, next).Changes, "source removed source")
	}
}

func TestDiffSourceNamesWhatItsLimitsLeaveOut(t *testing.T) {
	files := map[string]string{"a-blank": strings.Repeat("\n", 15<<20), "b-wide": strings.Repeat("é", 1<<20) + "\n", "sdk/last": "x\n"}
	for i := range 6 {
		files[fmt.Sprint("c-long", i)] = strings.Repeat("x\n", 3000)
	}
	got := registry.DiffSource(&registry.Plugin{}, withSource(t, files)).Files
	shown := 0
	for _, file := range got {
		shown += len(file.Lines)
	}
	if len(got) != len(files) || shown != 10_000 {
		t.Fatalf("%d files, %d lines", len(got), shown)
	}
	blank, wide, long, last := got[0], got[1].Lines[1], got[2], got[8]
	if blank.NotCompared != registry.TooLarge || wide != "+"+strings.Repeat("é", 499)+"… (2096154 more bytes)" {
		t.Errorf("got %+v and %.1100q", blank, wide)
	}
	if len(long.Lines) != 2000 || long.LinesOmitted != 1001 || long.LinesAdded != 3000 || last.LinesAdded != 1 || last.LinesOmitted != 2 {
		t.Errorf("%d lines shown and %d omitted; the last file is %+v", len(long.Lines), long.LinesOmitted, last)
	}
}
