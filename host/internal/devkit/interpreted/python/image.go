package python

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/baton/baton/host/internal/devkit/interpreted"
	"github.com/baton/baton/host/internal/devkit/tool"
	"github.com/baton/baton/sandbox/link/emscripten"
)

//go:embed guest/*.py guest/*.wit
var guest embed.FS

// An image is the interpreter with the SDK and the dependencies imported, as a component.
type image struct {
	component []byte
	notices   map[string][]byte
	report    report
}

// A report is what guest/image.py found as it imported the dependencies.
type report struct {
	// Failed has the cause for each module that could not be imported.
	Failed map[string]string
	// Lacking has each file that was imported and uses what a plugin lacks.
	Lacking map[string]struct{ What, How string }
	// Licence is CPython's.
	Licence string
}

const (
	componentFile = "image.wasm"
	reportFile    = "report.json"
	licenceFile   = "LICENSE"
)

func imageOf(ctx context.Context, p interpreted.Project, packages *installed, sdk map[string][]byte) (*image, error) {
	own, err := ownFiles(p, packages, sdk)
	if err != nil {
		return nil, err
	}
	key := sha256.New()
	fmt.Fprintf(key, "%s %q %x", builderVersion, own, emscripten.Support()) // Maps are printed in order.
	for _, d := range packages.distributions {
		fmt.Fprintf(key, "%q", d.digests)
	}
	dir, err := p.Kept(fmt.Sprintf("python-image-%x", key.Sum(nil)[:12]), func(dir string) error { return makeImage(ctx, p, dir, packages, own) })
	if err != nil {
		return nil, err
	}
	kept := map[string][]byte{}
	for _, name := range []string{componentFile, reportFile, licenceFile} {
		if kept[name], err = os.ReadFile(filepath.Join(dir, name)); err != nil {
			return nil, fmt.Errorf("%w; remove %s to make it again", err, dir)
		}
	}
	made := &image{component: kept[componentFile]}
	err = json.Unmarshal(kept[reportFile], &made.report)
	made.notices = map[string][]byte{"CPython/LICENSE.txt": []byte(made.report.Licence), "componentize-py/LICENSE": kept[licenceFile]}
	return made, err
}

// ownFiles returns the first folder on the interpreter's path: the guest, the SDK, and what to import.
func ownFiles(p interpreted.Project, packages *installed, sdk map[string][]byte) (map[string]string, error) {
	var modules []string
	for _, d := range packages.distributions {
		modules = append(modules, d.modules()...)
	}
	files := map[string]string{"modules.txt": strings.Join(modules, "\n"), "_baton_image.py": "from _baton.image import WitWorld\n"}
	for name, content := range sdk {
		if path.Ext(name) == ".py" {
			files[strings.TrimPrefix(name, p.SDK+"/")] = string(content)
		}
	}
	entries, err := guest.ReadDir("guest")
	for _, entry := range entries {
		content, err := guest.ReadFile("guest/" + entry.Name())
		if err != nil {
			return nil, err
		}
		files["_baton/"+entry.Name()] = string(content)
	}
	return files, err
}

// launcher runs the builder, which reports a failure as an exception with a long native stack.
const launcher = `
import sys
sys.path.insert(0, sys.argv.pop(1))
import componentize_py
try:
    componentize_py.script()
except AssertionError as error:
    sys.exit(str(error).split("\n\nCaused by:")[0])
`

// makeImage works on copies, since the dependencies' code runs, in the builder's sandbox, and can write to its folders.
func makeImage(ctx context.Context, p interpreted.Project, dir string, packages *installed, own map[string]string) error {
	builder, err := fetchBuilder(ctx, p)
	if err != nil {
		return err
	}
	fmt.Fprintln(p.Log, "Preparing the interpreter with these dependencies. Later builds reuse it.")
	work := filepath.Join(dir, "work")
	defer os.RemoveAll(work)
	if err := copyPackages(filepath.Join(work, "packages"), packages); err != nil {
		return err
	}
	for name, content := range own {
		if err := writeFile(filepath.Join(work, "own"), name, []byte(content)); err != nil {
			return err
		}
	}
	// Without a virtual environment the builder would take in this machine's own packages.
	if err := os.MkdirAll(filepath.Join(work, "venv", "site-packages"), 0o700); err != nil {
		return err
	}
	python, err := findPython(ctx, work, p.Log)
	if err != nil {
		return err
	}
	var said bytes.Buffer
	command := tool.Command(ctx, work, &said, python, "-I", "-c", launcher, builder, "--wit-path", "own/_baton/world.wit",
		"componentize", "--python-path", "own", "--python-path", "packages", "--output", filepath.Join(dir, componentFile), "_baton_image")
	command.Env = append(command.Environ(), "VIRTUAL_ENV="+filepath.Join(work, "venv"), "RUST_BACKTRACE=0")
	if err := tool.Run(ctx, command); err != nil {
		interpreted.Print(p.Log, said.String())
		return fmt.Errorf("the interpreter cannot be prepared: %w", err)
	}
	if err := copyFile(dir, reportFile, filepath.Join(work, "own"), reportFile); err != nil {
		return err
	}
	return copyFile(dir, licenceFile, builder, "componentize_py-"+builderVersion+".dist-info/licenses/LICENSE")
}

// copyPackages leaves out all native code but the tested module, which it adapts.
func copyPackages(to string, packages *installed) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	return fs.WalkDir(packages.files, ".", func(name string, entry fs.DirEntry, err error) error {
		// The builder would take a package's componentize-py.toml for further imports and exports.
		if err != nil || !entry.Type().IsRegular() || isNative(name) && name != tested.file || entry.Name() == "componentize-py.toml" {
			return err
		}
		content, err := fs.ReadFile(packages.files, name)
		if err != nil {
			return err
		}
		if name == tested.file {
			if digest := fmt.Sprintf("%x", sha256.Sum256(content)); digest != tested.digest {
				return fmt.Errorf("%s has the digest %s, and this baton builds only with %s", name, digest, tested.digest)
			}
			if err := writeFile(to, "_emscripten.cpython-314-wasm32-wasi.so", emscripten.Support()); err != nil {
				return err
			}
			if content, err = emscripten.Adapt(content); err != nil {
				return err
			}
			name = strings.Replace(name, "emscripten", "wasi", 1)
		}
		return writeFile(to, name, content)
	})
}

func writeFile(dir, name string, content []byte) error {
	file := filepath.Join(dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o600)
}

// copyFile follows no link out of the folder from.
func copyFile(to, as, from, name string) error {
	root, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer root.Close()
	content, err := root.ReadFile(filepath.FromSlash(name))
	if err != nil {
		return err
	}
	return writeFile(to, as, content)
}
