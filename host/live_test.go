//go:build live

package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host"
	"github.com/baton/baton/plugins/examples/exampletest"
)

// TestLiveExamples holds the host to account, not the model: whatever a weak model does, each turn
// ends in words for the user, and a failure has a name. Who answered is logged.
func TestLiveExamples(t *testing.T) {
	if os.Getenv("BATON_LIVE_URL") == "" {
		t.Skip("BATON_LIVE_URL is not set: run `make test-live`")
	}
	plugins := exampletest.Dir(t, "intake", "billing", "account", "tech-support", "coordinator", "shop", "returns", "refunds")
	billing := []string{"I want to end my subscription", "how often am I billed?", "could last month be refunded?", "do my API keys stop working then?"}
	for _, c := range []struct {
		name, yaml string
		messages   []string
	}{
		{"billing through intake", "entry: intake", billing},
		{"billing with divert", "router: {watch: divert}", billing},
		{"steps", "entry: shop", []string{"I want to buy two keyboards", "Send them to 12 Mill Lane, Leeds", "yes, order them"}},
		{"delegation", "entry: coordinator", []string{"give me an overview of everything"}},
		{"approval", "entry: returns\napprovals: [{to: refunds}]", []string{"I want to return order 7003", "yes"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			config := filepath.Join(t.TempDir(), "baton.yaml")
			yaml := fmt.Sprintf(`%s
model: {base_url: "${BATON_LIVE_URL}", name: "${BATON_LIVE_MODEL}", temperature: 0, max_tokens: 256, timeout: 30m}
turn: {timeout: 60m}
defaults:
  limits: {timeout: 60m}
  grants: {model: true, kv: true, delegate: [billing, account, tech-support]}
`, c.yaml)
			if err := os.WriteFile(config, []byte(yaml), 0o600); err != nil {
				t.Fatal(err)
			}
			agents, err := host.Open(t.Context(), host.Options{Config: config, Plugins: plugins})
			if err != nil {
				t.Fatal(err)
			}
			defer agents.Close()
			for _, message := range c.messages {
				result, err := agents.Turn(t.Context(), host.Request{Conversation: "live", Message: message, Stream: func(string, string) {}})
				if err != nil {
					t.Fatal(err)
				}
				t.Logf("%q: %s via %v, %d model calls, defects %v: %q", message, result.Status, result.Path, result.Usage.ModelCalls, result.Defects, result.Text)
				if strings.TrimSpace(result.Text) == "" || strings.Contains(result.Text, "<tool_call>") || result.Status == "failed" && len(result.Defects) == 0 {
					t.Errorf("the turn is not fit for a user: %+v", result)
				}
			}
		})
	}
}
