// Package toolchain compiles a vendor's project into a plugin, with whichever compiler its language
// needs. Call [Build].
//
// Building runs the project's own build scripts, outside any sandbox.
package toolchain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/devkit/interpreted/python"
	"github.com/baton/baton/host/internal/devkit/interpreted/typescript"
	"github.com/baton/baton/host/internal/devkit/promptagent"
	"github.com/baton/baton/host/internal/storage/atomicfile"
	"github.com/baton/baton/host/internal/text/textfile"
	"github.com/baton/baton/sandbox"
)

// Language is what a project is written in.
type Language string

// The languages that can be built.
const (
	Go             Language = "go"
	Rust           Language = "rust"
	AssemblyScript Language = "assemblyscript"
	TypeScript     Language = "typescript"
	Python         Language = "python"
	Prompt         Language = "prompt"
)

// Interpreted reports whether a plugin in the language carries an interpreter.
func (l Language) Interpreted() bool { return l == TypeScript || l == Python }

// Setup is what a build may use.
type Setup struct {
	// Log gets the compiler's own words.
	Log io.Writer
	// Only an [Language.Interpreted] one needs these: a folder to keep its interpreter in, and an engine,
	// on which the plugin is asked what it needs.
	Cache   string
	Runtime *sandbox.Runtime
}

// SDKFolder is where a project keeps its copy of the SDK.
const SDKFolder = "sdk"

// ErrNoProject is a folder that holds nothing to build.
var ErrNoProject = errors.New("not a plugin project")

// driver builds one language. marker is a pattern for the file that shows a project to be in it.
type driver struct {
	language Language
	marker   string
	compile  func(context.Context, job) ([]byte, error)
}

var drivers = []driver{
	{Prompt, promptagent.FileName, fromManifest(promptagent.FileName, promptagent.Compile)},
	{Rust, "Cargo.toml", compileRust},
	{AssemblyScript, "asconfig.json", compileAssemblyScript},
	{Go, "*.go", compileGo},
	// These are last, since a project may have files of these names for its own ends.
	{Prompt, promptagent.GuardFileName, fromManifest(promptagent.GuardFileName, promptagent.CompileGuard)},
	{Python, python.Manifest, withInterpreter(python.Prepare)},
	{TypeScript, typescript.Manifest, withInterpreter(typescript.Prepare)},
}

// ParseLanguage reads a language's name.
func ParseLanguage(name string) (Language, error) {
	known := []string{string(Go), string(Rust), string(AssemblyScript), string(TypeScript), string(Python), string(Prompt)}
	if slices.Contains(known, strings.ToLower(name)) {
		return Language(strings.ToLower(name)), nil
	}
	if near := textfile.Nearest(name, known); near != "" {
		return "", fmt.Errorf("there is no language %.40q; did you mean %s?", name, near)
	}
	return "", fmt.Errorf("there is no language %.40q; choose from %s", name, strings.Join(known, ", "))
}

// Detect returns the language of the project in dir. The error matches [ErrNoProject].
func Detect(dir string) (Language, error) {
	found, err := driverFor(dir)
	return found.language, err
}

func driverFor(dir string) (driver, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return driver{}, fmt.Errorf("%w: %w; name the folder that `baton new` made", ErrNoProject, err)
	}
	for _, candidate := range drivers {
		if candidate.language == Python && hasTypeScriptSDK(dir) {
			continue
		}
		for _, entry := range entries {
			if marks, _ := filepath.Match(candidate.marker, entry.Name()); marks { // The patterns are valid.
				return candidate, nil
			}
		}
	}
	return driver{}, fmt.Errorf("%w: %s has no Go file, Cargo.toml, asconfig.json, package.json, pyproject.toml, agent.yaml or guard.yaml; name a project's folder, or start one with `baton new`",
		ErrNoProject, dir)
}

// hasTypeScriptSDK decides for a project that has the manifests of both interpreted languages.
func hasTypeScriptSDK(dir string) bool {
	project := job{dir: dir}
	return project.has(typescript.Manifest) && project.has(SDKFolder, typescript.Manifest)
}

// ProjectName is the name of a project's folder, however dir spells the way to it.
func ProjectName(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	return filepath.Base(absolute), err
}

// Output is where the project in dir is built to, unless the vendor says otherwise.
func Output(dir string) (string, error) {
	name, err := ProjectName(dir)
	return filepath.Join(dir, name+".wasm"), err
}

// Build compiles the project in dir to the file output. A failed build leaves the last good file.
func Build(ctx context.Context, dir, output string, setup Setup) (Language, error) {
	found, err := driverFor(dir)
	if err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp("", "baton-build-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	module, err := found.compile(ctx, job{Setup: setup, dir: dir, scratch: filepath.Join(scratch, "plugin.wasm"), output: output})
	if err != nil {
		return found.language, err
	}
	return found.language, Replace(output, module)
}

// Replace writes a file so that a reader never sees half of it. One that is already right is left
// untouched, so that a host which watches its folder does not reload.
func Replace(path string, data []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if _, err := os.Readlink(path); err == nil {
		_ = os.Remove(path) // A link is replaced, never followed.
	}
	return atomicfile.WriteShared(path, data)
}
