package app

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

const (
	// checkpointPoll is how often a host looks whether a checkpoint is due. Any replica may make it.
	checkpointPoll = time.Minute
	// lastCheckpointTime is how long a host that is stopping spends on its last checkpoint.
	lastCheckpointTime = 5 * time.Second
	pruneInterval      = time.Hour
	// ModuleGrace is how long a module stays after it was last served. Each host marks its own as in
	// use far more often, so none is dropped from under another replica or a turn in flight.
	ModuleGrace = 24 * time.Hour
)

// keepSigning signs checkpoints until ctx ends, and then once more.
func (a *App) keepSigning(ctx context.Context) {
	notary, period := audit.Notary{Store: a.Store, Config: a.Config}, a.Config.Audit.CheckpointEvery
	a.every(ctx, min(period, checkpointPoll), "signing a checkpoint", func(ctx context.Context) error {
		_, _, err := notary.Checkpoint(ctx, period)
		return err
	})
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastCheckpointTime)
	defer cancel()
	if _, _, err := notary.Checkpoint(ctx, 0); err != nil {
		a.Log.Warn("the end of the trail is not signed; run `baton audit checkpoint`", "error", err)
	}
}

func (a *App) keepPruning(ctx context.Context) {
	interval := pruneInterval
	if retention := a.Config.Audit.Retention; retention > 0 {
		interval = min(max(retention/10, time.Second), interval)
	}
	a.every(ctx, interval, "applying retention", func(ctx context.Context) error {
		pruned, err := a.Prune(ctx, time.Now())
		if pruned != (Pruned{}) {
			a.Log.Info("retention applied", "conversations", pruned.Conversations, "modules", pruned.Modules)
		}
		return err
	})
}

// Pruned counts what [Prune] erased and dropped.
type Pruned struct {
	Conversations int `json:"conversations"`
	Modules       int `json:"modules"`
}

// Prune is the package's [Prune], for a host whose modules may not be those that were last served.
func (a *App) Prune(ctx context.Context, now time.Time) (Pruned, error) {
	serving, err := a.Agents.KeepModules(ctx, a.Agents.Roster())
	if err != nil {
		return Pruned{}, err
	}
	return Prune(ctx, a.Config, a.Store, now, serving...)
}

// Prune erases the conversations that are past audit.retention as of now, finishes any erasure that a
// crash cut short, and drops the modules that nothing needs. serving names digests to keep.
func Prune(ctx context.Context, cfg *config.Config, stored *store.Store, now time.Time, serving ...string) (pruned Pruned, err error) {
	if retention := cfg.Audit.Retention; retention > 0 {
		pruned.Conversations, err = stored.EraseIdle(ctx, now.Add(-retention), "retention")
	} else {
		err = stored.Scrub(ctx)
	}
	if err == nil {
		pruned.Modules, err = dropModules(ctx, stored, serving, now.Add(-ModuleGrace))
	}
	return pruned, err
}

func dropModules(ctx context.Context, stored *store.Store, serving []string, idleSince time.Time) (count int, err error) {
	digests, err := stored.ModuleDigests(ctx)
	if err != nil {
		return 0, err
	}
	last, err := loader.LastServed(ctx, stored)
	if err != nil {
		return 0, err
	}
	serving = slices.AppendSeq(serving, maps.Values(last))
	for _, digest := range digests {
		if slices.Contains(serving, digest) {
			continue
		}
		dropped, err := stored.DropModuleIfUnused(ctx, digest, record.KindCall, idleSince)
		if err != nil {
			return count, err
		}
		if dropped {
			count++
		}
	}
	return count, nil
}
