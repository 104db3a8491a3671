package buildinfo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// NoticesFolder is where [Info.Extract] puts the licence texts. It is hidden, so a build does not take it for source.
const NoticesFolder = ".licences"

// ErrNotEmpty is a folder that [Info.Extract] will not write to.
var ErrNotEmpty = errors.New("name a folder that is empty, or does not exist yet")

// What a section's source may not hold, as patterns for folded names: each would have a reviewer's
// machine run something, or build from something other than what the reviewer read.
var (
	excludedAtTop = []string{
		"cargo.toml", "asconfig.json", "*.go", // They choose a compiler that runs the project's own scripts.
		"baton.yaml", "baton.lock", // They name commands to start, secrets to send and plugins to fetch.
		"uv.toml", "pip.conf", "pip.ini", // They choose an index, and a program to run as Python.
	}
	excludedAnywhere = []string{"node_modules", "__pycache__", "*.pyc"}
)

// Excluded reports whether a project's file is one that [Info.Encode] leaves out, and [Decode] refuses.
func Excluded(name string) bool {
	matches := func(patterns []string, part string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, part) // The patterns are valid.
			return matched
		})
	}
	parts := strings.Split(fold(name), "/")
	return matches(excludedAtTop, parts[0]) || slices.ContainsFunc(parts, func(part string) bool { return matches(excludedAnywhere, part) })
}

// Extract writes the source to dir, which must be empty or absent, and the licence texts to [NoticesFolder]
// in it. No file is executable.
func (i *Info) Extract(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("%w; %w", err, ErrNotEmpty)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if entries, err := fs.ReadDir(root.FS(), "."); err != nil {
		return err
	} else if len(entries) > 0 {
		return fmt.Errorf("%s is not empty; %w", dir, ErrNotEmpty)
	}
	for folder, files := range map[string]map[string][]byte{"": i.Source, NoticesFolder: i.Notices} {
		for name, content := range files {
			if err := create(root, filepath.Join(folder, name), content); err != nil {
				return fmt.Errorf("%w; what is in %s is incomplete, so delete it", err, dir)
			}
		}
	}
	return nil
}

// create replaces no file, in case this file system takes two names for one in a way that fold does not know.
func create(root *os.Root, name string, content []byte) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
