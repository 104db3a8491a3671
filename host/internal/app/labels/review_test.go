package labels_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/labels"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
)

// embeddings serves vectors, and returns the settings for it and all that it has been sent.
func embeddings(t *testing.T) (yaml string, heard func() string) {
	var mu sync.Mutex
	var all strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, request, data := must.Get(io.ReadAll(r.Body)), struct{ Input []string }{}, []any{}
		_ = json.Unmarshal(body, &request)
		mu.Lock()
		defer mu.Unlock()
		for i, text := range request.Input {
			all.WriteString(text + "\n")
			data = append(data, hosttest.Object{"index": i, "embedding": []int{1, len(text) % 7, len(text) % 5}})
		}
		_ = json.NewEncoder(w).Encode(hosttest.Object{"data": data})
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("router: {embeddings: {base_url: %q, name: mock}}\n", server.URL), func() string {
		mu.Lock()
		defer mu.Unlock()
		return all.String()
	}
}

func TestAMaskReachesTheLabelsMadeBeforeIt(t *testing.T) {
	database := storetest.SQLite(t)
	h := open(t, database, "")
	h.say("ann", "zebra xylophone ann@example.org {{card:x7k2q6mzpa}} quartz")
	h.say("bob", "gazebo plywood 4111 1111 {{x}} 1111 1111")
	h.say("cy", "cy@umbra.example")
	var batch []labels.Decision
	for _, group := range h.review() {
		batch = append(batch, labels.Decision{ID: group.ID, Action: labels.Assign, Agent: "recipes"})
	}
	must.Equal(t, len(batch), 3)
	h.say("di", "\x1b[31mkumquat\r\njuggling 4111 1111 \x1b[0m1111 1111 \u202e")
	h.decide(batch...)

	yaml, heard := embeddings(t)
	masked := open(t, database, yaml+"mask: {email: {}, card: {}}")
	must.Equal(t, masked.learnt(), []string{"gazebo plywood", strange})
	must.Equal(t, masked.only().Text, "kumquat juggling {{card}}")
	listed := masked.listed()
	must.Equal(t, []string{listed[0].Text, listed[2].Text}, []string{"{{email}}", "zebra xylophone {{email}} {{card}} quartz"})
	must.Contain(t, listed[0].Idle, "leave none of its words")
	must.Contain(t, masked.try(labels.Decision{ID: listed[0].ID, Action: labels.Nobody}), "no words that the router may learn")

	masked.say("ed", "how do I bake bread")
	must.Contain(t, heard(), "bake bread")
	for _, secret := range []string{"@", "4111", "{{"} {
		must.Equal(t, strings.Contains(heard(), secret), false, secret)
	}
}

func TestALabelledMessageGoesToItsAgentWhateverValueIsMaskedInIt(t *testing.T) {
	h := open(t, storetest.SQLite(t), "mask: {email: {}}")
	h.say("ann", handed+" ann@example.org")
	h.decide(labels.Decision{ID: h.only().ID, Action: labels.Assign, Agent: "recipes"})
	must.Contain(t, h.Agents.Roster().Router.RouteLocally(handed+" {{email}}").Reason, "labelled")
	must.Equal(t, h.say("bob", handed+" bob@example.org").Agent, "recipes")
}

func TestAGuardsRewriteIsWhatIsLearnt(t *testing.T) {
	rewrite := hosttest.Object{"verdict": abi.VerdictRewrite, "text": strange}
	guard := hosttest.Agent{Name: "censor", Guard: true, Rules: []hosttest.Rule{{When: "Ann Lee", Outcome: rewrite}}}
	database, agents := storetest.SQLite(t), append([]hosttest.Agent{guard, hosttest.Blocks("wall", "kumquat")}, cast...)
	h := open(t, database, "guards: [{plugin: censor, at: [message]}, {plugin: wall, at: [message]}]", agents...)
	must.Equal(t, h.say("bob", "kumquat juggling festival").Status, record.StatusBlocked)
	h.teach("ann", "this is Ann Lee", "recipes")
	must.Equal(t, h.learnt(), []string{strange})

	yaml, heard := embeddings(t)
	barred := open(t, database, yaml+`forbid: [{from: "agent:censor", to: "model:*"}]`, agents...)
	must.Equal(t, []any{barred.learnt(), strings.Contains(heard(), "zebra")}, []any{[]string(nil), false})
}

