package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/sandbox"
)

// Refusal is a file that did not load, and why.
type Refusal struct {
	Path string
	Err  error
}

// ReadFile reads a module, refusing what is not a regular file or is over [sandbox.MaxModuleSize].
func ReadFile(path string) ([]byte, error) {
	// Checked before opening, since opening a named pipe blocks.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; name a .wasm file", path)
	}
	if info.Size() > sandbox.MaxModuleSize {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a module; build a smaller one", path, sandbox.MaxModuleSize>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	wasm := make([]byte, info.Size()+1)
	n, err := io.ReadFull(file, wasm)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if int64(n) != info.Size() {
		return nil, fmt.Errorf("%s changed while it was being read; try again once it is written", path)
	}
	return wasm[:n], nil
}

// LoadFile is [ReadFile] and then [Load].
func LoadFile(ctx context.Context, rt *sandbox.Runtime, path string, options Options) (*Plugin, error) {
	wasm, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Load(ctx, rt, path, wasm, options)
}

// Files lists the paths of the .wasm files in dir, sorted. It leaves out folders, and hidden files,
// which is where editors and copying tools keep unfinished ones. If there is no dir, the error
// matches [os.ErrNotExist].
func Files(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("reading the plugins folder: %w", err)
	}
	var paths []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && strings.EqualFold(filepath.Ext(name), ".wasm") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, nil
}
