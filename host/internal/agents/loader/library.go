package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/trust"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/signing"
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

func release(plugins ...*shared) {
	for _, plugin := range plugins {
		if plugin != nil && plugin.holders.Add(-1) == 0 {
			_ = plugin.Module.Close()
		}
	}
}

// library remembers what is loaded, so that a reload compiles only what changed.
type library struct{ sources map[string]*source }

// source is an installed agent, or a file of the plugins folder. A version that cannot serve leaves
// the one before it in the source, for as long as that one may.
type source struct {
	label string
	// stamp tells what was last tried, and refusal why that does not serve.
	stamp   string
	refusal error
	// broken says that the refusal holds whatever the operators decide.
	broken bool
	// pending is the module of that stamp, while it loads.
	pending *load
	// successors are the loads that began as the source was removed. One may be its next version under
	// another file name, so it serves until they end.
	successors []*load

	plugin  *shared
	entry   roster.Entry
	signers []string
	waived  bool
}

// candidate is a module on its way into a source.
type candidate struct {
	wasm []byte
	// renewal is the command that fetches an installed agent's signatures again.
	renewal string
	signers []string
	reviews signing.Set
	waived  bool
	load    func(context.Context) (*registry.Plugin, error)
	entry   func(*registry.Plugin) roster.Entry
}

// refresh brings the sources up to date, and returns them: installed agents first, then the files.
func (lib *library) refresh(ctx context.Context, l *Loader, market *store.Market) ([]*source, error) {
	paths, err := registry.Files(l.options.Config.Plugins)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, config.Mistake(err)
	}
	var ordered []*source
	earlier := lib.pending()
	sources := map[string]*source{}
	var loading errgroup.Group
	loading.SetLimit(runtime.GOMAXPROCS(0))
	visit := func(key, label, stamp string, read func() (candidate, error)) {
		s := cmp.Or(lib.sources[key], &source{label: label})
		delete(lib.sources, key)
		s.successors = nil
		ordered, sources[key] = append(ordered, s), s
		loading.Go(func() error { return s.refresh(ctx, l, market, stamp, read) })
	}
	for _, name := range slices.Sorted(maps.Keys(market.Agents)) {
		version := market.Agents[name].Current()
		key := fmt.Sprint(name, " ", market.Bindings[name].Epoch)
		trialKey := key + " on trial"
		if promoted := lib.sources[trialKey]; promoted != nil && promoted.plugin != nil && promoted.plugin.Digest == version.Digest && lib.sources[key] != nil {
			lib.sources[key].take(promoted)
		}
		visit(key, InstalledLabel(name), fmt.Sprint(version), func() (candidate, error) { return l.readInstalled(ctx, name, version) })
		if trial := market.OnTrial(name); trial.Serial != 0 {
			visit(trialKey, trialLabel(name), fmt.Sprint(trial), func() (candidate, error) { return l.readTrial(ctx, name, trial) })
		}
	}
	for _, path := range paths {
		visit(path, path, fileState(path), func() (candidate, error) { return l.readFile(path) })
	}
	err = loading.Wait()
	removed := lib.sources
	lib.sources = sources
	pending := lib.pending()
	begun := slices.DeleteFunc(slices.Clone(pending), func(p *load) bool { return slices.Contains(earlier, p) })
	for _, key := range slices.Sorted(maps.Keys(removed)) {
		s := removed[key]
		s.abandon(l)
		if s.recheck(l, market); s.awaitsSuccessor(begun, pending, ordered) {
			ordered, sources[key] = append(ordered, s), s
		} else {
			release(s.plugin)
		}
	}
	return ordered, err
}

// take gives the source the plugin that was on trial beside it, so that a promotion loads nothing.
func (s *source) take(trial *source) {
	release(s.plugin)
	s.plugin, s.entry, s.signers, s.waived = trial.plugin.hold(), trial.entry, trial.signers, trial.waived
	s.entry.OnTrial, s.stamp = false, ""
}

// awaitsSuccessor reports whether a removed file goes on serving for now.
func (s *source) awaitsSuccessor(begun, pending []*load, others []*source) bool {
	if s.successors == nil {
		s.successors, s.stamp, s.refusal = begun, "", nil
	}
	return s.plugin != nil && s.entry.Origin.Source == roster.SourceFolder &&
		slices.ContainsFunc(s.successors, func(p *load) bool { return slices.Contains(pending, p) }) &&
		!slices.ContainsFunc(others, func(other *source) bool { return other.plugin != nil && other.entry.Name == s.entry.Name })
}

