package turn_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
)

// customers is one database under two replicas. Organisations are changed on the first, and turns are taken on the second.
type customers struct {
	*hosttest.Host
	t        *testing.T
	operator *market.Market
}

func withCustomers(t *testing.T, yaml string, agents []agent, test func(*testing.T, customers)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		cfg := hosttest.Config(t, yaml)
		cfg.Data, cfg.Database = database.Dir, database.URL
		first := hosttest.OpenWith(t, app.Options{Config: cfg}, agents...)
		test(t, customers{hosttest.OpenWith(t, app.Options{Config: cfg}, agents...), t, market.New(first.App)})
	})
}

func (c customers) add(name string, settings store.OrgSettings, agents ...string) {
	settings.Agents = agents
	must.Get(c.operator.AddOrg(c.t.Context(), name, settings, "test"))
}

// leave gives an organisation just those agents, and has the second replica hear of it.
func (c customers) leave(name string, agents ...string) {
	must.Get(c.operator.SetOrg(context.Background(), name, func(org *store.OrgSettings) { *org = store.OrgSettings{Agents: agents} }, "test"))
	must.OK(c.t, c.Agents.Refresh(context.Background()))
}

// in takes a turn with an organisation's key, in a conversation whose id is its own.
func (c customers) in(org, conversation, message string) record.Result {
	c.t.Helper()
	return c.Run(turn.Request{Owner: store.OwnerIn(org, "key"), Conversation: org + "-" + conversation, User: "ann", Message: message})
}

const (
	aboutRain  = "will it rain tomorrow"
	aboutBread = "how do I bake bread"
	aboutRome  = "book a flight to Rome"
)

func TestAnOrganisationIsRoutedAmongItsOwnAgents(t *testing.T) {
	withCustomers(t, "entry: flights\nfallback: flights\n", []agent{weather, recipes, flights}, func(t *testing.T, c customers) {
		c.add("plain", store.OrgSettings{}, "weather", "recipes")
		c.add("entering", store.OrgSettings{Entry: "recipes"}, "weather", "recipes")
		c.add("falling", store.OrgSettings{Fallback: "weather"}, "weather", "recipes")
		c.add("inheriting", store.OrgSettings{}, "weather", "flights")

		expect(t, c.in("plain", "a", aboutBread), "ok recipes/router -> recipes")
		nobody := c.in("plain", "b", aboutRome)
		expect(t, nobody, "unrouted ->")
		must.Equal(t, strings.Contains(nobody.Text, "weather") && !strings.Contains(nobody.Text, "flights"), true, nobody.Text)
		expect(t, c.in("entering", "a", aboutRain), "ok recipes/entry -> recipes")
		must.Equal(t, c.in("falling", "a", aboutRome).Path[0], record.Step{Agent: "weather", Via: record.ViaFallback})
		expect(t, c.in("inheriting", "a", aboutRain), "ok flights/entry -> flights")
		expect(t, c.in("", "a", aboutRain), "ok flights/entry -> flights")

		_, err := c.Turns.Run(t.Context(), turn.Request{Conversation: "plain-a", Agent: "flights", Message: "even for the operator"})
		must.Be(t, err, turn.ErrUnknownAgent)
		expect(t, c.in("unheard-of", "a", aboutRain), "unrouted ->")
	})
}

func TestHandoffsAndDelegationStayInTheOrganisation(t *testing.T) {
	asker := sender(transfer("chef", envelope("task", aboutBread)),
		rule{When: "ask", Calls: []call{delegate(task("chef"))}})
	asker.To, asker.Needs.Delegate = []string{"chef"}, []string{"chef"}
	const yaml = "entry: weather\nagents: {weather: {roles: {chef: recipes}, grants: {delegate: [chef]}}}\n"
	withCustomers(t, yaml, []agent{asker, recipes, worker("flights", rule{When: "ask", Outcome: finished("done", 1)})}, func(t *testing.T, c customers) {
		c.add("with", store.OrgSettings{}, "weather", "recipes")
		c.add("without", store.OrgSettings{}, "weather", "flights")
		c.add("recast", store.OrgSettings{Roles: map[string]string{"chef": "flights"}}, "weather", "recipes", "flights")

		expect(t, c.in("without", "a", aboutBread), "unrouted weather/entry ->")
		asked := c.in("without", "b", "ask")
		must.Equal(t, results(t, asked)[0].Error != nil, true, "the task's refusal")
		must.Equal(t, len(hosttest.Read(asked.Data).Turn.Targets), 0, "targets")
		must.Equal(t, len(c.Handled("recipes"))+len(c.Handled("flights")), 0, "calls of others")

		expect(t, c.in("with", "a", aboutBread), "ok weather/entry recipes/transfer -> recipes")
		expect(t, c.in("recast", "a", aboutBread), "ok weather/entry flights/transfer -> flights")
		c.in("recast", "b", "ask")
		must.Equal(t, []int{len(c.Handled("recipes")), len(c.Handled("flights"))}, []int{1, 2}, "calls")
		expect(t, c.in("", "a", aboutBread), "ok weather/entry recipes/transfer -> recipes")
	})
}

