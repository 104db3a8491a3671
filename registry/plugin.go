// Package registry handles plugins as files. [Load] and [LoadFile] turn modules into agents by
// reading their self-declarations; [Examine] and [Diff] describe them to a reviewer. The signing
// and oci packages below it sign and distribute them. Nothing here uses a database.
//
// This package is internal to Baton and makes no promise of compatibility.
package registry

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/sandbox"
)

// The values of [Plugin.Mode].
const (
	// ModeDeclared is an agent whose scope and transfer table are both valid: it keeps a conversation.
	ModeDeclared = "declared"
	// ModeRouted is any other agent: the router decides each of its turns.
	ModeRouted = "routed"
	// ModeGuard is a plugin that exports baton_guard and no baton_handle, so it takes no turns.
	ModeGuard = "guard"
)

// Plugin is a loaded module with its declarations. Treat it as immutable; it is then safe for
// concurrent use. Whoever loaded it closes Module, unless the runtime is closed first.
//
// The text in its declarations is the vendor's own, and must be escaped wherever it is shown.
type Plugin struct {
	// Name is always valid: the declared name, or else one made from the file's.
	Name    string
	Version string
	// Digest is "sha256:" and the hex digest of Wasm.
	Digest string
	Path   string
	Mode   string
	// Guards says that it exports baton_guard, whether or not it takes turns too.
	Guards bool

	// Identity, Scope and Transfers hold whatever was valid in each declaration.
	Identity  abi.Identity
	Scope     abi.Scope
	Transfers abi.Transfers
	// Accepts and ConfigSchema are nil where none was declared.
	Accepts, ConfigSchema *validate.Schema

	// Problems names each fault; one in a whole declaration has the export's name as its field.
	// A fault in the identity costs only the field at fault, so a declared agent may have problems.
	Problems, Warnings []validate.Finding
	// Startup is the module's [StartupWarning], which is among the Warnings too.
	Startup string

	// Imports lists the capabilities that the module imports, sorted, without read and write.
	Imports []string
	Module  *sandbox.Module
	Wasm    []byte
	// BuildSection is the module's [sandbox.BuildSection], unread, or nil.
	BuildSection []byte
	// Remote is nil unless the agent runs elsewhere.
	Remote *Remote
}

// Options adjust loading. The zero value uses the sandbox's default limits.
type Options struct {
	// Limits gives an agent's limits. A module must run before its name is known, so it is loaded
	// under its file's name, and again if the declared name has other limits.
	Limits func(name string) sandbox.Limits
	// Progress is called before each module is compiled.
	Progress func(path string)
	// Logger takes what a plugin logs while it declares itself. Nil discards it.
	Logger *slog.Logger
}

func (o Options) limits(name string) sandbox.Limits {
	if o.Limits == nil {
		return sandbox.Limits{}
	}
	return o.Limits(name)
}

// Digest returns the digest by which a module is pinned and signed.
func Digest(wasm []byte) string {
	sum := sha256.Sum256(wasm)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Load compiles a module and reads its declarations. file is its path, which names it if it does
// not name itself. The plugin keeps wasm, which must not change afterwards.
//
// An error means that the module is refused, or that ctx or rt has ended; it does not repeat file.
// A declaration that is missing, invalid, or that traps or never ends is not an error: the plugin
// loads with Problems.
func Load(ctx context.Context, rt *sandbox.Runtime, file string, wasm []byte, options Options) (*Plugin, error) {
	if options.Progress != nil {
		options.Progress(file)
	}
	fallback := nameFromFile(file)
	limits := options.limits(fallback)
	module, err := rt.Load(ctx, wasm, limits)
	if err != nil {
		return nil, err
	}
	p := &Plugin{Name: fallback, Digest: Digest(wasm), Path: file, Mode: ModeRouted, Module: module, Wasm: wasm}
	if err := p.complete(ctx, rt, limits, options); err != nil {
		p.Module.Close()
		return nil, err
	}
	return p, nil
}

func (p *Plugin) complete(ctx context.Context, rt *sandbox.Runtime, limits sandbox.Limits, options Options) error {
	if !p.Module.Has(abi.ExportHandle) && !p.Module.Has(abi.ExportGuard) {
		return errors.New("the module does not export " + abi.ExportHandle + " or " + abi.ExportGuard + ", so it is not a Baton plugin; build it with one of the SDKs")
	}
	if err := p.readIdentity(ctx, options.Logger); err != nil {
		return err
	}
	if own := options.limits(p.Name); own != limits {
		module, err := rt.Load(ctx, p.Wasm, own)
		if err != nil {
			return fmt.Errorf("under the limits of %s: %w", p.Name, err)
		}
		p.Module.Close()
		p.Module = module
	}
	if p.readLinkage(); !p.Module.Has(abi.ExportHandle) {
		p.Mode = ModeGuard
		return nil
	}
	return p.readContract(ctx, options.Logger)
}

var knownExports = []string{abi.ExportHandle, abi.ExportDescribe, abi.ExportScope, abi.ExportTransfers, abi.ExportAccept, abi.ExportGuard}

func (p *Plugin) readLinkage() {
	info := p.Module.Info()
	p.Imports, p.Guards, p.BuildSection = []string{}, p.Module.Has(abi.ExportGuard), info.Build
	for _, i := range info.Imports {
		if i.Module == abi.Module && i.Name != "read" && i.Name != "write" {
			p.Imports = append(p.Imports, i.Name)
		}
	}
	slices.Sort(p.Imports)
	p.Imports = slices.Compact(p.Imports)
	if p.Startup = StartupWarning(info); p.Startup != "" {
		p.Warnings = append(p.Warnings, validate.Finding{Field: "exports", Message: p.Startup})
	}
	for _, name := range info.Exports {
		if strings.HasPrefix(name, "baton_") && !slices.Contains(knownExports, name) && len(p.Warnings) < validate.MaxProblems {
			p.Warnings = append(p.Warnings, validate.Finding{Field: "exports", Message: fmt.Sprintf(
				"has %s, which is never called: names that start with baton_ are reserved, so check its spelling or rename it", excerpt(name))})
		}
	}
}

// StartupWarning says, of a module's exports, that its constructors may not run. It is empty if they do.
// Running them unasked would change what a released plugin does, and what it replays.
func StartupWarning(info sandbox.Info) string {
	switch {
	case info.IsCommand():
		return "has _start and no _initialize, so the module is a WASI command, whose constructors and main may never run; " +
			"build it as a reactor, with -mexec-model=reactor in C or as a cdylib in Rust"
	case slices.Contains(info.Exports, "__wasm_call_ctors") && !slices.Contains(info.Exports, "_initialize"):
		return "has __wasm_call_ctors, which the host never calls; call it from an export named _initialize"
	}
	return ""
}

// nameFromFile makes a valid name from any path: "My Agent_v2.wasm" gives "my-agent-v2".
func nameFromFile(file string) string {
	base := strings.TrimSuffix(strings.ToLower(filepath.Base(file)), ".wasm")
	if validate.Name(base) == nil {
		return base
	}
	fit := func(name string) string { return strings.TrimRight(name[:min(len(name), 40)], "-") }
	name := strings.Join(strings.FieldsFunc(base, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), "-")
	if validate.Name(fit(name)) != nil {
		name = "plugin-" + name
	}
	return fit(name)
}

// excerpt makes a guest's text short and safe to show in a message.
func excerpt(text string) string { return strconv.Quote(validate.Shorten(text, 120)) }
