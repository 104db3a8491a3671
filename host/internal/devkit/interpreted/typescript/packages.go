package typescript

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/devkit/interpreted"
	"github.com/baton/baton/host/internal/devkit/tool"
	"github.com/baton/baton/registry/buildinfo"
)

const (
	lockFile = "package-lock.json"
	modules  = "node_modules"
)

type manifest struct {
	Name, Version, Main string
	// License is a string in all but very old packages.
	License                            any
	Dependencies, OptionalDependencies map[string]string
}

func (m manifest) entry() string { return path.Clean(cmp.Or(m.Main, "src/index.ts")) }

// prebuilt names one of the packages, one for each kind of machine, in which a package has its native code.
func (m manifest) prebuilt() string {
	for _, name := range slices.Sorted(maps.Keys(m.OptionalDependencies)) {
		if strings.Contains(name, "linux-x64") {
			return name
		}
	}
	return ""
}

func readManifest(p interpreted.Project, name string) (m manifest, err error) {
	text, err := p.ReadText(name)
	if err != nil {
		return m, err
	}
	if err := json.Unmarshal(text, &m); err != nil {
		return m, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

// install runs npm if a dependency is missing, or the project's list of them is newer than npm's last install.
// What another package manager installed is left alone.
func install(ctx context.Context, p interpreted.Project, project manifest) error {
	installed, err := os.Stat(filepath.Join(p.Dir, modules, ".package-lock.json"))
	stale := false
	for _, name := range []string{Manifest, lockFile} {
		list, _ := os.Stat(filepath.Join(p.Dir, name))
		stale = stale || err == nil && list != nil && list.ModTime().After(installed.ModTime())
	}
	for name := range project.Dependencies {
		_, err := os.Stat(filepath.Join(p.Dir, modules, filepath.FromSlash(name)))
		stale = stale || err != nil
	}
	if !stale {
		return nil
	}
	fmt.Fprintln(p.Log, "Installing dependencies with npm.")
	// Nothing that an install script builds could run in a plugin.
	command := tool.Command(ctx, p.Dir, p.Log, "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")
	// A dependency from git can run code all the same. The vendor may install one by hand.
	command.Env = append(command.Environ(), "npm_config_allow_git=none")
	return tool.Run(ctx, command)
}

// isOwn reports whether a path, from the project's folder, is the project's own and no dependency's.
func isOwn(file string) bool {
	return filepath.IsLocal(file) && !isInstalled(file)
}

func isInstalled(file string) bool { return slices.Contains(strings.Split(file, "/"), modules) }

// packageOf finds the package of a file that is not the project's own. A file in none stands for itself.
func packageOf(p interpreted.Project, file string) (folder string, m manifest) {
	for folder = path.Dir(file); folder != "." && folder != path.Dir(folder); folder = path.Dir(folder) {
		if m, _ = readManifest(p, folder+"/"+Manifest); m.Name != "" && m.Version != "" {
			return folder, m
		}
	}
	return "", manifest{Name: file}
}

// addDependencies lists the packages that files came from, with their licences.
func addDependencies(p interpreted.Project, files []string, info *buildinfo.Info) error {
	looked := map[string]bool{}
	for _, file := range files {
		if looked[path.Dir(file)] {
			continue
		}
		folder, m := packageOf(p, file)
		licence, _ := m.License.(string)
		found := buildinfo.Package{Name: m.Name, Version: m.Version, Licence: licence}
		if looked[path.Dir(file)] = folder != ""; slices.Contains(info.Dependencies, found) {
			continue
		}
		if info.Dependencies = append(info.Dependencies, found); folder == "" {
			continue
		}
		entries, err := os.ReadDir(filepath.Join(p.Dir, filepath.FromSlash(folder)))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Type().IsRegular() && interpreted.IsNotice(entry.Name()) {
				if info.Notices[m.Name+"@"+m.Version+"/"+entry.Name()], err = p.Read(folder + "/" + entry.Name()); err != nil {
					return err
				}
			}
		}
	}
	slices.SortFunc(info.Dependencies, func(a, b buildinfo.Package) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Version, b.Version))
	})
	return nil
}
