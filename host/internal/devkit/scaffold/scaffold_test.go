package scaffold

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestEveryLanguageHasAWholeProject(t *testing.T) {
	for _, language := range []toolchain.Language{toolchain.Go, toolchain.Rust, toolchain.AssemblyScript, toolchain.Prompt} {
		for kind, script := range map[Kind]string{Agent: "tests/conversation.yaml", Guard: "tests/verdicts.yaml"} {
			files, err := project("my-agent", kind, language)
			must.OK(t, err)
			for _, path := range []string{"README.md", ".gitignore", "baton.yaml", script} {
				if files[path] == nil {
					t.Errorf("the %s in %s lacks %s", kind, language, path)
				}
			}
			for path, data := range files {
				if bytes.Contains(data, []byte("__NAME__")) || bytes.Contains(data, []byte("__ROLE__")) {
					t.Errorf("%s of %s has a placeholder", path, language)
				}
			}
		}
	}
}

// These names are a role in the template's table, or are not strings in YAML unless quoted.
func TestAwkwardNamesStillBuild(t *testing.T) {
	for _, name := range []string{"billing", "null", "true"} {
		for _, kind := range []Kind{Agent, Guard} {
			dir := filepath.Join(t.TempDir(), name)
			must.OK(t, New(dir, kind, toolchain.Prompt))
			_, err := toolchain.Build(t.Context(), dir, filepath.Join(dir, "out.wasm"), toolchain.Setup{Log: t.Output()})
			must.OK(t, err)
		}
	}
}

func TestNewLosesNothing(t *testing.T) {
	root := t.TempDir()
	must.OK(t, write(root, map[string][]byte{"taken/main.go": []byte("mine"), "file": nil}))
	for name, want := range map[string]string{"taken": "is not empty", "file": "file", "Orders": "cannot name an agent", "router": "reserved"} {
		if err := New(filepath.Join(root, name), Agent, toolchain.Go); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	entries, _ := os.ReadDir(root)
	if kept, _ := os.ReadFile(filepath.Join(root, "taken", "main.go")); string(kept) != "mine" || len(entries) != 2 {
		t.Errorf("left %v, with %q", entries, kept)
	}
}

func TestRefreshSDK(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "orders")
	sdk := filepath.Join(dir, toolchain.SDKFolder)
	must.OK(t, New(dir, Agent, toolchain.Go))
	refresh := func(force bool, written, removed []string) {
		t.Helper()
		change, err := RefreshSDK(dir, force)
		if err != nil || !slices.Equal(change.Written, written) || !slices.Equal(change.Removed, removed) || OtherSDK(dir) {
			t.Fatalf("got %+v, %v", change, err)
		}
	}
	refresh(false, nil, nil)

	older := sdks[toolchain.Go]()
	older["abi/abi.go"], older["gone.go"] = []byte("package abi"), []byte("package gone")
	older["go.mod"] = bytes.ReplaceAll(older["go.mod"], []byte("\n"), []byte("\r\n"))
	must.OK(t, write(sdk, withStamp(older)))
	must.OK(t, write(sdk, map[string][]byte{"notes.txt": []byte("mine")}))
	if !OtherSDK(dir) {
		t.Error("an older SDK goes unnoticed")
	}
	refresh(false, []string{"abi/abi.go"}, []string{"gone.go"})

	must.OK(t, write(sdk, map[string][]byte{"abi/turn.go": []byte("edited")}))
	if _, err := RefreshSDK(dir, false); err == nil || !strings.Contains(err.Error(), "abi/turn.go") {
		t.Fatalf("got %v", err)
	}
	refresh(true, []string{"abi/turn.go"}, nil)
	if kept, _ := os.ReadFile(filepath.Join(sdk, "notes.txt")); string(kept) != "mine" {
		t.Error("a file of the vendor's was lost")
	}
}
