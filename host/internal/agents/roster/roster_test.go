package roster_test

import (
	"fmt"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
)

func entry(name string) roster.Entry {
	return roster.Entry{Name: name, Path: name + ".wasm", Declaration: roster.Declaration{
		Digest: "sha256:" + name, Valid: true,
		Scope: abi.Scope{Topics: []abi.Topic{{Topic: name, Examples: []string{"about " + name}}}},
	}}
}

func build(t *testing.T, yaml string, previous *roster.Roster, entries ...roster.Entry) *roster.Roster {
	t.Helper()
	cfg := must.Get(config.Parse([]byte(yaml), t.TempDir(), func(string) string { return "" }))
	return must.Get(roster.Build(t.Context(), entries, roster.Options{Config: cfg, Models: roster.NoModels, Previous: previous}))
}

func TestARefusedEntryLeavesTheOthersServing(t *testing.T) {
	cfg := config.Default()
	cfg.Agents = map[string]config.Agent{"pinned": {Digest: "sha256:other"}}
	r := must.Get(roster.Build(t.Context(), []roster.Entry{entry("b"), entry("a"), entry("a"), entry("pinned")}, roster.Options{Config: cfg, Models: roster.NoModels}))
	must.Equal(t, r.Names(), []string{"a", "b"})
	must.Contain(t, r.Refused[0].Err.Error(), "is taken by a.wasm")
	must.Contain(t, r.Refused[1].Err.Error(), "pins sha256:other")
}

func TestARoleLeadsSomewhere(t *testing.T) {
	r := build(t, "roles: {pay: b, help: c}\nagents: {a: {roles: {pay: c}}}", nil, entry("a"), entry("b"), entry("c"))
	for _, c := range [][3]string{
		{"a", "pay", "c"}, {"c", "pay", "b"}, {"a", "b", "b"}, {"a", "human", "human"},
		{"a", "absent", "router"}, {"a", "a", "router"}, {"c", "help", "router"},
	} {
		must.Equal(t, r.Resolve(r.Agent(c[0]), c[1]), c[2], c[:]...)
	}
}

func TestAnAgentMayDoWhatItBothNeedsAndIsGranted(t *testing.T) {
	a := entry("a")
	a.Identity.Needs = abi.Needs{Model: true, Context: []string{"plan", "email"}, HTTP: []string{"https://api.test/v1/", "https://other.test/"}}
	rights := build(t, `defaults: {grants: {kv: true, context: [plan, age], http: ["https://api.test/"]}}`, nil, a).Agent("a").Rights
	must.Equal(t, rights.Model || rights.KV, false, "the model, or kv")
	must.Equal(t, rights.Context, []string{"plan"})
	must.Equal(t, fmt.Sprint(rights.HTTP), "[https://api.test/v1/]")
}

func TestWhoIsRouted(t *testing.T) {
	invalid, faulty, demoted := entry("invalid"), entry("faulty"), entry("demoted")
	invalid.Valid, faulty.Faults, demoted.Standing.Demoted = false, []validate.Finding{{Field: "version"}}, true
	r := build(t, "agents: {set: {mode: routed}}", nil, invalid, faulty, demoted, entry("set"))
	// An agent's entry can be built again, as a plan to install another does.
	again := build(t, "", nil, r.Agent("faulty").Entry).Agent("faulty")
	must.Equal(t, again.Declared() && len(again.Problems) == 1, true, "with a fault in its identity alone")
	for _, name := range []string{"invalid", "demoted", "set"} {
		must.Equal(t, r.Agent(name).Declared(), false, name)
	}
}

func TestTheRouterIsTrainedAgainOnlyForAnotherDeclaration(t *testing.T) {
	first, upgraded := build(t, "", nil, entry("a")), entry("a")
	upgraded.Digest = "sha256:next"
	must.Equal(t, build(t, "", first, upgraded).Router == first.Router, true, "after an upgrade")
	must.Equal(t, build(t, "", first, upgraded, entry("b")).Router == first.Router, false, "with another agent")
}

func TestUnderWithdrawsAndDemotesWithoutChangingTheOriginal(t *testing.T) {
	removed := entry("removed")
	removed.Origin.Review = new(store.Review)
	built := build(t, "", nil, entry("demoted"), entry("disabled"), entry("kept"), entry("passed"), removed, entry("revoked"))
	left := built.Under(&store.Market{
		Disabled: map[string]store.Act{"disabled": {}}, Bindings: map[string]store.Binding{"passed": {Epoch: 1}},
		Revocations: map[string]store.Revocation{"sha256:revoked": {}},
	}, map[string]store.Standing{"demoted": {Demoted: true}})

	must.Equal(t, left.Names(), []string{"demoted", "kept"})
	must.Equal(t, left.Withdrawn, []string{"disabled", "passed", "removed", "revoked"})
	must.Equal(t, left.Agent("demoted").Declared(), false, "demoted")
	must.Equal(t, len(built.Agents), 6)
	for _, agent := range built.Agents {
		must.Equal(t, agent.Declared(), true, agent.Name)
		must.Equal(t, left.Allows(agent), left.Agent(agent.Name) != nil, "a turn in flight may call", agent.Name)
	}
}

func TestANewAgentDoesNotCostALargeOnesTrainingAgain(t *testing.T) {
	large := entry("large")
	for i := range 200 {
		large.Scope.Topics = append(large.Scope.Topics, abi.Topic{Topic: fmt.Sprint("topic", i)})
		large.Transfers.Transfers = append(large.Transfers.Transfers, abi.Transfer{When: fmt.Sprint("row", i), To: "small"})
	}
	allocations := func(previous *roster.Roster) float64 {
		return testing.AllocsPerRun(1, func() { build(t, "", previous, large, entry("small")) })
	}
	if fresh, again := allocations(nil), allocations(build(t, "", nil, large)); again > 0.8*fresh {
		t.Errorf("%v allocations, and %v from a fresh start", again, fresh)
	}
}
