package flows_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/testkit/must"
)

// marketplace has a plugin for each agent in the configuration, which needs what it is granted. One whose name
// starts with "guard" only guards.
func marketplace(tb testing.TB, yaml string) (*config.Config, *roster.Roster) {
	tb.Helper()
	cfg := must.Get(config.Parse([]byte(yaml), tb.TempDir(), nil))
	var entries []roster.Entry
	for name, settings := range cfg.Agents {
		entry := roster.Entry{Name: name}
		if g := settings.Grants; g != nil {
			entry.Identity.Needs = abi.Needs{Model: g.Model, KV: g.KV, HTTP: g.HTTP, Tools: g.Tools, Context: g.Context, Delegate: g.Delegate, Attachments: g.Attachments, Share: g.Share}
		}
		if strings.HasPrefix(name, "guard") {
			entry.Guard = func(context.Context, roster.Call) (roster.Answer, error) { return roster.Answer{}, nil }
		}
		entries = append(entries, entry)
	}
	agents := must.Get(roster.Build(tb.Context(), entries, roster.Options{Config: cfg, Models: roster.NoModels}))
	must.Equal(tb, len(agents.Refused), 0, "refused")
	return cfg, agents
}

const (
	air         = "mcp: {air: {url: 'https://air.example.com/mcp', read_only: ['get*']}}\n"
	model       = "model: {name: m, base_url: 'https://llm.example.com/v1'}\n"
	booking     = "booking: {grants: {tools: [air/get, air/pay]}}"
	survey      = "survey: {grants: {http: ['https://s.example.com/']}}"
	desk        = air + "agents: {" + booking + ", " + survey + "}\n"
	viewer      = "viewer: {grants: {attachments: ['image/*'], tools: [air/get]}}"
	atEnvelopes = "guards: [{plugin: guard, at: [envelope]}]"
	toSite      = "http:s.example.com"
)

func deskWith(more string) string {
	return air + "agents: {" + booking + ", " + survey + ", " + more + "}\n"
}

