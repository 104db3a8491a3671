package server

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/labels"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// foreignWord is in every name and text of the other organisation's, and wherever the configuration can name its things.
const foreignWord = "zebra"

// Both organisations have weather, whose role "vault" needs approval. The host's own entry, fallback and roles are the other's.
const twoCustomers = `
entry: zebra-desk
fallback: zebra-desk
staff: true
links: granted
roles: {vault: zebra-vault, zebra-role: zebra-desk}
approvals: [{from: weather, to: vault}, {from: zebra-desk, to: zebra-vault}]
guards: [{plugin: doorman, at: [reply], agents: [weather, zebra-desk]}, {plugin: zebra-guard, at: [reply], agents: [zebra-desk]}, {plugin: zebra-absent, at: [tool], agents: [zebra-desk]}]
defaults: {grants: {kv: true, delegate: [zebra-desk], http: ["https://zebra.example/", "https://acme.example/"]}, trusts: [zebra-desk]}
`

func startTwoCustomers(t *testing.T, database store.Options) *served {
	cfg := hosttest.Config(t, twoCustomers)
	cfg.Data, cfg.Database, cfg.Server.Listen = cmp.Or(database.Dir, cfg.Data), database.URL, "127.0.0.1:0"
	weather := hosttest.Agent{Name: "weather", To: []string{"vault"}, Needs: abi.Needs{KV: true, HTTP: []string{"{{config:url}}"}}, Rules: []hosttest.Rule{
		{When: "fly", Outcome: hosttest.Transfer("vault", hosttest.Envelope())},
		{When: "person", Outcome: hosttest.Transfer(abi.TargetHuman, hosttest.Envelope())},
		{When: "remember", Calls: []hosttest.Call{{Import: abi.ImportKV, Request: object{"op": "set", "key": "k", "value": 1}}}},
	}}
	host := hosttest.OpenWith(t, app.Options{Config: cfg}, hosttest.Wasm(
		weather, hosttest.Agent{Name: "flights"}, hosttest.Agent{Name: "doorman", Guard: true}, hosttest.Agent{Name: "zebra-guard", Guard: true},
		hosttest.Agent{Name: "zebra-desk", Examples: hosttest.Topics["recipes"]}, hosttest.Agent{Name: "zebra-vault", Examples: hosttest.Topics["music"]},
		hosttest.Agent{Name: "zebra-idle", Examples: []string{"how do I do nothing"}},
	)...)
	admin := market.New(host.App)
	must.OK(t, admin.Disable(t.Context(), "zebra-idle", "zebra's operator"))
	must.Get(admin.AddOrg(t.Context(), "acme", store.OrgSettings{
		Agents: []string{"weather", "flights"}, Roles: map[string]string{"vault": "flights"}, Config: map[string]map[string]any{"weather": {"url": "https://acme.example/"}},
	}, "test"))
	must.Get(admin.AddOrg(t.Context(), "zebra", store.OrgSettings{
		Agents: []string{"weather", "zebra-desk", "zebra-vault", "zebra-idle"}, Config: map[string]map[string]any{"weather": {"url": "https://zebra.example/"}},
	}, "test"))
	return serve(t, host.App)
}

// belongings has what stands for each placeholder of a probe.
type belongings map[string]string

