package promptagent

import (
	"encoding/json"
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
	Files  []File `json:"files,omitempty"`
	// Settings follows the files, and lists the settings that the prompt has no place for.
	Settings string            `json:"settings,omitempty"`
	Tools    []Tool            `json:"tools,omitempty"`
	Data     json.RawMessage   `json:"data,omitempty"`
	Share    map[string]string `json:"share,omitempty"`
	// FactsUnquoted marks a module from before shared facts, which passes them off as the application's context.
	FactsUnquoted bool `json:"facts_unquoted,omitempty"`
	// Declared is what the host adds to an agent's prompt from its scope and transfers.
	Declared []string `json:"declared,omitempty"`
	MaxCalls int      `json:"max_model_calls,omitempty"`

	// Text is what a guard tells the user, and Defaults are those of the settings in that and in any prompt.
	Text     string            `json:"text,omitempty"`
	Defaults map[string]string `json:"defaults,omitempty"`
}

func (a *agent) source() *Source {
	s := &Source{
		Prompt: strings.TrimSpace(a.Prompt), Files: a.Documents, Settings: strings.TrimSpace(a.Unplaced.String()),
		Tools: a.Tools, Data: a.Data, Share: a.Share, MaxCalls: a.MaxCalls, FactsUnquoted: a.BeforeFacts && len(a.Context) > 0 && !a.Briefs(),
	}
	if a.Config != nil {
		s.Defaults = slices.Concat(a.Wording, a.Unplaced).defaults()
	}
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
	for _, file := range s.Files {
		part("file "+file.Name, file.Text)
	}
	part("after that", s.Settings)
	for _, tool := range s.Tools {
		if tool.Description == "" {
			lines = append(lines, "tool "+tool.Name+": as its server describes it")
		}
		part("tool "+tool.Name, strings.TrimSuffix(tool.Description, "\n"))
		part("parameters of "+tool.Name, string(tool.Parameters))
		part("files_to of "+tool.Name, tool.FilesTo)
	}
	part("data for the application", string(s.Data))
	for _, key := range slices.Sorted(maps.Keys(s.Share)) {
		part("shared fact "+key, s.Share[key])
	}
	if s.FactsUnquoted {
		lines = append(lines, "context: the model takes a shared fact for the application's word, until the manifest is built again")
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

// areaPrompt is the [registry.Change.Area] of a [Comparison].
const areaPrompt = "prompt"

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
	change := registry.Change{Area: areaPrompt, Kind: registry.Changed, Subject: "prompt", Words: "what it tells the model changes"}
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
