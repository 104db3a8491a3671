package policy_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/urls"
)

func TestWhoseYesACallNeeds(t *testing.T) {
	const (
		pay    = "approvals: [{http: 'https://pay.example.com/v1/charge'}]"
		strict = "strict: true\n"
	)
	for _, c := range []struct{ yaml, call, facts, want string }{
		{"", "air/cancel", "writes influenced", ""},
		{"approvals: [{to: booking}]", "air/cancel", "writes", ""},
		{"approvals: [{tool: 'air/cancel_*'}]", "air/cancel_flight", "", "approver"},
		{"approvals: [{tool: 'air/cancel_*'}]", "air/cancel", "", ""},
		{"approvals: [{tool: '*/*_flight'}]", "air/cancel_flight", "", "approver"},
		{"approvals: [{tool: '*'}]", "https://pay.example.com/", "writes", ""},
		{"approvals: [{tool: '*', agent: other}]", "air/cancel", "", ""},
		{"approvals: [{tool: '*', agent: desk}]\nroles: {desk: booking}", "air/cancel", "", "approver"},
		{"approvals: [{tool: '*', writes: true}]", "air/get", "", ""},
		{strict, "air/cancel", "writes", ""},
		{strict, "air/get", "influenced", ""},
		{strict, "air/cancel", "writes influenced", "user"},
		{strict, "https://pay.example.com/", "writes influenced", "user"},
		{strict + "approvals: [{tool: air/cancel}]", "air/cancel", "writes influenced", "user approver"},
		{strict + "approvals: [{tool: '*', writes: true, influenced: true}]", "air/cancel", "writes influenced", "approver"},
		{pay, "https://pay.example.com/v1/charge/7?x=1", "", "approver"},
		{pay, "https://PAY.example.com.//V1;a=b/./%43harge.json", "", "approver"},
		{pay, "http://pay.example.com/v1%252Fcharge", "", "approver"},
		{pay, "https://pay.example.com/v1/charges", "", ""},
		{pay, "https://pay.example.com:8443/v1/charge", "", ""},
		{pay, "https://example.com/v1/charge", "", ""},
	} {
		cfg := must.Get(config.Parse([]byte(c.yaml+"\nmcp: {air: {in_process: true}}"), t.TempDir(), nil))
		effect := policy.Effect{Agent: "booking", Tool: c.call, Writes: func() bool { return strings.Contains(c.facts, "writes") }}
		if target, err := urls.Parse(c.call); err == nil {
			effect.Tool, effect.URL = "", target
		}
		if strings.Contains(c.facts, "influenced") {
			effect.Influencers = []string{"tips"}
		}
		var by []string
		for _, need := range policy.Needs(cfg, effect) {
			by = append(by, need.By)
		}
		must.Equal(t, strings.Join(by, " "), c.want, c.yaml, c.call, c.facts)
	}
}

func TestTheOperatorsListOfReadOnlyToolsReplacesTheServersWord(t *testing.T) {
	for list, want := range map[string]bool{"": true, ", read_only: []": false, ", read_only: [list]": false, ", read_only: ['get_*']": true} {
		cfg := must.Get(config.Parse([]byte("mcp: {air: {in_process: true"+list+"}}"), t.TempDir(), nil))
		must.Equal(t, policy.ReadOnly(cfg.MCP["air"], "get_seat", func() bool { return true }), want, list)
	}
}

// FuzzReadObject holds the reader to encoding/json, and checks that a removed name is gone for that too.
func FuzzReadObject(f *testing.F) {
	for _, seed := range []string{`{"b":1, "a":{"c":[1.50]}}`, `{"a":1,"\u0061":2}`, `{"Cu\u017Ftomer":"bob"}`, `{"a":"\ud800"}`, `null`, `[]`, `{}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		object, err := policy.ReadObject(data)
		var want, got map[string]any
		if err != nil || json.Unmarshal(data, &want) != nil {
			return
		}
		if err := json.Unmarshal(object.JSON(), &got); err != nil || len(want) > 0 && !reflect.DeepEqual(got, want) {
			t.Fatalf("%s came back as %s, %v", data, object.JSON(), err)
		}
		var lenient struct{ Customer any }
		if err := json.Unmarshal(object.Without("customer").JSON(), &lenient); err != nil || lenient.Customer != nil {
			t.Fatalf("%s still names the customer %v, %v", data, lenient.Customer, err)
		}
	})
}
