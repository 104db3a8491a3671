package polyglot

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox"
)

// needToolchains skips a quick run. In a full one, all Rust builds share their dependencies.
func needToolchains(t *testing.T) {
	if os.Getenv("BATON_TEST_FULL") == "" {
		t.Skip("needs cargo, npm and zig: set BATON_TEST_FULL=1")
	}
	if os.Getenv("CARGO_TARGET_DIR") == "" {
		cache, err := os.UserCacheDir()
		must.OK(t, err)
		t.Setenv("CARGO_TARGET_DIR", filepath.Join(cache, "baton-test", "cargo"))
	}
}

func build(t *testing.T, project, output string) {
	t.Helper()
	var log bytes.Buffer
	if _, err := toolchain.Build(t.Context(), project, output, toolchain.Setup{Log: &log}); err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
}

// onEachEngine runs a test on a host that has the folder's plugins, and these further settings.
func onEachEngine(t *testing.T, plugins, yaml string, test func(*testing.T, *hosttest.Host)) {
	for _, engine := range sandbox.Engines() {
		t.Run(engine, func(t *testing.T) {
			config := hosttest.Config(t, fmt.Sprintf("plugins: %q\nengine: %s\n%s", plugins, engine, yaml))
			test(t, hosttest.OpenPlugins(t, app.Options{Config: config}))
		})
	}
}