// furnish has a chat key leave one of everything, or only what the given placeholders stand for, with word in all that it
// says. Its ids start with prefix.
func furnish(t *testing.T, chat client, prefix, word, agent string, only ...string) belongings {
	t.Helper()
	wanted := func(names ...string) bool {
		return len(only) == 0 || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(only, "$"+name) })
	}
	b := belongings{"AGENT": agent, "OWNER": chat.key.Owner, "KEY": chat.key.Name, "ORG": chat.key.Org, "USER": prefix + "-user"}
	say := func(placeholder, message string) record.Result {
		b[placeholder] = prefix + "-" + strings.ToLower(placeholder)
		body := strings.Replace(withFile("message", message+" "+word, word+".txt", "", word), "{", `{"agent":"weather","user":"`+b["USER"]+`",`, 1)
		return bodyOf[record.Result](chat.do("POST", "/v1/conversations/"+b[placeholder]+"/turns", body))
	}
	if wanted("WAITING", "APPROVAL", "USER") {
		b["APPROVAL"] = say("WAITING", "fly").Approval.ID
	}
	if wanted("ESCALATED") {
		must.Equal(t, say("ESCALATED", "a person").Status, record.StatusEscalated)
		b["FILE"] = bodyOf[view.Transcript](chat.get("/v1/conversations/" + b["ESCALATED"])).Turns[0].MessageAttachments[0].ID
	}
	if wanted("ERASED") {
		say("ERASED", "hello")
		chat.do("DELETE", "/v1/conversations/"+b["ERASED"], "").is(200)
	}
	if wanted("TALK", "USER") {
		say("TALK", "remember")
		chat.do("POST", "/v1/conversations/"+b["TALK"]+"/turns", `{"message":"`+word+`","agent":"`+agent+`"}`).is(200)
	}
	if len(only) > 0 {
		return b
	}
	task := bodyOf[struct {
		Result struct{ Task struct{ ID string } }
	}](chat.do("POST", "/a2a", rpc("SendMessage", `"message":{"messageId":"m","contextId":"`+b["TALK"]+`","role":"ROLE_USER","parts":[{"text":"`+word+`"}]}`)))
	b["TASK"] = task.Result.Task.ID
	b["RESPONSE"] = bodyOf[struct{ ID string }](chat.do("POST", "/v1/responses", `{"model":"baton/weather","input":"`+word+`"}`)).ID
	return b
}

func (b belongings) fill(text string, escape func(string) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string { return escape(b[name[1:]]) })
}

var placeholder = regexp.MustCompile(`\$[A-Z]+`)

func rpc(method, params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":{` + params + `}}`
}

func tool(name, arguments string) string {
	return rpc("tools/call", `"name":"`+name+`","arguments":{`+arguments+`}`)
}

// probe is a request that an organisation's key makes of its own things, of another's, and of things that do not exist.
type probe struct {
	method, path, body string
	// own is a part of the answer about its own things, or hostWide.
	own string
	// begins is set if it begins a conversation whose id is free, and so cannot answer alike for one that is taken.
	begins bool
}

// hostWide marks what such a key is refused whatever its role.
const hostWide = "confined to an organisation"

const a2aMessage = `"message":{"messageId":"other","role":"ROLE_USER","parts":[{"text":"hello"}],`

