package patterns

import (
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/plugins/examples/exampletest"
)

var billingConversation = []string{
	"I want to end my subscription", "how often am I billed?", "could last month be refunded?", "do my API keys stop working then?",
}

// desk is a model that hands on what is not its agent's, and otherwise answers.
func desk(request modeltest.Request) modeltest.Response {
	account := map[string]string{"account_id": "a-17"}
	switch aboutKeys := strings.Contains(request.LastUser(), "API keys stop"); {
	case len(request.Tools) == 0:
		return modeltest.Text(`{"agent":"billing"}`)
	case aboutKeys && request.HasTool("transfer_to_account"):
		return handoff("account", "Say whether the keys outlive the plan.", account)
	case !aboutKeys && request.HasTool("transfer_to_billing"):
		return handoff("billing", "Help the user end the subscription.", account)
	}
	return modeltest.Text("Here is the answer.")
}

func TestTheBillingConversation(t *testing.T) {
	t.Parallel()
	options, plugins := app.Options{Runtime: openRuntime(t)}, "plugins: "+exampletest.Dir(t)+"\n"
	for _, setup := range []struct {
		name, yaml string
		want       []int
	}{
		{"intake as entry", "entry: intake", []int{2, 1, 1, 2}},
		{"intake as entry, divert", "entry: intake\nrouter: {watch: divert}", []int{2, 1, 1, 1}},
		{"router as entry", "", []int{1, 1, 1, 2}},
		{"router as entry, divert", "router: {watch: divert}", []int{1, 1, 1, 1}},
	} {
		m := open(t, options, plugins+setup.yaml, desk)
		var calls []int
		var agents []string
		for _, message := range billingConversation {
			result, requests := m.say("c", message)
			calls, agents = append(calls, len(requests)), append(agents, result.Agent)
		}
		t.Logf("%-24s %v calls, %d prompt tokens", setup.name, calls, promptTokens(m.server.Requests()))
		if !slices.Equal(calls, setup.want) || !slices.Equal(agents, []string{"billing", "billing", "billing", "account"}) {
			t.Errorf("%s: %v answered with %v calls, want %v", setup.name, agents, calls, setup.want)
		}
	}
}

func TestALongStayDoesNotGrowTheNextAgentsPrompt(t *testing.T) {
	t.Parallel()
	m := open(t, app.Options{Runtime: openRuntime(t)}, "entry: billing\nplugins: "+exampletest.Dir(t, "billing", "account"), desk)
	receiversPrompt := func(conversation string, turns int) int {
		for range turns {
			m.say(conversation, billingConversation[1])
		}
		result, requests := m.say(conversation, billingConversation[3])
		if result.Agent != "account" {
			t.Fatalf("%s answered", result.Agent)
		}
		return requests[len(requests)-1].PromptTokens
	}
	short, long := receiversPrompt("short", 1), receiversPrompt("long", 100)
	t.Logf("account's prompt has %d tokens after one turn with billing, and %d after 100", short, long)
	if long > short {
		t.Error("it grew")
	}
}
