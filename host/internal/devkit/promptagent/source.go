package promptagent

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/baton/baton/registry"
)

// Source is all that a compiled manifest says to a model. Its text is the vendor's, to be escaped wherever it is shown.
type Source struct {
	Prompt string `json:"prompt"`
	Tools  []Tool `json:"tools,omitempty"`
	// Declared is what the host adds to an agent's prompt from its scope and transfers.
	Declared []string `json:"declared,omitempty"`
	MaxCalls int      `json:"max_model_calls,omitempty"`

	// Text is what a guard tells the user, and Defaults are those of the settings in that and in its prompt.
	Text     string            `json:"text,omitempty"`
	Defaults map[string]string `json:"defaults,omitempty"`
}

func (a *agent) source() *Source {
	s := &Source{Prompt: strings.TrimSpace(a.Prompt), Tools: a.Tools, MaxCalls: a.MaxCalls}
	for _, topic := range a.Scope {
		s.Declared = append(s.Declared, "handles "+topic.Topic+": "+topic.Description)
	}
	for _, row := range a.Transfers {
		s.Declared = append(s.Declared, "transfers to "+row.To+": "+row.When)
	}
	s.Declared = append(s.Declared, "is done when: "+a.Done)
	return s
}

// Lines lists the source under headings. Each line of the vendor's text starts with a bar, so none can pass
// for a heading. A nil source has no lines.
func (s *Source) Lines() (lines []string) {
	if s == nil {
		return nil
	}
	part := func(heading, text string) {
		if text != "" {
			lines = append(lines, strings.ReplaceAll(heading, "\n", " ")+":")
			for line := range strings.SplitSeq(text, "\n") {
				lines = append(lines, strings.TrimSuffix("| "+line, " "))
			}
		}
	}
	part("prompt", s.Prompt)
	for _, tool := range s.Tools {
		part("tool "+tool.Name, strings.TrimSuffix(tool.Description, "\n"))
		part("parameters of "+tool.Name, string(tool.Parameters))
	}
	part("what the model is told of its scope", strings.Join(s.Declared, "\n"))
	if s.MaxCalls > 0 {
		part("max_model_calls", fmt.Sprint(s.MaxCalls))
	}
	part("what a blocked user is told", s.Text)
	for _, key := range slices.Sorted(maps.Keys(s.Defaults)) {
		part("default of the setting "+key, s.Defaults[key])
	}
	return lines
}

// AreaPrompt is the [registry.Change.Area] of a [Comparison].
const AreaPrompt = "prompt"

// Comparison is how two modules differ as prompts.
type Comparison struct {
	// Changes has one sentence or none. It never widens, as no change of code does.
	Changes registry.Changes
	// Lines is a unified diff of their [Source.Lines], without its header. It is empty if the new one is code.
	Lines []string
}

// Compare decompiles two modules, and compares their sources.
func Compare(from, to []byte) (c Comparison) {
	before, after := Decompile(from), Decompile(to)
	change := registry.Change{Area: AreaPrompt, Kind: registry.Changed, Subject: "prompt", Words: "what it tells the model changes"}
	switch {
	case slices.Equal(before.Lines(), after.Lines()):
		return c
	case after == nil:
		change.Kind, change.Words = registry.Removed, "was a prompt, and is now code, whose prompt cannot be shown"
		return Comparison{Changes: registry.Changes{change}}
	case before == nil:
		change.Kind, change.Words = registry.Added, "is now a prompt, with no code of its own"
	}
	text := func(s *Source) []byte { return []byte(strings.Join(append(s.Lines(), ""), "\n")) }
	const headerLines = 3
	unified := strings.TrimSuffix(string(diff.Diff("old", text(before), "new", text(after))), "\n")
	return Comparison{Changes: registry.Changes{change}, Lines: strings.Split(unified, "\n")[headerLines:]}
}
