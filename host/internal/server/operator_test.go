package server

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/testkit/must"
)

func init() {
	const overseers = "auditor admin"
	tryEveryRole(
		trial{"GET", "/v1/marketplace", "", overseers},
		trial{"GET", "/v1/marketplace/findings", "", overseers},
		trial{"GET", "/v1/flows", "", overseers},
		trial{"GET", "/v1/flows/overview", "", overseers},
		trial{"GET", "/v1/agents/recipes/diff", "", overseers},
		trial{"POST", "/v1/agents/recipes/share", `{"share":5}`, "admin"},
		trial{"GET", "/v1/agents/weather", "", overseers},
		trial{"GET", "/v1/agents/weather/report", "", overseers},
		trial{"POST", "/v1/agents/recipes/disable", "", "admin"},
		trial{"POST", "/v1/agents/recipes/enable", "", "admin"},
		trial{"POST", "/v1/agents/recipes/restore", "", "admin"},
		trial{"POST", "/v1/agents/recipes/rollback", "", "admin"},
		trial{"POST", "/v1/agents/recipes/promote", "", "admin"},
		trial{"POST", "/v1/conversations/CONVERSATION/replay", "", overseers},
		trial{"GET", "/v1/audit/events?kind=turn", "", overseers},
		trial{"POST", "/v1/audit/verify", "", overseers},
		trial{"GET", "/v1/audit/export?conversation=absent", "", overseers},
	)
	refusedOnTheMerits["GET /v1/audit/export?conversation=absent"] = 404
	refusedOnTheMerits["GET /v1/agents/recipes/diff"], refusedOnTheMerits["POST /v1/agents/recipes/share"] = 404, 404
}

func TestTheAuditLogPagesBackwards(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	for range 5 {
		s.say("c", "hello").is(200)
	}
	for _, filter := range []string{"", "&conversation=c"} {
		var turns []int
		for cursor, more := "", true; more; more = cursor != "" {
			page := bodyOf[struct {
				Events []audit.Entry
				Next   string
			}](s.get("/v1/audit/events?kind=turn&limit=2&cursor=" + cursor + filter))
			for _, event := range page.Events {
				turns = append(turns, event.Turn)
			}
			cursor = page.Next
		}
		must.Equal(t, turns, []int{5, 4, 3, 2, 1})
	}
	s.get("/v1/audit/events?until=2001-01-01T00:00:00Z").is(200, `"events":[]`)
	s.get("/v1/audit/events?since=yesterday").is(400, "since takes")
	s.get("/v1/audit/events?denied=true").is(200, `"events":[]`)
	s.get("/v1/audit/events?denied=maybe").is(400, "denied takes")
	s.get("/v1/audit/events?kind=gossip").is(400, "kind takes")
}

func TestFlowsOfAllAgentsOrOfOne(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	const toWeather, toRecipes = `{"source":"agent:recipes","sink":"link:*","via":["recipes","weather"],"guarded_by":[]}`, `"via":["weather","recipes"]`
	s.get("/v1/flows").is(200, toWeather, toRecipes)
	s.get("/v1/flows?agent=weather").is(200, toWeather).lacks(toRecipes)
	s.get("/v1/flows?agent=router").is(200, `{"flows":[]}`)
	s.get("/v1/flows?agent=absent").is(404, "unknown_agent")
}

func TestAnExportedBundleOpens(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	s.say("c", "hungry").is(200)
	s.say("other", "hello").is(200)
	path := filepath.Join(t.TempDir(), "trail.zip")
	must.OK(t, os.WriteFile(path, []byte(s.get("/v1/audit/export?conversation=c").is(200).body), 0o600))
	bundle, err := audit.OpenBundle(path)
	must.OK(t, err)
	defer bundle.Close()
	if held := bundle.Conversations(); !slices.Contains(held, "c") || slices.Contains(held, "other") {
		t.Errorf("the bundle holds %v", held)
	}
}

func TestReviewsAreBounded(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	running := must.Get(s.limits.reviews.Reserve(t.Context(), ledger.Account{}, ledger.Claim{Amount: maxReviews}))
	s.do("POST", "/v1/audit/verify", "").is(429, "overloaded")
	running.Settle(maxReviews - 1)
	s.do("POST", "/v1/audit/verify", "").is(200, `"ok":true`)
}

func TestAnotherSitesFormCannotDisableAnAgent(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	s.with("Origin", "https://elsewhere.example").do("POST", "/v1/agents/recipes/disable", "").is(403, "forbidden_origin")
	s.with("Sec-Fetch-Site", "cross-site").do("POST", "/v1/agents/recipes/disable", "").is(403)
	s.get("/v1/agents/recipes").is(200).lacks(`"disabled"`)
	s.with("Origin", s.url).do("POST", "/v1/agents/recipes/disable", "").is(200, `"disabled":true`)
}
