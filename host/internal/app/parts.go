package app

import (
	"context"
	"os"
	"path/filepath"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/sandbox"
)

// OpenStore opens the configured store, which must take writes.
func OpenStore(ctx context.Context, cfg *config.Config) (*store.Store, error) {
	return store.Open(ctx, store.Options{Dir: cfg.Data, URL: cfg.Database})
}

// OpenStoreToRead is OpenStore for a command that runs no agent, and may need only to read. In a data
// folder that cannot be written, its writes fail and its reads work.
func OpenStoreToRead(ctx context.Context, cfg *config.Config) (*store.Store, error) {
	return store.Open(ctx, store.Options{Dir: cfg.Data, URL: cfg.Database, OrReadOnly: true})
}

// OpenRuntime opens the configured engine alone, for a command that needs no store.
func OpenRuntime(cfg *config.Config, getenv func(string) string) (*sandbox.Runtime, error) {
	runtime, err := sandbox.Open(sandbox.Options{Engine: cfg.Engine, CacheDir: filepath.Join(CacheDir(cfg, getenv), "compiled")})
	return runtime, config.Mistake(err)
}

// CacheDir is where compiled code is kept. It is native code, so it belongs with the user rather
// than in a data folder that may have come from someone else.
func CacheDir(cfg *config.Config, getenv func(string) string) string {
	if dir := getenv("BATON_CACHE"); dir != "" {
		return dir
	}
	if users, err := os.UserCacheDir(); err == nil {
		if dir := filepath.Join(users, "baton"); os.MkdirAll(dir, 0o700) == nil {
			return dir
		}
	}
	return filepath.Join(cfg.Data, "cache")
}

// Getenv reads the environment that the host was opened with.
func (a *App) Getenv(name string) string { return a.options.Getenv(name) }
