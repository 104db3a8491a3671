package router_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/router/overlap"
)

// inventMarket makes agents of three topics with ten examples each, and one more message for each
// topic. As in real text, most words are common to all agents, and a few belong to a topic.
func inventMarket(agents int) (profiles []router.Profile, messages []string) {
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 20_000)
	for i := range words {
		for range 2 + random.IntN(3) {
			words[i] += string([]byte{"bcdfghklmnprstvz"[random.IntN(16)], "aeiou"[random.IntN(5)]})
		}
	}
	common := rand.NewZipf(random, 1.1, 2, uint64(len(words)-1))
	openings := []string{"how do I", "I want to", "can you", "what is the", "please", "is there a", "I need my", "why does the"}
	for a := range agents {
		p := router.Profile{Name: fmt.Sprintf("agent-%d", a), Declared: true}
		for t := range 3 {
			own := random.IntN(len(words) - 6)
			sentence := func() string {
				return strings.Join([]string{
					openings[random.IntN(len(openings))], words[common.Uint64()], words[own+random.IntN(3)], "for my",
					words[common.Uint64()], words[own+3+random.IntN(3)], words[common.Uint64()],
				}, " ")
			}
			topic := abi.Topic{Topic: fmt.Sprintf("topic_%d", t), Description: sentence()}
			for range 10 {
				topic.Examples = append(topic.Examples, sentence())
			}
			p.Topics, messages = append(p.Topics, topic), append(messages, sentence())
		}
		profiles = append(profiles, p)
	}
	return profiles, messages
}

func forEachSize(b *testing.B, run func(b *testing.B, profiles []router.Profile, messages []string)) {
	for _, agents := range []int{1, 6, 77, 1000} {
		b.Run(fmt.Sprintf("agents=%d", agents), func(b *testing.B) {
			profiles, messages := inventMarket(agents)
			b.ReportAllocs()
			run(b, profiles, messages)
		})
	}
}

func BenchmarkTrain(b *testing.B) {
	forEachSize(b, func(b *testing.B, profiles []router.Profile, _ []string) {
		for b.Loop() {
			train(b, profiles, router.Options{})
		}
	})
}

func BenchmarkRoute(b *testing.B) {
	forEachSize(b, func(b *testing.B, profiles []router.Profile, messages []string) {
		r, right := train(b, profiles, router.Options{}), 0
		for i := 0; b.Loop(); i = (i + 1) % len(messages) {
			if r.Route(b.Context(), router.Query{Message: messages[i]}).Agent == profiles[i/3].Name {
				right++
			}
		}
		b.ReportMetric(float64(right)/float64(b.N), "accuracy")
	})
}

// BenchmarkCheck is `baton check` once its plugins are loaded: a training, and then the checks.
func BenchmarkCheck(b *testing.B) {
	forEachSize(b, func(b *testing.B, profiles []router.Profile, _ []string) {
		for b.Loop() {
			overlap.Check(profiles, train(b, profiles, router.Options{}), overlap.Entry{})
		}
	})
}

// BenchmarkMatchAndWatch is what the router adds to a declared agent's turn.
func BenchmarkMatchAndWatch(b *testing.B) {
	forEachSize(b, func(b *testing.B, profiles []router.Profile, messages []string) {
		r := train(b, profiles, router.Options{})
		for i := 0; b.Loop(); i = (i + 1) % len(messages) {
			r.Match(profiles[0].Name, messages[i])
			r.Watch(router.Query{Message: messages[i], Current: profiles[0].Name})
		}
	})
}
