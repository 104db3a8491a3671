package app

import (
	"context"
	"time"
)

const (
	reloadInterval   = 250 * time.Millisecond
	balanceInterval  = 50 * time.Millisecond
	approvalInterval = time.Second
	orphanInterval   = time.Second
	indexInterval    = time.Second
	// deliveryTime is how long a host waits for the webhook as it shuts down.
	deliveryTime = 10 * time.Second
)

// StayUp starts the jobs of a host that stays up, which run until it closes. They take up changed agents,
// settle lapsed approvals, go on with turns whose process died, store costs that the database could not take,
// measure the memory, index what was said, deliver to the webhook, sign checkpoints and apply retention.
func (a *App) StayUp() {
	if a.options.Runtime == nil { // One that was lent is its owner's to set.
		a.Runtime.CompileInBackground()
	}
	start := func(interval time.Duration, what string, job func(context.Context) error) {
		a.Go(func(ctx context.Context) { a.every(ctx, interval, what, job) })
	}
	start(reloadInterval, "reloading the agents", a.Agents.Poller())
	start(reloadInterval, "looking for disabled agents", a.Agents.Refresh)
	start(approvalInterval, "settling lapsed approvals", a.Turns.SettleLapsed)
	start(orphanInterval, "taking up turns that were cut short", a.Turns.TakeUpOrphans)
	start(orphanInterval, "storing what model calls cost", a.meter.Flush)
	start(balanceInterval, "measuring memory", func(context.Context) error {
		a.Turns.Slots.Balance(a.Runtime.CompilerMemory())
		return nil
	})
	start(indexInterval, "indexing what was said", a.Store.Index)
	a.Go(a.keepSigning)
	a.Go(a.keepPruning)
	if a.webhook != nil {
		a.Go(a.webhook.Run)
	}
}

// Go runs a job in the background. Its context ends when the host closes, which waits for it.
func (a *App) Go(job func(context.Context)) { a.jobs.Go(func() { job(a.open) }) }

func (a *App) stop() {
	a.closing()
	a.jobs.Wait()
	if a.Turns != nil {
		a.Turns.Close()
	}
}

// Shutdown is Close after one attempt at what is waiting for the webhook, if the host took any turn.
// What fails stays in the store.
func (a *App) Shutdown() error {
	if a.stop(); a.webhook != nil && a.tookTurn.Load() {
		ctx, cancel := context.WithTimeout(context.Background(), deliveryTime)
		defer cancel()
		if err := a.webhook.Flush(ctx); err != nil {
			a.Log.Warn("the webhook has not been told yet; `baton serve`, or the next turn, tries again", "error", err)
		}
	}
	return a.Close()
}

// every does a job now and after each interval, and logs its error when that is new.
func (a *App) every(ctx context.Context, interval time.Duration, what string, job func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for last := ""; ; {
		switch err := job(ctx); {
		case err == nil:
			last = ""
		case ctx.Err() == nil && err.Error() != last:
			last = err.Error()
			a.Log.Warn(what+" failed, and will be tried again", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