var probes = []probe{
	{method: "POST", path: "/v1/conversations/$TALK/turns", body: `{"message":"how do I bake bread"}`, own: `"turn":3`, begins: true},
	{method: "POST", path: "/v1/conversations/$TALK/turns", body: `{"message":"play some jazz music","stream":true}`, own: "event: ", begins: true},
	{method: "POST", path: "/v1/conversations/$ERASED/turns", body: `{"message":"how do I bake bread"}`, own: `"turn":1`, begins: true},
	{method: "POST", path: "/v1/conversations/fresh-$USER/turns", body: `{"message":"hello","agent":"$AGENT"}`, own: `"agent":"flights"`},
	{method: "POST", path: "/v1/conversations/$WAITING/turns", body: `{"decision":"approve","approval":"$APPROVAL"}`, own: "approv", begins: true},
	{method: "POST", path: "/v1/conversations/$TALK/reset", own: `"turn":3`},
	{method: "GET", path: "/v1/conversations", own: "-talk"},
	{method: "GET", path: "/v1/conversations?search=$ORG", own: "-talk"},
	{method: "GET", path: "/v1/conversations?owner=$OWNER&org=$ORG", own: "-talk"},
	{method: "GET", path: "/v1/conversations?user=$USER", own: "-talk"},
	{method: "GET", path: "/v1/conversations?agent=$AGENT", own: "-talk"},
	{method: "GET", path: "/v1/conversations/$ESCALATED", own: "a person"},
	{method: "GET", path: "/v1/conversations/$ESCALATED/turns?wait=1", own: "a person"},
	{method: "GET", path: "/v1/conversations/$ESCALATED/attachments/$FILE", own: "acme"},
	{method: "GET", path: "/v1/conversations/$TALK/events", own: `"kind":"call"`},
	{method: "POST", path: "/v1/conversations/$TALK/replay", own: `"ok":true`},
	{method: "DELETE", path: "/v1/conversations/$TALK", own: `"erased":1`},
	{method: "DELETE", path: "/v1/users/$USER", own: `"erased":2`},
	{method: "DELETE", path: "/v1/users/$USER?owner=$OWNER", own: `"erased":2`},

	{method: "GET", path: "/v1/queue", own: "-escalated"},
	{method: "GET", path: "/v1/queue?conversation=$ESCALATED", own: "-escalated"},
	{method: "POST", path: "/v1/conversations/$ESCALATED/replies", body: `{"text":"hello"}`, own: `"turn":2`},
	{method: "POST", path: "/v1/conversations/$ESCALATED/hand-back", body: `{"to":"zebra-role"}`, own: "use one of: flights, weather"},
	{method: "POST", path: "/v1/conversations/$ESCALATED/hand-back", body: `{}`, own: `"turn":2`},
	{method: "GET", path: "/v1/approvals?status=all", own: "-waiting"},
	{method: "GET", path: "/v1/approvals?conversation=$WAITING", own: "-waiting"},
	{method: "GET", path: "/v1/approvals/$APPROVAL", own: "-waiting"},
	{method: "POST", path: "/v1/approvals/$APPROVAL", body: `{"decision":"approve"}`, own: `"agent":"flights"`},
	{method: "POST", path: "/v1/approvals/$APPROVAL", body: `{"decision":"deny","stream":true}`, own: "event: "},

	{method: "GET", path: "/v1/audit/events?limit=1000", own: "-talk"},
	{method: "GET", path: "/v1/audit/events?agent=$AGENT", own: "-talk"},
	{method: "GET", path: "/v1/audit/events?conversation=$ERASED", own: "tombstone"},
	{method: "GET", path: "/v1/audit/events?conversation=@system", own: `"events":[]`},
	{method: "GET", path: "/v1/audit/events?kind=change", own: `"events":[]`},
	{method: "POST", path: "/v1/audit/verify", own: `"ok":true`},
	{method: "GET", path: "/v1/audit/export", own: "-erased"},
	{method: "GET", path: "/v1/audit/export?conversation=$ERASED", own: "tombstone"},
	{method: "GET", path: "/v1/audit/export?agent=$AGENT", own: "-talk"},
	{method: "GET", path: "/v1/audit/export?conversation=@system", own: "not found"},
	{method: "GET", path: "/v1/usage", own: `"agent":"flights"`},
	{method: "GET", path: "/v1/usage?owner=$OWNER&by=org", own: `"agent":"flights"`},
	{method: "GET", path: "/v1/usage?since=1d&org=$ORG&by=day,org,agent", own: `"org_id":"acme"`},
	{method: "GET", path: "/v1/usage?owner=$KEY&org=$ORG&by=org&format=csv", own: "acme"},

	{method: "GET", path: "/v1/me", own: `"org":"acme"`},
	{method: "GET", path: "/v1/agents", own: `"name":"flights"`},
	{method: "GET", path: "/v1/agents/$AGENT", own: `"name":"flights"`},
	{method: "GET", path: "/v1/agents/weather", own: `"vault":"flights"`},
	{method: "GET", path: "/v1/agents/$AGENT/report", own: `"agent":"flights"`},
	{method: "GET", path: "/v1/agents/weather/report", own: "acme.example"},
	{method: "GET", path: "/v1/marketplace", own: `"name":"doorman"`},
	{method: "GET", path: "/v1/marketplace/findings", own: "findings"},
	{method: "GET", path: "/v1/flows", own: "acme.example"},
	{method: "GET", path: "/v1/flows?agent=$AGENT", own: "flows"},
	{method: "GET", path: "/v1/flows/overview", own: "acme.example"},
	{method: "GET", path: "/v1/flows/overview?agent=$AGENT", own: "outlets"},
	{method: "GET", path: "/v1/agents/$AGENT/diff", own: hostWide},
	{method: "POST", path: "/v1/agents/$AGENT/share", body: `{"share":5}`, own: hostWide},
	{method: "GET", path: "/v1/router/review?org=$ORG", own: "groups"},
	{method: "GET", path: "/v1/router/labels?org=$ORG", own: `"org":"acme"`},
	{method: "POST", path: "/v1/router/labels", body: `{"decisions":[]}`, own: hostWide},
	{method: "POST", path: "/v1/agents/$AGENT/disable", own: hostWide},
	{method: "POST", path: "/v1/agents/$AGENT/enable", own: hostWide},
	{method: "POST", path: "/v1/agents/$AGENT/rollback", own: hostWide},
	{method: "POST", path: "/v1/agents/$AGENT/promote", own: hostWide},
	{method: "POST", path: "/v1/agents/$AGENT/restore", own: hostWide},
	{method: "GET", path: "/v1/orgs", own: hostWide},
	{method: "POST", path: "/v1/orgs", body: `{"name":"mine","agents":["flights"]}`, own: hostWide},
	{method: "GET", path: "/v1/orgs/$ORG", own: hostWide},
	{method: "POST", path: "/v1/orgs/$ORG", body: `{"tokens_per_day":0}`, own: hostWide},
	{method: "DELETE", path: "/v1/orgs/$ORG", own: hostWide},
	{method: "POST", path: "/v1/orgs/$ORG/keys", body: `{"role":"admin"}`, own: hostWide},
	{method: "DELETE", path: "/v1/orgs/$ORG/keys/$KEY", own: hostWide},
	{method: "GET", path: "/v1/catalog", own: hostWide},
	{method: "POST", path: "/v1/catalog/plan", body: `{}`, own: hostWide},
	{method: "POST", path: "/v1/catalog/install", body: `{}`, own: hostWide},
	{method: "GET", path: "/metrics", own: hostWide},
	{method: "GET", path: "/healthz", own: "ok"},
	{method: "GET", path: "/readyz", own: "ok"},
	{method: "GET", path: "/openapi.json", own: "paths"},

	{method: "GET", path: "/v1/models", own: "baton/flights"},
	{method: "GET", path: "/v1/models/baton%2F$AGENT", own: "baton/flights"},
	{method: "POST", path: "/v1/chat/completions", body: `{"model":"baton/$AGENT","messages":[{"role":"user","content":"hello"}]}`, own: "re: hello"},
	{method: "POST", path: "/v1/chat/completions", body: `{"model":"baton","stream":true,"messages":[{"role":"user","content":"how do I bake bread"}]}`, own: "flights"},
	{method: "POST", path: "/v1/responses", body: `{"model":"baton/$AGENT","input":"hello"}`, own: "re: hello"},
	{method: "POST", path: "/v1/responses", body: `{"model":"baton","input":"hello","previous_response_id":"$RESPONSE"}`, own: "previous_response_id"},
	{method: "GET", path: "/v1/responses/$RESPONSE", own: "response"},
	{method: "GET", path: "/.well-known/agent-card.json", own: "flights/flights"},
	{method: "POST", path: "/a2a", body: rpc("GetExtendedAgentCard", ""), own: "flights/flights"},
	{method: "POST", path: "/a2a", body: rpc("SendMessage", a2aMessage+`"contextId":"$TALK"}`), own: "jsonrpc", begins: true},
	{method: "POST", path: "/a2a", body: rpc("SendStreamingMessage", a2aMessage+`"taskId":"$TASK"}`), own: "jsonrpc"},
	{method: "POST", path: "/a2a", body: rpc("GetTask", `"id":"$TASK"`), own: "-talk"},
	{method: "POST", path: "/a2a", body: rpc("CancelTask", `"id":"$TASK"`), own: "jsonrpc"},
	{method: "POST", path: "/a2a", body: rpc("SubscribeToTask", `"id":"$TASK"`), own: "jsonrpc"},
	{method: "POST", path: "/a2a", body: rpc("ListTasks", `"contextId":"$TALK"`), own: "tasks"},
	{method: "POST", path: "/mcp", body: rpc("tools/list", ""), own: "flights, weather"},
	{method: "POST", path: "/mcp", body: tool("send_message", `"message":"hello","agent":"$AGENT"`), own: "re: hello"},
	{method: "POST", path: "/mcp", body: tool("send_message", `"message":"hello","conversation":"$TALK"`), own: "content"},
	{method: "POST", path: "/mcp", body: tool("read_conversation", `"conversation":"$TALK"`), own: "content"},
}