func TestASharedAgentHasEachOrganisationsOwnDataSettingsAndLinks(t *testing.T) {
	kv := func(request object) []call { return []call{{Import: abi.ImportKV, Request: request}} }
	keeper := agent{Name: "weather", Needs: abi.Needs{KV: true, HTTP: []string{"{{config:url}}"}}, Rules: []rule{
		{When: "keep", Calls: kv(object{"op": "set", "key": "k", "value": "acme's"})}, {When: "recall", Calls: kv(object{"op": "get", "key": "k"})},
	}}
	const yaml = "entry: weather\nlinks: granted\ndefaults: {grants: {kv: true, http: ['https://acme.example/', 'https://globex.example/']}}\n"
	withCustomers(t, yaml, []agent{keeper}, func(t *testing.T, c customers) {
		for _, org := range []string{"acme", "globex"} {
			c.add(org, store.OrgSettings{Config: map[string]map[string]any{"weather": {"url": "https://" + org + ".example/"}}}, "weather")
		}
		c.in("acme", "a", "keep")
		seen := map[string]hosttest.Seen{}
		for _, org := range []string{"acme", "globex", ""} {
			seen[org] = hosttest.Read(c.in(org, "b", "recall").Data)
			must.Equal(t, strings.Contains(string(must.Get(json.Marshal(seen[org].Replies))), "acme's"), org == "acme", "what "+org+" recalls")
			must.Equal(t, strings.Contains(string(seen[org].Turn.Config), "acme.example"), org == "acme", "the settings of "+org)
		}
		must.Equal(t, seen["acme"].Turn.User == seen["globex"].Turn.User, false, "one id for the two users")
		text := c.in("acme", "c", "see https://acme.example/a and https://globex.example/b").Text
		must.Equal(t, strings.Contains(text, "https://acme.example/a") && !strings.Contains(text, "https://globex.example/b"), true, text)
	})
}

func TestGuardsCoverAnOrganisationWithoutBeingItsAgents(t *testing.T) {
	const yaml = "entry: weather\nguards: [{plugin: everywhere, at: [message]}, {plugin: kitchen, at: [reply], agents: [recipes]}]\n"
	withCustomers(t, yaml, []agent{weather, recipes, hosttest.Blocks("everywhere", "curse"), hosttest.Blocks("kitchen", "knife")}, func(t *testing.T, c customers) {
		c.add("sunny", store.OrgSettings{}, "weather")
		c.add("cooks", store.OrgSettings{Entry: "recipes"}, "recipes")
		must.Equal(t, c.in("sunny", "a", "a curse").Status, record.StatusBlocked)
		must.Equal(t, c.in("sunny", "b", "a knife").Status, record.StatusOK)
		must.Equal(t, c.in("cooks", "a", "a knife").Status, record.StatusBlocked)
		must.Equal(t, c.in("cooks", "b", "a spoon").Status, record.StatusOK)
		must.Equal(t, must.Get(c.Agents.For(t.Context(), "sunny")).Plugin("kitchen") == nil, true, "the guard of another's agent is absent")
	})
}

