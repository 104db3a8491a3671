// Package scaffold starts plugin projects. [New] writes one, and [RefreshSDK] brings its copy of
// the SDK up to date.
//
// A project is the files of templates/LANGUAGE and templates/KIND/LANGUAGE. A language with an SDK
// also has those of "compiled", in both places. Each file ends in .tmpl, so that no toolchain takes it
// for its own, and may use the placeholders of [placeholders].
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/plugins"
)

//go:embed all:templates
var templates embed.FS

// sdks gives each language's SDK, as file contents by their path under a project's sdk folder.
var sdks = map[toolchain.Language]func() map[string][]byte{
	toolchain.Go:             plugins.GoSDK,
	toolchain.Rust:           plugins.RustSDK,
	toolchain.AssemblyScript: plugins.AssemblyScriptSDK,
	toolchain.Python:         plugins.PythonSDK,
	toolchain.TypeScript:     plugins.TypeScriptSDK,
}

// Kind is what a project's plugin does.
type Kind string

// The kinds of project.
const (
	Agent Kind = "agent"
	Guard Kind = "guard"
)

// New writes a project into dir, whose last element names the plugin. dir must be empty or absent.
// On an error nothing is left behind.
func New(dir string, kind Kind, language toolchain.Language) error {
	name, err := toolchain.ProjectName(dir)
	if err != nil {
		return err
	}
	if err := validate.Name(name); err != nil {
		return fmt.Errorf("%.60q cannot name an agent: %w", name, err)
	}
	files, err := project(name, kind, language)
	if err != nil {
		return err
	}
	existing, err := os.ReadDir(dir)
	if len(existing) > 0 {
		return fmt.Errorf("%s is not empty; choose another name, or remove it", dir)
	}
	absent := errors.Is(err, fs.ErrNotExist)
	if err != nil && !absent {
		return err
	}
	if err = write(dir, files); err != nil {
		for path := range files {
			top, _, _ := strings.Cut(path, "/")
			_ = os.RemoveAll(filepath.Join(dir, top))
		}
		if absent {
			_ = os.Remove(dir)
		}
	}
	return err
}

func project(name string, kind Kind, language toolchain.Language) (map[string][]byte, error) {
	files, layers := map[string][]byte{}, []string{string(language), string(kind) + "/" + string(language)}
	if sdk := sdks[language]; sdk != nil {
		layers = append(layers, "compiled", string(kind)+"/compiled")
		for path, data := range withStamp(sdk()) {
			files[toolchain.SDKFolder+"/"+path] = data
		}
	}
	fill := placeholders(name)
	for _, layer := range layers {
		root := "templates/" + layer
		err := fs.WalkDir(templates, root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := templates.ReadFile(path)
			files[strings.TrimSuffix(path[len(root)+1:], ".tmpl")] = []byte(fill.Replace(string(data)))
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("there is no template for %s: %w", language, err)
		}
	}
	return files, nil
}

// placeholders fills in the agent's name, and the role in its transfer table, which must differ.
func placeholders(name string) *strings.Replacer {
	role := "billing"
	if name == role {
		role = "payments"
	}
	return strings.NewReplacer("__NAME__", name, "__ROLE__", role)
}

// write puts files under dir, and nowhere else whatever links it holds.
func write(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for path, data := range files {
		path = filepath.FromSlash(path)
		if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