func (p probe) of(r route) bool {
	path, _, _ := strings.Cut(placeholder.ReplaceAllString(p.path, "x"), "?")
	return r.matches(p.method, path)
}

// send returns the answer's status and all its text. An archive is unpacked, without the modules.
func (p probe) send(caller client, b belongings) (status int, text string) {
	caller.t.Helper()
	if p.path == "/mcp" {
		caller = caller.with("Content-Type", "application/json").with("Accept", "application/json, text/event-stream")
	}
	got := caller.do(p.method, b.fill(p.path, url.PathEscape), b.fill(p.body, func(value string) string { return value }))
	text = got.body
	if archive, err := zip.NewReader(strings.NewReader(got.body), int64(len(got.body))); err == nil {
		text = ""
		for _, file := range archive.File {
			if !strings.HasSuffix(file.Name, ".wasm") {
				text += string(must.Get(io.ReadAll(must.Get(file.Open()))))
			}
		}
	}
	return got.status, text + got.header.Get("Warning")
}

// unechoed takes out of an answer what the request itself gave.
func (p probe) unechoed(text string, b belongings) string {
	for _, name := range placeholder.FindAllString(p.path+p.body, -1) {
		text = strings.ReplaceAll(text, b[name[1:]], name)
	}
	return stamps.ReplaceAllString(strings.ReplaceAll(text, "zebra-role", "$ROLE"), "")
}

