package flows

import (
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/prose"
)

// UnseenInFiles ends a sentence about a file that an agent gives the user.
const UnseenInFiles = "may link to any site, since neither the rule for links nor a guard of the reply's text looks inside it."

func (n *node) hasFiles() bool { return n.agent != nil && len(n.agent.Rights.Attachments) > 0 }

// clearTo returns the kinds that a reader of a source gets unmasked. That is all, if the source can come as a file.
func (g *graph) clearTo(reader *node, source string) kindSet {
	onlyText := source == Message || strings.HasPrefix(source, record.SourceContext) || strings.HasPrefix(source, record.SourceHTTP)
	if onlyText || !reader.hasFiles() {
		return reader.clear
	}
	return g.kindsWhere(func(config.Mask) bool { return true })
}

// bypassesEnvelopes reports whether an agent can give others words that no envelope holds: in a file, or as a fact.
func (g *graph) bypassesEnvelopes(n *node) bool {
	return slices.ContainsFunc(g.nodes, func(other *node) bool {
		reads := func(key string) bool { return slices.Contains(other.agent.Rights.Context, key) }
		return other != n && (n.hasFiles() && other.hasFiles() || slices.ContainsFunc(n.agent.Rights.Share, reads))
	})
}

// FileCaveats says what the rules cannot do about files, for one holder or for all. Each string is one line.
func FileCaveats(r *roster.Roster, holder string) (lines []string) {
	var readers, givers []string
	for _, plugin := range r.Plugins {
		if len(plugin.Rights.Attachments) == 0 {
			continue
		}
		if readers = append(readers, plugin.Name); !plugin.OnlyGuards() && (holder == "" || holder == plugin.Name) {
			givers = append(givers, plugin.Name)
		}
	}
	if readers != nil {
		lines = append(lines, "Masks do not look inside files, so "+prose.List(readers, maxNamed)+" can read in the clear what a user or a tool attaches.")
	}
	if givers != nil {
		lines = append(lines, "A file that the user gets from "+prose.List(givers, maxNamed)+" "+UnseenInFiles)
	}
	return lines
}
