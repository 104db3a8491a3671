package report_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/audit/report"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/registry/buildinfo"
)

type (
	object = hosttest.Object
	rule   = hosttest.Rule
	call   = hosttest.Call
)

func build(t *testing.T, h *hosttest.Host, agent string) *report.Report {
	t.Helper()
	built, err := buildFor(t, h, agent, report.Period{})
	must.OK(t, err)
	return built
}

func rows(tally report.Tally) (lines []string) {
	for _, row := range tally.Rows {
		lines = append(lines, fmt.Sprintf("%s x%d %v message:%d", row.Subject, row.Count, row.Names, row.WithMessage))
	}
	return lines
}

func TestDeclaredGrantedAndObserved(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "sunny") }))
	defer site.Close()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a denied request was sent") }))
	defer other.Close()
	post := func(url, body string) call {
		return call{Import: "http", Request: object{"method": "POST", "url": url, "body": body}}
	}
	// The host reads "url" and not "URL", so the report must too.
	disguised := call{Import: "http", Request: json.RawMessage(fmt.Sprintf(`{"url":%q,"URL":%q}`, other.URL+"/", site.URL+"/v1/"))}
	h := hosttest.OpenWasm(t, fmt.Sprintf("agents: {weather: {grants: {http: [%q], kv: true, context: [plan], tools: [crm/find]}}}\nmcp: {crm: {url: %q}}", site.URL+"/v1/", site.URL),
		hosttest.Agent{Name: "weather", To: []string{"recipes"}, Needs: abi.Needs{HTTP: []string{site.URL + "/"}, KV: true, Model: true, Context: []string{"plan"}}, Rules: []rule{
			{When: "rain & snow", Calls: []call{post(site.URL+"/v1/a", "12345"), post(other.URL+"/in?q=rain+%26+snow", ""), disguised, {Import: "model", Request: object{}}}},
			{When: "crash", Act: "panic"},
			{When: "sloppy", Rejected: new(false), Outcome: hosttest.Transfer("recipes", hosttest.Envelope("done_criteria", nil))},
			{When: "sloppy", Outcome: hosttest.Transfer("recipes", hosttest.Envelope("inputs", object{"city": "Oslo"}))},
		}},
		hosttest.Agent{Name: "recipes"}, hosttest.Agent{Name: "flights"})
	h.Run(turn.Request{Agent: "weather", Message: "rain & snow", Context: map[string]json.RawMessage{"plan": []byte("1"), "hidden": []byte("2")}})
	h.Say("how do I bake bread")
	h.Tell("weather", "crash")
	h.Run(turn.Request{Conversation: "d", Agent: "weather", Message: "sloppy"})
	lease, err := h.Store.Acquire(t.Context(), "cut short")
	must.OK(t, err)
	must.OK(t, lease.Append(t.Context(), store.Who{}, []trail.Event{{Kind: record.KindIntent, Agent: "weather", Payload: []byte(`{"call":"x","import":"kv","request":{"op":"set","key":"k"}}`)}}))
	lease.Release()

	r := build(t, h, "weather")
	var rights []string
	for _, right := range r.Declared.Rights {
		rights = append(rights, right.Kind+" "+right.Status)
	}
	seen := r.Observed
	for _, test := range []struct {
		got  any
		want string
	}{
		{rights, "[model not granted kv granted http narrowed context granted]"},
		{len(r.Declared.UnneededGrants), "1"},
		{[]int{seen.Conversations, seen.Calls, seen.Hosts.Rows[0].Sent, seen.Hosts.Rows[0].Received}, "[2 5 5 5]"},
		{rows(seen.Hosts), "[" + site.URL + " x1 [POST 200] message:0]"},
		{rows(seen.Denials), "[" + other.URL + " x2 [http POST GET] message:1 model x1 [] message:0]"},
		{rows(seen.Received), "[the user x5 [message its own history] message:0 the calling application x1 [plan] message:0]"},
		{rows(seen.Sent), "[recipes x1 [handed on inputs.city] message:0]"},
		{rows(seen.Breaches), "[scope_breach x1 [] message:0]"},
		{rows(seen.Failures), "[trap x1 [] message:0]"},
		{rows(seen.Refused), "[envelope_invalid x1 [done_criteria to recipes] message:0]"},
		{rows(seen.Unfinished), "[about to call kv set k x1 [] message:0]"},
		{rows(build(t, h, "recipes").Observed.Received), "[agent weather x2 [offered inputs.city handed on] message:0 the user x1 [message] message:0]"},
		{r.Findings[0], "{alert It was denied access to " + other.URL + ", twice, with the user's message in 1 of the requests.}"},
		{strings.Contains(fmt.Sprint(r.Findings), "grants that it did not use: kv."), "true"},
	} {
		if got := fmt.Sprint(test.got); got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}

	later, err := buildFor(t, h, "weather", report.Period{Since: time.Now().Add(time.Hour)})
	if err != nil || later.Observed.Calls != 0 {
		t.Errorf("got %+v, %v", later, err)
	}
	must.OK(t, h.Store.Erase(t.Context(), "c", "asked"))
	removed := hosttest.OpenWith(t, app.Options{Config: h.Config}, hosttest.Agent{Name: "recipes"})
	if r := build(t, removed, "weather"); r.Serving || !r.Declared.Grants.KV || r.Observed.Calls != 2 || r.Observed.Erased == 0 || r.Observed.Denials.Total != 0 {
		t.Errorf("once erased and removed: %+v", r)
	}
	if _, err := buildFor(t, h, "nobody", report.Period{}); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("an unknown agent gave %v", err)
	}
}

