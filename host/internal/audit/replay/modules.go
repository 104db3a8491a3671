package replay

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/baton/baton/host/internal/outbound/remote"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

const maxLoaded = 32

// modules keeps the latest modules loaded, and remembers those that would not load.
type modules struct {
	source  Source
	options Options
	loaded  *simplelru.LRU[moduleKey, loaded]
}

// moduleKey has the memory limit, since a guest can run into it.
type moduleKey struct {
	digest string
	memory int64
}

// loaded is a module or a remote agent, or why there is neither.
type loaded struct {
	*sandbox.Module
	remote  *registry.Remote
	refusal string
}

func newModules(source Source, options Options) *modules {
	cache, _ := simplelru.NewLRU(maxLoaded, func(_ moduleKey, l loaded) { // Fails only for a size below one.
		if l.Module != nil {
			_ = l.Close()
		}
	})
	return &modules{source: source, options: options, loaded: cache}
}

func (m *modules) close() { m.loaded.Purge() }

func (m *modules) get(ctx context.Context, key moduleKey) (loaded, error) {
	if m.options.With != nil {
		key.digest = ""
	}
	if known, ok := m.loaded.Get(key); ok {
		return known, nil
	}
	module, err := m.load(ctx, key)
	if err == nil && len(key.digest) <= len(registry.Digest(nil)) {
		m.loaded.Add(key, module)
	}
	return module, err
}

func (m *modules) load(ctx context.Context, key moduleKey) (_ loaded, err error) {
	if key.memory > m.options.MaxMemory {
		return loaded{refusal: fmt.Sprintf("it ran with %d MiB of memory, and this replay allows %d MiB (--max-memory)", key.memory>>20, m.options.MaxMemory>>20)}, nil
	}
	wasm := m.options.With
	if wasm == nil {
		wasm, err = m.source.Module(ctx, key.digest)
		switch {
		case errors.Is(err, store.ErrNotFound) || errors.As(err, new(*trail.Fault)):
			return loaded{refusal: excerpt(err.Error())}, nil
		case err != nil:
			return loaded{}, err
		case registry.Digest(wasm) != key.digest:
			return loaded{refusal: fmt.Sprintf("module %.80s: edited: its bytes do not match its digest", key.digest)}, nil
		case remote.IsCard(wasm):
			return loadCard(wasm), nil
		}
	}
	module, err := m.options.Runtime.Load(ctx, wasm, sandbox.Limits{Memory: key.memory})
	if err != nil && ctx.Err() == nil && !errors.Is(err, sandbox.ErrClosed) {
		return loaded{refusal: "its module is refused: " + excerpt(err.Error())}, nil
	}
	return loaded{Module: module}, err
}
