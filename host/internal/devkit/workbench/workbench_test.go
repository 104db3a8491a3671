package workbench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
)

func TestAPromptsFilesAreSourcesWhereverTheyAre(t *testing.T) {
	dir := t.TempDir()
	must.OK(t, os.Mkdir(filepath.Join(dir, "build"), 0o755))
	must.OK(t, os.WriteFile(filepath.Join(dir, "agent.yaml"), []byte("files: [policy.md, build/fares.md, changes.log]"), 0o644))
	for name, isSource := range map[string]bool{"policy.md": true, "build/fares.md": true, "changes.log": true, "other.log": false} {
		before := fingerprint(dir)
		must.OK(t, os.WriteFile(filepath.Join(dir, name), []byte("Edited."), 0o644))
		if (fingerprint(dir) != before) != isSource {
			t.Errorf("%s: want %t", name, isSource)
		}
	}
}
