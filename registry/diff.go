package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/baton/baton/abi"
)

// The values of [Change.Area], in the order in which [Diff] lists them.
const (
	AreaIdentity  = "identity"
	AreaRights    = "rights"
	AreaImports   = "imports"
	AreaScope     = "scope"
	AreaAccepts   = "accepts"
	AreaTransfers = "transfers"

	AreaRuntime      = "runtime"
	AreaDependencies = "packages"
	// AreaSource comes from [DiffSource].
	AreaSource = "source"
)

// The values of [Change.Kind].
const (
	Added   = "added"
	Removed = "removed"
	Changed = "changed"
)

// Change is one difference between two versions of a plugin.
type Change struct {
	Area string `json:"area"`
	Kind string `json:"kind"`
	// Subject is what changed, such as "http", a topic's name or a target. Old and New are its
	// values, where it has any. All three are the vendor's text.
	Subject string `json:"subject"`
	Old     string `json:"old,omitempty"`
	New     string `json:"new,omitempty"`
	// Widens says that the new version may do, get or reach something that the old could not.
	Widens bool `json:"widens"`
	// Words says it in a line, with the vendor's free text shortened and quoted.
	Words string `json:"words"`
}

// Changes is the result of [Diff].
type Changes []Change

// Widens reports whether any change does, in which case an upgrade needs the operator's consent.
func (c Changes) Widens() bool {
	return slices.ContainsFunc(c, func(change Change) bool { return change.Widens })
}

// Diff lists what an upgrade from one plugin to another changes in its declarations, imports, runtime
// and dependencies. It is empty, not nil, if only the code changes. It does not use Module, nor
// compare signers.
//
// A change counts as widening unless it plainly is not: a topic described in other words may
// attract other requests, and only a person can tell.
func Diff(from, to *Plugin) Changes {
	d := differ{changes: Changes{}}
	d.identity(from, to)
	d.rights(from.Identity.Needs, to.Identity.Needs)
	d.imports(from.Imports, to.Imports)
	d.scope(from.Scope, to.Scope)
	d.accepts(from.Scope.Accepts, to.Scope.Accepts)
	d.transfers(from.Transfers, to.Transfers)
	d.build(from, to)
	return d.changes
}

// IsDowngrade reports whether to is an earlier semantic version than from. It is false when either
// is not a semantic version, as there is then no order.
func IsDowngrade(from, to string) bool {
	a, errA := semver.NewVersion(from)
	b, errB := semver.NewVersion(to)
	return errA == nil && errB == nil && b.LessThan(a)
}

type differ struct {
	area    string
	changes Changes
}

func (d *differ) added(subject, value string, widens bool, words string) {
	d.changes = append(d.changes, Change{d.area, Added, subject, "", value, widens, words})
}

func (d *differ) removed(subject, value, words string) {
	d.changes = append(d.changes, Change{d.area, Removed, subject, value, "", false, words})
}

// compare records a change of a text, if there is one. what names it in the sentence.
func (d *differ) compare(subject, what, from, to string, widens bool) {
	if from != to {
		words := fmt.Sprintf("%s changes from %s to %s", what, excerpt(from), excerpt(to))
		d.changes = append(d.changes, Change{d.area, Changed, subject, from, to, widens, words})
	}
}

// without returns the elements of a that are not in b, in order and without repeats.
func without[T comparable](a, b []T) []T {
	skip := make(map[T]bool, len(b))
	for _, element := range b {
		skip[element] = true
	}
	var out []T
	for _, element := range a {
		if !skip[element] {
			skip[element] = true
			out = append(out, element)
		}
	}
	return out
}

func (d *differ) identity(from, to *Plugin) {
	d.area = AreaIdentity
	a, b := from.Identity, to.Identity
	d.compare("name", "the name", from.Name, to.Name, false) // a file's name may be all that differs
	d.compare("version", "the version", from.Version, to.Version, false)
	d.compare("vendor", "the vendor", a.Vendor, b.Vendor, false)
	// A routed agent's description stands in for its scope, and a declared agent keeps the conversation.
	d.compare("description", "the description", a.Description, b.Description, to.Mode == ModeRouted && b.Description != "")
	d.compare("mode", "the mode", from.Mode, to.Mode, to.Mode == ModeDeclared || from.Mode == ModeGuard)
	if to.Guards && !from.Guards {
		d.added("guard", "", true, "becomes a guard, which can read, block and rewrite whatever it is placed to judge")
	} else if from.Guards && !to.Guards {
		d.removed("guard", "", "is no longer a guard")
	}
	d.compare("config", "the schema of its settings", canonical(a.Config), canonical(b.Config), false)
}

