package loader

import (
	"fmt"
	"testing"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestDerivedRostersAreBoundedAndASharedRouterCountsOnce(t *testing.T) {
	t.Parallel()
	train := func() *router.Router {
		return must.Get(router.Train(t.Context(), []router.Profile{{Name: "weather", Description: "rain and snow"}}, router.Options{}))
	}
	var all audiences
	shared, own, plugins := train(), train(), make([]*roster.Agent, 999)
	keep := func(org int, trained *router.Router) {
		all.keep(audienceKey{org: fmt.Sprint(org)}, &roster.Roster{Router: trained, Plugins: plugins})
	}
	const each = 1000 * bytesPerAgent
	keep(0, own)
	keep(0, own)
	keep(1, shared)
	keep(2, shared)
	must.Equal(t, all.bytes, 3*each+own.Size()+shared.Size())

	for org := range 1000 {
		keep(3+org, shared)
	}
	kept := (maxDerivedBytes - shared.Size()) / each
	must.Equal(t, []int{all.recent.Len(), len(all.held), all.bytes}, []int{kept, 1, kept*each + shared.Size()})
}
