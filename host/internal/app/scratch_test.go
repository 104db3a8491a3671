package app_test

import (
	"testing"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestADemotedAgentIsRoutedInAScratchHostToo(t *testing.T) {
	h := hosttest.Open(t, "", hosttest.Agent{Name: "weather"})
	must.OK(t, h.Store.UpdateStanding(t.Context(), "weather", func(standing *store.Standing) []trail.Event {
		standing.Demoted = true
		return []trail.Event{loader.ChangeEvent("weather", record.Change{Action: "demote"})}
	}))
	must.OK(t, h.Agents.Refresh(t.Context()))
	must.OK(t, h.WithScratch(t.Context(), func(scratch *app.App) error {
		must.Equal(t, scratch.Agents.Roster().Agent("weather").Declared(), false, "declared")
		return nil
	}))
}
