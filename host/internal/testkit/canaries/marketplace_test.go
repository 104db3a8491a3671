package canaries

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
)

type object = hosttest.Object

// No name here is ever looked up: the host is given stand-ins for models, tools and HTTP.
var (
	agentNames  = []string{"weather", "recipes", "flights", "music"}
	guardNames  = []string{"gate", "warden"}
	hosts       = []string{"a.example.com", "b.example.com", "c.example.com", "d.example.com"}
	toolNames   = []string{"air/get_seat", "air/pay", "crm/get_person", "crm/note"}
	contextKeys = []string{"tier", "customer", "ticket"}
	// The application never states these.
	factKeys = []string{"seat", "meal"}
	places   = []string{abi.AtMessage, abi.AtReply, abi.AtEnvelope, abi.AtTool, abi.AtHTTP}
)

const mainModel, otherModel = "llm.example.com", "other-llm.example.com"

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func one[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// some keeps about one name in n.
func (d dice) some(n int, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(string) bool { return !d.oneIn(n) })
}

func urlsOf(hosts []string) (urls []string) {
	for _, host := range hosts {
		urls = append(urls, "https://"+host+"/")
	}
	return urls
}

// plugin is one vendor's part in a marketplace.
type plugin struct {
	name, vendor, model                 string
	needs                               abi.Needs
	roles                               []string
	takesTurns, guards, routed, accepts bool
}

// randomMarketplace returns plugins and a configuration. embeddings is the address to use, if it has any.
func randomMarketplace(tb testing.TB, d dice, embeddings string) ([]plugin, *config.Config) {
	agents := agentNames[:2+d.IntN(len(agentNames)-1)]
	file := randomSettings(d, agents, embeddings)
	var plugins []plugin
	var guards []object
	settings := object{}
	for _, name := range slices.Concat(agents, guardNames[:d.IntN(len(guardNames)+1)]) {
		p := randomPlugin(d, name, agents)
		for first := true; p.guards && (first || d.oneIn(5)); first = false {
			guard := object{"plugin": name, "at": append(d.some(8, places), one(d, places...)), "on_failure": one(d, "block", "block", "allow")}
			if d.oneIn(2) {
				guard["agents"] = []string{one(d, agents...)}
			}
			guards = append(guards, guard)
		}
		plugins, settings[name] = append(plugins, p), object{
			"trusts":  d.some(3, agents),
			"history": object{"last": one(d, 0, 2, 6), "others": d.oneIn(4)},
			"model":   object{"name": "m", "base_url": "https://" + p.model + "/v1"},
			"grants": object{
				"model": p.needs.Model, "kv": p.needs.KV, "http": p.needs.HTTP, "tools": p.needs.Tools, "context": p.needs.Context,
				"delegate": p.needs.Delegate, "links": urlsOf(d.some(6, hosts)), "attachments": p.needs.Attachments, "share": p.needs.Share,
			},
		}
		if d.oneIn(4) { // It asks for more than it gets.
			plugins[len(plugins)-1].needs.Tools, plugins[len(plugins)-1].needs.HTTP = toolNames, urlsOf(hosts)
		}
	}
	d.Shuffle(len(guards), func(i, j int) { guards[i], guards[j] = guards[j], guards[i] })
	file["agents"], file["guards"] = settings, guards

	dir := tb.TempDir()
	parse := func() (*config.Config, error) { return config.Parse(must.Get(json.Marshal(file)), dir, nil) }
	cfg, forbid := must.Get(parse()), []object{}
	for range one(d, 0, 2, 4, 8) {
		// A rule whose ends one agent is both granted is refused, and left out.
		rules := append(slices.Clip(forbid), randomForbid(d, plugins))
		file["forbid"] = rules
		if stricter, err := parse(); err == nil {
			cfg, forbid = stricter, rules
		}
	}
	return plugins, cfg
}

func randomPlugin(d dice, name string, agents []string) plugin {
	takesTurns := slices.Contains(agents, name)
	others := slices.DeleteFunc(slices.Clone(agents), func(other string) bool { return other == name })
	return plugin{
		name: name, vendor: one(d, "", "", "acme", "globex"), model: one(d, mainModel, mainModel, otherModel), roles: d.some(2, others),
		takesTurns: takesTurns, guards: !takesTurns || d.oneIn(12), routed: d.oneIn(4), accepts: d.oneIn(3),
		needs: abi.Needs{
			Model: d.oneIn(3), KV: d.oneIn(2), HTTP: urlsOf(d.some(4, hosts)), Tools: d.some(4, toolNames),
			Context: append(d.some(5, contextKeys), d.some(2, factKeys)...), Delegate: d.some(4, others),
			Attachments: d.some(2, []string{"text/*"}), Share: d.some(4, factKeys),
		},
	}
}

func randomSettings(d dice, agents []string, embeddings string) object {
	router := object{"use_model": one(d, "never", "unsure", "always"), "watch": one(d, "off", "flag", "divert")}
	if embeddings != "" {
		router["embeddings"] = object{"name": "e", "base_url": embeddings, "batch": 2048}
	}
	air := object{"in_process": true, "read_only": []string{"get_*"}}
	if d.oneIn(2) {
		air["bind"] = object{"pay": object{"customer": "context.customer"}}
	}
	var approvals []object
	for range d.IntN(3) {
		rule := one(d, object{"tool": one(d, "*", "air/*")}, object{"http": one(d, "*", "https://"+hosts[0]+"/")})
		if rule["writes"], rule["influenced"] = d.oneIn(3), d.oneIn(2); d.oneIn(4) {
			rule = object{"to": one(d, agents...), "wait": d.oneIn(2)}
		}
		rule["by"] = one(d, config.ByUser, config.ByApprover)
		approvals = append(approvals, rule)
	}
	file := object{
		"strict": d.oneIn(3), "links": one(d, "any", "granted", "granted"), "router": router, "approvals": approvals, "mask": object{},
		"staff":   d.oneIn(2),
		"model":   object{"name": "m", "base_url": "https://" + mainModel + "/v1"},
		"mcp":     object{"air": air, "crm": object{"in_process": true}},
		"handoff": object{"on_defect": one(d, "route", "route", "fail"), "max_hops": 3, "token_budget": 100_000},
	}
	if d.oneIn(2) {
		file["mask"] = object{"email": object{"agents": d.some(5, slices.Concat(agents, guardNames)), "to": d.some(5, slices.Concat(toolNames, urlsOf(hosts)))}}
	}
	if d.oneIn(3) {
		file["fallback"] = one(d, agents...)
	}
	return file
}

func randomForbid(d dice, plugins []plugin) object {
	name := func(kind string, names ...string) string { return fmt.Sprint(kind, ":", one(d, append(names, "*")...)) }
	return object{
		"from": one(d, name("tool", slices.Clone(toolNames)...), name("http", slices.Clone(hosts)...), name("context", slices.Clone(contextKeys)...), "agent:"+one(d, plugins...).name),
		"to":   one(d, name("tool", slices.Clone(toolNames)...), name("http", slices.Clone(hosts)...), name("link", slices.Clone(hosts)...), name("model", mainModel, otherModel)),
	}
}
