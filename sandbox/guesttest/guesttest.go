// Package guesttest builds Go guests for tests. It is internal to Baton and makes no promise of
// compatibility.
package guesttest

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// builds holds one func() ([]byte, error) for each package, so a process builds it once.
var builds sync.Map

// Go builds the main package at an import path as a wasip1 reactor and returns the module, which
// the caller must not change. The result is kept across processes, and rebuilt when any of its
// sources change. Go may be called concurrently.
//
// `go test` does not know that a test depends on a guest's sources: after editing only the guest,
// run it with -count=1.
func Go(tb testing.TB, pkg string) []byte {
	tb.Helper()
	dir := cacheFolder(tb, "guests")
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() ([]byte, error) { return build(dir, pkg) }))
	wasm, err := once.(func() ([]byte, error))()
	if err != nil {
		tb.Fatalf("building the guest %s: %v", pkg, err)
	}
	return wasm
}

// CacheDir returns a private folder for compiled code that all test processes share. It outlives
// the test.
func CacheDir(tb testing.TB) string {
	tb.Helper()
	return cacheFolder(tb, "compiled")
}

func cacheFolder(tb testing.TB, name string) string {
	tb.Helper()
	if base, err := os.UserCacheDir(); err == nil {
		dir := filepath.Join(base, "baton-test", name)
		if os.MkdirAll(dir, 0o700) == nil {
			return dir
		}
	}
	dir := filepath.Join(tb.TempDir(), name)
	if err := os.Mkdir(dir, 0o700); err != nil {
		tb.Fatal(err)
	}
	return dir
}

// build leaves staleness to the go command, which skips the link when the output file already has
// the right build ID. It works on a private copy, so that no process reads a half-written module.
func build(dir, pkg string) ([]byte, error) {
	sum := sha256.Sum256([]byte(pkg))
	kept := filepath.Join(dir, hex.EncodeToString(sum[:12])+".wasm")
	work, err := os.MkdirTemp(dir, "build-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	out := filepath.Join(work, "guest.wasm")
	previous, err := os.ReadFile(kept)
	if err == nil {
		if err := os.WriteFile(out, previous, 0o600); err != nil {
			return nil, err
		}
	}

	cmd := exec.Command("go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-o", out, pkg)
	cmd.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, output)
	}
	wasm, err := os.ReadFile(out)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(wasm, previous) {
		_ = os.Rename(out, kept) // a failure costs only the next process a link
	}
	return wasm, nil
}
