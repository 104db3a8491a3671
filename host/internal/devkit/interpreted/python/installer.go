package python

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
	// forGuest chooses wheels for the plugin's interpreter, and not for this machine.
	forGuest bool
}

const site = "site"

func (i installation) run(ctx context.Context, log io.Writer) error {
	for name, lines := range map[string][]string{"requirements.txt": i.requirements, "constraints.txt": i.constraints} {
		if err := os.WriteFile(filepath.Join(i.dir, name), []byte(strings.Join(lines, "\n")), 0o600); err != nil {
			return err
		}
	}
	installer, args := "uv", []string{"pip", "install", "--link-mode=copy"}
	target := []string{"--python-platform", "wasm32-" + platform}
	if !onPath(installer) {
		installer, args = localPython(), []string{"-m", "pip", "install", "--no-compile", "--no-warn-conflicts", "--disable-pip-version-check"}
		target = []string{"--platform", platform + "_wasm32"}
	}
	args = append(args, "--target", site, "--only-binary", ":all:", "--requirement", "requirements.txt")
	if i.forGuest {
		args = slices.Concat(args, target, []string{"--python-version", pythonVersion, "--constraint", "constraints.txt"})
	} else {
		args = append(args, "--require-hashes")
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
	if interpreted.Print(log, cause); i.forGuest && ctx.Err() == nil {
		return cmp.Or(explain(cause), err)
	}
	return err
}

// noWheel matches how pip and uv say so.
var noWheel = regexp.MustCompile(`(?:No matching distribution found for|requested \(constraint\)) ([\w.-]+)|` +
	`([A-Za-z][\w.-]*)(?:[<>=!~]\S*)?\s+ha(?:s|ve)\s+no\s+(?:usable\s+wheels|wheels\s+with)`)

// explain names the dependency that could not be installed, or returns nil.
func explain(said string) error {
	if strings.Contains(normal(said), tested.name) {
		return fmt.Errorf(`a plugin can have pydantic only with %s %s; depend on "%s", in the lock file too`, tested.name, tested.version, tested.through)
	}
	if found := noWheel.FindStringSubmatch(said); found != nil {
		return fmt.Errorf("the dependency %s has no wheel that a plugin can use. If its name and version are right and the index "+
			"answered, it has native code or comes only as source; %s", found[1]+found[2], insteadOfNative)
	}
	return nil
}

// fetchBuilder returns the folder of componentize-py, which holds CPython and makes an image of it.
func fetchBuilder(ctx context.Context, p interpreted.Project) (string, error) {
	dir, err := p.Kept("componentize-py-"+builderVersion, func(dir string) error {
		fmt.Fprintf(p.Log, "Fetching %s.\n", runtimePackages[0])
		return installation{dir: dir, requirements: []string{builderRequirement}}.run(ctx, p.Log)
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
