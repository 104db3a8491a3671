package cli

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/baton/baton/registry/oci/ocitest"
)

// TestRealRegistry runs testdata/registry against docker-registry at $REGISTRY, open and with a
// password. The condition [auth] holds for the second.
func TestRealRegistry(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB) *ocitest.Registry{"open": ocitest.Start, "auth": ocitest.StartWithAuth} {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			variables := append(sharedCaches(t), "REGISTRY="+server.Host, "DOCKER_CONFIG="+server.DockerConfig)
			testscript.Run(t, testscript.Params{
				Dir:       filepath.Join("testdata", "registry"),
				Setup:     func(env *testscript.Env) error { env.Vars = append(env.Vars, variables...); return nil },
				Condition: func(condition string) (bool, error) { return condition == name, nil },
				Cmds:      map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus, "capture": captureOutput, "constant": writeConstantPlugin},
			})
		})
	}
}
