package server

import (
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/labels"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func TestLabelsAreDecidedOverHTTPAndReachEveryReplica(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		const strange = "zebra xylophone quartz"
		cfg := hosttest.Config(t, "")
		cfg.Data, cfg.Database = database.Dir, database.URL
		a, b := startWith(t, app.Options{Config: cfg}), startWith(t, app.Options{Config: cfg})
		admin, routes := a.as(auth.Admin), func() string { return b.host.Agents.Roster().Router.RouteLocally(strange).Agent }
		admin.say("first", "gazebo plywood varnish").is(200, `"unrouted"`)
		admin.say("second", strange).is(200, `"unrouted"`)
		groups := bodyOf[labels.Review](admin.get("/v1/router/review").is(200)).Groups
		admin.get("/v1/router/review?limit=1").is(200, `"more":1`)
		admin.get("/v1/router/review?since=2999-01-01T00:00:00Z").is(200, `"groups":[]`)
		for _, query := range []string{"review?limit=0", "review?since=soon", "review?until=2999-01-01T00:00:00Z", "labels?cursor=x"} {
			admin.get("/v1/router/" + query).is(400)
		}

		decide := func(decisions string) answer {
			return admin.do("POST", "/v1/router/labels", `{"decisions":[`+decisions+`]}`)
		}
		decide(``).is(400)
		decide(`{"id":"` + groups[0].ID + `","action":"assign","agent":"ghost"}`).is(400)
		decide(`{"id":"`+groups[0].ID+`","action":"assign","agent":"recipes"},{"id":"`+groups[1].ID+`","action":"dismiss"}`).is(200, `"by":"admin (`)
		admin.say("third", strange).is(200, `"agent":"recipes"`)
		must.Eventually(t, func() bool { return routes() == "recipes" })
		admin.get("/v1/router/labels?limit=1").is(200, strange, `"next":"1"`)
		admin.get("/v1/router/labels?cursor=1").is(200, `"verdict":"dismissed"`).lacks(strange, "next")

		admin.do("DELETE", "/v1/conversations/second", "").is(200)
		admin.get("/v1/router/labels").is(200).lacks(strange)
		must.Eventually(t, func() bool { return routes() == "" })
	})
}
