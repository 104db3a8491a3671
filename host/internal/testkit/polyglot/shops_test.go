package polyglot

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox"
)

// TestShops has real modules in TypeScript and Python use what the airline does not: settings, HTTP, typed values in kv,
// and envelopes that one writes and the other vets. A replica on each engine takes every other turn.
func TestShops(t *testing.T) {
	needToolchains(t)
	sources, plugins := readFiles(t, filepath.Join("testdata", "shops")), t.TempDir()
	for language, files := range map[toolchain.Language]map[string]string{
		toolchain.TypeScript: {"src/index.ts": sources["index.ts"], "src/stock.json": sources["stock.json"]},
		toolchain.Python:     {"main.py": sources["main.py"]},
	} {
		build(t, newProject(t, language, files), filepath.Join(plugins, string(language)+".wasm"))
	}
	engines := sandbox.Engines()
	for first, engine := range engines {
		t.Run("starting on "+engine, func(t *testing.T) { buyTea(t, plugins, engine, engines[(first+1)%len(engines)]) })
	}
}

func buyTea(t *testing.T, plugins string, engines ...string) {
	// Each request raises the price, so one that is made again after a wait shows.
	var price atomic.Int64
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/price" || r.FormValue("item") != "grüner Tee" || r.FormValue("day") != "2027-05-03" {
			t.Errorf("the API was asked for %s", r.RequestURI)
		}
		fmt.Fprintf(w, `{"euros":%d}`, price.Add(1))
	}))
	defer api.Close()
	model, tools := newActor(t), new(hosttest.Tools)
	cfg := hosttest.Config(t, fmt.Sprintf(`
plugins: %q
entry: typescript
model: {base_url: %q, name: scripted}
mcp: {shop: {in_process: true}}
approvals: [{tool: shop/buy, by: user}]
defaults: {grants: {model: true, kv: true, http: [%[3]q], tools: [shop/buy]}}
agents: {typescript: {config: {api: %[3]q}}, python: {config: {api: %[3]q}}}`, plugins, model.URL, api.URL+"/v1"))
	var replicas []*hosttest.Host
	for _, engine := range engines {
		replicas = append(replicas, hosttest.OpenPlugins(t, app.Options{Config: cfg, Tools: tools, Runtime: hosttest.Runtime(t, engine)}))
	}
	turns := 0
	say := func(message string, defects []record.Fault, lines ...line) record.Result {
		t.Helper()
		turns++
		result, _ := model.perform(t, func() record.Result { return replicas[turns%2].Say(message) }, lines...)
		must.Equal(t, fmt.Sprint(result.Defects), fmt.Sprint(defects))
		return result
	}
	const open, shut = `{"day":"2027-05-03"}`, `{"day":"2027-12-25"}`
	for _, visit := range []struct{ shop, receipt, other, refusal, claim string }{
		{"typescript", "for 1, after 0", "python", "Python is shut.", "TypeScript sold tea for 2027-05-03."},
		{"python", "for 2, after 0", "typescript", "TypeScript is shut.", "Python sold tea for 2027-05-03."},
		{"typescript", "for 3, after 1", "python", "Python is shut.", "TypeScript sold tea for 2027-05-03."},
		{"python", "for 4, after 2", "typescript", "TypeScript is shut.", "Python sold tea for 2027-05-03."},
	} {
		check(t, say("green tea", nil, says(visit.shop, modeltest.Call("buy", open))), "pending_approval "+visit.shop, `"day":"2027-05-03"`)
		check(t, say("yes", nil), "ok "+visit.shop, "ran shop/buy "+visit.receipt)
		refused := []record.Fault{{Agent: visit.shop, Code: "handoff_rejected", Field: "inputs.day", Message: visit.refusal}}
		check(t, say("black tea from the other shop", refused,
			says(visit.shop, modeltest.Call("pass_on", shut)),
			says(visit.shop, modeltest.Call("pass_on", open), visit.refusal),
			says(visit.other, modeltest.Text("Welcome."), visit.claim, open)), "ok "+visit.shop+" "+visit.other, "Welcome.")
	}
	must.Equal(t, len(tools.Calls()), 4)
	replicas[0].MustReplay("c")
}
