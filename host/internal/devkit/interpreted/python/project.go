package python

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/baton/baton/host/internal/devkit/interpreted"
	"github.com/baton/baton/host/internal/text/textfile"
	"github.com/baton/baton/registry/buildinfo"
)

const (
	uvLock = "uv.lock"
	pyLock = "pylock.toml"
)

type manifest struct {
	Project struct{ Dependencies, Dynamic []string }
	Tool    struct {
		Baton struct {
			// Entry is MODULE:NAME.
			Entry string
			// Include has patterns for data files and folders, beside data.
			Include []string
			// Allow names dependencies that are built in, although a part of them cannot work.
			Allow []string
		}
	}
}

var (
	entryForm = regexp.MustCompile(`^[\pL\pN_.]+:[\pL\pN_]+$`)
	// A requirement has a name, extras, versions and markers. A path or a URL could have an installer run a build script.
	requirementForm = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*) *(\[[\w., -]*\])? *(\(?[<>=!~][\w.*+!<>=~, ]*\)?)? *(;[\w .'"<>=!~()-]*)?$`)
	archiveName     = regexp.MustCompile(`(?i)\.(whl|zip|tar|gz|tgz|bz2|tbz|xz|txz|tlz|lz|lzma|zst)$`)
	separators      = regexp.MustCompile(`[-_.]+`)
)

// normal is the one spelling of a distribution's name.
func normal(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "-") }

func readManifest(p interpreted.Project) (*manifest, error) {
	text, err := p.ReadText(Manifest)
	if err != nil {
		return nil, err
	}
	m := new(manifest)
	read, err := toml.Decode(string(text), m)
	if err == nil {
		m.Tool.Baton.Entry = cmp.Or(m.Tool.Baton.Entry, "main:agent")
		err = m.check(read.Undecoded())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Manifest, err)
	}
	return m, nil
}

func (m *manifest) check(unread []toml.Key) error {
	for _, key := range unread {
		if len(key) > 2 && key[0] == "tool" && key[1] == "baton" {
			if near := textfile.Nearest(key[2], []string{"entry", "include", "allow"}); near != "" {
				return fmt.Errorf("[tool.baton] has no key %q; did you mean %s?", key[2], near)
			}
			return fmt.Errorf("[tool.baton] has no key %q; it has entry, include and allow", key[2])
		}
	}
	if !entryForm.MatchString(m.Tool.Baton.Entry) {
		return fmt.Errorf(`the entry %q must be a module and a name in it, such as "main:agent"`, m.Tool.Baton.Entry)
	}
	if slices.Contains(m.Project.Dynamic, "dependencies") {
		return errors.New("the dependencies are dynamic; list them under [project]")
	}
	for n, requirement := range m.Project.Dependencies {
		m.Project.Dependencies[n] = strings.TrimSpace(requirement)
		found := requirementForm.FindStringSubmatch(m.Project.Dependencies[n])
		if found == nil || strings.Contains(requirement, " -") || archiveName.MatchString(found[1]) || archiveName.MatchString(strings.TrimSpace(found[3])) {
			return fmt.Errorf("the dependency %q is not a name with versions; a path or a URL cannot be one, so put its wheel "+
				"in an index, or in a folder that PIP_FIND_LINKS or UV_FIND_LINKS names", requirement)
		} else if normal(found[1]) == "baton" {
			return errors.New(`"baton" in an index is somebody else's package; take it out of the dependencies, since the SDK is in the folder sdk`)
		}
	}
	return nil
}

func (m *manifest) allows(name string) bool {
	return slices.ContainsFunc(m.Tool.Baton.Allow, func(allowed string) bool { return normal(allowed) == normal(name) })
}

func (m *manifest) requires(name string) bool {
	return slices.ContainsFunc(m.Project.Dependencies, func(requirement string) bool {
		return normal(requirementForm.FindStringSubmatch(requirement)[1]) == normal(name)
	})
}

var pinForm = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*==\d[\w.+!]*$`)

// pins returns the versions in the project's lock file, if it has one, as constraints.
func pins(p interpreted.Project) ([]string, error) {
	type locked struct{ Name, Version string }
	texts, versions := map[string][]byte{}, map[string]string{}
	if err := p.ReadTexts(texts, pyLock, uvLock); err != nil {
		return nil, err
	}
	for _, name := range []string{pyLock, uvLock} {
		var lock struct{ Package, Packages []locked }
		if err := toml.Unmarshal(texts[name], &lock); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		// Where the versions differ by Python's, the last is for the newest.
		for _, l := range append(lock.Package, lock.Packages...) {
			if pin := l.Name + "==" + l.Version; pinForm.MatchString(pin) && !archiveName.MatchString(pin) {
				versions[normal(l.Name)] = pin
			}
		}
	}
	return slices.Sorted(maps.Values(versions)), nil
}

// files returns what the plugin carries of the project: its modules, and its data.
func (m *manifest) files(p interpreted.Project) (map[string][]byte, error) {
	files, project, size := map[string][]byte{}, os.DirFS(p.Dir), 0
	unmatched := slices.Clone(m.Tool.Baton.Include)
	err := fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".") || buildinfo.Excluded(name)
		if entry.IsDir() {
			_, err := fs.Stat(project, name+"/pyvenv.cfg")
			if hidden || err == nil || slices.Contains([]string{p.SDK, "tests", "build", "dist"}, name) {
				return fs.SkipDir
			}
			return nil
		}
		covers := func(pattern string) bool { return covers(pattern, name) }
		unmatched = slices.DeleteFunc(unmatched, covers)
		switch {
		case hidden, path.Ext(name) == ".wasm":
		case path.Ext(name) == ".py" && !isTest(entry.Name()):
			files[name], err = p.ReadText(name)
		case covers("data") || slices.ContainsFunc(m.Tool.Baton.Include, covers):
			files[name], err = p.Read(name)
		}
		if size += len(files[name]); size > buildinfo.MaxTotalSize || len(files) > buildinfo.MaxFiles {
			return fmt.Errorf("at %s the project passes the limit of %d files or %d MiB; leave some data out", name, buildinfo.MaxFiles, buildinfo.MaxTotalSize>>20)
		}
		return err
	})
	if err == nil && len(unmatched) > 0 {
		err = fmt.Errorf("%s: include has %q, which matches no file", Manifest, unmatched[0])
	}
	return files, err
}

// covers reports whether a pattern matches a file, or a folder that it is in.
func covers(pattern, name string) bool {
	return coversParts(strings.Split(path.Clean(pattern), "/"), strings.Split(name, "/"))
}

// coversParts takes ** for any number of folders.
func coversParts(pattern, name []string) bool {
	switch {
	case len(pattern) == 0 || len(name) == 0:
		return len(pattern) == 0
	case pattern[0] == "**":
		return coversParts(pattern[1:], name) || coversParts(pattern, name[1:])
	}
	matches, _ := path.Match(pattern[0], name[0])
	return matches && coversParts(pattern[1:], name[1:])
}

func isTest(name string) bool {
	return name == "conftest.py" || strings.HasSuffix(name, "_test.py") || strings.HasPrefix(name, "test_") && path.Ext(name) == ".py"
}