// pending lists the loads that no reload has taken up yet.
func (lib *library) pending() (loads []*load) {
	for _, s := range lib.sources {
		if s.pending != nil {
			loads = append(loads, s.pending)
		}
	}
	return loads
}

// recheck drops the source's plugin if it may no longer run.
func (s *source) recheck(l *Loader, market *store.Market) {
	if s.plugin == nil {
		return
	}
	// Another signer may count now, as it would after a restart.
	if s.entry.Origin.Signer = vendorOf(market, s.entry.Name, s.signers); l.vet(market, s.entry, s.waived) != nil {
		release(s.plugin)
		s.plugin = nil
	}
}

// refresh returns an error only when the fault is not the plugin's, and another try may mend it.
func (s *source) refresh(ctx context.Context, l *Loader, market *store.Market, stamp string, read func() (candidate, error)) error {
	s.recheck(l, market)
	settled := s.broken || s.refusal == nil && s.plugin != nil
	if s.pending != nil {
		settled = !s.pending.ended()
	}
	if stamp == s.stamp && settled {
		return nil
	}
	s.broken = false
	next, err := read()
	if err == nil {
		err = s.admit(ctx, l, market, next)
	}
	if errors.Is(err, errPending) {
		s.stamp, s.refusal = stamp, nil
		return ctx.Err()
	}
	s.abandon(l)
	if ctx.Err() != nil || errors.Is(err, store.ErrUnavailable) || errors.Is(err, sandbox.ErrClosed) {
		s.stamp = ""
		return cmp.Or(ctx.Err(), err)
	}
	if errors.Is(err, trust.ErrUnreviewed) && next.renewal != "" {
		err = fmt.Errorf("%w, and then take the review up with `%s`", err, next.renewal)
	}
	s.stamp, s.refusal = stamp, err
	return nil
}

// admit puts next in the source, unless it is refused. Code that may not run here is not even compiled.
func (s *source) admit(ctx context.Context, l *Loader, market *store.Market, next candidate) error {
	digest := registry.Digest(next.wasm)
	plugin := s.plugin
	if plugin != nil && plugin.Digest == digest {
		// A review that is taken away or narrowed binds the version that is serving, too.
		if s.entry.Origin.Reviews = next.reviews; l.vet(market, s.entry, s.waived) != nil {
			defer release(plugin)
			s.plugin = nil
		}
	}
	if err := l.checkTrust(market, trust.Module{Digest: digest, Signer: vendorOf(market, "", next.signers), Waived: next.waived}); err != nil {
		return err
	}
	if _, err := trust.Required(market, l.options.Config.RequireReview, digest, next.reviews); err != nil {
		return err
	}
	if plugin == nil || plugin.Digest != digest {
		loaded, err := s.load(ctx, l, digest, next)
		if err != nil {
			s.broken = !errors.Is(err, errPending)
			return err
		}
		plugin = &shared{Plugin: loaded}
	}
	entry := next.entry(plugin.hold().Plugin)
	entry.Origin.Signer, entry.Origin.Reviews = vendorOf(market, entry.Name, next.signers), next.reviews
	if err := l.vet(market, entry, next.waived); err != nil {
		release(plugin)
		return err
	}
	release(s.plugin)
	s.plugin, s.entry, s.signers, s.waived = plugin, entry, next.signers, next.waived
	return nil
}

func vendorOf(market *store.Market, name string, signers []string) string {
	return trust.Vendor(market, signers, market.Bindings[name].Signer)
}

func (l *Loader) vet(market *store.Market, entry roster.Entry, waived bool) error {
	module := trust.Module{Digest: entry.Digest, Signer: entry.Origin.Signer, Waived: waived}
	if entry.Origin.Source == roster.SourceFolder {
		module.Name = entry.Name
	}
	agent, err := roster.Vet(entry, l.options.Config)
	if err = cmp.Or(l.checkTrust(market, module), err); err != nil {
		return err
	}
	return agent.CheckReview(market, l.options.Config.RequireReview)
}

func (s *source) problem() error {
	if s.refusal != nil && s.plugin != nil {
		return fmt.Errorf("%w; the version before it is still serving", s.refusal)
	}
	return s.refusal
}

func (lib *library) close(l *Loader) {
	for _, s := range lib.sources {
		s.abandon(l)
		release(s.plugin)
	}
	lib.sources = nil
}
