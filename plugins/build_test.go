//go:build !prebuilt

package plugins_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins"
)

// emptyCache gives the test a cache of examples of its own, and keeps Go's.
func emptyCache(t *testing.T) string {
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
	home, err := os.MkdirTemp("", "baton-home-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(home) }) // Go's telemetry may still be writing there.
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	dir, _ := os.UserCacheDir()
	return filepath.Join(dir, "baton", "examples")
}

func TestBuildExamples(t *testing.T) {
	cache, dir := emptyCache(t), filepath.Join(t.TempDir(), "new folder")
	t.Chdir(t.TempDir())
	for name, value := range map[string]string{"GOFLAGS": "-mod=vendor -race", "GOWORK": filepath.Join(dir, "go.work"), "GOPROXY": "off", "GOOS": "plan9"} {
		t.Setenv(name, value)
	}
	var compiled atomic.Int32
	build := func() error {
		return plugins.BuildExamples(t.Context(), dir, []string{"legacy-faq"}, func(string) { compiled.Add(1) })
	}
	var builders sync.WaitGroup
	for range 3 {
		builders.Go(func() {
			if err := build(); err != nil {
				t.Error(err)
			}
		})
	}
	builders.Wait()
	files, _ := os.ReadDir(dir)
	if wasm, err := os.ReadFile(filepath.Join(dir, "legacy-faq.wasm")); err != nil || len(files) != 1 || !strings.HasPrefix(string(wasm), "\x00asm") {
		t.Fatalf("the folder holds %v: %v", files, err)
	}

	t.Setenv("PATH", "")
	compiled.Store(0)
	if err := build(); err != nil || compiled.Load() != 0 {
		t.Errorf("with a full cache and no Go: %v, after compiling %d", err, compiled.Load())
	}
	entries, _ := filepath.Glob(filepath.Join(cache, "legacy-faq.*"))
	if len(entries) != 1 || os.Truncate(entries[0], 1000) != nil {
		t.Fatalf("the cache holds %v", entries)
	}
	if err := build(); err == nil || !strings.Contains(err.Error(), "needs Go on PATH") {
		t.Errorf("with a damaged cache and no Go: %v", err)
	}
}

func TestUnknownExample(t *testing.T) {
	err := plugins.BuildExamples(t.Context(), t.TempDir(), []string{"../billing"}, nil)
	if err == nil || !strings.Contains(err.Error(), "choose from account, billing") {
		t.Errorf("got %v", err)
	}
}

func TestEverySourceIsEmbedded(t *testing.T) {
	onDisk, _ := fs.Glob(os.DirFS("../abi"), "*.go")
	onDisk = slices.DeleteFunc(onDisk, func(name string) bool { return name == "source.go" || strings.HasSuffix(name, "_test.go") })
	if embedded, _ := fs.Glob(abi.Source(), "*.go"); !slices.Equal(embedded, onDisk) {
		t.Errorf("abi/source.go embeds %v, but the package has %v", embedded, onDisk)
	}
}

// TestGoSDKInAnotherProject tests the README's agent in a project that has only a copy of the SDK.
func TestGoSDKInAnotherProject(t *testing.T) {
	t.Parallel()
	project := t.TempDir()
	readme, err := os.ReadFile("sdk/go/README.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(strings.ReplaceAll(string(readme), "\r", ""), "```go\n")
	files := map[string]string{"go.mod": "module orders\ngo 1.26.0\nrequire " + plugins.GoModule + " v0.0.0\nreplace " + plugins.GoModule + " => ./sdk\n"}
	files["main.go"], _, _ = strings.Cut(blocks[1], "```")
	files["main_test.go"], _, _ = strings.Cut(blocks[2], "```")
	for name, data := range plugins.GoSDK() {
		files["sdk/"+name] = string(data)
	}
	for name, data := range files {
		path := filepath.Join(project, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(data), 0o600) != nil {
			t.Fatalf("cannot write %s", path)
		}
	}
	cmd := exec.Command("go", "test", "-v", "-vet=off", ".")
	cmd.Dir, cmd.Env = project, append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS=-mod=mod")
	if said, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(said), "--- PASS") {
		t.Errorf("the README's agent: %v\n%s", err, said)
	}
}
