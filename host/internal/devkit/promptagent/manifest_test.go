package promptagent

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

const plain = `name: orders
version: 1.0.0
prompt: |
  Orders arrive in three days.
  Say "merci" \ 谢谢.
scope:
  - topic: delivery
    description: Deliveries
    examples: [where is my parcel, has it shipped, it is late]
transfers:
  - when: Invoices
    to: billing
done: The user knows.
`

const withTools = plain + `tools:
  - name: shop/track
    description: Finds an order.
    parameters: {type: object, properties: {order: {type: string}, at: {type: integer}}}
  - {name: shop/track.all, description: Finds all orders.}
context: [customer]
max_model_calls: 3
`

func compile(t testing.TB, manifest string) []byte {
	t.Helper()
	module, _, err := Compile(FileName, []byte(manifest))
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func load(t testing.TB, manifest string) *registry.Plugin {
	t.Helper()
	return loadModule(t, compile(t, manifest))
}

func loadModule(t testing.TB, module []byte) *registry.Plugin {
	t.Helper()
	// The last engine is wasmtime in a build that has it.
	runtime, err := sandbox.Open(sandbox.Options{Engine: sandbox.Engines()[len(sandbox.Engines())-1]})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { runtime.Close() })
	plugin, err := registry.Load(t.Context(), runtime, "x.wasm", module, registry.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return plugin
}

func TestIsASmallOrdinaryPlugin(t *testing.T) {
	for manifest, imports := range map[string][]string{plain: {abi.ImportModel}, withTools: {abi.ImportModel, abi.ImportTool}} {
		p := load(t, manifest)
		if p.Name != "orders" || p.Mode != registry.ModeDeclared || len(p.Problems)+len(p.Warnings) > 0 || p.Transfers.Otherwise != abi.TargetRouter {
			t.Errorf("%s is %s, with %v %v", p.Name, p.Mode, p.Problems, p.Warnings)
		}
		if !slices.Equal(p.Imports, imports) || len(p.Identity.Needs.Tools) != 2*(len(imports)-1) || !p.Identity.Needs.Model {
			t.Errorf("it imports %v and needs %+v", p.Imports, p.Identity.Needs)
		}
		if toolchain := p.Module.Info().Toolchain; len(p.Wasm) > 8<<10 || !strings.Contains(toolchain, "baton-prompt") {
			t.Errorf("it has %d bytes, from %q", len(p.Wasm), toolchain)
		}
	}
}

func TestSameBytesHoweverSaved(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(withTools)
	want := compile(t, withTools)
	for name, saved := range map[string]string{
		"again":             withTools,
		"byte-order mark":   "\ufeff" + withTools,
		"Windows line ends": strings.ReplaceAll(withTools, "\n", "\r\n"),
		"UTF-16":            utf16,
		"no last line end":  strings.TrimSpace(withTools),
	} {
		if !bytes.Equal(compile(t, saved), want) {
			t.Errorf("%s: the module differs", name)
		}
	}
}

// A reviewer rebuilds a plugin, perhaps with a later Baton, and compares digests.
func TestSameBytesInEveryRelease(t *testing.T) {
	for manifest, want := range map[string]string{
		plain: "sha256:127d5dc2aa68286365e525559b55b883dcde4a87a3f3853a7150ba3d377c6f18",
		strings.Replace(withTools, "context: [customer]\n", "", 1): "sha256:b88c8985286437d53ee1e6227dad21dd73cfe6b89b8083497930c65458702e53",
		withTools: "sha256:5f0c1118ebd3c3fef2654ac088ad52edae49284e0ff0690d2457a15c5ca0ff35",
	} {
		if got := registry.Digest(compile(t, manifest)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := registry.Digest(compileGuard(t, onTopic)); got != "sha256:3cd9ffdf809c5079a128c752a4b6ff6642a5964848d6daa4adde42362fc9e2d3" {
		t.Errorf("got %s for a guard", got)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"done: The user knows.\n", "", "agent.yaml:1: done: is missing"},
		{"name: orders\n", "", "agent.yaml:1: name: is missing"},
		{"    to: billing\n", "", "agent.yaml:11: transfers[0].to: is missing"},
		{"    description: Deliveries\n", "", "agent.yaml:7: scope[0].description: is missing"},
		{", it is late]", "]", "agent.yaml:6: scope:"},
		{"prompt: |\n  Orders arrive in three days.\n  Say \"merci\" \\ 谢谢.\n", "", "agent.yaml:1: prompt: is missing"},
		{"three days.", strings.Repeat("long ", 60_000), "agent.yaml:3: prompt: has 293 KiB"},
		{"transfers:", "tranfers:", `agent.yaml:10: unknown key "tranfers"; did you mean "transfers"?`},
		{"examples:", "exampels:", `agent.yaml:9: scope[0]: unknown key "exampels"; did you mean "examples"?`},
		{"to: billing", "to: orders", "agent.yaml:12: transfers[0].to: is the agent itself"},
		{"name: orders", "name: Orders", "agent.yaml:1: name:"},
		{"name: shop/track\n", "name: track\n", "agent.yaml:15: tools[0]: cannot be"},
		{"shop/track.all", "shop/track", "agent.yaml:18: tools[1].name: would reach the model as shop_track"},
		{"shop/track.all", "transfer/to_x", "agent.yaml:18: tools[1].name: would reach the model as transfer_to_x"},
		{"Finds an order.", "' '", "agent.yaml:16: tools[0].description: is blank"},
		{"type: integer", "type: integre", "agent.yaml:17: tools[0].parameters:"},
		{"[customer]", "[a b]", "agent.yaml:19: context[0]:"},
		{"calls: 3", "calls: 0", "agent.yaml:20: max_model_calls:"},
		{withTools, "", "agent.yaml:1: scope: is missing"},
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			manifest := "\ufeff" + strings.ReplaceAll(strings.Replace(withTools, c.old, c.new, 1), "\n", lineEnd)
			if module, _, err := Compile(FileName, []byte(manifest)); module != nil || err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
		}
	}
}

func TestWarnsWithTheLine(t *testing.T) {
	_, warnings, err := Compile(FileName, []byte(strings.Replace(plain, "1.0.0", "first", 1)))
	if err != nil || len(warnings) != 1 || !strings.HasPrefix(warnings[0], "agent.yaml:2: version: is not a semantic version") {
		t.Errorf("got %q, %v", warnings, err)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(plain, false)
	f.Add(withTools, false)
	f.Add(onTopic, true)
	f.Fuzz(func(t *testing.T, manifest string, isGuard bool) {
		compile := Compile
		if isGuard {
			compile = CompileGuard
		}
		module, _, err := compile(FileName, []byte(manifest))
		if err == nil {
			_, err = sandbox.Inspect(module)
		} else if strings.HasPrefix(err.Error(), FileName) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
