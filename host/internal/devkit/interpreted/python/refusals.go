package python

import (
	"fmt"
	"maps"
	"slices"
)

var instead = map[string]string{
	"sockets":              "call an HTTP API with turn.http, or have the operator offer the service as a tool",
	"threads or processes": "do the work in the handler, or have the operator run it as a tool",
}

// refusals names each dependency that cannot work, by what importing it showed.
func (i *image) refusals(packages *installed, project *manifest) (refusals []error) {
	files := slices.Sorted(maps.Keys(i.report.Lacking))
	for _, d := range packages.distributions {
		if project.allows(d.Name) {
			continue
		}
		if n := slices.IndexFunc(files, func(file string) bool { return d.digests[file] != "" }); n >= 0 {
			lack := i.report.Lacking[files[n]]
			refusals = append(refusals, d.refusal(lack.What, files[n]+" "+lack.How, instead[lack.What]))
			continue
		}
		// Whether one that came with another matters shows when that other is imported.
		modules := d.modules()
		if project.requires(d.Name) && len(modules) > 0 && !slices.ContainsFunc(modules, func(module string) bool { return i.report.Failed[module] == "" }) {
			refusals = append(refusals, fmt.Errorf("the dependency %s cannot be imported in a plugin (%.300q); use another, or have the operator run that work as a tool",
				d.Package, i.report.Failed[modules[0]]))
		}
	}
	return refusals
}
