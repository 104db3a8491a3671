package polyglot

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/devkit/scaffold"
	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

// needToolchains skips a quick run. In a full one, all Rust builds share their dependencies.
func needToolchains(t *testing.T) {
	if os.Getenv("BATON_TEST_FULL") == "" {
		t.Skip("needs cargo, npm, pip, uv and zig: set BATON_TEST_FULL=1")
	}
	if os.Getenv("CARGO_TARGET_DIR") == "" {
		cache, err := os.UserCacheDir()
		must.OK(t, err)
		t.Setenv("CARGO_TARGET_DIR", filepath.Join(cache, "baton-test", "cargo"))
	}
}

func build(t *testing.T, project, output string) {
	t.Helper()
	if said, err := tryBuild(t, project, output); err != nil {
		t.Fatal(said)
	}
}

// tryBuild returns all that a vendor would read, the error included.
func tryBuild(t *testing.T, project, output string) (string, error) {
	var log bytes.Buffer
	setup := toolchain.Setup{Log: &log, Cache: filepath.Dir(guesttest.CacheDir(t)), Runtime: hosttest.Runtime(t, "wazero")}
	_, err := toolchain.Build(t.Context(), project, output, setup)
	return fmt.Sprint(&log, err), err
}

// newProject starts an agent as `baton new` does, and puts files over it.
func newProject(t *testing.T, language toolchain.Language, files map[string]string) string {
	project := filepath.Join(t.TempDir(), "guest")
	must.OK(t, scaffold.New(project, scaffold.Agent, language))
	writeFiles(t, project, files)
	return project
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	for name, content := range files {
		must.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
}

// readFiles returns the files under dir, by their paths from there.
func readFiles(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	must.OK(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.Contains(name, "__pycache__") {
			files[name] = string(must.Get(os.ReadFile(filepath.Join(dir, name))))
		}
		return err
	}))
	return files
}

// onEachEngine runs a test on a host that has the folder's plugins, and these further settings.
func onEachEngine(t *testing.T, plugins, yaml string, test func(*testing.T, *hosttest.Host)) {
	for _, engine := range sandbox.Engines() {
		t.Run(engine, func(t *testing.T) {
			config := hosttest.Config(t, fmt.Sprintf("plugins: %q\nengine: %s\n%s", plugins, engine, yaml))
			test(t, hosttest.OpenPlugins(t, app.Options{Config: config, Runtime: hosttest.Runtime(t, engine)}))
		})
	}
}
