package registry_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/registry"
)

func TestExamineSetsNeedsAgainstImports(t *testing.T) {
	e := registry.Examine(guest{imports: []string{"log", "http", "model"}, describe: `{"name":"a","needs":{"model":true,"kv":true,
		"secrets":["api_key"],"context":["plan"],"tools":["crm/lookup"]}}`}.load(t, "a.wasm", registry.Options{}))
	var unusable []string
	for _, need := range e.UnusableNeeds {
		unusable = append(unusable, need.Kind)
	}
	if !slices.Equal(unusable, []string{"kv", "secrets", "tools"}) || len(e.UnneededImports) != 1 || e.UnneededImports[0].Import != "http" {
		t.Errorf("unusable %v, unneeded %v", unusable, e.UnneededImports)
	}
	if len(e.Imports) != 3 || len(e.Needs) != 5 || e.Needs[4].Words != "call the tool crm/lookup" || !slices.Contains(e.WASI, "read the clock") || e.Size == 0 {
		t.Errorf("got %+v", e)
	}
}

func TestExamineFindsURLs(t *testing.T) {
	wide := strings.Join(strings.Split("https://wide.example/x", ""), "\x00") + "\x00"
	e := registry.Examine(guest{describe: `{"name":"a","needs":{"http":["https://api.example"]}}`,
		data: "see https://go.dev/issue/1https://behind.example/c http://https://ERROR ftp://files.example \x01" + wide +
			"\x00\x00https://go.dev.example/ https://api.example/v2\x1b[2J https://api.example.other.example/ HTTP://u@host:81/ https://api.example/v2",
	}.load(t, "a.wasm", registry.Options{}))
	want := []registry.URL{{"HTTP://u@host:81/", false}, {"https://api.example", true}, {"https://api.example.other.example/", false}, {"https://api.example/v2", true},
		{"https://behind.example/c", false}, {"https://go.dev.example/", false}, {"https://wide.example/x", false}}
	if !slices.Equal(e.URLs, want) || !slices.Equal(e.ToolchainURLs, []registry.URL{{"https://go.dev/issue/1", false}}) {
		t.Errorf("got %v and %v", e.URLs, e.ToolchainURLs)
	}
}

func TestExamineCapsURLs(t *testing.T) {
	var data strings.Builder
	for i := range registry.MaxURLs + 7 {
		fmt.Fprintf(&data, "https://h%d.example/", i)
	}
	if e := registry.Examine(guest{data: data.String()}.load(t, "a.wasm", registry.Options{})); len(e.URLs) != registry.MaxURLs || e.URLsOmitted != 7 {
		t.Errorf("%d listed, %d omitted", len(e.URLs), e.URLsOmitted)
	}
}

