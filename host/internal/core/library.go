package core

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

// shared is a loaded plugin that closes when its last holder lets go.
type shared struct {
	*registry.Plugin
	holders atomic.Int32
}

func (s *shared) hold() *shared {
	s.holders.Add(1)
	return s
}

func release(plugins []*shared) {
	for _, plugin := range plugins {
		if plugin != nil && plugin.holders.Add(-1) == 0 {
			_ = plugin.Module.Close()
		}
	}
}

// library remembers the files of the plugins folder, so that a reload compiles only what changed.
type library struct{ files map[string]*file }

type file struct {
	stamp string
	// plugin is the last version that loaded, and refusal why the present one did not.
	plugin  *shared
	refusal error
}

// readFolder returns the folder's plugins. A file that breaks leaves its last good version serving.
func (l *library) readFolder(ctx context.Context, h *Host) ([]*shared, []registry.Refusal, error) {
	paths, err := registry.Files(h.Config.Plugins)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, misconfigured(err)
	}
	files := make(map[string]*file, len(paths))
	var loading errgroup.Group
	loading.SetLimit(runtime.GOMAXPROCS(0))
	for _, path := range paths {
		known := l.files[path]
		if known == nil {
			known = &file{}
		}
		files[path] = known
		delete(l.files, path)
		if stamp := fileState(path); stamp != known.stamp {
			loading.Go(func() error { return known.load(ctx, h, path, stamp) })
		}
	}
	err = loading.Wait()
	l.close()
	l.files = files

	var plugins []*shared
	var refused []registry.Refusal
	for _, path := range paths {
		if files[path].plugin != nil {
			plugins = append(plugins, files[path].plugin)
		}
		if files[path].refusal != nil {
			refused = append(refused, registry.Refusal{Path: path, Err: files[path].refusal})
		}
	}
	return plugins, refused, err
}

func (f *file) load(ctx context.Context, h *Host, path, stamp string) error {
	plugin, err := registry.LoadFile(ctx, h.Runtime, path, LoadOptions(h.Config, h.options.Progress))
	switch {
	case err == nil:
		release([]*shared{f.plugin})
		f.plugin = (&shared{Plugin: plugin}).hold()
	case ctx.Err() != nil:
		return ctx.Err()
	case f.plugin != nil:
		err = fmt.Errorf("%w; the version before it is still serving", err)
	}
	f.stamp, f.refusal = stamp, err
	return nil
}

func (l *library) close() {
	for _, known := range l.files {
		release([]*shared{known.plugin})
	}
	l.files = nil
}

// LoadOptions loads each plugin under the limits that the operator set for its name.
func LoadOptions(cfg *config.Config, progress func(path string)) registry.Options {
	return registry.Options{Progress: progress, Limits: func(name string) sandbox.Limits {
		limits := cfg.For(name).Limits
		return sandbox.Limits{Memory: int64(limits.Memory), Concurrency: limits.Concurrency}
	}}
}

func fileState(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(path, " ", info.Size(), " ", info.ModTime().UnixNano())
}

// folderState changes whenever a plugin in the folder does.
func folderState(dir string) string {
	paths, _ := registry.Files(dir) // A reload reports the error.
	var state strings.Builder
	for _, path := range paths {
		state.WriteString(fileState(path) + "\n")
	}
	return state.String()
}
