package market

import (
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/registry"
)

// Section is one part of what an operator reads before consenting. Its text has no line breaks, and no heading starts with
// a vendor's own words, so those cannot pass for ours.
type Section struct {
	Kind    string   `json:"kind"`
	Heading string   `json:"heading"`
	Lines   []string `json:"lines"`
}

// kindChecks is the kind of the sections that tell how the conformance check went.
const kindChecks = "checks"

type sections []Section

// add leaves out a section that has no lines.
func (s *sections) add(kind, heading string, lines []string) {
	if len(lines) > 0 {
		*s = append(*s, Section{kind, oneLine(heading), mapped(lines, oneLine)})
	}
}

// oneLine keeps leading spaces, which align a section's lines.
func oneLine(text string) string { return strings.ReplaceAll(terminal.Clean(text), "\n", " ") }

func mapped[T any](items []T, words func(T) string) (lines []string) {
	for _, item := range items {
		lines = append(lines, words(item))
	}
	return lines
}

// Terms is the plan in words, the same in a terminal and in the console.
func (p *Plan) Terms() []Section {
	var s sections
	title, isNew := p.Name+" "+VersionWords(p.To), p.From.Serial == 0
	if !isNew && p.Action != ActionReview {
		title = p.Name + " " + VersionWords(p.From) + " → " + VersionWords(p.To)
	}
	s.add("facts", title, p.facts())
	s.add("changes", "What changes:", mapped(p.Changes, func(change registry.Change) string {
		return map[bool]string{true: "widens: ", false: "        "}[change.Widens] + change.Words
	}))
	// A model will read these lines, so no character of them may be hidden.
	s.add("prompt", "Its prompt and tools change:", mapped(p.PromptDiff, terminal.Escape))
	if isNew {
		s.add("powers", "With no grant, it can:", p.powers())
	}
	p.tellRights(&s)
	p.tellFlows(&s)
	if isNew {
		s.add("place", "It takes messages about:", mapped(p.Topics, func(topic abi.Topic) string {
			return fmt.Sprintf("%q: %q", terminal.Clip(topic.Topic, 40), terminal.Clip(topic.Description, 100))
		}))
		s.add("place", "It hands conversations to:", mapped(p.Targets, Target.words))
		s.add("place", "It will be handed conversations by:", p.Senders)
	}
	var overlaps []string
	for _, finding := range p.Overlaps {
		overlaps = append(overlaps, finding.Message)
	}
	s.add("overlaps", "It overlaps with other agents:", overlaps)
	p.tellChecks(&s)
	s.add("notes", "Note:", p.Notes)
	return s
}

func (p *Plan) facts() []string {
	facts := []string{"source  " + p.To.Source, "digest  " + p.To.Digest, "signer  " + SignerWords(p.To.Signer, p.SignerName, true)}
	for _, reviewer := range p.Reviewers {
		facts = append(facts, "review  "+reviewer.Words())
	}
	if p.Remote != nil {
		facts = append(facts, "is      "+p.Remote.Words())
	}
	if p.Prompt != nil && p.From.Serial == 0 {
		facts = append(facts, "is      a prompt with no code, which `baton inspect` shows")
	}
	if p.Build != nil && p.From.Serial == 0 {
		facts = append(facts, "runs    "+BuildWords(p.Build)+", by its own word; `baton inspect` lists them")
	}
	if p.Description != "" {
		facts = append(facts, fmt.Sprintf("says    %q", terminal.Clip(p.Description, 200)))
	}
	return facts
}

// powers says what a plugin can do with no grant at all.
func (p *Plan) powers() (powers []string) {
	if p.Mode != registry.ModeGuard {
		powers = append(powers, "read the user's messages to it, write to the user, and send envelopes that other agents may act on")
	}
	if p.Guards {
		powers = append(powers, "read, block and rewrite whatever you place it to guard")
	}
	return powers
}

func (p *Plan) tellRights(s *sections) {
	var granted, withheld []string
	for _, right := range p.Rights {
		if right.Granted {
			granted = append(granted, right.Words)
		} else {
			withheld = append(withheld, right.Words+": "+right.Why)
		}
	}
	s.add("granted", "It asks to, and will be allowed to:", granted)
	s.add("withheld", "It asks to, and will not be allowed to:", withheld)
	s.add("granted", "You also let it link to:", p.To.Grants.Links)
}

// tellFlows tells the plugin's own flows by destination, and in one sentence those that it adds to others.
func (p *Plan) tellFlows(s *sections) {
	const mostNames = 5
	lines := flows.Describe(flows.HeldBy(p.Flows, p.Name))
	var sources, places []string
	others := slices.DeleteFunc(slices.Clone(p.Flows), func(flow flows.Flow) bool { return flow.Holder() == p.Name })
	for _, group := range flows.Summarize(slices.Values(others)) {
		sources, places = slices.Concat(sources, group.Own, group.Passed), append(places, mapped(group.Sinks, flows.Place)...)
	}
	if places != nil {
		slices.Sort(sources)
		data := strings.Join(flows.Data(slices.Compact(sources), mostNames), "; ")
		lines = append(lines, "To "+prose.List(places, mostNames)+", others can send what it passes on: "+data+".")
	}
	if len(p.To.Grants.Attachments) > 0 && len(p.From.Grants.Attachments) == 0 && p.Mode != registry.ModeGuard {
		lines = append(lines, "A file that it gives the user "+flows.UnseenInFiles)
	}
	if p.From.Serial != 0 {
		s.add("flows", "What can leave that could not before:", lines)
		return
	}
	if lines == nil {
		lines = []string{"With today's agents and settings, only what it writes to the user."}
	}
	s.add("flows", "What can leave:", lines)
}

func (p *Plan) tellChecks(s *sections) {
	switch {
	case p.Mode == registry.ModeRouted:
		s.add(kindChecks, "It is admitted as routed, so the router decides each of its turns:", FindingLines(p.Problems))
	case p.Mode == registry.ModeGuard && len(p.Problems) > 0:
		s.add(kindChecks, "It is admitted as a guard, which may fail wherever it is placed:", FindingLines(p.Problems))
	case len(p.To.Review.Skipped) == 0:
		*s = append(*s, Section{kindChecks, "It behaves as it declares.", []string{}})
	}
	s.add(kindChecks, "It is unverified, since checks were skipped:", FindingLines(p.To.Review.Skipped))
}

func (t Target) words() string {
	switch t.Agent {
	case t.Role:
		return t.Role
	case abi.TargetRouter:
		return t.Role + ", a role that no agent has yet, so the router will choose"
	}
	return t.Role + ", which is " + t.Agent
}

// Outcome says how things stand once the plan is applied.
func (p *Plan) Outcome() string {
	switch to := VersionWords(p.To); {
	case p.Action == ActionNone:
		return fmt.Sprintf("%s is already at %s.", p.Name, to)
	case p.Share > 0:
		return fmt.Sprintf("%s %s gets %d%% of the new conversations. `baton agents %[1]s` compares it with %[4]s, and `baton promote %[1]s` or `baton rollback %[1]s` ends the trial.",
			p.Name, to, p.Share, VersionWords(p.From))
	case p.Action == ActionInstall:
		return fmt.Sprintf("Installed %s %s.", p.Name, to)
	case p.Action == ActionReview:
		return fmt.Sprintf("%s stays at %s, and has the new review.", p.Name, to)
	default:
		return fmt.Sprintf("%s is now at %s. `baton rollback %[1]s` goes back.", p.Name, to)
	}
}
