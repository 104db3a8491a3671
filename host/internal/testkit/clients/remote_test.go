package clients_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/audit/replay"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/plugins/examples/exampletest"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

func TestAnAgentOfTheOfficialPythonSDKTakesAConversationAndGivesItBack(t *testing.T) {
	for _, binding := range []string{"JSONRPC", "HTTP+JSON"} {
		t.Run(binding, func(t *testing.T) {
			url := python.serve(t, "a2a_agent.py", binding)
			cfg := hosttest.Config(t, "entry: billing\ndefaults: {grants: {kv: true}}")
			must.OK(t, os.MkdirAll(cfg.Plugins, 0o755))
			must.OK(t, os.WriteFile(filepath.Join(cfg.Plugins, "billing.wasm"), must.Get(os.ReadFile(filepath.Join(exampletest.Dir(t), "billing.wasm"))), 0o600))
			runtime := must.Get(sandbox.Open(sandbox.Options{CacheDir: guesttest.CacheDir(t)}))
			t.Cleanup(func() { must.OK(t, runtime.Close()) })
			host := hosttest.OpenPlugins(t, app.Options{Config: cfg, Runtime: runtime})
			marketplace := market.New(host.App)
			plan, err := marketplace.PlanInstall(t.Context(), market.Request{Source: "a2a:" + url, Choices: market.Choices{Grant: []string{"http:" + url}}})
			must.OK(t, err)
			must.OK(t, marketplace.Apply(t.Context(), plan, "ops"))
			must.Equal(t, host.Agents.Roster().Agent("tech-support").Identity.Needs.Secrets, []string{"login"})

			for _, step := range []struct{ message, path, text string }{
				{"the app crashes with an error", "[{billing entry} {tech-support transfer}]", "billing sent you. On which system?"},
				{"it crashes on Linux", "[{tech-support pointer}]", "Version 2 mends that. You said: it crashes on Linux"},
				{"show my invoices", "[{tech-support pointer} {billing transfer}]", "Your invoices"},
			} {
				result := host.Say(step.message)
				must.Equal(t, fmt.Sprint(result.Path, result.Defects), step.path+" []")
				must.Contain(t, result.Text, step.text)
			}
			report := must.Get(replay.Conversation(t.Context(), host.Store, "c", replay.Options{Runtime: runtime}))
			if !report.OK || report.Remote != 3 {
				t.Errorf("the replay is %+v", report)
			}
		})
	}
}
