// Package interpreted makes a plugin of a project and an interpreter for its language. A [Language]
// prepares the parts, and [Build] links them so that the module imports only what the plugin may use.
package interpreted

import (
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/registry/buildinfo"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/link"
	"github.com/baton/baton/sandbox/wat"
)

// A Project is a vendor's folder, and what its build may use.
type Project struct {
	// Dir is absolute and passes through no link, as the bundler names files. SDK is the folder in it that has the SDK.
	Dir, SDK string
	// Cache is where runtimes are kept, for all of the user's projects.
	Cache string
	Log   io.Writer
}

// A Language fetches what a project needs, and returns the parts of its plugin.
type Language func(context.Context, Project) (*Parts, error)

// Parts are all of a plugin but its imports from the host and its exports.
type Parts struct {
	// Program has only Main, Libraries and Payload.
	Program link.Program
	// Glue is the fields of a module in the text format. It exports _initialize, and defines
	// (func $enter (param $export i32) (param $size i32)), where $export counts in [Exports]. It may call
	// (func $capability (param $number i32) (param $request i32) (param $size i32) (result i32)), where
	// $number counts in [Capabilities]. That returns the size of the reply, or -1 if it is not imported.
	Glue string
	Info buildinfo.Info
}

// Print writes a text that the project or a dependency had a hand in, so that a terminal takes it for text.
func Print(log io.Writer, text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(log, terminal.Line(strings.TrimRight(line, "\n")))
	}
}

//go:embed notices
var notices embed.FS

// Build returns the project's plugin. previous is its last build, if there is one.
func Build(ctx context.Context, prepare Language, project Project, runtime *sandbox.Runtime, previous []byte) ([]byte, error) {
	parts, err := prepare(ctx, project)
	if err != nil {
		return nil, err
	}
	// Only the plugin's own code can say what it needs. The module that is asked is the likeliest one, which is
	// then already linked and compiled.
	guess := shapeOf(previous)
	module, err := parts.link(guess)
	if err != nil {
		return nil, err
	}
	wanted, err := ask(ctx, runtime, module, project.Log)
	if err != nil {
		return nil, err
	}
	if !wanted.equal(guess) {
		if module, err = parts.link(wanted); err != nil {
			return nil, err
		}
	}
	return parts.label(module)
}

func (p *Parts) link(s shape) ([]byte, error) {
	glue, err := wat.Assemble(s.glue(p.Glue))
	if err != nil {
		return nil, fmt.Errorf("assemble the glue: %w", err)
	}
	program := p.Program
	program.Glue, program.Exports = glue, append([]string{"_initialize"}, s.exports...)
	program.Host, program.StackPointer = []string{batonModule, "wasi_snapshot_preview1"}, "__stack_pointer"
	module, err := link.Link(program)
	if err != nil {
		return nil, fmt.Errorf("link %s: %w", p.Info.Runtime[0], err)
	}
	return module, nil
}

// label adds what reviewers read.
func (p *Parts) label(module []byte) ([]byte, error) {
	linked, err := sandbox.Inspect(module)
	if err != nil {
		return nil, err
	}
	p.Info.RuntimeSegments = len(linked.Data) - 1 // The payload is last.
	for _, name := range []string{p.Info.Language + ".txt", "Apache-2.0.txt"} {
		if p.Info.Notices["runtime/"+name], err = fs.ReadFile(notices, "notices/"+name); err != nil {
			return nil, err
		}
	}
	section, err := p.Info.Encode()
	if err != nil {
		return nil, err
	}
	module = link.AppendSection(module, "producers", producers(p.Info.Runtime[0]))
	if module = link.AppendSection(module, sandbox.BuildSection, section); len(module) > sandbox.MaxModuleSize {
		return nil, fmt.Errorf("the plugin would be %d MiB, and the limit is %d; leave out a dependency or some data",
			len(module)>>20, sandbox.MaxModuleSize>>20)
	}
	return module, nil
}

// producers is the section from which a module's toolchain is read. Its texts are short enough for a length of one byte.
func producers(interpreter buildinfo.Package) []byte {
	return fmt.Appendf(nil, "\x01\x0cprocessed-by\x01%c%s%c%s", len(interpreter.Name), interpreter.Name, len(interpreter.Version), interpreter.Version)
}
