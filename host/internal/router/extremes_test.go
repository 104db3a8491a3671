package router_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/testkit/must"
)

type zeros struct{}

func (zeros) Name() string { return "zeros" }

func (zeros) Embed(_ context.Context, texts []string) ([][]float32, error) {
	return slices.Repeat([][]float32{make([]float32, 4)}, len(texts)), nil
}

// eachYield is called wherever training would let other work run.
type eachYield func()

func (f eachYield) Yield() { f() }
func (eachYield) Rest()    {}

// judgements is all that a router says of some messages, as the trail would store it. That fails on a NaN.
func judgements(t *testing.T, r *router.Router, agent string, messages []string) string {
	var said []any
	for _, message := range messages {
		recent := []router.Exchange{{User: "hello", Agent: agent, Reply: "Which one?"}}
		for _, q := range []router.Query{{}, {SecondTry: true}, {Task: "Help."}, {Current: agent, Recent: recent}, {Current: agent, Exclude: []string{agent}}} {
			q.Message = message
			d := r.Route(t.Context(), q)
			if d.Confidence < 0 || d.Confidence > 1 || d.Reason == "" || d.Notes != nil || slices.Contains(q.Exclude, d.Agent) {
				t.Errorf("%+v: got %+v", q, d)
			}
			seen, foreign := r.Watch(q)
			match := r.Match(agent, message)
			if foreign && match.Verdict != abi.VerdictTransfer {
				t.Errorf("%q is foreign, and match says %+v", message, match)
			}
			said = append(said, d, seen, match)
		}
	}
	stored, err := json.Marshal(said)
	must.OK(t, err)
	return string(stored)
}

func labelsOf(messages []string, agents ...string) (labels []router.Label) {
	for i, message := range messages {
		labels = append(labels, router.Label{Text: message, Agent: agents[i%len(agents)]})
	}
	return labels
}

func TestEveryMarketplaceDecidesWithAnyLabelsAndEmbedder(t *testing.T) {
	large, _ := largeMarket(51)
	large[0].Name = "waste"
	examples := town()[0].Topics[0].Examples
	messages := slices.Concat([]string{"", "?", "yes", "好的", "{{card}}"}, examples[:2], offTopic[:2], paraphrases["parking"][:2])
	for market, profiles := range map[string][]router.Profile{
		"no agents": nil, "one": town()[:1], "a bare name": {{Name: "waste"}}, "no words": {{Name: "waste"}, {Name: "-"}},
		"no examples": {{Name: "waste", Topics: []abi.Topic{{Topic: "bins"}, {}}}, town()[1]}, "town": town(), "learnt apart": large,
		"twins": {{Name: "waste", Examples: examples}, {Name: "twin", Examples: examples}},
	} {
		for kind, labels := range map[string][]router.Label{
			"no labels": nil, "for nobody": labelsOf(messages, ""), "for one": labelsOf(messages, "waste"), "mixed": labelsOf(examples, "waste", "", "parking"),
		} {
			t.Run(market+", "+kind, func(t *testing.T) {
				var previous *router.Router
				for _, embedder := range []router.Embedder{nil, zeros{}, &bagOfWords{}} {
					previous = train(t, profiles, router.Options{Labels: labels, Embedder: embedder, Previous: previous})
					judgements(t, previous, "waste", messages)
				}
			})
		}
	}
}

func TestTheMostLabels(t *testing.T) {
	_, messages := inventMarket(router.MaxLabels/3 + 1)
	r := train(t, town(), router.Options{Labels: labelsOf(messages, "waste", "", "parking"), Embedder: &bagOfWords{}})
	judgements(t, r, "waste", allMessages())
	must.Equal(t, r.RouteLocally(messages[router.MaxLabels-3]).Agent, "parking")
}

func TestTrainingMayEndAtAnyPoint(t *testing.T) {
	profiles, _ := largeMarket(51)
	yields, options := 0, router.Options{Labels: labelsOf(offTopic, "large", ""), Embedder: zeros{}}
	options.Turns = eachYield(func() { yields++ })
	train(t, profiles, options)
	for eighth := range 8 {
		ctx, cancel := context.WithCancel(t.Context())
		left := (eighth + 1) * yields / 8
		options.Turns = eachYield(func() {
			if left--; left == 0 {
				cancel()
			}
		})
		_, err := router.Train(ctx, profiles, options)
		cancel()
		must.Be(t, err, context.Canceled)
	}
}

// The marketplace is too large to be rehearsed whole.
func TestEveryReplicaTrainsTheSameRouter(t *testing.T) {
	profiles, messages := inventMarket(70)
	byName, labels := map[string]router.Profile{}, append(labelsOf(messages[:30], "agent-1", "", "agent-2"), townLabels...)
	for _, p := range append(profiles, town()...) {
		byName[p.Name] = p
	}
	messages = append(messages[20:60], allMessages()...)
	var first *router.Router
	for run, turns := range []router.Turns{nil, nil, eachYield(func() {})} {
		r := train(t, slices.Collect(maps.Values(byName)), router.Options{Labels: labels, Embedder: &bagOfWords{}, Turns: turns})
		if first == nil {
			first = r
			continue
		}
		same := r.SameClassifier(first) && judgements(t, r, "waste", messages) == judgements(t, first, "waste", messages)
		must.Equal(t, []any{same, r.Floor(), r.DenseShare()}, []any{true, first.Floor(), first.DenseShare()}, fmt.Sprint("run ", run))
	}
}
