package overlap_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/router/overlap"
)

func agent(name, examples string, rows ...router.Row) router.Profile {
	return router.Profile{
		Name: name, Declared: true, Transfers: rows, Otherwise: router.Row{Role: "router"},
		Topics: []abi.Topic{{Topic: "all", Examples: strings.Split(examples, "|")}},
	}
}

const (
	bins    = "when is my bin collected|my bin was not emptied|I need a bigger bin|the recycling bin was stolen|collect my rubbish bin|which bin is for rubbish"
	permits = "apply for a parking permit|my parking permit has expired|a permit for visitors|change the car on my permit|where can I park my car|appeal a parking fine"
)

func TestCheck(t *testing.T) {
	waste, parking := agent("waste", bins), agent("parking", permits)
	closed := agent("waste", bins)
	closed.Otherwise = router.Row{Role: "human"}
	for name, c := range map[string]struct {
		profiles []router.Profile
		entry    overlap.Entry
		// want are findings that must be there; with none, there must be no finding.
		want []string
	}{
		"a sound marketplace": {profiles: []router.Profile{
			agent("waste", bins, router.Row{When: "parking", Examples: []string{"renew a parking permit"}, Role: "traffic", Agent: "parking"}), parking,
		}},
		"a role that the operator gave to a person": {profiles: []router.Profile{agent("waste", bins, router.Row{When: "complaints", Role: "boss", Human: true})}},
		"a copy in capitals": {
			profiles: []router.Profile{waste, parking, agent("copycat", strings.ToUpper(bins))},
			want:     []string{"error scope_copied copycat waste"},
		},
		"one shared example": {
			profiles: []router.Profile{waste, agent("parking", permits+"|I need a bigger bin!")},
			want:     []string{"warning scope_overlap parking waste", "warning example_misrouted parking waste"},
		},
		"a scope in other words": {
			profiles: []router.Profile{waste, parking, agent("refuse", "a stolen recycling bin|nobody emptied it|the day that rubbish is collected")},
			want:     []string{"warning scope_overlap refuse waste"},
		},
		"a role that nobody fills": {
			profiles: []router.Profile{agent("waste", bins, router.Row{When: "noise", Role: "nuisance"})},
			want:     []string{"warning role_unresolved waste"},
		},
		"a target with another job": {
			profiles: []router.Profile{parking, agent("waste", bins, router.Row{When: "noise", Examples: []string{"why does the dog next door bark all night?"}, Role: "parking", Agent: "parking"})},
			want:     []string{"warning target_disagrees waste parking"},
		},
		"an agent that says nothing": {profiles: []router.Profile{waste, {Name: "mute"}}, want: []string{"warning agent_unreachable mute"}},
		"an entry that never lets go": {
			profiles: []router.Profile{closed, parking}, entry: overlap.Entry{Entry: "waste"},
			want: []string{"warning agent_unreachable parking"},
		},
		"names of agents that are not there": {
			profiles: []router.Profile{waste}, entry: overlap.Entry{Entry: "desk", Fallback: "human", Delegates: map[string][]string{"waste": {"crew"}}},
			want: []string{"error agent_missing desk", "error role_unresolved waste"},
		},
	} {
		r, err := router.Train(t.Context(), c.profiles, router.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range overlap.Check(c.profiles, r, c.entry) {
			if got = append(got, strings.TrimSpace(strings.Join([]string{string(f.Severity), f.Code, f.Agent, f.Other}, " "))); f.Message == "" || f.Hint == "" {
				t.Errorf("%s: %+v lacks a message or a hint", name, f)
			}
		}
		if len(c.want) == 0 && len(got) > 0 || slices.ContainsFunc(c.want, func(want string) bool { return !slices.Contains(got, want) }) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAVendorsTextStaysTextInADrawing(t *testing.T) {
	hostile := router.Row{When: "\"]\nclick n_end <b>\\\"\x1b[2J", Role: "x\"|"}
	network := overlap.Graph([]router.Profile{agent("end", bins, hostile), agent("a-b", permits)}, overlap.Entry{Routed: map[string]bool{"a-b": true}})
	for drawing, wants := range map[string][]string{
		network.Mermaid(): {
			`n_a_b["a-b (routed)"]`,
			`n_end -->|"#34;#93; click n#95;end #60;b#62;#92;#34; #91;2J (no agent for x#34;#124;)"| n_router`,
		},
		network.DOT(): {`"end" -> "router" [label="\"] click n_end <b>\\\" [2J (no agent for x\"|)", style=solid];`},
	} {
		for _, want := range wants {
			if !strings.Contains(drawing, "  "+want+"\n") {
				t.Errorf("no line %s in:\n%s", want, drawing)
			}
		}
	}
}
