package python

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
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
			refusals = append(refusals, packages.refusal(d, project, lack.What, files[n]+" "+lack.How, instead[lack.What]))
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

// refuseNative names each dependency with native code. direct reports whether the project itself lists one of them.
func (all *installed) refuseNative(project *manifest) (refusals []error, direct bool) {
	for _, d := range all.distributions {
		var native []string
		for file := range d.digests {
			if isNative(file) && file != tested.file {
				native = append(native, file)
			}
		}
		if len(native) > 0 && !project.allows(d.Name) {
			refusals = append(refusals, all.refusal(d, project, "native code", "it has "+slices.Min(native), insteadOfNative))
			direct = direct || project.requires(d.Name)
		}
	}
	return refusals, direct
}

func (all *installed) refusal(d distribution, project *manifest, what, how, advice string) error {
	who := d.String()
	if listed := all.bringer(d, project); listed.Name != d.Name {
		who = fmt.Sprintf("%s, which comes with %s,", who, listed.Name)
	}
	return fmt.Errorf(`the dependency %s needs %s (%s), which a plugin cannot have; %s. If you use only parts of it that do without, `+
		`put allow = [%q] under [tool.baton]`, who, what, how, advice, d.Name)
}

// bringer returns the nearest dependency that the project lists and that leads to d, or else d.
func (all *installed) bringer(d distribution, project *manifest) distribution {
	seen := map[string]bool{d.Name: true}
	for queue := []distribution{d}; len(queue) > 0; queue = queue[1:] {
		if project.requires(queue[0].Name) {
			return queue[0]
		}
		for _, other := range all.distributions {
			if !seen[other.Name] && slices.Contains(other.needs, queue[0].Name) {
				queue, seen[other.Name] = append(queue, other), true
			}
		}
	}
	return d
}

// noWheel matches how pip and uv say so.
var noWheel = regexp.MustCompile(`(?:No matching distribution found for|requested \(constraint\)) ([\w.-]+)|` +
	`([A-Za-z][\w.-]*)(?:\{[^}]*\})?(?:[<>=!~]\S*)?\s+ha(?:s|ve)\s+no\s+(?:usable\s+wheels|wheels\s+with)`)

var dependsOn = regexp.MustCompile(`(?m)^ +([\w.-]+)\S* \S+ depends on ([\w.-]+)`)

func withoutWheel(said string) string {
	// uv goes through the versions from the oldest, which may fail for other reasons.
	if all := noWheel.FindAllStringSubmatch(said, -1); all != nil {
		return normal(strings.Join(all[len(all)-1][1:], ""))
	}
	// pip calls it a conflict if every version of one package depends on it, although that has only one side.
	sides := slices.CompactFunc(dependsOn.FindAllStringSubmatch(said, -1), func(a, b []string) bool {
		return normal(a[1]) == normal(b[1]) && normal(a[2]) == normal(b[2])
	})
	if len(sides) == 1 && strings.Contains(said, "ResolutionImpossible") && !strings.Contains(said, "The user requested") {
		return normal(sides[0][2])
	}
	return ""
}

// explain names the dependency that could not be installed, or returns nil.
func explain(said string) error {
	if strings.Contains(normal(said), tested.name) {
		return fmt.Errorf(`a plugin can have pydantic only with %s %s; depend on "%s", in the lock file too`, tested.name, tested.version, tested.through)
	}
	name := withoutWheel(said)
	if name == "" {
		return nil
	}
	return fmt.Errorf("the dependency %s has no wheel that a plugin can use. If its name and version are right and the index "+
		"answered, it has native code or comes only as source; %s. If its native code has a fallback in Python, put allow = [%[1]q] under [tool.baton]",
		name, insteadOfNative)
}
