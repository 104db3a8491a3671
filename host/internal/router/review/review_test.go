package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestWhichTurnsAreMisses(t *testing.T) {
	// A turn is its cause, its status, and its path as via:agent.
	for written, want := range map[string]*Miss{
		"message ok router:a":                          nil,
		"message ok router:a transfer:b":               {Chosen: "a", Answered: "b", Declined: []string{"a"}},
		"message ok router:a router:b":                 {Chosen: "a", Answered: "b", Declined: []string{"a"}},
		"message ok router:a transfer:b return:a":      nil,
		"message ok pointer:a transfer:b":              nil,
		"message ok entry:a router:b":                  nil,
		"message ok pointer:a router:b transfer:c":     {Chosen: "b", Answered: "c", Declined: []string{"a", "b"}},
		"message ok divert:a":                          nil,
		"message ok divert:a transfer:b":               {Chosen: "a", Answered: "b", Declined: []string{"a"}},
		"message ok fallback:f":                        {Fallback: true},
		"message ok fallback:f transfer:b":             {Answered: "b", Declined: []string{"f"}},
		"message ok router:a fallback:f":               {Chosen: "a", Fallback: true, Declined: []string{"a"}},
		"message unrouted":                             {},
		"message unrouted router:a":                    {Chosen: "a", Declined: []string{"a"}},
		"message escalated":                            {Fallback: true},
		"message escalated router:a":                   nil,
		"message failed router:a transfer:b":           nil,
		"message blocked router:a transfer:b":          nil,
		"message pending_approval router:a transfer:b": nil,
		"approval ok approval:a router:b transfer:c":   nil,
	} {
		fields := strings.Fields(written)
		turn := record.Turn{Cause: fields[0], Result: record.Result{Status: fields[1]}}
		for _, step := range fields[2:] {
			via, agent, _ := strings.Cut(step, ":")
			turn.Result.Path, turn.Result.Agent = append(turn.Result.Path, record.Step{Agent: agent, Via: via}), agent
		}
		if len(fields) == 2 || strings.Contains(written, "router:") || strings.Contains(written, "fallback:") {
			turn.Result.Usage.RouterCalls = 1
		}
		got, missed := MissIn(&turn)
		if must.Equal(t, missed, want != nil, written); missed {
			must.Equal(t, got, *want, written)
		}
	}
	_, missed := MissIn(&record.Turn{Cause: record.CauseMessage, Result: record.Result{Status: record.StatusEscalated}})
	must.Equal(t, missed, false, "a message to a conversation that a person has")
}

func train(tb testing.TB) *router.Router {
	return must.Get(router.Train(tb.Context(), []router.Profile{
		{Name: "waste", Examples: []string{"empty my bin", "a bigger bin", "when is the bin collected", "recycling of glass"}},
		{Name: "parking", Examples: []string{"a parking permit", "renew my permit", "where can I park", "pay a parking fine"}},
		{Name: "library", Examples: []string{"borrow a book", "return my books", "opening hours of the library", "reserve a novel"}},
	}, router.Options{}))
}

func handed(words, to, user string) Message {
	return Message{Miss: Miss{Chosen: "waste", Answered: to, Declined: []string{"waste"}}, Words: words, User: user}
}

func itself(agent string) string { return agent }

func TestCopiesAreGroupedAndCountedByUser(t *testing.T) {
	messages := []Message{
		handed("the van blocking my bin was towed away yesterday", "library", "mallory"),
		handed("the van blocking my bin was towed away yesterday", "library", "mallory"),
		handed("the van blocking my bin was towed away yesterday", "library", "mallory"),
		handed("The van blocking my bin was towed away yesterday!", "parking", "ann"),
		handed("the van blocking my bin was towed away yesterday, help", "parking", "bob"),
		{Words: "quantum chromodynamics lecture notes", User: "cy"},
		{Words: "empty my bin", Miss: Miss{Chosen: "waste", Declined: []string{"waste"}}, User: "di"},
		// None of these teaches anything.
		handed("renew my permit", "parking", "ann"),
		handed("yes, the second one", "parking", "ann"),
		handed("4411", "parking", "ann"),
		{Words: "ja bitte", Miss: Miss{Midway: true}, User: "ann"},
		{Words: "borrow a book", User: "ann"},
		{Words: "zebra migration across the serengeti plains, please", User: "ann"},
	}
	groups, whole := Groups(train(t), messages, []string{"Zebra migration across the Serengeti plains"}, itself)
	var got []string
	for _, g := range groups {
		got = append(got, fmt.Sprintf("%d %v %q %d/%d", g.Shown, g.Others, g.Agent, g.Messages, g.Users))
	}
	must.Equal(t, got, []string{`3 [4] "parking" 5/3`, `6 [] "" 1/1`, `5 [] "" 1/1`})
	must.Equal(t, whole, true)
}

// unlike returns texts of which no two share a word.
func unlike(n int) string {
	letters := func(seed int) (word string) {
		for x := uint32(seed) * 2654435761; len(word) < 6; x /= 26 {
			word += string(rune('a' + x%26))
		}
		return word
	}
	return "empty my bin " + letters(3*n+1) + " " + letters(3*n+2) + " " + letters(3*n+3)
}

func TestNoUserOrVendorFillsTheList(t *testing.T) {
	for name, flood := range map[string]func(i int) []Message{
		"a user": func(i int) []Message { return []Message{handed(unlike(i), fmt.Sprint("agent", i), "mallory")} },
		"a vendor": func(i int) []Message {
			agent := fmt.Sprint("greedy", i)
			return []Message{handed(unlike(i), agent, fmt.Sprint("a", i)), handed(unlike(i), agent, fmt.Sprint("b", i))}
		},
	} {
		var messages []Message
		for i := range 100 {
			messages = append(messages, flood(i)...)
		}
		messages = append(messages, handed("my bin is where I was clamped", "honest", "ann"))
		groups, whole := Groups(train(t), messages, nil, func(agent string) string {
			if strings.HasPrefix(agent, "greedy") {
				return "greedy"
			}
			return agent
		})
		must.Equal(t, groups[perRound].Agent, "honest", name)
		must.Equal(t, whole, name == "a vendor", name)
	}
}

func BenchmarkGroupsAtEveryLimit(b *testing.B) {
	r, messages, decided := train(b), []Message{}, []string{}
	for i := range 20_000 {
		if messages = append(messages, handed(unlike(i), "parking", fmt.Sprint(i))); i < 2*router.MaxLabels {
			decided = append(decided, unlike(i+20_000))
		}
	}
	for b.Loop() {
		Groups(r, messages, decided, itself)
	}
}
