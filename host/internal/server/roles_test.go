package server

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/must"
)

// trial is a request that succeeds for the roles named in allowed, or for anyone if that is "public".
// In its path, CONVERSATION is the caller's own where it can have one, and APPROVAL is pending in it.
// ESCALATED is a conversation with the staff.
type trial struct{ method, path, body, allowed string }

var trials []trial

// refusedOnTheMerits has the trials that pass the check of the role, and then find nothing to act on.
var refusedOnTheMerits = map[string]int{
	"GET /v1/responses/absent": http.StatusNotFound, "POST /mcp": http.StatusBadRequest,
	"POST /v1/agents/recipes/promote": http.StatusNotFound,
	"POST /v1/agents/recipes/restore": http.StatusNotFound, "POST /v1/agents/recipes/rollback": http.StatusNotFound, "POST /v1/router/labels": http.StatusNotFound,
	"GET /v1/conversations/ESCALATED/attachments/absent": http.StatusNotFound,
}

// tryEveryRole adds to the table, which states the roles apart from the routes, so that a slip in
// either shows. Call it from init.
func tryEveryRole(more ...trial) { trials = append(trials, more...) }

func init() {
	const all = "chat staff approver auditor admin"
	tryEveryRole(
		trial{"POST", "/v1/conversations/CONVERSATION/turns", `{"message":"hello"}`, "chat admin"},
		trial{"POST", "/v1/conversations/CONVERSATION/reset", "", "chat admin"},
		trial{"GET", "/v1/conversations", "", "chat auditor admin"},
		trial{"GET", "/v1/conversations/CONVERSATION/events", "", "chat auditor admin"},
		trial{"DELETE", "/v1/conversations/CONVERSATION", "", "chat admin"},
		trial{"DELETE", "/v1/users/CONVERSATION", "", "chat admin"},
		trial{"GET", "/v1/queue", "", "staff auditor admin"},
		trial{"GET", "/v1/conversations/ESCALATED", "", "chat staff auditor admin"},
		trial{"GET", "/v1/conversations/ESCALATED/turns", "", "chat staff auditor admin"},
		trial{"GET", "/v1/conversations/ESCALATED/attachments/absent", "", "chat staff auditor admin"},
		trial{"POST", "/v1/conversations/ESCALATED/replies", `{"text":"hello"}`, "staff admin"},
		trial{"POST", "/v1/conversations/ESCALATED/hand-back", `{}`, "staff admin"},
		trial{"GET", "/v1/approvals", "", "approver auditor admin"},
		trial{"GET", "/v1/approvals/APPROVAL", "", "approver auditor admin"},
		trial{"POST", "/v1/approvals/APPROVAL", `{"decision":"approve"}`, "approver admin"},
		trial{"GET", "/v1/router/review", "", "auditor admin"},
		trial{"GET", "/v1/router/labels", "", "auditor admin"},
		trial{"POST", "/v1/router/labels", `{"decisions":[{"id":"mzzzz0000","action":"nobody"}]}`, "admin"},
		trial{"GET", "/v1/me", "", all},
		trial{"GET", "/v1/agents", "", all},
		trial{"GET", "/v1/usage?since=7d", "", "auditor admin"},
		trial{"GET", "/metrics", "", "auditor admin"},
		trial{"POST", "/v1/chat/completions", `{"model":"baton","messages":[{"role":"user","content":"hello"}]}`, "chat admin"},
		trial{"POST", "/v1/responses", `{"model":"baton","input":"hello"}`, "chat admin"},
		trial{"GET", "/v1/responses/absent", "", "chat admin"},
		trial{"POST", "/mcp", `[]`, "chat admin"},
		trial{"GET", "/v1/models", "", "chat approver auditor admin"},
		trial{"GET", "/v1/models/baton%2Fweather", "", "chat approver auditor admin"},
		trial{"POST", "/a2a", `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":` +
			`{"messageId":"m","role":"ROLE_USER","parts":[{"text":"hello"}]}}}`, "chat admin"},
		trial{"GET", "/.well-known/agent-card.json", "", "public"},
		trial{"GET", "/healthz", "", "public"},
		trial{"GET", "/readyz", "", "public"},
		trial{"GET", "/openapi.json", "", "public"},
	)
}

