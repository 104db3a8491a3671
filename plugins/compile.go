//go:build !prebuilt

package plugins

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

var buildFlags = []string{"-buildmode=c-shared", "-trimpath", "-buildvcs=false"}

// buildEnv overrides whatever the user set for their own projects. No value is empty, since Go
// would then read the one saved by "go env -w".
var buildEnv = []string{
	"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOFLAGS=-mod=mod", "GOWORK=off", "GO111MODULE=on",
}

// example is one agent on its way from source to module.
type example struct {
	name, folder string
	files        map[string][]byte
	module       []byte
}

func exampleModules(ctx context.Context, names []string, progress func(string)) ([][]byte, error) {
	shared := GoSDK()
	addSources(shared, "plugins", sources, "examples/internal")
	examples := make([]*example, len(names))
	for i, name := range names {
		e := &example{name: name, folder: "examples/" + name, files: maps.Clone(shared)}
		if slices.Contains(Showcase(), name) {
			e.folder = showcaseFolder + "/" + name
			addSources(e.files, "plugins", sources, showcaseFolder+"/internal")
		}
		addSources(e.files, "plugins", sources, e.folder)
		examples[i] = e
	}

	cache := openCache()
	if missing := cache.fill(examples); len(missing) > 0 {
		unlock, err := cache.lock(ctx)
		if err != nil {
			return nil, err
		}
		defer unlock()
		if err := compileAll(ctx, cache.fill(missing), cache, progress); err != nil {
			return nil, err
		}
	}
	modules := make([][]byte, len(examples))
	for i, e := range examples {
		modules[i] = e.module
	}
	return modules, nil
}

func compileAll(ctx context.Context, examples []*example, cache cache, progress func(string)) error {
	if len(examples) == 0 {
		return nil
	}
	goTool, err := exec.LookPath("go")
	if err != nil {
		return fmt.Errorf("the example agents are compiled on first use, which needs Go on PATH; install Go 1.26 or later from https://go.dev/dl, or use a release of baton: %w", err)
	}
	var reporting sync.Mutex
	compile := func(ctx context.Context, e *example) error {
		reporting.Lock()
		progress(e.name)
		reporting.Unlock()
		if err := e.compile(ctx, goTool); err != nil {
			return fmt.Errorf("compile the example %s: %w", e.name, err)
		}
		cache.put(e)
		return nil
	}
	// The first goes alone, and leaves the standard library in Go's cache for the others.
	if err := compile(ctx, examples[0]); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, e := range examples[1:] {
		group.Go(func() error { return compile(ctx, e) })
	}
	return group.Wait()
}

func (e *example) compile(ctx context.Context, goTool string) error {
	root, err := os.MkdirTemp("", "baton-example-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	for name, data := range e.files {
		path := filepath.Join(root, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return err
		}
	}
	const output = "agent.wasm"
	args := slices.Concat([]string{"build", "-o", output}, buildFlags, []string{"./plugins/" + e.folder})
	cmd := exec.CommandContext(ctx, goTool, args...)
	cmd.Dir = root
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), changesCode), buildEnv...)
	if said, err := cmd.CombinedOutput(); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return fmt.Errorf("go build, which must be Go 1.26 or later: %w\n%s", err, bytes.TrimSpace(said))
	}
	e.module, err = os.ReadFile(filepath.Join(root, output))
	return err
}

func changesCode(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == "GOEXPERIMENT" || name == "GOWASM" || name == "GOFIPS140"
}
