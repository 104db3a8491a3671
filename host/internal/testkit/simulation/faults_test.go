package simulation

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
)

// TestPlantedFaultsAreCaught builds the host with one line changed, and expects the simulation to fail for that reason.
func TestPlantedFaultsAreCaught(t *testing.T) {
	for name, fault := range map[string]struct{ file, sound, faulty, caught string }{
		"kv is shared by organisations":              {"turn/hostcall/kv.go", "Owner: d.Who.Owner, ", "", "leak: "},
		"kv passes with a name to the next vendor":   {"turn/hostcall/kv.go", "d.Agent.Namespace()", "d.Agent.Name", "leak: "},
		"a call is made again after a crash":         {"turn/hostcall/frame.go", "case open.Begun:", "case false:", "twice: "},
		"a delegate needs no approval":               {"turn/hostcall/effects.go", "d.Judging != nil {", "d.Turn.Delegated {\nreturn nil\n} else if d.Judging != nil {", "unapproved: "},
		"a tool's reply is not masked":               {"turn/hostcall/tool.go", "back.ToolReply(reply)", "reply", "unmasked: "},
		"a hang-up makes a tool's call free":         {"turn/budget/meter.go", "if reached {", "if reached && ctx.Err() == nil {", "bill: "},
		"a call that waited forgets what it had had": {"turn/hostcall/frame.go", "d.Earlier[len(d.Earlier)-1].HostCalls++", "", "trail: "},
	} {
		t.Run(name, func(t *testing.T) {
			path := must.Get(filepath.Abs(filepath.Join("../..", fault.file)))
			source := string(must.Get(os.ReadFile(path)))
			must.Equal(t, strings.Count(source, fault.sound), 1, "places for the fault in "+fault.file)
			if os.Getenv("BATON_SIMULATE_FAULTS") == "" {
				t.Skip("builds the host again; set BATON_SIMULATE_FAULTS=1")
			}
			changed, overlay := filepath.Join(t.TempDir(), "faulty.go"), filepath.Join(t.TempDir(), "overlay.json")
			must.OK(t, os.WriteFile(changed, []byte(strings.Replace(source, fault.sound, fault.faulty, 1)), 0o600))
			must.OK(t, os.WriteFile(overlay, must.Get(json.Marshal(object{"Replace": object{path: changed}})), 0o600))
			run := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-v", "-overlay", overlay, "-run", "ThePromises/sqlite", ".")
			run.Env = append(os.Environ(), "BATON_SIMULATE=5m")
			output, _ := run.CombinedOutput()
			must.Contain(t, string(output), ": "+fault.caught)
			t.Logf("caught in seed number %d", strings.Count(string(output), "--- PASS")+1)
		})
	}
}