func TestEveryRouteHasATrial(t *testing.T) {
	t.Parallel()
	for _, r := range routes {
		tried := func(tr trial) bool { path, _, _ := strings.Cut(tr.path, "?"); return r.matches(tr.method, path) }
		if !r.undocumented && !slices.ContainsFunc(trials, tried) {
			t.Errorf("%s has no trial; add one with tryEveryRole", r.name())
		}
	}
}

func TestEveryRouteAgainstEveryRole(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	revoked := s.withKey(auth.Wanted{Name: "old", Role: auth.Admin})
	_, err := auth.Revoke(t.Context(), s.host.Store, "old", "test")
	must.OK(t, err)
	callers := map[string]client{"nobody": s.client, "stranger": s.with("Authorization", "Bearer baton_wrong"), "revoked": revoked}
	for _, role := range auth.Roles {
		callers[role] = s.as(role)
	}
	callers[auth.Admin].get("/v1/me").is(200)

	for _, tr := range trials {
		for name, caller := range callers {
			want, path := http.StatusForbidden, tr.path
			if tr.allowed == "public" || slices.Contains(strings.Fields(tr.allowed), name) {
				want = cmp.Or(refusedOnTheMerits[tr.method+" "+tr.path], http.StatusOK)
			} else if !slices.Contains(auth.Roles, name) {
				want = http.StatusUnauthorized
			}
			if want == http.StatusOK && (strings.Contains(path, "CONVERSATION") || strings.Contains(path, "APPROVAL")) {
				held := bodyOf[record.Result](callers[auth.Chat].do("POST", "/v1/conversations/c/turns", `{"message":"fly","agent":"weather"}`))
				path = strings.NewReplacer("CONVERSATION", "c", "APPROVAL", held.Approval.ID).Replace(path)
			}
			if want == http.StatusOK && strings.Contains(path, "ESCALATED") {
				callers[auth.Chat].do("POST", "/v1/conversations/ESCALATED/turns", `{"message":"a person","agent":"weather"}`).is(200, "escalated")
			}
			if got := caller.do(tr.method, path, tr.body); got.status != want {
				t.Errorf("%s %s as %s: got %d, want %d: %.200s", tr.method, tr.path, name, got.status, want, got.body)
			}
		}
	}
}

func TestAChatKeyReachesOnlyItsOwnConversations(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	own, other, admin := s.as(auth.Chat), s.as(auth.Chat), s.as(auth.Admin)
	own.do("POST", "/v1/conversations/mine/turns", `{"message":"private words","user":"u"}`).is(200)
	admin.say("admins", "private words").is(200)

	absent := other.get("/v1/conversations/absent").is(404).body
	for _, tr := range trials {
		if strings.HasPrefix(tr.path, "/v1/conversations/") && strings.Contains(tr.allowed, auth.Chat) {
			for _, id := range []string{"mine", "admins"} {
				must.Equal(t, other.do(tr.method, strings.NewReplacer("CONVERSATION", id, "ESCALATED", id).Replace(tr.path), tr.body).is(404).body, absent)
			}
		}
	}
	other.get("/v1/conversations?search=private&owner="+own.key.Owner).is(200, `"conversations":[]`)
	other.do("DELETE", "/v1/users/u?owner="+own.key.Owner, "").is(200, `"erased":0`)
	admin.get("/v1/conversations/@system/events").is(404)

	admin.say("mine", "an admin may").is(200, `"turn":2`)
	own.get("/v1/conversations/mine").is(200, "private words", `"owner":"`+own.key.ID+`"`)
	s.withKey(auth.Wanted{Name: "next", Role: auth.Chat, Replaces: own.key.ID}).say("mine", "a successor may").is(200, `"turn":3`)
}

func TestAChatKeyIsNotShownWhatPassesBetweenVendors(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	chat, auditor := s.as(auth.Chat), s.as(auth.Auditor)
	chat.do("POST", "/v1/conversations/c/turns", `{"message":"hungry, and discreet","stream":true}`).is(200, "event: handoff").lacks("Between vendors")
	chat.get("/v1/conversations/c").is(200).lacks("Between vendors")
	chat.get("/v1/conversations/c/events").is(200, `"kind":"envelope"`).lacks("payload", "salt")
	chat.get("/v1/agents").is(200, `"name":"weather"`).lacks("grants", "needs")
	auditor.get("/v1/conversations/c/events?kind=envelope,ack").is(200, "Between vendors").lacks(`"kind":"call"`)
	auditor.get("/v1/agents").is(200, "grants")
}
