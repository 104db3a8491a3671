package sandbox

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func writing(code []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(code)
		return err
	}
}

func TestNoDamagedEntryReachesAnEngine(t *testing.T) {
	c, code := cache{dir: t.TempDir()}, []byte("some code")
	entry := func(name string) []byte {
		err := c.write(name, writing(code))
		content, readErr := os.ReadFile(filepath.Join(c.dir, name))
		if err = errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		return content
	}
	read := func(content []byte) (got []byte, err error) {
		if err := os.WriteFile(filepath.Join(c.dir, "mine"), content, 0o600); err != nil {
			t.Fatal(err)
		}
		err = c.read("mine", func(r *io.SectionReader) (err error) {
			got, err = io.ReadAll(r)
			return err
		})
		return got, err
	}
	whole := entry("mine")
	damaged := [][]byte{entry("another's"), append(slices.Clone(whole), 0)}
	for at := range whole {
		damaged = append(damaged, whole[:at], whole[at+1:])
		for bit := range 8 {
			flipped := slices.Clone(whole)
			flipped[at] ^= 1 << bit
			damaged = append(damaged, flipped)
		}
	}
	for _, content := range damaged {
		if got, err := read(content); !errors.Is(err, errNotCached) {
			t.Fatalf("%q was read as %q, %v", content, got, err)
		}
	}
	if got, err := read(whole); err != nil || !bytes.Equal(got, code) {
		t.Errorf("the whole entry was read as %q, %v", got, err)
	}
}

func TestAnEntryThatIsAnothersIsCompiledAgain(t *testing.T) {
	for _, engine := range Engines() {
		dir := filepath.Join(t.TempDir(), "cache")
		use := func() {
			r := open(t, Options{Engine: engine, CacheDir: dir})
			for want, digit := range []string{"0", "1"} {
				if got := number(t, load(t, r, guest(exporting(`(call $answer (i32.const `+digit+`))`)), Limits{}), "run", 0); int(got) != want {
					t.Errorf("%s: the module that answers %d answered %d", engine, want, got)
				}
			}
		}
		use()
		paths := cachedFiles(t, dir)
		before, err := os.ReadFile(paths[0])
		spare := filepath.Join(dir, "spare")
		if err := errors.Join(err, os.Rename(paths[0], spare), os.Rename(paths[1], paths[0]), os.Rename(spare, paths[1])); err != nil {
			t.Fatal(err)
		}
		use()
		if after, _ := os.ReadFile(paths[0]); !bytes.Equal(after, before) {
			t.Errorf("%s did not mend the entry", engine)
		}
	}
}

// An engine that compiled what it could not load would do so under no limit.
func TestAnEngineRefusesCodeThatIsNotItsOwn(t *testing.T) {
	onEngines(t, func(t *testing.T, r *Runtime) {
		foreign := bytes.NewReader(make([]byte, 100))
		if _, err := r.engine.Load(rewritten(t, echo), io.NewSectionReader(foreign, 0, 100)); err == nil {
			t.Error("it loaded")
		}
	})
}

func TestModulesLoadWhenTheCacheCannotBeWritten(t *testing.T) {
	for _, engine := range Engines() {
		dir := filepath.Join(t.TempDir(), "cache")
		r := open(t, Options{Engine: engine, CacheDir: dir})
		if err := os.RemoveAll(dir); err != nil {
			t.Fatal(err)
		}
		if got := number(t, load(t, r, ordinary, Limits{}), "run", 0); got != 7 {
			t.Errorf("%s answered %d", engine, got)
		}
	}
}
