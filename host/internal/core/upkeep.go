package core

import (
	"context"
	"slices"
	"time"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/record"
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
func (h *Host) keepSigning(ctx context.Context) {
	notary, period := audit.Notary{Store: h.Store, Config: h.Config}, h.Config.Audit.CheckpointEvery
	h.every(ctx, min(period, checkpointPoll), "signing a checkpoint", func(ctx context.Context) error {
		_, _, err := notary.Checkpoint(ctx, period)
		return err
	})
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastCheckpointTime)
	defer cancel()
	if _, _, err := notary.Checkpoint(ctx, 0); err != nil {
		h.Log.Warn("the end of the trail is not signed; run `baton audit checkpoint`", "error", err)
	}
}

func (h *Host) keepPruning(ctx context.Context) {
	interval := pruneInterval
	if retention := h.Config.Audit.Retention; retention > 0 {
		interval = min(max(retention/10, time.Second), interval)
	}
	h.every(ctx, interval, "applying retention", func(ctx context.Context) error {
		pruned, err := h.Prune(ctx, time.Now())
		if pruned != (Pruned{}) {
			h.Log.Info("retention applied", "conversations", pruned.Conversations, "modules", pruned.Modules)
		}
		return err
	})
}

// Pruned counts what [Host.Prune] erased and dropped.
type Pruned struct {
	Conversations int `json:"conversations"`
	Modules       int `json:"modules"`
}

// Prune erases the conversations that are past audit.retention as of now, finishes any erasure that a
// crash cut short, and drops the modules that nothing needs.
func (h *Host) Prune(ctx context.Context, now time.Time) (pruned Pruned, err error) {
	if retention := h.Config.Audit.Retention; retention > 0 {
		pruned.Conversations, err = h.Store.EraseIdle(ctx, now.Add(-retention), "retention")
	} else {
		err = h.Store.Scrub(ctx)
	}
	if err == nil {
		pruned.Modules, err = h.dropModules(ctx, now.Add(-ModuleGrace))
	}
	return pruned, err
}

func (h *Host) dropModules(ctx context.Context, idleSince time.Time) (count int, err error) {
	digests, err := h.Store.ModuleDigests(ctx)
	if err != nil {
		return 0, err
	}
	for _, agent := range h.Roster().Agents {
		plugin := agent.Plugin
		digests = slices.DeleteFunc(digests, func(digest string) bool { return digest == plugin.Digest })
		if len(plugin.Wasm) == 0 {
			continue
		}
		if err := h.Store.PutModule(ctx, plugin.Digest, plugin.Wasm); err != nil {
			return 0, err
		}
	}
	for _, digest := range digests {
		dropped, err := h.Store.DropModuleIfUnused(ctx, digest, record.KindCall, idleSince)
		if err != nil {
			return count, err
		}
		if dropped {
			count++
		}
	}
	return count, nil
}