func TestWaysAndRules(t *testing.T) {
	for _, c := range []struct{ name, yaml, source, sink, want string }{
		{"every agent reads the message", desk, "message", toSite, "survey []"},
		{"an envelope needs no declared transfer", desk, "tool:air/get", toSite, "booking>survey []"},
		{"links are open by default", desk, "tool:air/get", "link:*", "booking []; booking>survey []"},
		{"links held to grants", desk + "links: granted", "message", "link:s.example.com", "survey [links]"},
		{"each reader is a way", deskWith("seats: {grants: {tools: [air/get]}}"), "tool:air/get", toSite, "booking>survey []; seats>survey []"},
		{"a reader needs no other", deskWith("seats: {grants: {tools: [air/get]}}"), "tool:air/get", "tool:air/pay", "booking []"},

		{"a forbidden source", desk + "forbid: [{from: 'tool:air/*', to: 'http:*'}]", "tool:air/get", toSite, ""},
		{"the author's other words still go", desk + "forbid: [{from: 'tool:air/*', to: 'http:*'}]", "agent:booking", toSite, "booking>survey []"},
		{"a bar closes all of an agent's sinks", desk + "forbid: [{from: 'tool:air/*', to: 'http:*'}]", "tool:air/get", "link:*", "booking []"},
		{"a barred author takes its sources with it", deskWith("relay: {}") + "forbid: [{from: 'agent:booking', to: 'http:*'}]", "tool:air/get", toSite, ""},

		{"the router's model", desk + model, "tool:air/get", "model:llm.example.com", "booking>router []"},
		{"a router without a model", desk + model + "router: {use_model: never}", "message", "model:llm.example.com", ""},
		{"a barred router", desk + model + "forbid: [{from: 'tool:air/*', to: 'model:*'}]", "tool:air/get", "model:llm.example.com", ""},
		{"embeddings", desk + "strict: true\nrouter: {embeddings: {name: e, base_url: 'https://e.example.com'}}", "message", "model:e.example.com", "router [mask:card mask:iban]"},

		{"no files without the grant", desk, "attachments", toSite, ""},
		{"no mask looks inside a file", deskWith(viewer) + "strict: true", "attachments", toSite, "viewer>survey []"},
		{"nor inside a tool's", deskWith(viewer) + "mask: {card: {}}", "tool:air/get", toSite, "booking>survey [mask:card]; viewer>survey []"},
		{"which goes around a reader's own mask", deskWith(viewer) + "mask: {card: {}}", "tool:air/get", "tool:air/pay", "booking [mask:card]; viewer>booking []"},
		{"the message stays masked", deskWith(viewer) + "mask: {card: {}}", "message", toSite, "survey [mask:card]"},
		{"a guard of messages is not one of files", deskWith(viewer+", guard: {}") + "guards: [{plugin: guard, at: [message]}]", "attachments", toSite, "viewer>survey []"},
		{"forbid keeps a file's reader away", deskWith(viewer) + "forbid: [{from: 'agent:viewer', to: 'http:*'}]", "attachments", toSite, ""},
		{"a file goes around a guard of envelopes", deskWith(viewer+", guard: {}, scanner: {grants: {attachments: ['*/*']}}") + atEnvelopes, "agent:viewer", toSite, "viewer>survey []"},
		{"and so does a fact", deskWith("a: {grants: {share: [k]}}, b: {grants: {context: [k]}}, guard: {}") + atEnvelopes, "agent:a", toSite, "a>survey []"},
		{"unless nobody reads it", deskWith("a: {grants: {share: [k]}}, guard: {}") + atEnvelopes, "agent:a", toSite, "a>survey [guard:guard]"},
		{"no staff", desk, "human", toSite, ""},
		{"the staff can hand back to anyone", desk + "staff: true", "human", toSite, "survey []"},

		{"a mask", desk + "mask: {card: {to: [air/pay]}}", "message", "tool:air/get", "booking [mask:card]"},
		{"a tool that gets the value", desk + "mask: {card: {to: [air/pay]}}", "message", "tool:air/pay", "booking []"},
		{"a URL that gets the value", desk + "mask: {card: {to: ['https://s.example.com/pay']}}", "message", toSite, "survey []"},
		{"a reader in the clear can encode", desk + "mask: {email: {agents: [booking]}, card: {}}", "message", toSite, "survey [mask:card mask:email]; booking>survey [mask:card]"},
		{"and so can one between", deskWith("crm: {}") + "mask: {email: {agents: [crm]}}", "tool:air/get", toSite, "booking>survey [mask:email]; booking>crm>survey []"},
		{"unless its words are barred", deskWith("crm: {}") + "mask: {email: {agents: [crm]}}\nforbid: [{from: 'agent:crm', to: 'http:*'}]", "tool:air/get", toSite, "booking>survey [mask:email]"},
		{"bind passes the agent and its masks", strings.Replace(desk, "read_only", "bind: {pay: {who: context.id}}, read_only", 1) + "mask: {email: {}}", "context:id", "tool:air/pay", "booking []"},
		{"and goes no further", strings.Replace(desk, "read_only", "bind: {pay: {who: context.id}}, read_only", 1), "context:id", "tool:air/get", ""},

		{"an approval", desk + "approvals: [{http: 'https://s.example.com/'}]", "message", toSite, "survey [approval:approver]"},
		{"an approval of some paths", desk + "approvals: [{http: 'https://s.example.com/a'}]", "message", toSite, "survey []"},
		{"a GET needs none under strict", desk + "strict: true\nmask: {}", "tool:air/get", toSite, "booking>survey []"},
		{"a write under influence", desk + "strict: true\nmask: {}", "agent:survey", "tool:air/pay", "survey>booking [approval:user]"},
		{"a write of its own", desk + "strict: true\nmask: {}", "message", "tool:air/pay", "booking []"},
		{"a read under influence", desk + "strict: true\nmask: {}", "agent:survey", "tool:air/get", "survey>booking []"},
		{"a trusted author", desk + "strict: true\nmask: {}\ndefaults: {trusts: [survey]}", "agent:survey", "tool:air/pay", "survey>booking []"},

		{"a guard at the sink", deskWith("guard: {}") + "guards: [{plugin: guard, at: [http, tool], agents: [survey]}]", "message", toSite, "survey [guard:guard]"},
		{"a guard of another agent", deskWith("guard: {}") + "guards: [{plugin: guard, at: [http, tool], agents: [survey]}]", "message", "tool:air/pay", "booking []"},
		{"a guard that may fail", deskWith("guard: {}") + "guards: [{plugin: guard, at: [http], on_failure: allow}]", "message", toSite, "survey []"},
		{"a guard of all messages", deskWith("guard: {}") + "guards: [{plugin: guard, at: [message]}]", "message", toSite, "survey [guard:guard]"},
		{"a guard of some messages", deskWith("guard: {}") + "guards: [{plugin: guard, at: [message], agents: [survey]}]", "message", toSite, "survey []"},
		{"a guard of envelopes", deskWith("guard: {}") + "guards: [{plugin: guard, at: [envelope]}]", "tool:air/get", toSite, "booking>survey [guard:guard]"},
		{"history goes around it", deskWith("guard: {}, nosy: {history: {others: true}}") + "guards: [{plugin: guard, at: [envelope]}]", "tool:air/get", toSite, "booking>survey []"},
		{"so does a result", deskWith("guard: {}, boss: {grants: {delegate: [booking]}}") + "guards: [{plugin: guard, at: [envelope]}]", "tool:air/get", toSite, "booking>survey []"},
		{"a guard reads what it judges", deskWith(postingGuard) + "guards: [{plugin: guard, at: [reply], agents: [survey]}]", "tool:air/get", "http:g.example.com", "booking>survey>guard []"},
		{"also what was unmasked for its author", deskWith(postingGuard) + "guards: [{plugin: guard, at: [reply], agents: [survey]}]\nmask: {email: {agents: [booking]}}",
			"message", "http:g.example.com", "booking>survey>guard []; survey>guard [mask:email]"},
		{"and no more", deskWith(postingGuard) + "guards: [{plugin: guard, at: [message]}]", "tool:air/get", "http:g.example.com", ""},
		{"its reason goes on", deskWith(postingGuard) + "guards: [{plugin: guard, at: [tool]}]", "http:g.example.com", toSite, "guard>booking>survey []"},
		{"a guard of replies", deskWith(postingGuard) + "links: granted\nguards: [{plugin: guard, at: [reply]}]", "message", "link:s.example.com", "survey [guard:guard links]"},
		{"does not judge what it adds", deskWith("guard: {grants: {http: ['https://s.example.com/']}}") + "guards: [{plugin: guard, at: [reply], agents: [survey]}]",
			toSite, "link:*", "guard []; survey []; survey>booking []"},
		{"a guard with no place", deskWith(postingGuard), "message", "http:g.example.com", ""},
	} {
		var got []string
		for _, flow := range flows.Of(marketplace(t, c.yaml)) {
			if flow.Source == c.source && flow.Sink == c.sink {
				got = append(got, fmt.Sprint(strings.Join(flow.Via, ">"), " ", flow.GuardedBy))
			}
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

const postingGuard = "guard: {grants: {http: ['https://g.example.com/']}}"

func TestJSONHasNoNull(t *testing.T) {
	encode := func(list []flows.Flow) string {
		var out strings.Builder
		must.OK(t, flows.WriteJSON(&out, slices.Values(list), json.Marshal))
		return strings.TrimSpace(out.String())
	}
	must.Equal(t, encode(flows.Of(marketplace(t, ""))), `{"flows":[]}`)
	must.Equal(t, encode(flows.Of(marketplace(t, "agents: {a: {}}"))[:1]), `{"flows":[{"source":"message","sink":"link:*","via":["a"],"guarded_by":[]}]}`)
}

func TestThroughIsOneHoldersPart(t *testing.T) {
	cfg, agents := marketplace(t, desk+"mask: {email: {agents: [booking]}}")
	through := slices.Collect(flows.All(cfg, agents, "survey"))
	must.Equal(t, through, flows.HeldBy(flows.Of(cfg, agents), "survey"))
	must.Equal(t, slices.ContainsFunc(through, func(f flows.Flow) bool { return f.Source == "tool:air/pay" }), true)
}

func TestAdded(t *testing.T) {
	of := func(yaml string) []flows.Flow { return flows.Of(marketplace(t, "links: granted\n"+yaml)) }
	open, masked := of(desk), of(desk+"mask: {card: {}}")
	must.Equal(t, flows.Added(open, masked), []flows.Flow{}, "a new rule adds nothing")
	must.Equal(t, flows.Added(masked, open), open, "a lost rule adds all that it guarded")

	var added []string
	for _, flow := range flows.Added(open, of(deskWith("seats: {grants: {tools: [air/get]}}"))) {
		if flow.Holder() != "seats" {
			added = append(added, flow.Source)
		}
	}
	must.Equal(t, slices.Compact(added), []string{"agent:seats"}, "a second reader of a source is nothing new to the others")
}

func TestDescribe(t *testing.T) {
	cfg, agents := marketplace(t, air+model+"strict: true\nagents: {"+booking+", survey: {grants: {model: true, context: [tier], http: ['https://s.example.com/', 'https://t.example.com/']}}}")
	const (
		own    = "survey can send the user's messages; the context's tier; replies from s.example.com and t.example.com; the words of survey. "
		passed = "Others can pass on more for it: results of air/get and air/pay; the words of booking. Values of card and iban stay masked"
	)
	must.Equal(t, flows.Describe(slices.Collect(flows.All(cfg, agents, "survey"))), []string{
		"To s.example.com and t.example.com, " + own + passed + ".",
		"To s.example.com (in a link or an image) and t.example.com (in a link or an image), " + own + passed + "; only granted addresses can be linked to.",
		"To the model's provider at llm.example.com, " + own + passed + ".",
	})
	hostile := flows.Describe([]flows.Flow{{Source: "context:a\nb\x1b[2J", Sink: "http:x", Via: []string{"a"}}})
	must.Equal(t, strings.ContainsAny(hostile[0], "\n\x1b"), false, hostile[0])
}

// crowd is a marketplace in which each agent has the model, a host and a tool of its own.
func crowd(tb testing.TB, size int) (*config.Config, *roster.Roster) {
	var yaml strings.Builder
	yaml.WriteString(air + model + "strict: true\nagents:\n")
	for i := range size {
		fmt.Fprintf(&yaml, "  a%d: {grants: {model: true, http: ['https://h%[1]d.example.com/'], tools: [air/t%[1]d]}}\n", i)
	}
	return marketplace(tb, yaml.String())
}

func TestACrowdIsSourcesTimesSinksAndIsDescribedBriefly(t *testing.T) {
	all := flows.Of(crowd(t, 40))
	must.Equal(t, len(all), (1+3*40)*(1+4*40))
	lines := flows.Describe(all)
	must.Equal(t, len(lines), 9)
	must.Equal(t, lines[8], "`baton flows` lists these destinations and 113 more.")
	must.Contain(t, lines[0], "and 34 more")
}

func BenchmarkCrowdOf300(b *testing.B) {
	cfg, agents := crowd(b, 300)
	b.Run("all", func(b *testing.B) {
		for b.Loop() {
			b.ReportMetric(float64(len(flows.Of(cfg, agents))), "flows")
		}
	})
	b.Run("overview", func(b *testing.B) {
		for b.Loop() {
			b.ReportMetric(float64(len(flows.Survey(cfg, agents, "", "").Outlets)), "outlets")
		}
	})
	b.Run("one", func(b *testing.B) {
		for b.Loop() {
			b.ReportMetric(float64(len(slices.Collect(flows.All(cfg, agents, "a0")))), "flows")
		}
	})
}

func TestOthersTextStaysTextInADiagram(t *testing.T) {
	network := flows.Network(slices.Values([]flows.Flow{{Source: "context:a\"])\nclick <b>", Sink: `tool:x/"];y`, Via: []string{"end"}}}))
	must.Contain(t, network.Mermaid(), `(["context#58;a#34;#93;) click #60;b#62;"])`)
	must.Contain(t, network.DOT(), `"at end" -> "to tool:x/\"];y"`)
}
