//go:build unix

package tricks

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/plugins"
)

const withoutLayouts = `package wire

import "encoding/json"

func Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }

func Marshal(v any) ([]byte, error) {
	if text, ok := v.(string); ok {
		return appendString(make([]byte, 0, len(text)+8), text), nil
	}
	return json.Marshal(v)
}
`

// BenchmarkGoSDK builds the agents again without the SDK's layouts and openSpans, so that the SDK
// needs no switch.
func BenchmarkGoSDK(b *testing.B) {
	const warm = "plugins/sdk/go/warm.go"
	before, after, found := strings.Cut(string(plugins.GoSDK()[warm]), "\topenSpans()\n")
	if !found {
		b.Fatal(warm + " does not call openSpans")
	}
	spans := map[string]string{warm: before + after}
	layouts := map[string]string{"plugins/sdk/go/internal/wire/layout.go": withoutLayouts}
	both := maps.Clone(spans)
	maps.Copy(both, layouts)
	for _, off := range []struct {
		name  string
		files map[string]string
	}{{"both", both}, {"layouts", layouts}, {"openSpans", spans}} {
		b.Run(off.name, func(b *testing.B) { compare(b, open(b, build(b, nil)), open(b, build(b, off.files))) })
	}
}

// build returns a folder of the agents, compiled with other contents in some files of the checkout.
func build(b *testing.B, files map[string]string) string {
	checkout, work, dir := must.Get(filepath.Abs("../../../..")), b.TempDir(), b.TempDir()
	replace := map[string]string{}
	for path, source := range files {
		other := filepath.Join(work, filepath.Base(path))
		must.OK(b, os.WriteFile(other, []byte(source), 0o600))
		replace[filepath.Join(checkout, path)] = other
	}
	overlay := filepath.Join(work, "overlay.json")
	must.OK(b, os.WriteFile(overlay, must.Get(json.Marshal(map[string]any{"Replace": replace})), 0o600))
	for _, agent := range agents {
		cmd := exec.CommandContext(b.Context(), "go", "build", "-overlay", overlay, "-buildmode=c-shared", "-trimpath", "-buildvcs=false",
			"-o", filepath.Join(dir, agent+".wasm"), "./plugins/examples/"+agent)
		cmd.Dir, cmd.Env = checkout, append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
		if said, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, said)
		}
	}
	return dir
}
