// Package workbench serves a vendor's project from a host that is thrown away afterwards, and keeps
// what it serves in step with the sources.
package workbench

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/devkit/promptagent"
	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/registry"
)

// Bench is for one goroutine at a time. Close it after the host that was opened with its Config.
type Bench struct {
	// Config is the vendor's, with a temporary store, and a temporary folder that holds the project's
	// plugin and a copy of the others.
	Config *config.Config

	// Output is the file that the project is built to.
	Output string

	dir, scratch string
	sources      [sha256.Size]byte
	neighbours   int
}

// Open sets a bench up for the project in dir, and builds nothing yet.
func Open(dir string, cfg config.Config) (*Bench, error) {
	if _, err := toolchain.Detect(dir); err != nil {
		return nil, err
	}
	output, err := toolchain.Output(dir)
	if err != nil {
		return nil, err
	}
	neighbours, err := registry.Files(cfg.Plugins)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "baton-dev-")
	if err != nil {
		return nil, err
	}
	cfg.Plugins, cfg.Data, cfg.Database, cfg.RequireSignatures = scratch, filepath.Join(scratch, "data"), "", false
	cfg.RequireReview = nil
	b := &Bench{Config: &cfg, dir: dir, Output: output, scratch: scratch}
	for _, path := range neighbours {
		if filepath.Base(path) == filepath.Base(output) {
			continue
		}
		if err := b.serve(path); err != nil {
			return nil, errors.Join(err, b.Close())
		}
		b.neighbours++
	}
	return b, nil
}

// Close removes the temporary files.
func (b *Bench) Close() error { return os.RemoveAll(b.scratch) }

func (b *Bench) servedPath(path string) string { return filepath.Join(b.scratch, filepath.Base(path)) }

func (b *Bench) serve(path string) error {
	module, err := registry.ReadFile(path)
	if err != nil {
		return err
	}
	return toolchain.Replace(b.servedPath(path), module)
}

// Stale reports whether a source has changed since the last build began, or there has been none.
func (b *Bench) Stale() bool { return fingerprint(b.dir) != b.sources }

// Build compiles the project for the host's next load. If it fails, the last good build stays.
func (b *Bench) Build(ctx context.Context, setup toolchain.Setup) error {
	b.sources = fingerprint(b.dir)
	if _, err := toolchain.Build(ctx, b.dir, b.Output, setup); err != nil {
		return err
	}
	return b.serve(b.Output)
}

// Agent returns the project's agent, or why the host refused its latest build.
func (b *Bench) Agent(agents *roster.Roster) (*roster.Agent, error) {
	path := b.servedPath(b.Output)
	for _, refusal := range agents.Refused {
		if refusal.Path == path {
			return nil, fmt.Errorf("%s was refused: %w", b.Output, refusal.Err)
		}
	}
	for _, agent := range agents.Plugins {
		if agent.Path == path {
			return agent, nil
		}
	}
	return nil, fmt.Errorf("%s is not among the agents", b.Output)
}

// What builds, editors and shells write beside the sources.
var (
	outputFolders  = []string{"target", "node_modules", "build", "venv", "coverage"}
	outputSuffixes = []string{".wasm", ".sig", ".log", ".swp", ".tmp", "~", ".lock", "-lock.json"}
)

// fingerprint changes when a source does. A file that cannot be read is left to the compiler to report.
func fingerprint(dir string) (sum [sha256.Size]byte) {
	state := sha256.New()
	note := func(path string) {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(state, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	// A prompt's files are sources, even where the walk would take them for output.
	for _, path := range promptagent.Files(dir) {
		note(path)
	}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return nil
		}
		name := entry.Name()
		switch hidden := strings.HasPrefix(name, "."); {
		case entry.IsDir() && (hidden || name == "__pycache__" || slices.Contains(outputFolders, path)):
			return fs.SkipDir
		case entry.IsDir(), hidden, slices.ContainsFunc(outputSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }):
			return nil
		}
		note(filepath.Join(dir, path))
		return nil
	})
	state.Sum(sum[:0])
	return sum
}
