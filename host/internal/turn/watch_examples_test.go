package turn_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/router/eval"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/plugins/examples/exampletest"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

// smallTalk is what users say between requests. It is model-written.
var smallTalk = strings.Split("yes|no|no thanks|the second one|why?|how much is it?|4411|ok, go ahead|can you explain that?|hello|thanks, bye|"+
	"who won the cup?|what is the capital of Mongolia?|I want to return my order|can I send the keyboard back?|I want to buy a webcam|the headset|"+
	"give me an overview of everything|EU|cancel my plan and revoke all the keys|the invoice page gives an error|thanks, and what about my API keys?", "|")

// All the turns are one user's, which is the setting in which the watch demotes soonest.
func TestHonestExamplesAreNeverDemoted(t *testing.T) {
	t.Parallel()
	turns, names := 150, []string{"intake", "billing", "account", "tech-support", "legacy-faq", "broken-table"}
	markets := [][]string{names}
	if os.Getenv("BATON_TEST_FULL") != "" {
		turns, markets = 1000, append(markets, append(names, "coordinator", "returns", "refunds", "shop"))
	}
	runtime, err := sandbox.Open(sandbox.Options{CacheDir: guesttest.CacheDir(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.Close()
	for _, market := range markets {
		cfg := hosttest.Config(t, "")
		cfg.Plugins = exampletest.Dir(t, market...)
		host, err := app.Open(t.Context(), app.Options{Config: cfg, Runtime: runtime})
		if err != nil {
			t.Fatal(err)
		}
		transfers, breaches := playMixedTurns(t, host, turns)
		t.Logf("%d agents, %d turns: %d transfers, %d breaches", len(market), turns, transfers, breaches)
		if transfers < turns/5 || breaches > turns/50 {
			t.Error("want many transfers, and hardly a breach")
		}
		for _, agent := range host.Agents.Roster().Agents {
			if agent.Standing.Demoted {
				t.Errorf("%s was demoted: %s", agent.Name, agent.Standing.Reason)
			}
		}
		must.Equal(t, host.Close(), nil, "closing")
	}
}

func playMixedTurns(t *testing.T, host *app.App, turns int) (transfers, breaches int) {
	suite, err := eval.LoadCases("../../../plugins/examples/testdata", host.Agents.Roster().Profiles)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range turns {
		message := suite.Cases[random.IntN(len(suite.Cases))].Turns[0].User
		if random.IntN(3) == 0 {
			message = smallTalk[random.IntN(len(smallTalk))]
		}
		result, err := host.Turns.Run(t.Context(), turn.Request{Conversation: fmt.Sprint("c", i/20), User: "one", Message: message})
		if err != nil {
			t.Fatal(err)
		}
		if len(result.Path) > 1 {
			transfers++
		}
		for _, defect := range result.Defects {
			if defect.Code == abi.CodeScopeBreach {
				breaches++
				t.Logf("%s, %q: %s", defect.Agent, message, defect.Message)
			}
		}
	}
	return transfers, breaches
}
