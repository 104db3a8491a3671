// Package flows says what data can go where, from the configuration and the roster alone. It assumes that
// every plugin passes on and sends out all that it reads, so no turn can make a flow that is not listed.
package flows

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
)

const (
	// Message is the source that stands for what the user writes, with the application's data.
	Message = "message"
	// Attachments stands for the user's files, inside which no mask looks.
	Attachments = "attachments"
	// Router holds the host's own sinks: the router's model, and the endpoint for embeddings.
	Router = abi.TargetRouter
)

// The names of the rules in [Flow.GuardedBy]. A kind, who approves, or a plugin follows a colon.
const (
	RuleMask     = "mask:"
	RuleApproval = "approval:"
	RuleGuard    = "guard:"
	RuleLinks    = "links"
)

// Flow is one way by which a source can reach a sink. Flows share their slices, which must not be changed.
type Flow struct {
	Source string `json:"source"`
	Sink   string `json:"sink"`
	// Via starts with an agent that reads the source itself, and ends with the one that holds the sink. A longer
	// way between the two is listed only if it gets around a mask.
	Via []string `json:"via"`
	// GuardedBy names, sorted, the rules that nothing on this way can avoid.
	GuardedBy []string `json:"guarded_by"`
	// Bound is set if the host adds the source to the agent's calls of a tool, whether or not the agent reads it.
	Bound bool `json:"bound,omitempty"`
}

// Holder is the agent that has the sink, or [Router].
func (f Flow) Holder() string { return f.Via[len(f.Via)-1] }

// CanHold reports whether a name is that of a plugin that is serving, or [Router].
func CanHold(r *roster.Roster, name string) bool { return name == Router || r.Plugin(name) != nil }

// Sources lists all that anyone in a marketplace reads, with the message first.
func Sources(cfg *config.Config, r *roster.Roster) []string { return newGraph(cfg, r).sources() }

// Of lists every flow of a marketplace. There are about as many as all agents' sources times all agents' sinks.
func Of(cfg *config.Config, r *roster.Roster) []Flow {
	return slices.AppendSeq([]Flow{}, All(cfg, r, ""))
}

// All yields the flows whose sink holder has, or all if holder is empty, in the order of their sources. It keeps none.
func All(cfg *config.Config, r *roster.Roster, holder string) iter.Seq[Flow] {
	return func(yield func(Flow) bool) {
		g := newGraph(cfg, r)
		for _, source := range g.sources() {
			for flow := range g.flowsOf(source, holder) {
				if !yield(flow) {
					return
				}
			}
		}
	}
}

func (g *graph) flowsOf(source, holder string) iter.Seq[Flow] {
	return func(yield func(Flow) bool) {
		// Two versions of an agent mostly have the same flows.
		listed := map[string]bool{}
		for _, way := range g.waysOf(source) {
			if holder != "" && way.end.name != holder {
				continue
			}
			for _, exit := range way.end.exits {
				if way.bound && !g.bindsMore(source, way.end, exit) {
					continue
				}
				flow := Flow{Source: source, Sink: exit.sink, Via: way.via, GuardedBy: g.rulesOn(source, way, exit), Bound: way.bound}
				if g.onTrial {
					key := fmt.Sprint(flow)
					if listed[key] {
						continue
					}
					listed[key] = true
				}
				if !yield(flow) {
					return
				}
			}
		}
	}
}

// WriteJSON writes {"flows":[...]} as one line, a flow at a time, since there may be millions.
func WriteJSON(w io.Writer, flows iter.Seq[Flow], encode func(any) ([]byte, error)) error {
	out, separator := bufio.NewWriterSize(w, 64<<10), ""
	_, _ = out.WriteString(`{"flows":[`) // Its first error is kept for each later write.
	for flow := range flows {
		encoded, err := encode(flow)
		if err == nil {
			_, err = fmt.Fprintf(out, "%s%s", separator, encoded)
		}
		if err != nil {
			return err
		}
		separator = ","
	}
	_, _ = out.WriteString("]}\n")
	return out.Flush()
}

// HeldBy keeps the flows that leave through one agent.
func HeldBy(flows []Flow, agent string) []Flow {
	held := []Flow{}
	for _, flow := range flows {
		if flow.Holder() == agent {
			held = append(held, flow)
		}
	}
	return held
}

// Added returns the flows of after that let out more than before did: from a new source, to a new sink, through
// another agent, or past a rule that stood in the way.
func Added(before, after []Flow) []Flow {
	type ends struct{ source, sink, holder string }
	earlier := make(map[ends][][]string, len(before))
	for _, flow := range before {
		key := ends{flow.Source, flow.Sink, flow.Holder()}
		earlier[key] = append(earlier[key], flow.GuardedBy)
	}
	added := []Flow{}
	for _, flow := range after {
		asOpen := func(rules []string) bool { return len(common(rules, flow.GuardedBy)) == len(rules) }
		if !slices.ContainsFunc(earlier[ends{flow.Source, flow.Sink, flow.Holder()}], asOpen) {
			added = append(added, flow)
		}
	}
	return added
}

// common returns the names that both lists have. It is a itself if b has them all.
func common(a, b []string) []string {
	missing := func(name string) bool { return !slices.Contains(b, name) }
	if !slices.ContainsFunc(a, missing) {
		return a
	}
	return slices.DeleteFunc(slices.Clone(a), missing)
}

// withPrefix returns what follows prefix in each name that has it.
func withPrefix(names []string, prefix string) (rests []string) {
	for _, name := range names {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			rests = append(rests, rest)
		}
	}
	return rests
}
