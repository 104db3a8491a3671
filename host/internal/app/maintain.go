package app

import (
	"context"
	"sync"
	"time"
)

const (
	reloadInterval   = 250 * time.Millisecond
	approvalInterval = time.Second
)

// Maintain does the work of a host that stays up, until ctx ends: it takes up changed agents,
// settles lapsed approvals, delivers to the webhook, signs checkpoints and applies retention. It must
// have returned before Close.
func (h *Host) Maintain(ctx context.Context) {
	var chores sync.WaitGroup
	chores.Go(func() { h.every(ctx, reloadInterval, "reloading the agents", h.reloader()) })
	chores.Go(func() { h.every(ctx, reloadInterval, "looking for disabled agents", h.Withdraw) })
	chores.Go(func() { h.every(ctx, approvalInterval, "settling lapsed approvals", h.Turns.SettleLapsed) })
	chores.Go(func() { h.keepSigning(ctx) })
	chores.Go(func() { h.keepPruning(ctx) })
	if h.webhook != nil {
		chores.Go(func() { h.webhook.Run(ctx) })
	}
	chores.Wait()
}

// Deliver makes one attempt at what is waiting for the webhook, for a host that is about to exit.
// What fails stays in the store for the next.
func (h *Host) Deliver(ctx context.Context) error {
	if h.webhook == nil {
		return nil
	}
	return h.webhook.Flush(ctx)
}

// every does a chore now and after each interval, and logs its error when that is new.
func (h *Host) every(ctx context.Context, interval time.Duration, what string, chore func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for last := ""; ; {
		switch err := chore(ctx); {
		case err == nil:
			last = ""
		case ctx.Err() == nil && err.Error() != last:
			last = err.Error()
			h.Log.Warn(what+" failed, and will be tried again", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
