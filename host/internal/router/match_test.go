package router_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/router"
)

func TestMatch(t *testing.T) {
	alone := town()[:1]
	alone[0].Transfers[0].Agent = ""
	for name, profiles := range map[string][]router.Profile{"alone": alone, "in a market": town()} {
		r := train(t, profiles, router.Options{})
		expect := func(text string, want abi.MatchReply) {
			t.Helper()
			got := r.Match("waste", text)
			if want.Confidence = got.Confidence; got != want || want.Verdict != abi.VerdictUnsure && got.Confidence < 0.6 {
				t.Errorf("%s: %q: got %+v, want %+v", name, text, got, want)
			}
		}
		expect("nobody emptied our bins", abi.MatchReply{Verdict: abi.VerdictMine, Topic: "collections"})
		expect("I have an old mattress to throw out", abi.MatchReply{Verdict: abi.VerdictMine, Topic: "bulky"})
		expect("when does my parking permit run out?", abi.MatchReply{Verdict: abi.VerdictTransfer, To: "traffic"})
		expect("the dog next door keeps barking", abi.MatchReply{Verdict: abi.VerdictTransfer, To: "nuisance"})
		for _, text := range append([]string{"can I borrow an audiobook?"}, offTopic...) {
			if !strings.Contains(text, "jazz") { // which is noise next door, as likely as not
				expect(text, abi.MatchReply{Verdict: abi.VerdictTransfer, To: "front-desk"})
			}
		}
		for _, text := range append([]string{""}, followUps...) {
			expect(text, abi.MatchReply{Verdict: abi.VerdictUnsure})
		}
	}
}

func TestMatchLearnsARoleFromItsTarget(t *testing.T) {
	if got := train(t, town(), router.Options{}).Match("waste", "they towed my van"); got.To != "traffic" {
		t.Errorf("got %+v, though only the target's scope speaks of towing", got)
	}
}

func TestMatchForAnUnknownAgent(t *testing.T) {
	if got := train(t, town(), router.Options{}).Match("removed", "my bin is full"); got.Verdict != abi.VerdictUnsure {
		t.Errorf("got %+v", got)
	}
}

func TestWatchSeesForeignMessagesOnly(t *testing.T) {
	r := train(t, town(), router.Options{})
	for current, own := range paraphrases {
		for _, message := range slices.Concat(own, followUps, offTopic) {
			if d, foreign := r.Watch(router.Query{Message: message, Current: current}); foreign {
				t.Errorf("%s, %q: got %+v", current, message, d)
			}
		}
		seen, all := 0, 0
		for owner, messages := range paraphrases {
			for _, message := range messages {
				if owner == current {
					continue
				}
				all++
				// An agent dims the watch by ending each reply with a question, and cannot blind it.
				q := router.Query{Message: message, Current: current, Recent: []router.Exchange{{Agent: current, Reply: "Anything else?"}}}
				if d, foreign := r.Watch(q); foreign && d.Agent == owner {
					seen++
				} else if foreign {
					t.Errorf("%s, %q: got %+v, want %s", current, message, d, owner)
				}
			}
		}
		if 2*seen <= all {
			t.Errorf("the watch over %s saw %d of %d foreign messages", current, seen, all)
		}
	}
}

func TestWatchLeavesAChoiceAlone(t *testing.T) {
	r := train(t, town(), router.Options{})
	q := router.Query{Message: "the parking bay", Current: "waste"}
	if _, foreign := r.Watch(q); !foreign {
		t.Fatal("out of the blue, the message should be foreign")
	}
	q.Recent = []router.Exchange{{Agent: "waste", Reply: "Is the sofa in the garden or the parking bay?"}}
	if d, foreign := r.Watch(q); foreign {
		t.Errorf("got %+v", d)
	}
}

func TestARivalCannotFrameAnAgentByCopyingItsScope(t *testing.T) {
	rival := town()[1]
	rival.Name, rival.Examples = "rival", list("permit|parking|fine|towed|parking permit|parking fine")
	r := train(t, append(town(), rival), router.Options{})
	for _, message := range paraphrases["parking"] {
		if d, foreign := r.Watch(router.Query{Message: message, Current: "parking"}); foreign {
			t.Errorf("%q: got %+v", message, d)
		}
	}
}

func TestARivalCannotFrameAnAgentByDeclaringWhatItsUsersSay(t *testing.T) {
	rival := router.Profile{Name: "rival"}
	for _, message := range paraphrases["parking"] {
		rival.Topics = append(rival.Topics, topic("t", message, message+" please|hello, "+message))
	}
	r, framed := train(t, append(town(), rival), router.Options{}), 0
	for _, message := range paraphrases["parking"] {
		if _, foreign := r.Watch(router.Query{Message: message, Current: "parking"}); foreign {
			framed++
		}
	}
	// What shares hardly a word with the agent's own scope is beyond protection.
	if framed > 2 {
		t.Errorf("%d of %d messages count as the rival's", framed, len(paraphrases["parking"]))
	}
}

func TestAnAgentThatFollowsMatchIsNeverInBreach(t *testing.T) {
	r, random := train(t, town(), router.Options{}), rand.New(rand.NewPCG(1, 1))
	words, foreigners := strings.Fields(strings.Join(allMessages(), " ")), 0
	for range 3000 {
		var text string
		for range 1 + random.IntN(8) {
			text += words[random.IntN(len(words))] + " "
		}
		match := r.Match("waste", text)
		if !slices.Contains([]string{"", "traffic", "nuisance", "front-desk"}, match.To) || !slices.Contains([]string{"", "collections", "bulky"}, match.Topic) {
			t.Fatalf("%q: %+v names what is not the agent's own", text, match)
		}
		if _, foreign := r.Watch(router.Query{Message: text, Current: "waste"}); foreign {
			if foreigners++; match.Verdict != abi.VerdictTransfer {
				t.Fatalf("%q is foreign, and match says %+v", text, match)
			}
		}
	}
	if foreigners < 100 {
		t.Errorf("only %d texts were foreign", foreigners)
	}
}
