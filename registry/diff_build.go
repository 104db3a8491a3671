package registry

import (
	"fmt"
	"strings"

	"github.com/baton/baton/registry/buildinfo"
)

// Build returns what the module says it was built from, or nil if it does not say. It unpacks no source.
func (p *Plugin) Build() (*buildinfo.Summary, error) {
	if p.BuildSection == nil {
		return nil, nil
	}
	return buildinfo.Summarize(p.BuildSection)
}

// build compares what two modules say they were built from. That never widens, as no change of code does.
func (d *differ) build(from, to *Plugin) {
	d.area = AreaRuntime
	before, _ := from.Build() // What cannot be read says nothing.
	after, err := to.Build()
	switch {
	case err != nil:
		words := "what it says it was built from is unreadable: " + err.Error()
		d.changes = append(d.changes, Change{Area: d.area, Kind: Changed, Subject: "build", Words: words})
	case before != nil && after == nil:
		d.removed("runtime", runtimeOf(before), "no longer says what it was built from")
	case before == nil && after != nil:
		d.added("runtime", runtimeOf(after), false, "now says that it runs "+excerpt(runtimeOf(after)))
		d.dependencies(nil, after.Dependencies)
	case before != nil:
		d.compare("runtime", "the runtime", runtimeOf(before), runtimeOf(after), false)
		d.dependencies(before.Dependencies, after.Dependencies)
	}
}

func runtimeOf(build *buildinfo.Summary) string {
	if len(build.Runtime) == 0 {
		return build.Language
	}
	names := make([]string, len(build.Runtime))
	for i, p := range build.Runtime {
		names[i] = p.String()
	}
	return build.Language + " on " + strings.Join(names, ", ")
}

func (d *differ) dependencies(from, to []buildinfo.Package) {
	d.area = AreaDependencies
	gather := func(packages []buildinfo.Package) (s sections) {
		for _, p := range packages {
			if p.Licence != "" {
				p.Version += " (" + p.Licence + ")"
			}
			s.add(p.Name, p.Version, nil)
		}
		return s
	}
	before, after := gather(from), gather(to)
	for _, name := range after.names {
		now := after.byName[name].text()
		if old, ok := before.byName[name]; ok {
			d.compare(name, excerpt(name), old.text(), now, false)
		} else {
			d.added(name, now, false, fmt.Sprintf("now depends on %s, at %s", excerpt(name), excerpt(now)))
		}
	}
	for _, name := range without(before.names, after.names) {
		d.removed(name, before.byName[name].text(), "no longer depends on "+excerpt(name))
	}
}
