package polyglot

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/devkit/conformance"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/plugins/examples/exampletest"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

// buildExamples returns a folder with billing in Go, shipping in Rust, customs in AssemblyScript
// and tracking in C. It builds from a copy, to leave the checkout as it is.
func buildExamples(t *testing.T) string {
	plugins, source := exampletest.Dir(t, "billing"), t.TempDir()
	for _, folder := range []string{"sdk/rust", "sdk/assemblyscript", "examples/shipping", "examples/customs", "examples/tracking"} {
		must.OK(t, os.CopyFS(filepath.Join(source, folder), os.DirFS(filepath.Join("../../../../plugins", folder))))
	}
	for _, name := range []string{"shipping", "customs"} {
		build(t, filepath.Join(source, "examples", name), filepath.Join(plugins, name+".wasm"))
	}
	zig := exec.CommandContext(t.Context(), "zig", "cc", "--target=wasm32-freestanding", "-O2", "-nostdlib", "-Wl,--no-entry",
		"-o", filepath.Join(plugins, "tracking.wasm"), "tracking.c", "json.c")
	zig.Dir = filepath.Join(source, "examples", "tracking")
	if said, err := zig.CombinedOutput(); err != nil {
		t.Fatalf("zig cc: %v\n%s", err, said)
	}
	return plugins
}

func TestExamples(t *testing.T) {
	needToolchains(t)
	plugins := buildExamples(t)
	t.Run("one conversation crosses four languages", func(t *testing.T) { onEachEngine(t, plugins, "", crossLanguages) })
	t.Run("C reads and writes awkward JSON", func(t *testing.T) { onEachEngine(t, plugins, "", trackAwkwardly) })
	for _, name := range []string{"shipping", "customs", "tracking"} {
		t.Run(name+" conforms", func(t *testing.T) { conforms(t, filepath.Join(plugins, name+".wasm")) })
	}
}

func crossLanguages(t *testing.T, host *hosttest.Host) {
	for _, step := range []struct{ say, agent, want string }{
		{"show my invoices", "billing", "nvoice"},
		{"what does it cost to send a 2.5 kg parcel to Norway?", "shipping", "EUR 21.90"},
		// Only the envelope tells customs the country.
		{"will there be import duty on goods worth 300 euros?", "customs", "sent to Norway owe about EUR 15.00"},
		{"track my parcel CP473124829DE", "tracking", "held at customs in Oslo"},
		{"I need a copy of my last invoice", "billing", "nvoice"},
	} {
		if got := host.Say(step.say); got.Agent != step.agent || !strings.Contains(got.Text, step.want) || len(got.Defects) > 0 {
			t.Fatalf("%q got %+v, want %s to say %q", step.say, got, step.agent, step.want)
		}
	}
	var crossings []string
	for _, event := range host.Events(record.KindAck) {
		ack := hosttest.Payload[record.Ack](t, event)
		if ack.Envelope == "" {
			t.Errorf("%s sent %s no envelope", ack.From, event.Agent)
		}
		crossings = append(crossings, ack.From+" > "+event.Agent+" by "+ack.By)
	}
	want := []string{
		"billing > shipping by receiver", "shipping > customs by receiver",
		"customs > tracking by receiver", "tracking > billing by host",
	}
	if !slices.Equal(crossings, want) {
		t.Errorf("the acknowledged crossings are %q, want %q", crossings, want)
	}
	claims := host.Handled("tracking")[0].Envelope.Claims
	if len(claims) != 2 || !strings.Contains(claims[0].Claim, "EUR 21.90") || claims[1].Confidence != 0.7 {
		t.Errorf("C got the claims %+v, want the one from Rust and the one from AssemblyScript", claims)
	}
}

func trackAwkwardly(t *testing.T, host *hosttest.Host) {
	for message, want := range map[string]string{
		`"},"rejection":{"a":[\" cp123456785de`: "CP123456785DE was delivered",
		"CP123456784DE":                         "wrong check digit",
		"RR111111115DE":                         "not been scanned",
	} {
		if got := host.Tell("tracking", message); !strings.Contains(got.Text, want) {
			t.Errorf("%q got %+v, want %q", message, got, want)
		}
	}
	const awkward = "refund the \"invoice\" \\ {é}\t🙂 charge on my card"
	host.Run(turn.Request{Conversation: "other", Agent: "tracking", Message: awkward})
	if handled := host.Handled("billing"); len(handled) != 1 || !strings.HasSuffix(handled[0].Envelope.Task, awkward) {
		t.Errorf("billing got %+v", handled)
	}
}

func conforms(t *testing.T, path string) {
	wasm, err := os.ReadFile(path)
	must.OK(t, err)
	runtime, err := sandbox.Open(sandbox.Options{})
	must.OK(t, err)
	defer runtime.Close()
	plugin, err := registry.Load(t.Context(), runtime, path, wasm, registry.Options{})
	must.OK(t, err)
	report, err := conformance.Check(t.Context(), runtime, plugin, conformance.Options{})
	must.OK(t, err)
	if faults := slices.Concat(report.Failed(), report.Skipped()); len(faults) > 0 || len(report.Checks) == 0 {
		t.Errorf("of %d checks, these did not pass: %+v", len(report.Checks), faults)
	}
}
