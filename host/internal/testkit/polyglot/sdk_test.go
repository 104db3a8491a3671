package polyglot

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/devkit/scaffold"
	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox"
)

// TestSDKs builds the guests in testdata as a vendor would, in a new project with its copy of the SDK.
func TestSDKs(t *testing.T) {
	needToolchains(t)
	for language, entry := range map[toolchain.Language]string{toolchain.Rust: "src/lib.rs", toolchain.AssemblyScript: "assembly/index.ts"} {
		t.Run(string(language), func(t *testing.T) {
			project, plugins := filepath.Join(t.TempDir(), "guest"), t.TempDir()
			must.OK(t, scaffold.New(project, scaffold.Agent, language))
			for _, name := range []string{"minimal", "reach", "both"} {
				source, err := os.ReadFile(filepath.Join("testdata", name+filepath.Ext(entry)))
				must.OK(t, err)
				must.OK(t, os.WriteFile(filepath.Join(project, entry), source, 0o600))
				build(t, project, filepath.Join(plugins, name+".wasm"))
			}
			t.Run("links only what it uses", func(t *testing.T) { linksTheLeast(t, filepath.Join(plugins, "minimal.wasm")) })
			t.Run("a panic is explained", func(t *testing.T) { onEachEngine(t, plugins, "", explainsAPanic) })
			t.Run("an agent can guard too", func(t *testing.T) {
				onEachEngine(t, plugins, "guards: [{plugin: both, at: [reply]}]", guardsItsOwnReply)
			})
			t.Run("every import works", func(t *testing.T) {
				onEachEngine(t, plugins, "agents: {reach: {grants: {kv: true}}}", reachesTheHost)
			})
		})
	}
}

func linksTheLeast(t *testing.T, path string) {
	wasm, err := os.ReadFile(path)
	must.OK(t, err)
	info, err := sandbox.Inspect(wasm)
	must.OK(t, err)
	names := slices.Clone(info.Exports)
	for _, imported := range info.Imports {
		names = append(names, imported.Name)
	}
	slices.Sort(names)
	// fd_write carries a panic's message.
	if got, want := strings.Join(names, " "), "_initialize baton_describe baton_handle fd_write read write"; got != want {
		t.Errorf("it imports and exports %s, want %s", got, want)
	}
}

func guardsItsOwnReply(t *testing.T, host *hosttest.Host) {
	if got := host.Tell("both", "quiet"); got.Text != "QUIET" {
		t.Errorf("got %+v", got)
	}
}

func explainsAPanic(t *testing.T, host *hosttest.Host) {
	got := host.Tell("minimal", "this")
	if len(got.Defects) != 1 || got.Defects[0].Code != abi.CodeTrap || !strings.Contains(got.Defects[0].Message, "cannot bear this at ") {
		t.Errorf("got %+v", got)
	}
	call := hosttest.Payload[record.Call](t, host.Events(record.KindCall)[0])
	if stack := strings.Join(call.Failure.Stack, "\n"); !strings.Contains(stack, "explode") {
		t.Errorf("the stack does not name the function:\n%s", stack)
	}
	const text = "\"naïve\" \\ 日本語\t🙂"
	if got := host.Tell("minimal", text); got.Text != text {
		t.Errorf("the next turn got %+v", got)
	}
}

func reachesTheHost(t *testing.T, host *hosttest.Host) {
	luck := map[string]bool{}
	for turn := 1; turn <= 2; turn++ {
		began := time.Now().Truncate(time.Second)
		got := host.Tell("reach", "go")
		var seen struct {
			Count, Denied int
			Luck          string
			Now           time.Time
		}
		if err := json.Unmarshal(got.Data, &seen); err != nil || got.Text != "Emitted. Replied." {
			t.Fatalf("got %+v", got)
		}
		if seen.Count != turn || seen.Denied != 4 || luck[seen.Luck] || seen.Now.Before(began) || seen.Now.After(time.Now()) {
			t.Errorf("in turn %d it saw %+v", turn, seen)
		}
		luck[seen.Luck] = true
	}
	if call := hosttest.Payload[record.Call](t, host.Events(record.KindCall)[0]); !strings.HasPrefix(call.Output, "printed\n") {
		t.Errorf("it printed %q", call.Output)
	}
}
