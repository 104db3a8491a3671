//go:build browser

package console_test

import (
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

func TestAnOrganisationsAdminIsOfferedOnlyWhatItMayDo(t *testing.T) {
	b := open(t, nil, map[string][]byte{
		"weather": hosttest.Fixed{Name: "weather", Version: "1.0.0"}.Wasm(), "zebra": hosttest.Fixed{Name: "zebra", Topics: []string{"music"}}.Wasm(),
	}, func(options *app.Options) { options.Config.Entry, options.Config.Approvals = "zebra", nil })
	must.Get(market.New(b.host).AddOrg(t.Context(), "acme", store.OrgSettings{Agents: []string{"weather"}}, "test"))
	b.send(turn.Request{Conversation: "zebra-talk", Message: "play some jazz music"})
	b.send(turn.Request{Conversation: "ours", Org: "acme", Message: "will it rain tomorrow"})

	b.signInWithin("acme", auth.Admin)
	b.sees("in acme")
	for _, page := range [][]string{
		{"marketplace", "Transfer graph", "weather"}, {"agents/weather", "could not see", "Overlaps and gaps"}, {"conversations", "ours"},
		{"desk", "Nobody is waiting"}, {"approvals"}, {"playground", "Talk to the marketplace"}, {"audit", "ours"},
	} {
		b.visit(page[0], page[1:]...)
		b.until("!/zebra|Disable|Roll back|whole host/.test(document.body.innerText)")
	}
	b.click("Verify")
	b.sees("The trail verifies", "1 conversation")
	b.visit("conversations/ours", "will it rain tomorrow")
	b.click("Replay")
	b.visit("playground")
	b.say("is a storm coming", "weather 1.0.0")
	b.until("performance.getEntriesByType('resource').every(r => r.responseStatus != 403)")
}
