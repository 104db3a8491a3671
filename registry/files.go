package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/sandbox"
)

// ErrNameTaken is in a [Refusal] of a plugin whose name an earlier one has.
var ErrNameTaken = errors.New("the name is taken")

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

// Refusal is a file that did not load, and why.
type Refusal struct {
	Path string
	Err  error
}

// LoadDir loads the [Files] of dir side by side, and returns plugins and refusals in that order. Of
// two plugins with one name the later is refused, with [ErrNameTaken]. (Names hold no underscore
// and no capital, so different names stay different as tool names.)
//
// An error means that dir could not be read, or that ctx or rt has ended; nothing is then left open.
func LoadDir(ctx context.Context, rt *sandbox.Runtime, dir string, options Options) ([]*Plugin, []Refusal, error) {
	paths, err := Files(dir)
	if err != nil {
		return nil, nil, err
	}
	if progress := options.Progress; progress != nil {
		var mu sync.Mutex
		options.Progress = func(path string) {
			mu.Lock()
			defer mu.Unlock()
			progress(path)
		}
	}
	loaded, errs := make([]*Plugin, len(paths)), make([]error, len(paths))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8)) // compiling takes a few hundred megabytes at a time
	for i, path := range paths {
		group.Go(func() error {
			if ctx.Err() == nil {
				loaded[i], errs[i] = LoadFile(ctx, rt, path, options)
			}
			if errors.Is(errs[i], sandbox.ErrClosed) {
				return errs[i]
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		for _, p := range loaded {
			if p != nil {
				p.Module.Close()
			}
		}
		return nil, nil, err
	}

	var plugins []*Plugin
	var refusals []Refusal
	owners := map[string]string{}
	for i, p := range loaded {
		switch {
		case p == nil:
			refusals = append(refusals, Refusal{paths[i], errs[i]})
		case owners[p.Name] != "":
			p.Module.Close()
			refusals = append(refusals, Refusal{paths[i], fmt.Errorf(
				"%w: %s is already named %q; remove one of them, or install this one with --as", ErrNameTaken, owners[p.Name], p.Name)})
		default:
			owners[p.Name] = p.Path
			plugins = append(plugins, p)
		}
	}
	return plugins, refusals, nil
}
