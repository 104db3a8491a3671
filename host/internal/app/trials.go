package app

import (
	"context"

	"github.com/baton/baton/host/internal/agents/trials"
	"github.com/baton/baton/host/internal/storage/store"
)

// judgeTrials looks again at each version on trial that has just been at fault.
func (a *App) judgeTrials(ctx context.Context, spent []store.Usage) {
	for _, usage := range spent {
		if usage.Failures+usage.Breaches == 0 || usage.Build.Trial.IsZero() {
			continue
		}
		if err := a.judgeTrial(ctx, usage.Agent, usage.Build.Digest); err != nil {
			a.Log.WarnContext(ctx, "a version on trial could not be judged", "agent", usage.Agent, "error", err)
		}
	}
}

func (a *App) judgeTrial(ctx context.Context, name, digest string) error {
	market := a.Agents.Roster().Market()
	version := market.OnTrial(name)
	if version.Digest != digest {
		return nil
	}
	reason, err := trials.Judge(ctx, a.Store, market, name, a.webhook != nil)
	if err != nil {
		return err
	}
	if reason != "" {
		a.Log.WarnContext(ctx, "a version on trial was withdrawn", "agent", name, "version", version.Version, "reason", reason)
		if a.webhook != nil {
			a.webhook.Wake()
		}
	}
	return a.Agents.Refresh(ctx) // Another replica may have withdrawn it.
}
