package interpreted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/sandbox"
)

const batonModule = "baton_v1"

// The SDKs know capabilities and exports by their places in these lists, so only add to the end.
var (
	Capabilities = []string{
		abi.ImportLog, abi.ImportEmit, abi.ImportMatch, abi.ImportModel, abi.ImportHTTP, abi.ImportKV, abi.ImportTool, abi.ImportDelegate,
		abi.ImportAttachment,
	}
	Exports = []string{abi.ExportHandle, abi.ExportDescribe, abi.ExportScope, abi.ExportTransfers, abi.ExportAccept, abi.ExportGuard}
)

// A shape is the capabilities that a module imports, and its exports, each in the order of its list.
type shape struct{ capabilities, exports []string }

func (s shape) equal(t shape) bool {
	return slices.Equal(s.capabilities, t.capabilities) && slices.Equal(s.exports, t.exports)
}

func those(list []string, keep func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(list), func(name string) bool { return !keep(name) })
}

// shapeFor gives a plugin what needs no grant, and what it asks to be granted.
func shapeFor(exports []string, needs abi.Needs) shape {
	agent := slices.Contains(exports, abi.ExportHandle)
	may := map[string]bool{
		abi.ImportLog: true, abi.ImportEmit: agent, abi.ImportMatch: agent,
		abi.ImportModel: needs.Model, abi.ImportHTTP: len(needs.HTTP) > 0, abi.ImportKV: needs.KV,
		abi.ImportTool: len(needs.Tools) > 0, abi.ImportDelegate: agent && len(needs.Delegate) > 0,
		abi.ImportAttachment: len(needs.Attachments) > 0,
	}
	return shape{
		capabilities: those(Capabilities, func(name string) bool { return may[name] }),
		exports:      those(Exports, func(name string) bool { return slices.Contains(exports, name) }),
	}
}

// shapeOf returns the shape of a module, or that of a new project's if it has none.
func shapeOf(module []byte) shape {
	info, _ := sandbox.Inspect(module)
	if !slices.Contains(info.Exports, abi.ExportDescribe) {
		return shapeFor([]string{abi.ExportHandle, abi.ExportDescribe, abi.ExportScope, abi.ExportTransfers}, abi.Needs{Model: true})
	}
	return shape{
		capabilities: those(Capabilities, func(name string) bool {
			return slices.Contains(info.Imports, sandbox.Import{Module: batonModule, Name: name})
		}),
		exports: those(Exports, func(name string) bool { return slices.Contains(info.Exports, name) }),
	}
}

// glue surrounds a language's glue with the imports and the exports. The interpreter can reach no other, even by eval.
func (s shape) glue(language string) string {
	var imports, dispatch, exports strings.Builder
	for _, name := range s.capabilities {
		fmt.Fprintf(&imports, "(import %q %q (func $host_%[2]s (param i32 i32) (result i32)))\n", batonModule, name)
		fmt.Fprintf(&dispatch, "(if (i32.eq (local.get 0) (i32.const %d)) (then (return (call $host_%s (local.get 1) (local.get 2)))))\n",
			slices.Index(Capabilities, name), name)
	}
	for _, name := range s.exports {
		fmt.Fprintf(&exports, "(func (export %q) (param i32) (call $enter (i32.const %d) (local.get 0)))\n", name, slices.Index(Exports, name))
	}
	return fmt.Sprintf("%s%s\n(func $capability (param i32 i32 i32) (result i32)\n%s(i32.const -1))\n%s", &imports, language, &dispatch, &exports)
}

// probeLimits leave it to the operator's own to refuse a large plugin.
var probeLimits = sandbox.Limits{Memory: 1 << 30}

// load warns of a plugin that a host with the default limits would refuse.
func load(ctx context.Context, runtime *sandbox.Runtime, binary []byte, log io.Writer) (*sandbox.Module, error) {
	module, err := runtime.Load(ctx, binary, sandbox.Limits{})
	if failure, ok := errors.AsType[*sandbox.Failure](err); err == nil || ok && failure.Kind != sandbox.KindOutOfMemory {
		return module, err
	}
	if module, err = runtime.Load(ctx, binary, probeLimits); err == nil {
		fmt.Fprintf(log, "warning: the plugin needs more than the default of %d MiB to start; keep less data in it, "+
			"or have its operator raise limits.memory\n", sandbox.DefaultMemory>>20)
	}
	return module, err
}

// ask runs the plugin's initialisation in the sandbox, and asks it for its exports and its needs.
func ask(ctx context.Context, runtime *sandbox.Runtime, binary []byte, log io.Writer) (shape, error) {
	module, err := load(ctx, runtime, binary, log)
	if failed, ok := errors.AsType[*sandbox.InitError](err); ok && strings.Contains(failed.Stderr, "panic: ") {
		Print(log, failed.Stderr)
		return shape{}, errors.New("the plugin fails as it starts; mend what it reported above")
	} else if failure, ok := errors.AsType[*sandbox.Failure](err); ok && failure.Kind == sandbox.KindOutOfFuel {
		return shape{}, errors.New("the code at the top of the plugin's files does not finish within its 2 s of fuel; " +
			"look there for an endless loop, or move long work into a data file or a call")
	} else if err != nil {
		return shape{}, err
	}
	defer module.Close()
	describe := func(input string, answer any) error {
		result, err := module.Call(ctx, sandbox.Call{Export: abi.ExportDescribe, Input: []byte(input)})
		if err == nil {
			err = json.Unmarshal(result.Answer, answer)
		}
		if err != nil {
			return fmt.Errorf("the plugin cannot describe itself; check its name and its needs: %w", err)
		}
		return nil
	}
	var exports []string
	var identity struct{ Needs abi.Needs }
	if err := describe("exports", &exports); err != nil {
		return shape{}, err
	}
	for n, name := range exports {
		exports[n] = "baton_" + name
	}
	err = describe("", &identity)
	return shapeFor(exports, identity.Needs), err
}
