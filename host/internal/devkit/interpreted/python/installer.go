package python

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/devkit/interpreted"
	"github.com/baton/baton/host/internal/devkit/tool"
	"github.com/baton/baton/registry/buildinfo"
)

// The glue and the guest depend on this package's internals, so another version needs all the tests of the languages run again.
const (
	builderVersion = "0.25.1"
	// The digests are of its wheels for Linux, macOS and Windows.
	builderRequirement = "componentize-py==" + builderVersion +
		" --hash=sha256:8623cd8cab8453cb0cd8bf03f3c7103420d06f2f3d360186a280a70a1ca5e89f" +
		" --hash=sha256:7b6a87c520358166843af0daa86d2312d7af4cbcbbf1e598951085cf7f2991ca" +
		" --hash=sha256:a556991534cc496207a9d2ca733c4b0f17ed38ef56a8d6b5f1847fdf1225dd1b" +
		" --hash=sha256:65fbc4a94df1de8acf7da50a1f5ed1711230188844e53e6332d99029be4e0afa" +
		" --hash=sha256:c7fd552fb0849858b0c1e8981543ed5dff4b0cc1597a8ea0bc26a495786dc0c6"

	pythonVersion = "3.14"
	// platform has the wheels that are pure Python, and those that Emscripten built.
	platform = "pyemscripten_2026_0"
)

// A target is the flags with which each installer chooses wheels for another machine.
type target struct{ uv, pip []string }

var (
	forGuest = &target{[]string{"--python-platform", "wasm32-" + platform}, []string{"--platform", platform + "_wasm32"}}
	// forLinux finds a package that has a fallback in Python, and yet publishes only native wheels, as PyYAML does.
	forLinux = &target{
		[]string{"--python-platform", "x86_64-manylinux_2_28"},
		[]string{"--platform", "manylinux_2_28_x86_64", "--platform", "manylinux2014_x86_64"},
	}
)

var runtimePackages = []buildinfo.Package{
	{Name: "CPython", Version: pythonVersion + ".0", Licence: "PSF-2.0"},
	{Name: "componentize-py", Version: builderVersion, Licence: "Apache-2.0 WITH LLVM-exception"},
}

func onPath(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

// localPython is the one on PATH. Windows has it only as python.
func localPython() string {
	if !onPath("python3") && onPath("python") {
		return "python"
	}
	return "python3"
}

// An installation puts wheels in the folder site, within dir. It runs in dir, where no file of the project can steer it.
type installation struct {
	dir                       string
	requirements, constraints []string
	// target is nil for this machine.
	target *target
	flags  []string
}

const site = "site"

func (i installation) run(ctx context.Context, log io.Writer) error {
	for name, lines := range map[string][]string{"requirements.txt": i.requirements, "constraints.txt": i.constraints} {
		if err := os.WriteFile(filepath.Join(i.dir, name), []byte(strings.Join(lines, "\n")), 0o600); err != nil {
			return err
		}
	}
	installer, args := "uv", []string{"pip", "install", "--link-mode=copy"}
	if !onPath(installer) {
		installer, args = localPython(), []string{"-m", "pip", "install", "--no-compile", "--no-warn-conflicts", "--disable-pip-version-check"}
	}
	args = append(args, "--target", site, "--only-binary", ":all:", "--requirement", "requirements.txt")
	if args = append(args, i.flags...); i.target != nil {
		wheels := i.target.pip
		if installer == "uv" {
			wheels = i.target.uv
		}
		args = slices.Concat(args, wheels, []string{"--python-version", pythonVersion, "--constraint", "constraints.txt"})
	}
	var said bytes.Buffer
	command := tool.Command(ctx, i.dir, &said, installer, args...)
	command.Env = append(command.Environ(), "PIP_ROOT_USER_ACTION=ignore", "PIP_REQUIRE_VIRTUALENV=false", "PIP_USER=false")
	err := tool.Run(ctx, command)
	if err == nil {
		return nil
	}
	// pip's progress names every package, and its quiet mode leaves out the cause of a conflict.
	cause := said.String()[strings.Index(said.String(), "\nERROR:")+1:]
	if interpreted.Print(log, cause); i.target != nil && ctx.Err() == nil {
		return cmp.Or(explain(cause), err)
	}
	return err
}

// forPlugin installs a plugin's dependencies. Wheels for Linux can be huge, so they are tried only if the project allows native files.
func (i installation) forPlugin(ctx context.Context, log io.Writer, allowsNative bool) error {
	if i.target = forGuest; !allowsNative {
		return i.run(ctx, log)
	} else if i.run(ctx, io.Discard) == nil {
		return nil
	}
	if i.target = forLinux; ctx.Err() != nil {
		return ctx.Err()
	} else if err := i.run(ctx, log); err != nil {
		return err
	}
	// The one native module that does work must be the guest's.
	folder := filepath.Join(i.dir, site, path.Dir(tested.file))
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := errors.Join(os.RemoveAll(folder), os.RemoveAll(folder+"-"+tested.version+".dist-info")); err != nil {
		return err
	}
	i.target, i.requirements, i.flags = forGuest, []string{tested.name}, []string{"--no-deps"}
	return i.run(ctx, log)
}

// fetchBuilder returns the folder of componentize-py, which holds CPython and makes an image of it.
func fetchBuilder(ctx context.Context, p interpreted.Project) (string, error) {
	dir, err := p.Kept("componentize-py-"+builderVersion, func(dir string) error {
		fmt.Fprintf(p.Log, "Fetching %s.\n", runtimePackages[0])
		return installation{dir: dir, requirements: []string{builderRequirement}, flags: []string{"--require-hashes"}}.run(ctx, p.Log)
	})
	return filepath.Join(dir, site), err
}

// findPython returns any Python that can start the builder. uv fetches one if there is none.
func findPython(ctx context.Context, dir string, log io.Writer) (string, error) {
	if !onPath("uv") {
		return localPython(), nil
	}
	var path strings.Builder
	command := tool.Command(ctx, dir, log, "uv", "run", "--quiet", "--no-project", "python", "-c", "import sys; print(sys.executable)")
	command.Stdout = &path
	err := tool.Run(ctx, command)
	return strings.TrimSpace(path.String()), err
}
