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
	"time"

	"github.com/baton/baton/host/internal/text/textfile"
)

const rustTarget = "wasm32-unknown-unknown"

var installHints = map[string]string{
	"go":    "install Go 1.26 or later from https://go.dev/dl",
	"cargo": "install Rust from https://rustup.rs, then run `rustup target add " + rustTarget + "`",
	"npm":   "install Node.js 20 or later, which comes with npm, from https://nodejs.org",
	"npx":   "install Node.js 20 or later, which comes with npx, from https://nodejs.org",
}

// job is one build. output is a scratch file, for a compiler that must be told where to write.
type job struct {
	dir, output string
	log         io.Writer
}

func (j job) has(path ...string) bool {
	_, err := os.Stat(filepath.Join(j.dir, filepath.Join(path...)))
	return err == nil
}

func (j job) command(ctx context.Context, tool string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, tool, args...)
	command.Dir, command.Stdout, command.Stderr = j.dir, j.log, j.log
	// A compiler's children may hold its pipes open after it has been stopped.
	command.WaitDelay = 2 * time.Second
	return command
}

func run(ctx context.Context, command *exec.Cmd) error {
	tool := command.Args[0]
	switch err := command.Run(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("this project needs %s, which is not on PATH; %s", tool, installHints[tool])
	case err != nil:
		return fmt.Errorf("`%s` failed (%w); mend what it reported above", strings.Join(command.Args[:2], " "), err)
	}
	return nil
}

func compileGo(ctx context.Context, j job) ([]byte, error) {
	command := j.command(ctx, "go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", j.output, ".")
	command.Env = append(command.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	// A workspace in some folder above would refuse a new project, which it does not list.
	if j.has(SDKFolder, "go.mod") && !j.has("go.work") && os.Getenv("GOWORK") == "" {
		command.Env = append(command.Env, "GOWORK=off")
	}
	if err := run(ctx, command); err != nil {
		return nil, err
	}
	return os.ReadFile(j.output)
}

func compileRust(ctx context.Context, j job) ([]byte, error) {
	var messages, said bytes.Buffer
	// Only cargo knows its target folder, so its messages are read for the module's path.
	command := j.command(ctx, "cargo", "build", "--release", "--target", rustTarget, "--message-format=json-render-diagnostics")
	command.Stdout, command.Stderr = &messages, io.MultiWriter(j.log, &said)
	if err := run(ctx, command); err != nil {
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
		fmt.Fprintln(j.log, "Installing the AssemblyScript compiler with npm.")
		if err := run(ctx, j.command(ctx, "npm", "install", "--include=dev", "--no-audit", "--no-fund")); err != nil {
			return nil, err
		}
	}
	command := j.command(ctx, "npx", "asc", "--target", "release", "--outFile", j.output)
	// Without the compiler npx would fetch the unrelated package that is named asc.
	command.Env = append(command.Environ(), "npm_config_yes=false")
	if err := run(ctx, command); err != nil {
		return nil, err
	}
	return os.ReadFile(j.output)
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
			fmt.Fprintln(j.log, "warning: "+warning)
		}
		return module, err
	}
}