func TestDiff(t *testing.T) {
	base := guest{
		describe: `{"name":"billing","version":"1.2.0","description":"Bills","needs":{"model":true,"http":["https://api.example/v2/"]}}`,
		scope: `{"topics":[{"topic":"refunds","description":"Refunds","examples":["a","b","c","d"]},{"topic":"tax","description":"Tax"}],` +
			`"accepts":{"required":["id"],"properties":{"id":{"type":"string"},"note":{}}}}`,
		transfers: transfers, imports: []string{"model", "http"},
	}
	old := base.load(t, "a.wasm", registry.Options{})
	// Each case replaces one text in the declarations. A plus marks a change that widens.
	for _, c := range [][3]string{
		{`"required":["id"],"properties":{"id":{"type":"string"},"note":{}}`, `"properties":{"note":{}, "id":{"type":"string"}},"required":["id"]`, ""},
		{`"a","b"`, `"b","a"`, ""},
		{`1.2.0`, `1.3.0`, "identity changed version"},
		{`Bills`, `Invoices`, "identity changed description"},
		{`"model":true`, `"model":true,"context":["email"]`, "+rights added context"},
		{`"model":true`, `"kv":true`, "+rights added kv, rights removed model"},
		{`/v2/`, `/v2/invoices/`, "rights added http, rights removed http"},
		{`/v2/`, `/`, "+rights added http, rights removed http"},
		{`/v2/`, `/v2/../admin/`, "+rights added http, rights removed http"},
		{`/v2/`, `/v2/%2e%2e/admin/`, "+rights added http, rights removed http"},
		{`https://api.example/v2/`, `{{config:url}}`, "+rights added http, rights removed http"},
		{`"topic":"tax"`, `"topic":"passwords"`, "+scope added passwords, scope removed tax"},
		{`"Tax"}`, `"Tax"},{"topic":"tax","description":"Anything"}`, "+scope changed tax"},
		{`"d"`, `"reset my password"`, "+scope added refunds, scope removed refunds"},
		{`,"d"`, ``, "scope removed refunds"},
		{`["id"]`, `["id","note"]`, "accepts changed accepts"},
		{`"type":"string"`, `"type":"string","maxLength":9`, "accepts changed accepts"},
		{`["id"]`, `["id","card_number"]`, "+accepts changed accepts"},
		{`"note":{}`, `"note":{"required":["card_number"]}`, "+accepts changed accepts"},
		{`"note":{}`, `"note":{"description":"The card number"}`, "+accepts changed accepts"},
		{`["id"]`, `[]`, "+accepts changed accepts"},
		{`"accepts"`, `"ignored"`, "+accepts removed accepts"},
		{`"to":"account"`, `"to":"sales"`, "+transfers added sales, transfers removed account"},
		{`"to":"account"`, `"to":"human"`, "transfers added human, transfers removed account"},
		{`"router"`, `"sales"`, "+transfers changed otherwise"},
		{`"router"`, `"account"`, "transfers changed otherwise"},
		{`API keys`, `Keys`, "transfers changed account"},
		{`Settled.`, ``, "identity changed mode, transfers changed done"},
	} {
		g := base
		for _, text := range []*string{&g.describe, &g.scope, &g.transfers} {
			*text = strings.Replace(*text, c[0], c[1], 1)
		}
		wantChanges(t, c[1], registry.Diff(old, g.load(t, "a.wasm", registry.Options{})), c[2])
	}
	base.imports = []string{"model", "kv", "log"}
	wantChanges(t, "imports", registry.Diff(old, base.load(t, "a.wasm", registry.Options{})), "+imports added kv, imports added log, imports removed http")

	needing := func(needs string) *registry.Plugin {
		return guest{describe: `{"name":"faq","needs":` + needs + `}`, imports: []string{"attachment"}}.load(t, "a.wasm", registry.Options{})
	}
	pictures := needing(`{"attachments":["image/*"]}`)
	wantChanges(t, "fewer files", registry.Diff(pictures, needing(`{"attachments":["image/png"]}`)), "rights added attachments, rights removed attachments")
	wantChanges(t, "more files", registry.Diff(pictures, needing(`{"attachments":["image/*","*/*"],"share":["seat"]}`)), "+rights added attachments, +rights added share")

	routed := func(description string) *registry.Plugin {
		return guest{describe: `{"name":"faq","description":"` + description + `"}`}.load(t, "a.wasm", registry.Options{})
	}
	wantChanges(t, "routed", registry.Diff(routed("Hours"), routed(`All\u001b[2J`)), "+identity changed description")
}

func wantChanges(t *testing.T, name string, changes registry.Changes, want string) {
	t.Helper()
	var got []string
	for _, c := range changes {
		got = append(got, map[bool]string{true: "+"}[c.Widens]+c.Area+" "+c.Kind+" "+c.Subject)
		if c.Words == "" || strings.ContainsAny(c.Words, "\x1b\n") {
			t.Errorf("%s: worded as %q", name, c.Words)
		}
	}
	if strings.Join(got, ", ") != want || changes.Widens() != strings.Contains(want, "+") {
		t.Errorf("%s: got %q, want %q", name, got, want)
	}
}

func TestIsDowngrade(t *testing.T) {
	for versions, want := range map[[2]string]bool{
		{"1.10.0", "1.9.0"}: true, {"1.0.0", "1.0.0-rc.1"}: true, {"1.9.0", "v1.10"}: false, {"1.0.0", "1.0.0"}: false, {"1.0.0", ""}: false,
	} {
		if got := registry.IsDowngrade(versions[0], versions[1]); got != want {
			t.Errorf("%v: %v", versions, got)
		}
	}
}