func TestAnApprovalFollowsTheOrganisationsRoleAndLapsesWithItsAgent(t *testing.T) {
	withCustomers(t, "entry: weather\napprovals: [{from: weather, to: chef}]\n", []agent{sender(transfer("chef", envelope())), flights}, func(t *testing.T, c customers) {
		c.add("acme", store.OrgSettings{Roles: map[string]string{"chef": "flights"}}, "weather", "flights")
		first, second := c.in("acme", "a", aboutBread), c.in("acme", "b", aboutBread)
		must.Equal(t, first.Status, record.StatusPendingApproval)
		must.Equal(t, must.Get(c.Turns.Decide(t.Context(), turn.Decision{ID: first.Approval.ID, Approve: true})).Agent, "flights")

		c.leave("acme", "weather")
		_, err := c.Turns.Decide(t.Context(), turn.Decision{ID: second.Approval.ID, Approve: true})
		must.Be(t, err, turn.ErrConflict)
		must.Equal(t, len(c.Handled("flights")), 1, "calls of the agent that was taken away")
	})
}

func TestAForkStaysInItsOrganisation(t *testing.T) {
	withCustomers(t, "", []agent{weather, recipes}, func(t *testing.T, c customers) {
		c.add("acme", store.OrgSettings{}, "weather", "recipes")
		c.in("acme", "a", aboutBread)
		from := must.Get(turn.Decode(must.Get(c.Store.Turns(t.Context(), "acme-a", []int{1}))[0]))
		fork := func(id string) record.Result {
			return c.Run(turn.Request{Owner: store.OwnerIn("acme", "key"), Conversation: id, Message: aboutBread, Position: turn.Position{Fork: from}})
		}
		expect(t, fork("early"), "ok recipes/pointer -> recipes")
		c.leave("acme", "weather")
		expect(t, fork("late"), "unrouted ->")
	})
}

func TestAChangeOfAnOrganisationHoldsWithinATurnAndAfter(t *testing.T) {
	withCustomers(t, "entry: weather\n", []agent{sender(transfer("recipes", envelope())), recipes}, func(t *testing.T, c customers) {
		c.add("acme", store.OrgSettings{}, "weather", "recipes")
		expect(t, c.in("acme", "a", aboutBread), "ok weather/entry recipes/transfer -> recipes")

		during := func(id string, change func()) record.Result {
			return c.Run(turn.Request{Org: "acme", Conversation: id, Message: aboutBread, Observer: turn.Observer{Event: func(kind, agent string, _ any) {
				if kind == record.KindCall && agent == "weather" && change != nil {
					change()
					change = nil
				}
			}}})
		}
		must.Equal(t, during("b", func() { c.leave("acme", "weather") }).Status, record.StatusUnrouted)
		expect(t, c.in("acme", "a", aboutRain), "ok weather/entry -> weather")

		c.leave("acme", "weather", "recipes")
		must.Equal(t, during("c", func() {
			must.Get(c.operator.RemoveOrg(t.Context(), "acme", "test"))
			must.OK(t, c.Agents.Refresh(t.Context()))
		}).Status, record.StatusUnrouted)
		expect(t, c.in("acme", "a", aboutRain), "unrouted ->")
		must.Equal(t, len(c.Handled("recipes")), 1, "calls of recipes")
	})
}

func TestAConversationsIdStaysItsOrganisations(t *testing.T) {
	withCustomers(t, "entry: weather\n", []agent{weather}, func(t *testing.T, c customers) {
		c.add("acme", store.OrgSettings{}, "weather")
		c.add("globex", store.OrgSettings{}, "weather")
		c.in("acme", "a", "hello")
		c.in("", "a", "hello")
		refuses := func(requests ...turn.Request) {
			t.Helper()
			for _, request := range requests {
				request.Message = "hello"
				_, err := c.Turns.Run(t.Context(), request)
				must.Be(t, err, turn.ErrNotOwner)
			}
		}
		strangers := []turn.Request{
			{Conversation: "acme-a", Org: "globex"}, {Conversation: "acme-a", Owner: store.OwnerIn("globex", "key")}, {Conversation: "acme-a", Owner: "key"},
			{Conversation: "-a", Org: "acme"}, {Conversation: "-a", Owner: store.OwnerIn("acme", "key")},
		}
		refuses(strangers...)
		must.Equal(t, c.Run(turn.Request{Conversation: "acme-a", Org: "acme", Message: "hello"}).Turn, 2)

		must.OK(t, c.Store.Erase(t.Context(), "acme-a", "test"))
		must.OK(t, c.Store.Erase(t.Context(), "-a", "test"))
		refuses(append(strangers, turn.Request{Conversation: "acme-a"})...)
		must.Equal(t, []int{c.in("acme", "a", "hello").Turn, c.in("", "a", "hello").Turn}, []int{1, 1})
	})
}