func (d *differ) rights(from, to abi.Needs) {
	d.area = AreaRights
	before, after := DescribeNeeds(from), DescribeNeeds(to)
	for _, need := range without(after, before) {
		covered := need.Kind == "http" && slices.ContainsFunc(from.HTTP, func(old string) bool { return within(need.Value, old) }) ||
			need.Kind == "attachments" && slices.ContainsFunc(from.Attachments, func(old string) bool { return inRange(need.Value, old) })
		d.added(need.Kind, need.Value, !covered, "asks to "+need.Words)
	}
	for _, need := range without(before, after) {
		d.removed(need.Kind, need.Value, "no longer asks to "+need.Words)
	}
}

// within reports whether prefix plainly lies under outer, with nothing in it that could climb out.
func within(prefix, outer string) bool {
	rest, ok := strings.CutPrefix(prefix, outer)
	return ok && (strings.HasSuffix(outer, "/") || strings.HasPrefix(rest, "/")) && !strings.Contains(rest, "..") && !strings.Contains(rest, "%")
}

// inRange reports whether a media type, or a range of them, lies within a range such as image/*.
func inRange(kind, outer string) bool {
	major, isRange := strings.CutSuffix(outer, "/*")
	return isRange && (major == "*" || strings.HasPrefix(kind, major+"/"))
}

func (d *differ) imports(from, to []string) {
	d.area = AreaImports
	for _, name := range without(to, from) {
		d.added(name, "", capabilities[name].Grant != "", fmt.Sprintf("imports %s, to %s", name, capabilities[name].Words))
	}
	for _, name := range without(from, to) {
		d.removed(name, "", "no longer imports "+name)
	}
}

// section gathers the topics of one name, or the rows of one target, since either may be repeated.
type section struct{ texts, examples []string }

type sections struct {
	names  []string
	byName map[string]section
}

func (s *sections) add(name, text string, examples []string) {
	known, ok := s.byName[name]
	if !ok {
		s.names = append(s.names, name)
	}
	if s.byName == nil {
		s.byName = map[string]section{}
	}
	s.byName[name] = section{append(known.texts, text), append(known.examples, examples...)}
}

func (s section) text() string { return strings.Join(slices.Sorted(slices.Values(s.texts)), "; ") }

func (d *differ) examples(subject, of string, from, to []string, widens bool) {
	summary := func(examples []string) string {
		if len(examples) == 1 {
			return "the example " + excerpt(examples[0])
		}
		return fmt.Sprintf("%d examples, such as %s", len(examples), excerpt(examples[0]))
	}
	if added := without(to, from); added != nil {
		d.added(subject, strings.Join(added, "\n"), widens, of+" gains "+summary(added))
	}
	if removed := without(from, to); removed != nil {
		d.removed(subject, strings.Join(removed, "\n"), of+" loses "+summary(removed))
	}
}

func (d *differ) scope(from, to abi.Scope) {
	d.area = AreaScope
	gather := func(scope abi.Scope) (s sections) {
		for _, topic := range scope.Topics {
			s.add(topic.Topic, topic.Description, topic.Examples)
		}
		return s
	}
	before, after := gather(from), gather(to)
	for _, name := range after.names {
		topic, now := "the topic "+excerpt(name), after.byName[name]
		if old, ok := before.byName[name]; ok {
			d.compare(name, "the description of "+topic, old.text(), now.text(), true)
			d.examples(name, topic, old.examples, now.examples, true)
		} else {
			d.added(name, now.text(), true, "claims "+topic+": "+excerpt(now.text()))
		}
	}
	for _, name := range without(before.names, after.names) {
		d.removed(name, before.byName[name].text(), "gives up the topic "+excerpt(name))
	}
}

func (d *differ) transfers(from, to abi.Transfers) {
	d.area = AreaTransfers
	gather := func(table abi.Transfers) (s sections) {
		for _, row := range table.Transfers {
			s.add(row.To, row.When, row.Examples)
		}
		return s
	}
	before, after := gather(from), gather(to)
	reachable := append([]string{"", abi.TargetRouter, abi.TargetHuman, from.Otherwise}, before.names...)
	for _, target := range after.names {
		now := after.byName[target]
		if old, ok := before.byName[target]; ok {
			d.compare(target, "when it transfers to "+target, old.text(), now.text(), false)
			d.examples(target, "the transfer to "+target, old.examples, now.examples, false)
		} else {
			d.added(target, now.text(), !slices.Contains(reachable, target), "transfers to "+target+": "+excerpt(now.text()))
		}
	}
	for _, target := range without(before.names, after.names) {
		d.removed(target, before.byName[target].text(), "drops its transfer to "+target)
	}
	d.compare("otherwise", "the target for anything else", from.Otherwise, to.Otherwise, !slices.Contains(reachable, to.Otherwise))
	d.compare("done", "when it is done", from.Done, to.Done, false)
}
