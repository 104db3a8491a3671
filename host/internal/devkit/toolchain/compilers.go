package toolchain

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/baton/baton/host/internal/devkit/interpreted"
	"github.com/baton/baton/host/internal/devkit/tool"
	"github.com/baton/baton/host/internal/text/textfile"
	"github.com/baton/baton/registry"
)

const rustTarget = "wasm32-unknown-unknown"

// job is one build.
type job struct {
	Setup
	dir string
	// scratch is a file for a compiler that must be told where to write, and output where the result will go.
	scratch, output string
}

func (j job) has(path ...string) bool {
	_, err := os.Stat(filepath.Join(j.dir, filepath.Join(path...)))
	return err == nil
}

func (j job) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	return tool.Command(ctx, j.dir, j.Log, name, args...)
}

func compileGo(ctx context.Context, j job) ([]byte, error) {
	command := j.command(ctx, "go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", j.scratch, ".")
	command.Env = append(command.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	// A workspace in some folder above would refuse a new project, which it does not list.
	if j.has(SDKFolder, "go.mod") && !j.has("go.work") && os.Getenv("GOWORK") == "" {
		command.Env = append(command.Env, "GOWORK=off")
	}
	if err := tool.Run(ctx, command); err != nil {
		return nil, err
	}
	return os.ReadFile(j.scratch)
}

func compileRust(ctx context.Context, j job) ([]byte, error) {
	var messages, said bytes.Buffer
	// Only cargo knows its target folder, so its messages are read for the module's path.
	command := j.command(ctx, "cargo", "build", "--release", "--target", rustTarget, "--message-format=json-render-diagnostics")
	command.Stdout, command.Stderr = &messages, io.MultiWriter(j.Log, &said)
	if err := tool.Run(ctx, command); err != nil {
		if strings.Contains(said.String(), "target may not be installed") {
			return nil, fmt.Errorf("the Rust toolchain lacks its WebAssembly target; run `rustup target add %s`", rustTarget)
		}
		return nil, err
	}
	module := ""
	for line := range bytes.Lines(messages.Bytes()) {
		var artifact struct{ Filenames []string }
		_ = json.Unmarshal(line, &artifact) // Other lines name no files.
		for _, name := range artifact.Filenames {
			if strings.HasSuffix(name, ".wasm") {
				module = name
			}
		}
	}
	if module == "" {
		return nil, errors.New(`cargo made no .wasm file; put crate-type = ["cdylib"] under [lib] in Cargo.toml`)
	}
	return os.ReadFile(module)
}

func compileAssemblyScript(ctx context.Context, j job) ([]byte, error) {
	if !j.has("node_modules", "assemblyscript") {
		fmt.Fprintln(j.Log, "Installing the AssemblyScript compiler with npm.")
		if err := tool.Run(ctx, j.command(ctx, "npm", "install", "--include=dev", "--no-audit", "--no-fund")); err != nil {
			return nil, err
		}
	}
	command := j.command(ctx, "npx", "asc", "--target", "release", "--outFile", j.scratch)
	// Without the compiler npx would fetch the unrelated package that is named asc.
	command.Env = append(command.Environ(), "npm_config_yes=false")
	if err := tool.Run(ctx, command); err != nil {
		return nil, err
	}
	return os.ReadFile(j.scratch)
}

func fromManifest(name string, compile func(file string, manifest []byte) ([]byte, []string, error)) func(context.Context, job) ([]byte, error) {
	return func(_ context.Context, j job) ([]byte, error) {
		path := filepath.Join(j.dir, name)
		manifest, err := textfile.ReadFile(path)
		if err != nil {
			return nil, err
		}
		module, warnings, err := compile(path, manifest)
		for _, warning := range warnings {
			fmt.Fprintln(j.Log, "warning: "+warning)
		}
		return module, err
	}
}

func withInterpreter(prepare interpreted.Language) func(context.Context, job) ([]byte, error) {
	return func(ctx context.Context, j job) ([]byte, error) {
		dir, err := filepath.Abs(j.dir)
		if err == nil {
			dir, err = filepath.EvalSymlinks(dir)
		}
		if err != nil {
			return nil, err
		}
		project := interpreted.Project{Dir: dir, SDK: SDKFolder, Cache: filepath.Join(j.Cache, "runtimes"), Log: j.Log}
		previous, _ := registry.ReadFile(j.output) // It only saves time.
		return interpreted.Build(ctx, prepare, project, j.Runtime, previous)
	}
}