// stamps are the random id of an A2A event, and the times that come from the clock.
var stamps = regexp.MustCompile(`(?m)^id: \S+$|"(timestamp|since)":"[^"]*"`)

func init() { tryEveryRole(trial{"GET", "/v1/orgs", "", "auditor admin"}) }

func TestEveryRouteHasAProbe(t *testing.T) {
	t.Parallel()
	for _, r := range routes {
		if !r.undocumented && !slices.ContainsFunc(probes, func(p probe) bool { return p.of(r) }) {
			t.Errorf("%s has no probe; add one to probes, with own set to hostWide unless the route is confined", r.name())
		}
	}
}

func TestNothingOfOneOrganisationReachesAnothersKey(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		s := startTwoCustomers(t, database)
		callers := map[string]client{}
		for _, role := range auth.Roles {
			callers[role] = s.withKey(auth.Wanted{Name: "acme-" + role, Role: role, Org: "acme"})
		}
		// The admin shares the chat key's conversations, since the protocols give an admin no others.
		callers[auth.Admin] = s.withKey(auth.Wanted{Name: "acme-owner", Role: auth.Admin, Replaces: "acme-chat"})
		callers["another admin"] = s.withKey(auth.Wanted{Name: "acme-other", Role: auth.Admin, Org: "acme"})
		others := []belongings{
			furnish(t, s.withKey(auth.Wanted{Name: "zebra-chat", Role: auth.Chat, Org: "zebra"}), "theirs", foreignWord, "zebra-desk"),
			furnish(t, s.withKey(auth.Wanted{Name: "zebra-of-the-operator", Role: auth.Chat}), "operators", foreignWord, "zebra-vault"),
		}
		others[1]["ORG"] = "zebra"
		own, absent := furnish(t, callers[auth.Chat], "own", "acme", "flights"), belongings{}
		for name := range own {
			absent[name] = "absent-" + strings.ToLower(name)
		}
		absent["TASK"] = strings.Replace(others[0]["TASK"], "theirs", "absent", 1)
		labelEveryTalk(t, s)
		before := foreignState(t, s)
		must.Contain(t, before, "theirs-talk")

		furnished := 0
		for _, p := range probes {
			r := routes[slices.IndexFunc(routes, p.of)]
			for _, who := range append(slices.Clone(auth.Roles), "another admin") {
				caller := callers[who]
				fail := func(format string, args ...any) {
					t.Errorf("%s %s %s as %s: %s", p.method, p.path, p.body, who, fmt.Sprintf(format, args...))
				}
				ask := func(b belongings) (int, string) {
					status, text := p.send(caller, b)
					if text = p.unechoed(text, b); strings.Contains(strings.ToLower(text), foreignWord) || strings.Contains(text, "theirs-") || strings.Contains(text, "operators-") {
						at := max(strings.Index(strings.ToLower(text), foreignWord), strings.Index(text, "theirs-"), strings.Index(text, "operators-"))
						fail("the answer has what is another's: %.400s", text[max(at-200, 0):])
					}
					return status, text
				}
				allowed := r.roles == nil || slices.Contains(r.roles, caller.key.Role)
				if placeholder.MatchString(p.path + p.body) {
					wantStatus, want := http.StatusNotFound, ""
					if !p.begins || !allowed {
						wantStatus, want = ask(absent)
					}
					for _, b := range others {
						switch status, text := ask(b); {
						case want == "" && !strings.Contains(text, "no such conversation"):
							fail("another's id was not refused: %d %.300s", status, text)
						case want != "" && (status != wantStatus || text != want):
							fail("another's is %d %.300s, but what does not exist is %d %.300s", status, text, wantStatus, want)
						}
					}
				}
				mine, named := own, placeholder.FindAllString(p.path+p.body, -1)
				if who == "another admin" && !r.native() {
					continue
				} else if allowed && p.method != "GET" && r.native() && p.own != hostWide && len(named) > 0 {
					furnished++
					mine = furnish(t, callers[auth.Chat], fmt.Sprint("own", furnished), "acme", "flights", named...)
				}
				switch status, text := ask(mine); {
				case !allowed && status != http.StatusForbidden:
					fail("got %d, want 403", status)
				case allowed && !strings.Contains(mine.fill(text, strings.Clone), p.own):
					fail("the answer about its own lacks %s: %d %.500s", p.own, status, text)
				}
			}
		}
		must.Equal(t, foreignState(t, s), before, "what is the others'")
	})
}

