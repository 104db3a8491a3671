package flows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/registry"
)

const (
	// maxDescribed bounds the groups of destinations that Describe puts in words, and maxNamed the names in one list.
	maxDescribed = 8
	maxNamed     = 5
)

// Describe says what data can go where, in a few sentences for each destination, the most open first.
// Destinations that get the same are told together. Each string is one line, and safe to print.
func Describe(flows []Flow) (lines []string) {
	groups := Summarize(slices.Values(flows))
	for i, group := range groups {
		if i == maxDescribed {
			rest := 0
			for _, group := range groups[i:] {
				rest += len(group.Sinks)
			}
			return append(lines, fmt.Sprintf("`baton flows` lists these destinations and %d more.", rest))
		}
		lines = append(lines, terminal.Line(group.sentences()))
	}
	return lines
}

func (g Group) sentences() string {
	var places []string
	for _, sink := range g.Sinks {
		places = append(places, Place(sink))
	}
	text := fmt.Sprintf("To %s, %s can send ", prose.List(places, maxNamed), prose.List(g.senders(), maxNamed))
	own, passed := strings.Join(Data(g.Own, maxNamed), "; "), strings.Join(Data(g.Passed, maxNamed), "; ")
	switch {
	case passed == "":
		text += own + "."
	case own == "":
		text += "what others pass on: " + passed + "."
	default:
		text += own + ". Others can pass on more for it: " + passed + "."
	}
	if rules := ruleClauses(g.Rules); rules != nil {
		sentence := strings.Join(rules, "; ")
		text += " " + strings.ToUpper(sentence[:1]) + sentence[1:] + "."
	}
	return text
}

// senders names the holders for a reader.
func (g Group) senders() []string {
	senders := slices.Clone(g.Holders)
	if i := slices.Index(senders, Router); i >= 0 {
		senders[i] = "the router"
	}
	return senders
}

// Place puts a sink in words.
func Place(sink string) string {
	switch kind, name, _ := strings.Cut(sink, ":"); {
	case sink == config.AnyLink:
		return "any site (in a link or an image)"
	case kind+":" == config.SinkLink:
		return name + " (in a link or an image)"
	case kind+":" == config.SinkModel:
		return "the model's provider at " + name
	case kind+":" == config.SinkRemote:
		return "the remote agent at " + name + " (" + registry.NotSandboxed + ")"
	case kind+":" == config.SinkTool:
		return "the tool " + name
	default:
		return name
	}
}

// Data puts sources in words, one phrase for each kind of them, with at most so many names.
func Data(sources []string, most int) (phrases []string) {
	for _, whole := range [...]struct{ source, phrase string }{
		{Message, "the user's messages"}, {Attachments, "the user's files, inside which no mask looks"}, {record.SourceHuman, "what the staff hand back"},
	} {
		if slices.Contains(sources, whole.source) {
			phrases = append(phrases, whole.phrase)
		}
	}
	for _, kind := range [...]struct{ prefix, phrase string }{
		{record.SourceContext, "the context's %s"}, {record.SourceTool, "results of %s"},
		{record.SourceHTTP, "replies from %s"}, {record.SourceAgent, "the words of %s"},
	} {
		if names := withPrefix(sources, kind.prefix); names != nil {
			phrases = append(phrases, fmt.Sprintf(kind.phrase, prose.List(names, most)))
		}
	}
	return phrases
}

// ruleClauses puts the rules that guard a flow in words.
func ruleClauses(rules []string) (clauses []string) {
	if kinds := withPrefix(rules, RuleMask); kinds != nil {
		clauses = append(clauses, "values of "+prose.List(kinds, len(kinds))+" stay masked")
	}
	for _, by := range withPrefix(rules, RuleApproval) {
		clauses = append(clauses, map[string]string{config.ByUser: "the user", config.ByApprover: "an approver"}[by]+" must agree to each call")
	}
	if guards := withPrefix(rules, RuleGuard); guards != nil {
		clauses = append(clauses, "it must pass "+prose.List(guards, len(guards)))
	}
	if slices.Contains(rules, RuleLinks) {
		clauses = append(clauses, "only granted addresses can be linked to")
	}
	return clauses
}
