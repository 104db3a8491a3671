// Package plugins carries the SDKs and the example agents inside the baton binary.
// [BuildExamples] turns examples into .wasm files, and [GoSDK] is the SDK for a new project.
//
// This package is internal to Baton and makes no promise of compatibility.
package plugins

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/atomicwriter"
)

// supportDesk names the example agents that make up the default marketplace.
func supportDesk() []string {
	return []string{"account", "billing", "broken-table", "intake", "legacy-faq", "tech-support"}
}

// BuildExamples writes dir/NAME.wasm for each of the named [Examples] or [Showcase], or for the
// supportDesk if there are no names. It creates dir if need be, and needs neither a checkout nor a
// network.
//
// It compiles with the Go on PATH, and keeps the results in the user's cache folder. progress, which
// may be nil, is told of each example that must be compiled, one call at a time. Any number of
// goroutines and processes may build at once, even into one folder.
//
// With the build tag "prebuilt" it copies modules that were embedded from plugins/prebuilt, and
// needs no Go.
func BuildExamples(ctx context.Context, dir string, names []string, progress func(name string)) error {
	if len(names) == 0 {
		names = supportDesk()
	}
	known := append(Examples(), Showcase()...)
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no example named %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	if progress == nil {
		progress = func(string) {}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("make a folder for the examples: %w", err)
	}
	modules, err := exampleModules(ctx, names, progress)
	if err != nil {
		return err
	}
	for i, name := range names {
		if err := replaceFile(filepath.Join(dir, name+".wasm"), modules[i]); err != nil {
			return fmt.Errorf("write the example %s: %w", name, err)
		}
	}
	return nil
}

// replaceFile never shows a reader half a file, and leaves one that is already right untouched, so
// that a host which watches the folder does not reload.
func replaceFile(path string, data []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return atomicwriter.WriteFile(path, data, 0o644)
}
