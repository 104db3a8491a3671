package eval_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/router/eval"
	"github.com/baton/baton/host/internal/testkit/must"
)

const (
	agents = `{"agents":[
{"name":"waste","scope":[{"topic":"bins","examples":["empty my bin","a bigger bin","when is the bin collected"]}]},
{"name":"parking","scope":[{"topic":"permits","examples":["a parking permit","renew my permit","where can I park"]}]}]}`
	// The last two labels are wrong, so that there are mistakes to count.
	cases = `{"id":"a","turns":[{"user":"empty the bin","agent":"waste","reply":"Today?"},{"user":"yes","agent":"waste"},{"user":"renew my parking permit","agent":"parking"}]}

{"id":2,"turns":[{"user":"who invented jazz?","agent":null}]}
{"id":"c","turns":[{"user":"a bigger bin","agent":null},{"user":"empty my bin","agent":"parking"}]}
`
)

func load(t *testing.T, agents, cases string) (*eval.Suite, error) {
	dir := t.TempDir()
	for name, text := range map[string]string{"agents.json": agents, "cases.jsonl": cases} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return eval.Load(dir)
}

func TestFigures(t *testing.T) {
	onWindows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	for _, files := range [][2]string{{agents, cases}, {onWindows(agents), onWindows(cases)}} {
		suite, err := load(t, files[0], files[1])
		if err != nil {
			t.Fatal(err)
		}
		r, err := eval.Run(t.Context(), suite, router.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := []any{r.Turns, *r.Accuracy, *r.InScopeAccuracy, *r.OutOfScopeRecall, *r.ChangeRecall, r.ModelCalls, r.Confusions}
		want := []any{6, 4.0 / 6, 0.75, 0.5, 0.5, 0, []eval.Confusion{
			{Expected: "", Got: "waste", Count: 1, Example: "a bigger bin", Case: "c"},
			{Expected: "parking", Got: "waste", Count: 1, Example: "empty my bin", Case: "c"},
		}}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestTheScoreWeighsBothKindsOfTurnAlike(t *testing.T) {
	for cases, want := range map[string]float64{
		cases: (0.75 + 0.5) / 2,
		`{"turns":[{"user":"empty my bin","agent":"waste"},{"user":"a bigger bin","agent":"parking"}]}`: 0.5,
		`{"turns":[{"user":"who invented jazz?","agent":null}]}`:                                        1,
	} {
		report := must.Get(eval.Run(t.Context(), must.Get(load(t, agents, cases)), router.Options{}))
		must.Equal(t, *report.Score, want, cases)
	}
}

func TestLearningTakesTheTurnsThatOpenASubject(t *testing.T) {
	suite := must.Get(load(t, agents, `{"turns":[{"user":"they towed the van","agent":"waste"}]}
{"turns":[{"user":"mattress pickup please","agent":"waste"},{"user":"from the kerb outside","agent":"waste"},{"user":"They towed the van!","agent":"parking"},{"user":"yes","agent":"waste"}]}
{"turns":[{"user":"who invented jazz?","agent":null}]}
{"turns":[{"user":"they towed the van","agent":"parking"}]}`))
	had := []router.Label{{Text: "who invented jazz", Agent: "waste"}, {Text: "a wheel clamp", Agent: "parking"}}
	rest, labels, err := suite.Learn(t.Context(), 3, had)
	must.OK(t, err)
	must.Equal(t, labels, []router.Label{
		{Text: "who invented jazz?"}, {Text: "They towed the van!", Agent: "parking"}, {Text: "mattress pickup please", Agent: "waste"}, had[1],
	})
	report := must.Get(eval.Run(t.Context(), rest, router.Options{Labels: labels}))
	must.Equal(t, []any{report.Turns, report.Labels, *report.Score}, []any{1, 4, 1.0})
	for _, n := range []int{-1, 4} {
		_, _, err := suite.Learn(t.Context(), n, nil)
		must.Contain(t, err, "give a number from 0 to 3")
	}
}

func TestAFaultySuiteIsRefusedWithItsLine(t *testing.T) {
	for want, files := range map[string][2]string{
		"agents.json:2: not JSON":                    {"{\n,}", cases},
		"agents cannot be a JSON string":             {`{"agents":"waste"}`, cases},
		"lists no agents":                            {`{}`, cases},
		`are both named "a"`:                         {`{"agents":[{"name":"a"},{"name":"a"}]}`, cases},
		"holds no cases":                             {agents, "\n"},
		"cases.jsonl:5: not JSON":                    {agents, cases + `{"id"`},
		"cases.jsonl:1: the case has no turns":       {agents, `{"id":"1"}`},
		"cases.jsonl:1: turns[0].user is missing":    {agents, `{"turns":[{"agent":null}]}`},
		"cases.jsonl:1: turns[0].agent is missing":   {agents, `{"turns":[{"user":"hi"}]}`},
		`cases.jsonl:1: turns[0].agent is "library"`: {agents, `{"turns":[{"user":"hi","agent":"library"}]}`},
	} {
		if _, err := load(t, files[0], files[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
