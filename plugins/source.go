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
//go:embed examples/showcase/*/*.go examples/showcase/internal/*/*.go
var sources embed.FS

// These patterns name no folder that a toolchain writes to, so target and node_modules stay out.
//
//go:embed sdk/rust/Cargo.toml sdk/rust/README.md sdk/rust/src/*.rs sdk/rust/src/testing/*.rs
//go:embed sdk/assemblyscript/asconfig.json sdk/assemblyscript/README.md sdk/assemblyscript/run-tests.mjs
//go:embed sdk/assemblyscript/assembly/*.ts sdk/assemblyscript/assembly/testing/*.ts
//go:embed sdk/assemblyscript/lib/*.ts sdk/assemblyscript/lib/baton/*.ts
//go:embed sdk/python/README.md sdk/python/baton/*.py sdk/python/baton/py.typed
//go:embed sdk/typescript/README.md sdk/typescript/package.json sdk/typescript/src
var otherSDKs embed.FS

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

// RustSDK returns the Rust SDK as a crate named baton: file contents by slash-separated path. The
// caller owns the map.
func RustSDK() map[string][]byte { return sdkFiles("sdk/rust") }

// AssemblyScriptSDK returns the AssemblyScript SDK: file contents by slash-separated path. A
// project's asconfig.json extends the one among them. The caller owns the map.
func AssemblyScriptSDK() map[string][]byte { return sdkFiles("sdk/assemblyscript") }

// TypeScriptSDK returns the TypeScript SDK as a package named baton: file contents by slash-separated
// path. The caller owns the map.
func TypeScriptSDK() map[string][]byte { return sdkFiles("sdk/typescript") }

// PythonSDK returns the Python SDK, whose package is the folder baton: file contents by slash-separated
// path. The caller owns the map.
func PythonSDK() map[string][]byte { return sdkFiles("sdk/python") }

func sdkFiles(root string) map[string][]byte {
	folder, _ := fs.Sub(otherSDKs, root) // The path is valid.
	files := map[string][]byte{}
	addSources(files, "", folder, ".")
	return files
}

// Examples names the example agents that are written in Go, in order.
func Examples() []string { return agentsIn("examples") }

// Showcase names the further ones that `baton demo --serve` publishes in its catalogue, in order. Two of them are
// versions of one agent, so they cannot share a plugins folder.
func Showcase() []string { return agentsIn(showcaseFolder) }

const showcaseFolder = "examples/showcase"

func agentsIn(folder string) []string {
	mains, _ := fs.Glob(sources, folder+"/*/main.go") // The pattern is valid.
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
