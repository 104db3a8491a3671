// Package layout holds the folders of host/internal to their order.
package layout

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
)

// groups lists the folders from the top. The source of each may import only its own, and those after it.
var groups = []string{
	"testkit", "server", "market", "devkit", "app", "audit", "turn", "policy", "agents", "router", "outbound", "storage", "config", "ledger", "text",
}

func TestEachGroupImportsOnlyThoseBelowIt(t *testing.T) {
	internal := os.DirFS("../..")
	var folders []string
	for _, folder := range must.Get(fs.ReadDir(internal, ".")) {
		folders = append(folders, folder.Name())
	}
	must.Equal(t, folders, slices.Sorted(slices.Values(groups)), "the folders; docs/architecture.md says what belongs in each")

	rank := func(path string) int { return slices.Index(groups, strings.Split(path, "/")[0]) }
	must.OK(t, fs.WalkDir(internal, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file := must.Get(parser.ParseFile(token.NewFileSet(), path, must.Get(fs.ReadFile(internal, path)), parser.ImportsOnly))
		for _, spec := range file.Imports {
			if _, imported, ok := strings.Cut(strings.Trim(spec.Path.Value, `"`), "/host/internal/"); ok && rank(imported) < rank(path) {
				t.Errorf("%s imports %s, which is above it", path, imported)
			}
		}
		return nil
	}))
}
