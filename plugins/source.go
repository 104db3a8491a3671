package plugins

import (
	"embed"
	"io/fs"
	"path"
	"strings"

	"github.com/baton/baton/abi"
)

// GoModule is the path of the module in [GoSDK].
const GoModule = "github.com/baton/baton"

const goMod = "module " + GoModule + "\n\ngo 1.26.0\n"

// The patterns name Go files only, so that no other toolchain's output is ever swept in.
//
//go:embed sdk/go/*.go sdk/go/*/*.go sdk/go/internal/*/*.go
//go:embed examples/*/*.go examples/internal/desk/*.go
var sources embed.FS

// GoSDK returns the Go SDK and the abi package as a module with no dependencies: file contents by
// slash-separated path, go.mod among them. A project that has written them to ./sdk uses them with
//
//	require github.com/baton/baton v0.0.0
//	replace github.com/baton/baton => ./sdk
//
// The caller owns the map.
func GoSDK() map[string][]byte {
	files := map[string][]byte{"go.mod": []byte(goMod)}
	addSources(files, "abi", abi.Source(), ".")
	addSources(files, "plugins", sources, "sdk/go")
	return files
}

// Examples names the example agents that are written in Go, in order.
func Examples() []string {
	mains, _ := fs.Glob(sources, "examples/*/main.go") // The pattern is valid.
	names := make([]string, len(mains))
	for i, main := range mains {
		names[i] = path.Base(path.Dir(main))
	}
	return names
}

// addSources copies the files under root, but for tests, to prefix in files.
func addSources(files map[string][]byte, prefix string, from fs.FS, root string) {
	err := fs.WalkDir(from, root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(name, "_test.go") {
			files[path.Join(prefix, name)], err = fs.ReadFile(from, name)
		}
		return err
	})
	if err != nil {
		panic("plugins: the embedded sources lack " + root + ": " + err.Error())
	}
}
