package buildinfo

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestFilesThatSteerAReviewersToolsAreExcluded(t *testing.T) {
	for _, name := range []string{"Cargo.toml", "asconfig.json", "main.go", "baton.yaml", "UV.toml", "pip.conf", "sdk/node_modules/a/b.js", "a/__pycache__/b", "a.pyc"} {
		info := sample()
		info.Source[name] = []byte("x")
		if !bytes.Equal(encode(t, info), encode(t, sample())) {
			t.Errorf("Encode kept %s", name)
		}
		_, err := Decode(forge(least, zip.FileHeader{Name: "source/" + name}))
		wantError(t, err, "would steer the tools")
	}
	if _, err := Decode(forge(least, zip.FileHeader{Name: "source/data/main.go"}, zip.FileHeader{Name: "notices/a/node_modules/b/LICENSE"})); err != nil {
		t.Error(err)
	}
}

func TestExtract(t *testing.T) {
	dir, info := filepath.Join(t.TempDir(), "new", "project"), sample()
	if err := info.Extract(dir); err != nil {
		t.Fatal(err)
	}
	want, got := sample().Source, map[string][]byte{}
	for name, text := range info.Notices {
		want[".licences/"+name] = text
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if stat, err := entry.Info(); err != nil || stat.Mode()&0o111 != 0 {
			t.Errorf("%s is executable, or %v", name, err)
		}
		got[name], err = os.ReadFile(filepath.Join(dir, name))
		return err
	})
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, taken := range []string{dir, filepath.Join(dir, "package.json")} {
		if err := info.Extract(taken); !errors.Is(err, ErrNotEmpty) {
			t.Errorf("into %s: got %v", taken, err)
		}
	}
}

func TestExtractStaysInItsFolder(t *testing.T) {
	outer := t.TempDir()
	info := &Info{Source: map[string][]byte{"../escaped": nil}}
	wantError(t, info.Extract(filepath.Join(outer, "project")), "is incomplete")
	if _, err := os.Stat(filepath.Join(outer, "escaped")); err == nil {
		t.Error("a file was written outside")
	}
}
