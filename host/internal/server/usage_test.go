package server

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func TestUsageIsSummedByDay(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		a, b := startReplicas(t, database)
		must.Get(market.New(a.host).AddOrg(t.Context(), "acme", store.OrgSettings{Agents: []string{"recipes"}}, "test"))
		for i, used := range []struct {
			day        int
			org, agent string
			tokens     int64
		}{{1, "", "weather", 1}, {2, "", "weather", 10}, {2, "acme", "recipes", 20}, {2, "", "recipes", 40}, {4, "acme", "recipes", 80}, {5, "", "weather", 160}} {
			charge := store.Charge{
				ID: fmt.Sprint(i), Agent: used.agent, Owner: store.OwnerIn(used.org, "key"), TokensIn: used.tokens,
				At: time.Date(2025, 3, used.day, 23, 59, 0, 0, time.UTC),
			}
			must.OK(t, a.host.Store.Reserve(t.Context(), charge, store.TokenLimits{}))
			if i%2 == 0 { // The others count at their estimates.
				must.OK(t, a.host.Store.Settle(t.Context(), charge, store.Usage{TokensIn: used.tokens}))
			}
		}
		const period = "/v1/usage?since=2025-03-02&until=2025-03-04&by="
		auditor, confined := a.as(auth.Auditor).at(b), a.withKey(auth.Wanted{Name: "acme", Role: auth.Auditor, Org: "acme"})
		series := func(caller client, by string) (lines []string) {
			usage := bodyOf[view.Usage](caller.get(period+by).is(200, `"since":"2025-03-02","until":"2025-03-04"`))
			var sum int64
			for _, line := range usage.Lines {
				lines, sum = append(lines, strings.Join(strings.Fields(fmt.Sprintln(line.Day[8:], line.Org, line.Agent, line.TokensIn)), " ")), sum+line.TokensIn
			}
			must.Equal(t, sum, usage.Total.TokensIn)
			return lines
		}
		must.Equal(t, series(auditor, "day"), []string{"02 70", "04 80"})
		must.Equal(t, series(auditor, "day,agent"), []string{"02 recipes 60", "02 weather 10", "04 recipes 80"})
		must.Equal(t, series(auditor, "org,day"), []string{"02 50", "02 acme 20", "04 acme 80"})
		must.Equal(t, series(confined, "day,org,agent"), []string{"02 acme recipes 20", "04 acme recipes 80"})
		auditor.get(period+"day,org&format=csv").is(200, "day,org,org_id,turns,", "\n2025-03-04,acme,acme,0,0,0,80,")
		auditor.get(period+"agent").is(200).lacks(`"day"`, `"since"`)

		auditor.get("/v1/usage?by=day&since=2024-01-01&until=2024-12-31").is(200, `"lines":[]`)
		for _, query := range []string{"", "&since=2024-01-01&until=2025-01-01", "&since=400d", "&until=2025-03-04"} {
			auditor.get("/v1/usage?by=day"+query).is(400, "366 days at most")
		}
	})
}