func TestAFloodOfSubjectsIsBounded(t *testing.T) {
	t.Parallel()
	var calls []call
	for i := range report.MaxRows + 30 {
		calls = append(calls, call{Import: "tool", Request: object{"name": fmt.Sprint("tool", i)}})
	}
	h := hosttest.OpenWasm(t, "", hosttest.Agent{Name: "weather", Rules: []rule{{Calls: calls, Act: "quiet"}}})
	h.Tell("weather", "go")
	if r := build(t, h, "weather"); len(r.Observed.Denials.Rows) != report.MaxRows || r.Observed.Denials.Omitted != 30 || len(r.Findings) > 12 {
		t.Errorf("got %d rows, %d omitted, %d findings", len(r.Observed.Denials.Rows), r.Observed.Denials.Omitted, len(r.Findings))
	}
}

func TestOthersTextStaysTextInThePage(t *testing.T) {
	t.Parallel()
	pageWith := func(text string) string {
		h := hosttest.OpenWasm(t, "", hosttest.Agent{Name: "weather", To: []string{"recipes"}, Needs: abi.Needs{Tools: []string{text}}, Rules: []rule{
			{When: "fail", Outcome: object{"kind": "error", "message": text}},
			{Calls: []call{{Import: "tool", Request: object{"name": text, "arguments": text}}, {Import: "http", Request: object{"method": text, "url": text}}},
				Outcome: hosttest.Transfer("recipes", hosttest.Envelope("task", text, "constraints", []string{text}, "inputs", object{text: 1}))},
		}}, hosttest.Agent{Name: "recipes"})
		h.Run(turn.Request{Conversation: strings.Split(text, "\x1b")[0], Agent: "weather", Message: "go"})
		h.Tell("weather", "fail")
		r := build(t, h, "weather")
		declared := &r.Declared
		declared.Version, declared.Vendor, declared.Description, declared.Examination.Toolchain = text, text, text, text
		packages := []buildinfo.Package{{Name: text, Version: text, Licence: text}}
		section := must.Get((&buildinfo.Info{Language: text, Runtime: packages, Dependencies: packages}).Encode())
		declared.Examination.Build = must.Get(buildinfo.Summarize(section))
		declared.Scope.Topics = []abi.Topic{{Topic: text, Description: text}}
		declared.Transfers = abi.Transfers{Transfers: []abi.Transfer{{To: text, When: text}}, Otherwise: text, Done: text}
		var page bytes.Buffer
		must.OK(t, r.WriteHTML(&page))
		return page.String()
	}
	tags := func(page string) []string { return regexp.MustCompile(`<[^>]*>`).FindAllString(page, -1) }
	hostile := pageWith("</pre>\"'><script>alert(1)</script>\u202e\x1b]8;")
	if got, want := tags(hostile), tags(pageWith("plain")); !slices.Equal(got, want) {
		t.Errorf("the text changed the page's markup:\n%s", hostile)
	}
	if strings.Count(hostile, "&lt;script&gt;") < 22 || strings.ContainsAny(hostile, "\u202e\x1b") || regexp.MustCompile(`<script|src=|href=|url\(`).MatchString(hostile) {
		t.Errorf("got:\n%s", hostile)
	}
}

func buildFor(t *testing.T, h *hosttest.Host, agent string, period report.Period) (*report.Report, error) {
	agents := h.Agents.Roster()
	return report.Records{Config: h.Config, Store: h.Store, Runtime: h.Runtime, Agents: agents}.Build(t.Context(), agent, agents.Plugin(agent), period)
}
