// Package tool runs the compilers and package managers that a build needs.
package tool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

var installHints = map[string]string{
	"go":      "install Go 1.26 or later from https://go.dev/dl",
	"cargo":   "install Rust from https://rustup.rs, then run `rustup target add wasm32-unknown-unknown`",
	"npm":     "install Node.js 20 or later, which comes with npm, from https://nodejs.org",
	"npx":     "install Node.js 20 or later, which comes with npx, from https://nodejs.org",
	"python3": "install uv from https://docs.astral.sh/uv, or Python 3.9 or later with pip",
}

// Command prepares a tool to run in dir, with all that it says going to log.
func Command(ctx context.Context, dir string, log io.Writer, name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, name, args...)
	command.Dir, command.Stdout, command.Stderr = dir, log, log
	// A compiler's children may hold its pipes open after it has been stopped.
	command.WaitDelay = 2 * time.Second
	return command
}

// title is a command up to its first word that is no flag, as in "go build" or "python3 -m pip".
func title(name string, args []string) string {
	for _, arg := range args {
		if strings.Contains(arg, "\n") {
			break
		}
		if name += " " + arg; !strings.HasPrefix(arg, "-") {
			break
		}
	}
	return name
}

// Run runs a [Command], and words its failure for the vendor.
func Run(ctx context.Context, command *exec.Cmd) error {
	name := filepath.Base(command.Args[0])
	switch err := command.Run(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("this project needs %s, which is not on PATH; %s", name, installHints[name])
	case err != nil:
		return fmt.Errorf("`%s` failed (%w); mend what it reported above", title(name, command.Args[1:]), err)
	}
	return nil
}
