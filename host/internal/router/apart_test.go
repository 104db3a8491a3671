package router_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/router"
)

// largeMarket is an agent with so many topics and as many rows, and then three small agents. The
// messages are one for each of those topics, rows and the small agents' topics, in that order.
func largeMarket(size int) (profiles []router.Profile, messages []string) {
	parts, messages := inventMarket(2*size/3 + 3)
	large := router.Profile{Name: "large", Declared: true}
	for _, p := range parts[:len(parts)-3] {
		for _, topic := range p.Topics {
			if topic.Topic = fmt.Sprint("topic_", len(large.Topics)); len(large.Topics) < size {
				large.Topics = append(large.Topics, topic)
			} else {
				large.Transfers = append(large.Transfers, router.Row{When: topic.Description, Examples: topic.Examples, Role: "other"})
			}
		}
	}
	return append([]router.Profile{large}, parts[len(parts)-3:]...), messages
}

func TestALargeDeclarationIsLearntOnce(t *testing.T) {
	profiles, messages := largeMarket(51)
	before := train(t, profiles[:3], router.Options{})
	changed := func(change func(*router.Profile)) []router.Profile {
		next := slices.Clone(profiles)
		next[0].Topics, next[0].Transfers = slices.Clone(next[0].Topics), slices.Clone(next[0].Transfers)
		change(&next[0])
		return next
	}
	for name, test := range map[string]struct {
		profiles []router.Profile
		shared   bool
	}{
		"an agent comes":      {profiles, true},
		"agents go":           {profiles[:1], true},
		"a role is resolved":  {changed(func(p *router.Profile) { p.Transfers[0].Agent = profiles[1].Name }), true},
		"a topic changes":     {changed(func(p *router.Profile) { p.Topics[9] = abi.Topic{Topic: "rain"} }), false},
		"a row changes":       {changed(func(p *router.Profile) { p.Transfers[9].When = "it rains" }), false},
		"the operator's text": {changed(func(p *router.Profile) { p.Examples = []string{"will it rain"} }), false},
	} {
		after := train(t, test.profiles, router.Options{Previous: before})
		if shared := after.SharesModels(before, "large"); shared != test.shared {
			t.Errorf("%s: its models were kept: %v", name, shared)
		}
		if !after.SameClassifier(train(t, test.profiles, router.Options{})) {
			t.Errorf("%s: the router differs from a fresh one", name)
		}
	}

	r, right := train(t, profiles, router.Options{Previous: before}), 0
	for i, message := range messages[:51] {
		if d := r.RouteLocally(message); d.Agent == "large" && d.Candidates[0].Topic == fmt.Sprint("topic_", i) {
			right++
		}
	}
	if right < 45 {
		t.Errorf("%d of 51 messages found their topic", right)
	}
}

// BenchmarkReload is the training that one more small agent costs beside a large declaration.
func BenchmarkReload(b *testing.B) {
	profiles, _ := largeMarket(198)
	for name, previous := range map[string]*router.Router{"fresh": nil, "kept": train(b, profiles[:3], router.Options{})} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				train(b, profiles, router.Options{Previous: previous})
			}
		})
	}
}
