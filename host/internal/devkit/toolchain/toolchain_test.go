package toolchain

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSaysHowToInstallAMissingToolchain(t *testing.T) {
	t.Setenv("PATH", "")
	for marker, want := range map[string]string{"main.go": "go.dev/dl", "Cargo.toml": "rustup target add wasm32", "asconfig.json": "nodejs.org"} {
		dir := t.TempDir()
		output := filepath.Join(dir, "last.wasm")
		if err := errors.Join(os.WriteFile(filepath.Join(dir, marker), nil, 0o600), os.WriteFile(output, []byte("good"), 0o600)); err != nil {
			t.Fatal(err)
		}
		if _, err := Build(t.Context(), dir, output, Setup{Log: io.Discard}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", marker, err)
		}
		if kept, _ := os.ReadFile(output); string(kept) != "good" {
			t.Errorf("%s: the last good build is now %q", marker, kept)
		}
	}
}

func TestRefusesAFolderWithNoProject(t *testing.T) {
	for _, dir := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent")} {
		if _, err := Detect(dir); !errors.Is(err, ErrNoProject) || !strings.Contains(err.Error(), "baton new") {
			t.Errorf("got %v", err)
		}
	}
}

func TestTellsTheLanguageOfAProjectWithOtherManifests(t *testing.T) {
	for files, want := range map[string]Language{
		"main.go package.json pyproject.toml":            Go,
		"package.json pyproject.toml sdk/package.json":   TypeScript,
		"package.json pyproject.toml sdk/pyproject.toml": Python,
		"asconfig.json package.json sdk/package.json":    AssemblyScript,
	} {
		dir := t.TempDir()
		for name := range strings.FieldsSeq(files) {
			if err := Replace(filepath.Join(dir, name), nil); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := Detect(dir); got != want {
			t.Errorf("%s: got %q and %v", files, got, err)
		}
	}
}
