package router_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/router/eval"
)

// Messages are spliced from two agents' own, or from one and an off-topic text, and labelled at
// random in proportion. So many are in real doubt, and the confidence has to say which.
func TestConfidenceIsCalibrated(t *testing.T) {
	random, suite := rand.New(rand.NewPCG(1, 1)), &eval.Suite{Agents: town()}
	draw := func() (agent string, words []string) {
		messages := offTopic
		if i := random.IntN(len(suite.Agents) + 1); i < len(suite.Agents) {
			agent = suite.Agents[i].Name
			messages = paraphrases[agent]
		}
		return agent, strings.Fields(messages[random.IntN(len(messages))])
	}
	for i := range 3000 {
		agent, words := draw()
		if other, more := draw(); i%3 == 0 && agent != "" && other != "" {
			if words = append(words, more...); random.IntN(len(words)) < len(more) {
				agent = other
			}
		}
		suite.Cases = append(suite.Cases, eval.Case{Turns: []router.Exchange{{User: strings.Join(words, " "), Agent: agent}}})
	}
	report, err := eval.Run(t.Context(), suite, router.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if *report.Accuracy > 0.97 || report.CalibrationError > 0.07 {
		t.Errorf("the accuracy is %.3f, and the calibration error %.3f", *report.Accuracy, report.CalibrationError)
	}

	r := train(t, town(), router.Options{})
	var wrong, all [2]float64 // unsure, sure
	for _, c := range suite.Cases {
		d := r.RouteLocally(c.Turns[0].User)
		band := min(1, int(d.Confidence/0.9))
		if all[band]++; d.Agent != c.Turns[0].Agent {
			wrong[band]++
		}
	}
	if unsure, sure := wrong[0]/all[0], wrong[1]/all[1]; !(sure < 0.1 && unsure > 3*sure) {
		t.Errorf("%.2f of the decisions at 0.9 or more are wrong, and %.2f of the others", sure, unsure)
	}
}
