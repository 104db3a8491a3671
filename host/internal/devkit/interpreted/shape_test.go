package interpreted

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry/buildinfo"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/link"
	"github.com/baton/baton/sandbox/wat"
)

// standIn is a language whose interpreter can call any capability, and whose plugin only describes itself.
func standIn(exports, identity string) Language {
	const glue = `
		(import "baton_v1" "write" (func $write (param i32 i32))) (import "link" "payload" (global $payload i32))
		(func (export "_initialize"))
		(func $enter (param $export i32) (param $size i32)
			(if (i32.gt_u (local.get $size) (i32.const 100)) (then (drop (call $capability (local.get $size) (i32.const 0) (i32.const 0)))))
			(call $write (i32.add (global.get $payload) (select (i32.const 0) (i32.const 200) (local.get $size))) (i32.const 200)))`
	main := wat.MustAssemble(`(memory 1) (data (i32.const 0) "runtime") (global (export "__stack_pointer") (mut i32) (i32.const 65536))`)
	return func(context.Context, Project) (*Parts, error) {
		info := buildinfo.Info{Language: "python", Runtime: []buildinfo.Package{{Name: "StandIn", Version: "1.0"}}, Notices: map[string][]byte{}}
		return &Parts{Program: link.Program{Main: main, Payload: fmt.Appendf(nil, "%-200s%-200s", exports, identity)}, Glue: glue, Info: info}, nil
	}
}

func TestAModuleHasOnlyWhatThePluginDeclares(t *testing.T) {
	runtime := must.Get(sandbox.Open(sandbox.Options{}))
	defer runtime.Close()
	const everything = `{"needs":{"model":true,"kv":true,"http":["https://a.example/"],"tools":["a/b"],"delegate":["c"],"attachments":["*/*"]}}`
	var previous []byte
	for _, c := range []struct{ exports, identity, want string }{
		{`["describe","handle"]`, `{}`, "log emit match handle describe"},
		{`["guard","describe"]`, everything, "log model http kv tool attachment describe guard"},
		{`["describe","accept","handle","other"]`, everything, "log emit match model http kv tool delegate attachment handle describe accept"},
		{`["describe","handle"]`, `{"needs":{"http":[],"kv":true,"share":["a"]}}`, "log emit match kv handle describe"},
	} {
		module := must.Get(Build(t.Context(), standIn(c.exports, c.identity), Project{}, runtime, previous))
		got := shapeOf(module)
		must.Equal(t, strings.ReplaceAll(strings.Join(append(got.capabilities, got.exports...), " "), "baton_", ""), c.want)
		must.Equal(t, module, must.Get(Build(t.Context(), standIn(c.exports, c.identity), Project{}, runtime, nil)), "without the previous build")
		info := must.Get(sandbox.Inspect(module))
		if built := must.Get(buildinfo.Decode(info.Build)); info.Toolchain != "StandIn 1.0" || built.RuntimeSegments != 1 || len(built.Notices) != 2 {
			t.Errorf("it is from %q, with %+v", info.Toolchain, built)
		}
		previous = module
	}
	_, err := Build(t.Context(), standIn(`["describe"]`, `{"needs":{"kv":"yes"}}`), Project{}, runtime, nil)
	if err == nil || !strings.Contains(err.Error(), "check its name and its needs") {
		t.Errorf("got %v", err)
	}
}

// An SDK in a vendor's project has these numbers in it.
func TestNumbersStay(t *testing.T) {
	must.Equal(t, strings.Join(Capabilities[:9], " "), "log emit match model http kv tool delegate attachment")
	must.Equal(t, Exports[:6], []string{abi.ExportHandle, abi.ExportDescribe, abi.ExportScope, abi.ExportTransfers, abi.ExportAccept, abi.ExportGuard})
}
