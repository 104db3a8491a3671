package config_test

import (
	"testing"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestARuleThatWouldProtectNothingIsAMistake(t *testing.T) {
	const air = "\nmcp: {air: {url: 'https://air.example.com/mcp'}}"
	server := func(keys string) string { return "mcp: {air: {url: 'https://air.example.com/mcp', " + keys + "}}" }
	for yaml, want := range map[string]string{
		"approvals: [{tool: aur/cancel}]" + air:                                   `did you mean "air"`,
		"approvals: [{tool: cancel}]" + air:                                       "expected server/tool",
		"approvals: [{tool: air/}]" + air:                                         "expected server/tool",
		"approvals: [{tool: '*', http: '*'}]":                                     "give tool or http",
		"approvals: [{tool: '*', to: refunds}]":                                   "approvals[0].to: this is for a move",
		"approvals: [{to: refunds, writes: true}]":                                "approvals[0].writes: this narrows",
		"approvals: [{by: user}]":                                                 "or else tool or http",
		"approvals: [{http: pay.example.com}]":                                    "must start with https://",
		"approvals: [{tool: '*', by: admin}]":                                     "approver, user",
		"answers: {approve: []}":                                                  "at least one phrase",
		"answers: {approve: ['!']}":                                               "expected a word",
		"answers: {approve: [Yes], deny: ['yes.']}":                               "under answers.approve too",
		"agents: {booking: {trusts: ['Not a name']}}":                             "trusts[0]",
		server("bind: {'*': {customer: customer_id}}"):                            "expected user, or context.KEY",
		server("bind: {air/cancel: {customer: user}}"):                            "without its server",
		server("read_only: [air/get]"):                                            "without its server",
		server("token_secret: login, token_env: T"):                               "keep one of the two",
		server("token_secret: login") + "\nsecrets: {login: {env: T}}":            "the same for every user",
		server("token_secret: login") + "\nsecrets: {login: {for: 'https://a/'}}": "not under this secret's",
		"mcp: {air: {command: [air], token_secret: login}}":                       "this goes with url",
	} {
		_, err := config.Parse([]byte(yaml), t.TempDir(), nil)
		must.Contain(t, err, want)
	}
}

func TestStrictGivesWayToEachOwnKey(t *testing.T) {
	cfg := must.Get(config.Parse([]byte(`strict: true
mcp: {air: {url: 'https://air.example.com/', token_secret: login}, own: {command: [own], identify: false}}
router: {untrusted_tasks: read}`), t.TempDir(), nil))
	must.Equal(t, []any{cfg.MCP["air"].Identifies(), cfg.MCP["own"].Identifies(), cfg.Router.UntrustedTasks, cfg.Handoff.UntrustedConstraints}, []any{true, false, "read", "direct"})
	must.Equal(t, []bool{cfg.CallerGives("login"), cfg.CallerGives("other"), cfg.CallerGives("")}, []bool{true, false, false})
}
