package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/text/urls"
)

// The values of Config.Links.
const (
	LinksAny     = "any"
	LinksGranted = "granted"
)

// The prefixes of a sink's name. A host follows, or a tool's name.
const (
	SinkHTTP   = "http:"
	SinkTool   = "tool:"
	SinkLink   = "link:"
	SinkModel  = "model:"
	SinkRemote = "remote:"
)

// AnyLink is the sink that every agent has while links are not held to its grants.
const AnyLink = SinkLink + "*"

var (
	sourceKinds = []string{"agent:", "tool:", "http:", "context:"}
	sinkKinds   = []string{SinkHTTP, SinkTool, SinkLink, SinkModel, SinkRemote}
)

// ForbidRule keeps the sources that From matches away from every agent with a sink that To matches. Both
// are patterns for [Matches].
type ForbidRule struct {
	From string `yaml:"from" json:"from"`
	To   string `yaml:"to" json:"to"`
}

func (r ForbidRule) String() string { return r.From + " to " + r.To }

// Sink is where the model's requests go, or empty if no model is configured.
func (m Model) Sink() string {
	base, err := url.Parse(m.BaseURL)
	if m.Name == "" || err != nil {
		return ""
	}
	return SinkModel + hostOf(base.Scheme+"://"+base.Host)
}

// RouterSinks lists the places to which the router sends what it reads.
func (c *Config) RouterSinks() []string {
	sinks := []string{c.Router.Embeddings.Sink()}
	if c.Router.UseModel != UseModelNever {
		sinks = append(sinks, c.Model.Sink())
	}
	return sortedSet(slices.DeleteFunc(sinks, func(sink string) bool { return sink == "" }))
}

func hostOf(prefix string) string {
	parsed, _ := urls.ParsePrefix(prefix) // One that is malformed grants nothing.
	return parsed.Host
}

// Sinks lists, sorted, the places to which an agent with those grants and that model can send words.
func (c *Config) Sinks(g Grants, model Model) (sinks []string) {
	for _, prefix := range g.HTTP {
		sinks = append(sinks, SinkHTTP+hostOf(prefix))
	}
	for _, tool := range g.Tools {
		sinks = append(sinks, SinkTool+tool)
	}
	if sink := model.Sink(); g.Model && sink != "" {
		sinks = append(sinks, sink)
	}
	if c.Links != LinksGranted {
		return sortedSet(append(sinks, AnyLink))
	}
	for _, prefix := range slices.Concat(g.HTTP, g.Links) {
		sinks = append(sinks, SinkLink+hostOf(prefix))
	}
	return sortedSet(sinks)
}

// Sources lists, sorted, the sources that those grants let an agent read by itself.
func (g Grants) Sources() (sources []string) {
	for _, prefix := range g.HTTP {
		sources = append(sources, "http:"+hostOf(prefix))
	}
	for _, tool := range g.Tools {
		sources = append(sources, "tool:"+tool)
	}
	for _, key := range g.Context {
		sources = append(sources, "context:"+key)
	}
	return sortedSet(sources)
}

// BoundSources lists the keys of the context that the host may itself pass to a tool, as sources.
func (c *Config) BoundSources(tool string) (sources []string) {
	server, name, _ := strings.Cut(tool, "/")
	for pattern, arguments := range c.MCP[server].Bind {
		for origin := range maps.Values(arguments) {
			if key, ok := strings.CutPrefix(origin, BindContext); ok && Matches(pattern, name) {
				sources = append(sources, "context:"+key)
			}
		}
	}
	return sortedSet(sources)
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// Bars are the rules of forbid that bind one reader.
type Bars []ForbidRule

// BarsOn returns the rules that bind whoever has those sinks.
func (c *Config) BarsOn(sinks ...string) (bars Bars) {
	for _, rule := range c.Forbid {
		if slices.ContainsFunc(sinks, func(sink string) bool { return sink != "" && Matches(rule.To, sink) }) {
			bars = append(bars, rule)
		}
	}
	return bars
}

// Against returns the first rule that keeps a source from the reader.
func (b Bars) Against(source string) (ForbidRule, bool) {
	if i := slices.IndexFunc(b, func(rule ForbidRule) bool { return Matches(rule.From, source) }); i >= 0 {
		return b[i], true
	}
	return ForbidRule{}, false
}

// CheckFlows refuses grants that hold both ends of a forbidden flow. more lists sinks that no grant shows.
func (c *Config) CheckFlows(g Grants, model Model, more ...string) error {
	both := func(sources []string, sinks ...string) error {
		for _, sink := range sinks {
			for _, source := range sources {
				if rule, barred := c.BarsOn(sink).Against(source); barred {
					return fmt.Errorf("these grants bring %s to %s, and a rule under forbid keeps %s from %s; withhold one of the two", source, sink, rule.From, rule.To)
				}
			}
		}
		return nil
	}
	for _, tool := range g.Tools {
		if err := both(c.BoundSources(tool), SinkTool+tool); err != nil {
			return err
		}
	}
	return both(g.Sources(), append(c.Sinks(g, model), more...)...)
}

func (k checker) forbid() {
	for i, rule := range k.c.Forbid {
		path := fmt.Sprintf("forbid[%d]", i)
		if rule.From == "message" {
			k.Faultf(path+".from", "every agent reads the user's message; keep its values from a sink with mask")
		} else if k.required(path+".from", rule.From, "a source, such as tool:air/*") {
			k.report(path+".from", k.c.checkFlowPattern(rule.From, sourceKinds))
		}
		if k.required(path+".to", rule.To, "a sink, such as http:*") {
			k.report(path+".to", k.c.checkFlowPattern(rule.To, sinkKinds))
		}
		if linksAreOpen := k.c.Links != LinksGranted; linksAreOpen && (rule.To == "*" || strings.HasPrefix(rule.To, SinkLink)) {
			k.Faultf(path+".to", "this covers links, and every agent can link to any host; set `links: granted`")
		}
	}
	if k.Err() != nil {
		return
	}
	for name := range k.c.Agents {
		if settings := k.c.For(name); k.c.Agents[name].Grants != nil {
			k.report("agents."+name+".grants", k.c.CheckFlows(*settings.Grants, settings.Model))
		}
	}
	if settings := k.c.For(""); settings.Grants != nil {
		k.report("defaults.grants", k.c.CheckFlows(*settings.Grants, settings.Model))
	}
}

// checkFlowPattern refuses a pattern that can match nothing, since its rule would protect nothing.
func (c *Config) checkFlowPattern(pattern string, kinds []string) error {
	kind, name, _ := strings.Cut(pattern, ":")
	switch kind += ":"; {
	case pattern == "*":
		return nil
	case !slices.Contains(kinds, kind) || name == "" || strings.HasPrefix(name, "//"):
		return fmt.Errorf("expected one of %s and then a name or a host, in which * stands for any text", strings.Join(kinds, " "))
	case kind == SinkTool:
		return c.checkToolPattern(name)
	case kind == "context:":
		return nil
	case kind == "agent:":
		return checkName(strings.ReplaceAll(name, "*", "a"))
	}
	if sample := strings.ReplaceAll(name, "*", "a"); hostOf("https://"+sample) != sample && hostOf("https://["+sample+"]") != sample {
		return errors.New("expected a host alone, in lower-case ASCII, with no scheme, port or path")
	}
	return nil
}
