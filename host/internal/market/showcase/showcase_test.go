package showcase_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/demo"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/market/catalog"
	"github.com/baton/baton/host/internal/market/showcase"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

// stage runs the demo on a folder, up to where it would serve.
func stage(t *testing.T, engine *sandbox.Runtime, dir string) *app.App {
	must.OK(t, showcase.Build(t.Context(), dir, nil))
	options := must.Get(showcase.Options(dir))
	options.Runtime = engine
	host := must.Get(app.Open(t.Context(), options))
	t.Cleanup(func() { must.OK(t, host.Close()) })
	must.OK(t, showcase.Stage(t.Context(), host, dir))
	return host
}

func say(t *testing.T, host *app.App, conversation string, messages ...string) (last record.Result) {
	t.Helper()
	for _, message := range messages {
		last = must.Get(host.Turns.Run(t.Context(), turn.Request{Conversation: conversation, Message: message}))
	}
	return last
}

func turnsByOrg(t *testing.T, host *app.App) map[string]int64 {
	turns := map[string]int64{}
	period := store.UsageFilter{Since: time.Now().AddDate(0, 0, -1), Until: time.Now().AddDate(0, 0, 1)}
	for _, line := range must.Get(host.Store.UsageOf(t.Context(), period, true)) {
		turns[line.Org] += line.Turns
		must.Equal(t, line.Failures+line.Defects, 0, "the faults of "+line.Agent)
	}
	return turns
}

func TestTheShowcase(t *testing.T) {
	if os.Getenv("BATON_TEST_FULL") == "" {
		t.Skip("this compiles every example; set BATON_TEST_FULL=1")
	}
	engine := must.Get(sandbox.Open(sandbox.Options{CacheDir: guesttest.CacheDir(t)}))
	t.Cleanup(func() { must.OK(t, engine.Close()) })
	ctx, dir := t.Context(), t.TempDir()
	first := stage(t, engine, dir)
	turns := turnsByOrg(t, first)
	must.OK(t, first.Close())
	host := stage(t, engine, dir)
	m := market.New(host)

	t.Run("a second run adds nothing", func(t *testing.T) { must.Equal(t, turnsByOrg(t, host), turns) })
	t.Run("organisations have traffic", func(t *testing.T) {
		if turns["acme"] == 0 || turns["globex"] == 0 {
			t.Errorf("turns: %v", turns)
		}
	})
	t.Run("both versions have traffic", func(t *testing.T) {
		if trial := must.Get(m.Trial(ctx, "deliveries")); min(trial.Current.Turns, trial.Trial.Turns) < 6 || trial.Trial.Version != "1.1.0" {
			t.Errorf("the trial: %+v", trial)
		}
	})
	t.Run("the staff have a queue", func(t *testing.T) {
		queue, _, err := host.Store.Escalations(ctx, store.EscalationFilter{Waiting: true})
		must.OK(t, err)
		must.Equal(t, len(queue), 2)
	})
	t.Run("a move and two calls wait", func(t *testing.T) {
		pending, _, err := host.Store.Approvals(ctx, store.ApprovalFilter{Status: store.ApprovalPending})
		must.OK(t, err)
		waiting := map[string]string{}
		for _, approval := range pending {
			waiting[approval.Conversation] = fmt.Sprint(approval.To, " ", approval.By, " ", approval.Call != nil)
			if approval.Conversation == "late-parcel" {
				must.Contain(t, must.Get(host.Turns.Decide(ctx, turn.Decision{ID: approval.ID, Approve: true, By: "ann"})).Text, "credited with $20")
			}
		}
		must.Equal(t, waiting, map[string]string{"return": "refunds approver false", "late-parcel": "deliveries approver true", "moving-house": "deliveries user true"})
	})
	t.Run("a write runs only after the user's yes", func(t *testing.T) {
		must.Contain(t, say(t, host, "write", showcase.Redirect).Text, "needs your permission")
		must.Contain(t, say(t, host, "write", "no", "where is order 7004?").Text, "8 Station Road")
		must.Contain(t, say(t, host, "write", showcase.Redirect, "yes", "where is order 7004?").Text, "12 High Street")
	})
	t.Run("flows are masked, held and forbidden", func(t *testing.T) {
		var rules []string
		var leaves bool
		for _, flow := range flows.Of(host.Config, host.Agents.Roster()) {
			rules = append(rules, flow.GuardedBy...)
			if strings.HasPrefix(flow.Sink, "http:") {
				leaves = true
				must.Equal(t, strings.HasPrefix(flow.Source, "tool:"), false, "whether a tool's reply reaches "+flow.Sink)
			}
		}
		must.Equal(t, leaves, true, "whether anything can leave by HTTP")
		must.Equal(t, slices.Compact(slices.Sorted(slices.Values(rules))), []string{"approval:approver", "approval:user", "links", "mask:card", "mask:email"})
	})
	t.Run("ordinary wordings", func(t *testing.T) { answersOrdinaryWordings(t, host) })
	t.Run("the approver's reason", func(t *testing.T) { givesTheApproversReason(t, host) })
	t.Run("without staff", func(t *testing.T) {
		cfg := demo.Config(t.TempDir())
		cfg.Plugins = host.Config.Plugins
		alone := must.Get(app.Open(ctx, app.Options{Config: cfg, Runtime: engine}))
		defer alone.Close()
		saysThatNobodyIsThere(t, alone)
	})
	t.Run("the catalogue has an agent for a message under review", func(t *testing.T) {
		review := must.Get(host.Labels.Review(ctx, "", time.Now().AddDate(0, 0, -1), 20))
		must.Contain(t, review.Groups[0].Text, "run any webinars") // Two users asked it, so it comes first.
		offered := must.Get(catalog.Open(ctx, catalog.Options{Shelves: host.Config.Catalog}))
		found := must.Get(offered.Search(ctx, review.Groups[0].Text, nil, 1))
		plan := must.Get(m.PlanInstall(ctx, market.Request{Source: found[0].Reference}))
		must.Equal(t, []string{plan.Name, plan.SignerName, plan.Checks}, []string{"webinars", "baton-examples", roster.ChecksVerified})
		must.OK(t, m.Apply(ctx, plan, "ann"))
		must.Contain(t, say(t, host, "training", review.Groups[0].Text, "the advanced one").Text, "You now have a place")
	})
}
