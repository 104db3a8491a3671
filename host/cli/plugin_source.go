package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/audit/report"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/registry/signing"
	"github.com/baton/baton/sandbox"
)

// loadPlugin loads a file that the user named. The caller closes its module.
func loadPlugin(ctx context.Context, cfg *config.Config, runtime *sandbox.Runtime, path string) (*registry.Plugin, error) {
	plugin, err := registry.LoadFile(ctx, runtime, path, loader.LoadOptions(cfg, nil))
	switch {
	case err == nil:
		return plugin, nil
	case isFolder(path):
		return nil, usagef("%s is a folder; name a .wasm file, such as the one that `baton build %[1]s` makes", path)
	case errors.Is(err, fs.ErrNotExist):
		return nil, usagef("there is no file %s; check the path", path)
	case errors.Is(err, fs.ErrPermission):
		return nil, usageError{err}
	case strings.HasPrefix(err.Error(), path+" "):
		return nil, err
	}
	return nil, fmt.Errorf("%s: %w", path, err)
}

// loadSigned is loadPlugin for a file or a reference, with its signatures.
func (a *application) loadSigned(ctx context.Context, cfg *config.Config, runtime *sandbox.Runtime, source string) (loaded report.Subject, err error) {
	if market.IsRemote(source) {
		loaded.Plugin, err = market.ReadCard(ctx, cfg, a.marketToRead(ctx, cfg), source)
		return loaded, err
	}
	file, ref := market.Locate(source)
	if file != "" {
		if loaded.Plugin, err = loadPlugin(ctx, cfg, runtime, file); err != nil {
			return loaded, err
		}
		if loaded.Found, err = signing.Beside(file, loaded.Wasm); err != nil {
			loaded.Rejected = []error{err}
		}
		return loaded, nil
	}
	pulled, err := a.pull(ctx, ref)
	if err != nil {
		return loaded, err
	}
	loaded.Found = pulled.Found
	unnamed := path.Base(filepath.ToSlash(ref.Repository + ref.Layout))
	if loaded.Plugin, err = registry.Load(ctx, runtime, unnamed, pulled.Wasm, loader.LoadOptions(cfg, nil)); err != nil {
		return loaded, fmt.Errorf("%s: %w", ref, err)
	}
	return loaded, nil
}

func (a *application) pull(ctx context.Context, ref oci.Reference) (*oci.Artifact, error) {
	defer a.status("")
	return oci.Pull(ctx, ref, a.registryOptions("downloading"))
}
