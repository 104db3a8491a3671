package loader

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/remote"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/signing"
	"github.com/baton/baton/sandbox"
)

// LoadOptions loads each plugin under the limits that the operator set for its name.
func LoadOptions(cfg *config.Config, progress func(path string)) registry.Options {
	return registry.Options{Progress: progress, Limits: func(name string) sandbox.Limits {
		return sandbox.Limits{Memory: int64(cfg.For(name).Limits.Memory)}
	}}
}

// LoadAs loads a module under the limits of the agent called name, or of its own name if that is
// empty. A module that does not name itself is called unnamed. The caller closes its Module.
func (l *Loader) LoadAs(ctx context.Context, name, unnamed string, wasm []byte) (*registry.Plugin, error) {
	options := LoadOptions(l.options.Config, l.options.Progress)
	if limitsOf := options.Limits; name != "" {
		options.Limits = func(string) sandbox.Limits { return limitsOf(name) }
	}
	return Load(ctx, l.options.Runtime, unnamed+".wasm", wasm, options)
}

// Load is [registry.Load] for what the store keeps under a digest, which may be a remote agent's card.
func Load(ctx context.Context, runtime *sandbox.Runtime, file string, stored []byte, options registry.Options) (*registry.Plugin, error) {
	if remote.IsCard(stored) {
		return remote.Read(stored)
	}
	return registry.Load(ctx, runtime, file, stored, options)
}

// StoredModule returns the bytes that the store keeps under a digest, once they match it.
func (l *Loader) StoredModule(ctx context.Context, digest string) ([]byte, error) {
	wasm, err := l.options.Store.Module(ctx, digest)
	if err == nil && registry.Digest(wasm) != digest {
		return nil, fmt.Errorf("the stored module %s has changed; restore the database from a backup", digest)
	}
	return wasm, err
}

// InstalledLabel stands for an installed agent where a file has its path, as in a refusal.
func InstalledLabel(name string) string { return "the installed agent " + name }

func (l *Loader) readInstalled(ctx context.Context, name string, version store.Version) (candidate, error) {
	wasm, err := l.StoredModule(ctx, version.Digest)
	return candidate{
		wasm: wasm, signers: []string{version.Signer}, waived: version.Waived, renewal: "baton upgrade " + name + " " + version.Source,
		load: func(ctx context.Context) (*registry.Plugin, error) {
			plugin, err := l.LoadAs(ctx, name, version.Plugin, wasm)
			if err == nil {
				plugin.Path = InstalledLabel(name)
			}
			return plugin, err
		},
		entry: func(plugin *registry.Plugin) roster.Entry { return InstalledEntry(name, version, plugin) },
	}, err
}

// trialLabel is [InstalledLabel] for the version on trial.
func trialLabel(name string) string { return "the version of " + name + " on trial" }

func (l *Loader) readTrial(ctx context.Context, name string, version store.Version) (candidate, error) {
	next, err := l.readInstalled(ctx, name, version)
	installed := next.entry
	next.entry = func(plugin *registry.Plugin) roster.Entry {
		entry := installed(plugin)
		entry.OnTrial, entry.Path = true, trialLabel(name)
		return entry
	}
	return next, err
}

func (l *Loader) readFile(path string) (candidate, error) {
	wasm, found, err := ReadSigned(path)
	return candidate{
		wasm: wasm, signers: found.Signatures.Signers(), reviews: found.Signatures.Reviews(),
		load: func(ctx context.Context) (*registry.Plugin, error) {
			return registry.Load(ctx, l.options.Runtime, path, wasm, LoadOptions(l.options.Config, l.options.Progress))
		},
		entry: func(plugin *registry.Plugin) roster.Entry {
			entry := roster.FromPlugin(plugin)
			entry.Origin = roster.Origin{Source: roster.SourceFolder}
			return entry
		},
	}, err
}

// ReadSigned reads a module with its signatures. If some are bad and no vendor's is good, that is an error
// of package signing.
func ReadSigned(path string) (wasm []byte, found signing.Found, err error) {
	if wasm, err = registry.ReadFile(path); err != nil {
		return nil, found, err
	}
	found, err = signing.Beside(path, wasm)
	return wasm, found, cmp.Or(err, found.Damage())
}

// fileState changes whenever a plugin or its signature does.
func fileState(path string) string {
	state := path
	for _, file := range [...]string{path, signing.Path(path)} {
		if info, err := os.Stat(file); err == nil {
			state += fmt.Sprint(" ", info.Size(), " ", info.ModTime().UnixNano(), " ", info.Mode())
		}
	}
	return state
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
