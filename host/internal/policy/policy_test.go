package policy_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestFirst(t *testing.T) {
	cfg, valid := config.Default(), roster.Declaration{Valid: true}
	entries := []roster.Entry{{Name: "intake", Declaration: valid}, {Name: "billing", Declaration: valid}, {Name: "legacy"}}
	agents := must.Get(roster.Build(t.Context(), entries, roster.Options{Config: cfg, Models: roster.NoModels}))
	for _, c := range []struct{ entry, named, active, want string }{
		{"intake", "legacy", "billing", "direct legacy"},
		{"intake", "", "", "entry intake"},
		{"intake", "", "gone", "entry intake"},
		{"intake", "", "billing", "pointer billing"},
		{"intake", "", "legacy", "router"},
		{"gone", "", "", "router"},
	} {
		cfg.Entry = c.entry
		agent, got := policy.First(cfg, agents, c.named, c.active)
		if agent != nil {
			got += " " + agent.Name
		}
		must.Equal(t, got, c.want, fmt.Sprint(c))
	}
}

func TestApproval(t *testing.T) {
	cfg := must.Get(config.Parse([]byte(`
roles: {money: refunds}
approvals: [{to: money}, {from: shop, to: returns, below_confidence: 0.8, older_than: 1h}]`), t.TempDir(), nil))
	now := time.Now()
	claiming := func(confidence float64, age time.Duration) *abi.Envelope {
		return &abi.Envelope{Claims: []abi.Claim{{Confidence: confidence, CheckedAt: now.Add(-age)}}}
	}
	for _, c := range []struct {
		from, to string
		envelope *abi.Envelope
		why      string
	}{
		{"", "refunds", nil, "every move from anywhere into refunds needs approval"},
		{"shop", "returns", claiming(0.5, 0), "claims[0] has confidence 0.5, below 0.8"},
		{"shop", "returns", claiming(1, 2*time.Hour), "claims[0] was checked more than 1h0m0s ago"},
		{"shop", "returns", claiming(1, -time.Hour), "claims[0] is dated in the future"},
		{"shop", "returns", claiming(1, time.Minute), ""},
		{"billing", "returns", claiming(0.5, 0), ""},
	} {
		rule, why := policy.Approval(cfg, c.from, c.to, c.envelope, now)
		must.Equal(t, why, c.why)
		must.Equal(t, rule != nil, c.why != "", "held")
	}
}
