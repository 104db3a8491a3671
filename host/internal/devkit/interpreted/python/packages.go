package python

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"io/fs"
	"net/textproto"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/devkit/interpreted"
	"github.com/baton/baton/registry/buildinfo"
)

// tested is the one native module that a plugin can have. Emscripten built it, and nobody promises that such a
// module works with WASI's C library, so it is known by its digest.
var tested = struct{ name, version, through, file, digest string }{
	"pydantic-core", "2.50.5", "pydantic==2.14.4", "pydantic_core/_pydantic_core.cpython-314-wasm32-emscripten.so",
	"cf0287906f536341b99f1c629fd7cc53a117495664fca1af2d7cb5c5e0b1cfa2",
}

const insteadOfNative = "use a package in pure Python, or have the operator run that work as a tool"

// installed is a project's dependencies, and theirs.
type installed struct {
	files         fs.FS
	distributions []distribution
}

type distribution struct {
	buildinfo.Package
	// folder has its metadata.
	folder string
	// digests has one for each of its files, by path. A file that the installer wrote has none.
	digests map[string]string
	// needs names what it depends on without any extra.
	needs []string
}

func installDependencies(ctx context.Context, p interpreted.Project, m *manifest) (*installed, error) {
	constraints, err := pins(p)
	if err != nil {
		return nil, err
	}
	constraints = append(constraints, tested.name+"=="+tested.version)
	key := sha256.Sum256(fmt.Appendf(nil, "%s %q %q", platform, m.Project.Dependencies, constraints))
	dir, err := p.Kept(fmt.Sprintf("python-packages-%x", key[:12]), func(dir string) error {
		if err := os.Mkdir(filepath.Join(dir, site), 0o700); err != nil || len(m.Project.Dependencies) == 0 {
			return err
		}
		fmt.Fprintln(p.Log, "Installing dependencies.")
		return installation{dir: dir, requirements: m.Project.Dependencies, constraints: constraints}.forPlugin(ctx, p.Log, len(m.Tool.Baton.Allow) > 0)
	})
	if err != nil {
		return nil, err
	}
	all := &installed{files: os.DirFS(filepath.Join(dir, site))}
	folders, _ := fs.Glob(all.files, "*.dist-info") // The pattern is valid.
	for _, folder := range folders {
		d, err := readDistribution(all.files, folder)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w; remove %s to install it again", folder, err, dir)
		}
		all.distributions = append(all.distributions, d)
	}
	return all, nil
}

var leadingName = regexp.MustCompile(`^[\w.-]+`)

func readDistribution(files fs.FS, folder string) (d distribution, err error) {
	metadata, err := fs.ReadFile(files, folder+"/METADATA")
	if err != nil {
		return d, err
	}
	// The name and the version come first, so a later line that is no header loses at most the licence's name.
	header, _ := textproto.NewReader(bufio.NewReader(bytes.NewReader(metadata))).ReadMIMEHeader()
	d = distribution{folder: folder, digests: map[string]string{}, Package: buildinfo.Package{
		Name: normal(header.Get("Name")), Version: header.Get("Version"), Licence: cmp.Or(header.Get("License-Expression"), header.Get("License")),
	}}
	for _, requirement := range header.Values("Requires-Dist") {
		if !strings.Contains(requirement, "extra ==") {
			d.needs = append(d.needs, normal(leadingName.FindString(requirement)))
		}
	}
	record, err := fs.ReadFile(files, folder+"/RECORD")
	if err != nil {
		return d, err
	}
	rows, err := csv.NewReader(bytes.NewReader(record)).ReadAll()
	for _, row := range rows {
		byInstaller := slices.Contains([]string{folder + "/INSTALLER", folder + "/REQUESTED", folder + "/RECORD"}, row[0])
		if len(row) > 1 && fs.ValidPath(row[0]) && !byInstaller && !strings.HasPrefix(row[0], "bin/") {
			d.digests[row[0]] = row[1]
		}
	}
	return d, err
}

func isNative(file string) bool {
	return slices.Contains([]string{".so", ".pyd", ".dylib", ".dll"}, path.Ext(file))
}

// modules returns the names by which a distribution is imported.
func (d distribution) modules() []string {
	var names []string
	for file := range d.digests {
		name := strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__")
		parent, _, inner := strings.Cut(name, "/")
		_, isPackage := d.digests[parent+"/__init__.py"]
		// One in a namespace, such as google.protobuf, is a level down.
		if path.Ext(file) == ".py" && (!inner || !isPackage && strings.Count(name, "/") == 1) && !slices.Contains(notImported, parent) {
			names = append(names, strings.ReplaceAll(name, "/", "."))
		}
	}
	slices.Sort(names)
	return names
}

// notImported is what some wheels have at their top by mistake.
var notImported = []string{"test", "tests", "docs", "examples", "benchmarks", "setup", "conftest"}

// describe lists the distributions for reviewers, with their licences.
func (all *installed) describe(info *buildinfo.Info) (err error) {
	for _, d := range all.distributions {
		info.Dependencies = append(info.Dependencies, d.Package)
		for file := range d.digests {
			if within, ok := strings.CutPrefix(file, d.folder+"/"); ok && interpreted.IsNotice(path.Base(file)) && !strings.Contains(within, "/.") {
				if info.Notices[d.Name+"/"+strings.TrimPrefix(within, "licenses/")], err = fs.ReadFile(all.files, file); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
