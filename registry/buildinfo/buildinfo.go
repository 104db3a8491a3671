// Package buildinfo reads and writes what a module says it was built from: its runtime, its
// dependencies and its source. All of that is the module's own word, which nothing checks against its code.
//
// This package is internal to Baton and makes no promise of compatibility.
package buildinfo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// The limits on a section. Files are source files and licence texts together.
const (
	MaxFiles     = 5000
	MaxFileSize  = 16 << 20
	MaxTotalSize = 32 << 20
	maxPackages  = 2000

	maxManifestSize  = 1 << 20
	maxNameLength    = 256
	maxLicenceLength = 200
)

// Package is a runtime or a dependency.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Licence string `json:"licence,omitempty"`
}

// String is the package's name and version.
func (p Package) String() string { return strings.TrimSpace(p.Name + " " + p.Version) }

// Info is all that a module says it was built from.
type Info struct {
	// Language is "typescript" or "python".
	Language string
	// Runtime has the interpreter first, such as CPython 3.14.0, and then the package that supplied it.
	Runtime []Package
	// Dependencies is sorted by name. One name may appear in two versions.
	Dependencies []Package
	// RuntimeSegments is how many leading data segments are the runtime's own. In Python they hold the dependencies too.
	RuntimeSegments int
	// Source is the vendor's project by slash-separated path, with its lock file, and its copy of the SDK under sdk/.
	Source map[string][]byte
	// Notices holds licence texts by slash-separated path, such as "zod/LICENSE".
	Notices map[string][]byte
}

// Summary is what can be read of an [Info] without unpacking its files. Its text is the vendor's,
// to be escaped wherever it is shown.
type Summary struct {
	manifest
	SourceFiles int `json:"source_files"`
}

type manifest struct {
	Language        string    `json:"language"`
	Runtime         []Package `json:"runtime"`
	Dependencies    []Package `json:"dependencies"`
	RuntimeSegments int       `json:"runtime_segments"`
}

// normalize gives a manifest its one form, in lists of its own that are not nil.
func (m *manifest) normalize() {
	m.Runtime, m.Dependencies = withShortLicences(m.Runtime), withShortLicences(m.Dependencies)
	slices.SortFunc(m.Dependencies, func(a, b Package) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Licence, b.Licence))
	})
}

// withShortLicences cuts licences short, since some packages give a whole text in place of its name.
func withShortLicences(packages []Package) []Package {
	out := append([]Package{}, packages...)
	for i, p := range out {
		if len(p.Licence) > maxLicenceLength {
			out[i].Licence = strings.ToValidUTF8(p.Licence[:maxLicenceLength-len("…")], "") + "…"
		}
	}
	return out
}

func (m *manifest) check() error {
	packages := slices.Concat(m.Runtime, m.Dependencies)
	switch {
	case m.Language == "" || len(m.Language) > maxNameLength:
		return fmt.Errorf("the language needs a name of 1 to %d bytes", maxNameLength)
	case m.RuntimeSegments < 0:
		return errors.New("the count of the runtime's data segments is negative")
	case len(packages) > maxPackages:
		return fmt.Errorf("there are %d packages, over the limit of %d; depend on fewer", len(packages), maxPackages)
	}
	for _, p := range packages {
		if p.Name == "" || max(len(p.Name), len(p.Version)) > maxNameLength || !utf8.ValidString(p.String()) {
			return fmt.Errorf("the package %.80q needs a name, and a name and a version of at most %d bytes of UTF-8 each", p, maxNameLength)
		}
	}
	return nil
}