func TestOnlyAUsersMessageIsOffered(t *testing.T) {
	task := hosttest.Object{"to": "flights", "envelope": hosttest.Envelope("task", "Find the zebra xylophone quartz.", "return_format", hosttest.Object{"type": "string"})}
	delegator := hosttest.Agent{Name: "recipes", Needs: abi.Needs{Delegate: []string{"flights"}}, Rules: []hosttest.Rule{
		{Calls: []hosttest.Call{{Import: abi.ImportDelegate, Request: hosttest.Object{"tasks": []any{task}}}}},
	}}
	h := open(t, store.Options{}, "agents: {recipes: {grants: {delegate: [flights]}}}\napprovals: [{from: weather, to: flights}]", cast[0], cast[1], delegator)
	must.Equal(t, len(h.say("ann", "how do I bake bread").Delegations), 1)
	held := h.say("bob", handed)
	must.Equal(t, held.Status, record.StatusPendingApproval)
	must.Equal(t, must.Get(h.Turns.Decide(t.Context(), turn.Decision{ID: held.Approval.ID, Approve: true, By: "tester"})).Agent, "flights")
	h.say("cy", "yes, the second one")
	h.say("di", strings.Repeat(strange+" ", 50))
	must.Equal(t, h.review(), []labels.Group{})
}

func TestWhatEndsWithTheFallbackIsOffered(t *testing.T) {
	desk := httptest.NewServer(http.NotFoundHandler())
	defer desk.Close()
	for _, fallback := range []string{"recipes", "human"} {
		cfg := hosttest.Config(t, "fallback: "+fallback+"\nwebhook: {url: "+desk.URL+", secret_env: SECRET}")
		h := host{hosttest.OpenWith(t, app.Options{Config: cfg, Getenv: func(string) string { return "a secret for the desk's webhook!" }}, cast...), t}
		h.say("ann", strange)
		h.say("ann", "thanks")
		must.Contain(t, h.only().Why, "it went to the fallback")
	}
}

func TestAReviewReadsOnlySoMuch(t *testing.T) {
	h := open(t, store.Options{}, "")
	h.say("ann", strange)
	since := time.Now()
	h.say("bob", handed)
	h.say("cy", "gazebo plywood varnish")
	review := must.Get(h.Labels.Review(t.Context(), "", since, 1))
	must.Equal(t, []any{review.Turns, review.Groups[0].Text, review.More, review.Partial}, []any{2, handed, 1, false})

	must.Get(storetest.SQL(t, store.Options{Dir: h.Config.Data}).Exec(`WITH RECURSIVE numbers (n) AS (SELECT 100 UNION ALL SELECT n + 1 FROM numbers WHERE n < 20100)
		INSERT INTO events (chain, seq, turn, kind, agent, at, digest, hash, payload, pack, packed, repeats)
		SELECT chain, n, n, kind, agent, at, digest, hash, payload, pack, packed, repeats FROM numbers, (SELECT * FROM events WHERE kind = $1 ORDER BY id DESC LIMIT 1)`, trail.KindTurn))
	start := time.Now()
	review = must.Get(h.Labels.Review(t.Context(), "", time.Time{}, 5))
	t.Log("it took", time.Since(start))
	must.Equal(t, []any{review.Turns, len(review.Groups), review.Groups[0].Users, review.Partial, review.Since.After(since)}, []any{20_000, 1, 1, true, true})
}