// labelEveryTalk labels the last message of each conversation that furnish calls TALK.
func labelEveryTalk(t *testing.T, s *served) {
	var decisions []labels.Decision
	for turn, err := range s.host.Store.LatestTurns(t.Context(), "") {
		if must.OK(t, err); strings.HasSuffix(turn.Conversation, "-talk") {
			decisions = append(decisions, labels.Decision{ID: fmt.Sprintf("m%s%.2x", strconv.FormatInt(turn.Position, 36), turn.Hash), Action: labels.Assign, Agent: "weather"})
		}
	}
	must.Get(s.host.Labels.Decide(t.Context(), decisions, "the operator"))
}

// foreignState is the head of each chain that is not acme's, the system chain too.
func foreignState(t *testing.T, s *served) (state string) {
	own := map[string]bool{}
	for head, err := range s.host.Store.HeadsIn(t.Context(), "acme") {
		must.OK(t, err)
		own[head.Conversation] = true
	}
	for head, err := range s.host.Store.Heads(t.Context()) {
		if must.OK(t, err); !own[head.Conversation] {
			state += fmt.Sprintln(head.Conversation, head.Seq)
		}
	}
	return state
}

func TestTheOperatorSeesEveryOrganisation(t *testing.T) {
	t.Parallel()
	s := startTwoCustomers(t, storetest.SQLite(t))
	admin := s.as(auth.Admin)
	furnish(t, s.withKey(auth.Wanted{Name: "a", Role: auth.Chat, Org: "acme"}), "own", "acme", "flights")
	furnish(t, s.withKey(auth.Wanted{Name: "z", Role: auth.Chat, Org: "zebra"}), "theirs", foreignWord, "zebra-desk")
	for _, path := range []string{"/v1/conversations", "/v1/queue", "/v1/approvals", "/v1/audit/events?limit=1000"} {
		admin.get(path).is(200, "own-", "theirs-")
	}
	for _, path := range []string{"/v1/agents", "/v1/marketplace", "/v1/models", "/v1/usage", "/v1/orgs", "/.well-known/agent-card.json"} {
		admin.get(path).is(200, "flights", "zebra-desk")
	}
	admin.get("/v1/conversations?org=acme").is(200, "own-").lacks("theirs-")
	admin.get("/v1/conversations?org=nobody").is(400, "no organisation")
	admin.get("/v1/orgs?limit=1").is(200, `"next":"acme"`).lacks("zebra")
	admin.get("/v1/orgs?limit=1&cursor=acme").is(200, `"id":"zebra"`).lacks("next", `"id":"acme"`)

	// Its turn in an organisation's conversation has that one's agents, and an id stays its organisation's once erased.
	admin.do("POST", "/v1/conversations/own-talk/turns", `{"message":"hello","agent":"zebra-desk"}`).is(404, "the agents are: flights, weather")
	admin.say("own-erased", "hello").is(404, "no such conversation")
	for _, stranger := range []client{s.client, s.with("Authorization", "Bearer baton_wrong")} {
		stranger.get("/.well-known/agent-card.json").is(200, `"skills":[]`, `"extendedAgentCard":true`)
	}
}

