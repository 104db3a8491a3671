package guesttest

import (
	"bytes"
	"strings"
	"testing"
)

const addGuest = "github.com/baton/baton/sandbox/guesttest/testdata/add"

func TestGoBuildsAReactorAndReusesIt(t *testing.T) {
	wasm := Go(t, addGuest)
	if !bytes.HasPrefix(wasm, []byte("\x00asm")) || !bytes.Contains(wasm, []byte("\x0b_initialize")) {
		t.Fatal("the result is not a Wasm reactor")
	}
	again, err := build(cacheFolder(t, "guests"), addGuest)
	if err != nil || !bytes.Equal(wasm, again) {
		t.Fatalf("a second build differs: %v", err)
	}
}

func TestAFailedBuildShowsTheCompilersOutput(t *testing.T) {
	if _, err := build(t.TempDir(), "./testdata/absent"); err == nil || !strings.Contains(err.Error(), "absent") {
		t.Fatalf("got %v", err)
	}
}