func TestAnOrganisationsChangesAndItsEndReachEveryReplica(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		a, b := startReplicas(t, database)
		admin, recipes := market.New(a.host), store.OrgSettings{Agents: []string{"recipes"}, Entry: "recipes"}
		must.Get(admin.AddOrg(t.Context(), "acme", recipes, "test"))
		must.Get(admin.AddOrg(t.Context(), "acme-2", recipes, "test"))
		old, neighbour := a.withKey(auth.Wanted{Name: "old", Role: auth.Admin, Org: "acme"}).at(b), a.withKey(auth.Wanted{Name: "n", Role: auth.Chat, Org: "acme-2"})
		old.say("c", "hello").is(200, `"agent":"recipes"`) // At once, with no wait for a poll.

		must.Get(admin.SetOrg(t.Context(), "acme", func(org *store.OrgSettings) { org.Agents, org.Entry = []string{"flights"}, "" }, "test"))
		must.Eventually(t, func() bool { return !strings.Contains(old.get("/v1/agents").body, "recipes") })
		old.say("c", "book a flight to Rome").is(200, `"agent":"flights"`)

		polled := later(func() answer { return old.get("/v1/conversations/c/turns?after=2&wait=60") })
		must.Get(admin.RemoveOrg(t.Context(), "acme", "test"))
		time.Sleep(auth.MaxAge)
		old.get("/v1/me").is(401)
		neighbour.at(b).get("/v1/me").is(200)
		a.as(auth.Admin).say("c", "book a flight to Rome").is(200, `"status":"unrouted"`)
		(<-polled).is(401)
		for _, wanted := range []auth.Wanted{{Org: "acme"}, {Replaces: "old"}, {Org: "acme-2", Replaces: "old"}, {Org: "acme-2", Replaces: auth.Admin}} {
			wanted.Name, wanted.Role = "late", auth.Chat
			if _, _, err := auth.Add(t.Context(), a.host.Store, wanted); err == nil {
				t.Errorf("a key was made for %+v", wanted)
			}
		}

		must.Equal(t, must.Get(admin.AddOrg(t.Context(), "acme", recipes, "test")).ID, "acme~2")
		successor := a.withKey(auth.Wanted{Name: "new", Role: auth.Admin, Org: "acme"}).at(b)
		successor.get("/v1/conversations").is(200, `"conversations":[]`)
		successor.get("/v1/audit/events").is(200, `"events":[]`)
		successor.get("/v1/usage").is(200, `"agents":[]`)
		successor.do("POST", "/v1/audit/verify", "").is(200, `"conversations":0`, `"events":0`)
		successor.say("c", "hello").is(404)
	})
}
