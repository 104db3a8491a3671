package promptagent

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/testkit/must"
)

const policy = "  # Bags\n\nOne bag of 23 kg flies \"free\". 谢谢\n"

func project(t testing.TB, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), "project")
	for name, text := range files {
		must.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func compileWith(t testing.TB, manifest string, files map[string]string) ([]byte, error) {
	module, _, err := Compile(filepath.Join(project(t, files), FileName), []byte(manifest))
	return module, err
}

func TestFilesFollowThePromptHoweverSaved(t *testing.T) {
	want := must.Get(compileWith(t, plain+"files: [docs/bags.md]", map[string]string{"docs/bags.md": policy}))
	world := &scripted{model: []any{says("Yes.")}}
	world.run(t, loadModule(t, want), abi.Turn{})
	must.Contain(t, world.asked[0].System, "谢谢.\n\n<file name=\"docs/bags.md\">\n"+policy+"</file>")

	utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(policy, "\n", "\r\n"))
	for _, saved := range []string{"\ufeff" + policy, strings.ReplaceAll(policy, "\n", "\r"), utf16, strings.TrimSuffix(policy, "\n"), "\n" + policy + "\n \n"} {
		if !bytes.Equal(must.Get(compileWith(t, plain+`files: [.\docs\bags.md]`, map[string]string{"docs/bags.md": saved})), want) {
			t.Errorf("the module differs for %q", saved)
		}
	}

	edited := must.Get(compileWith(t, plain+"files: [docs/bags.md]", map[string]string{"docs/bags.md": strings.Replace(policy, "23", "15", 1)}))
	must.Contain(t, strings.Join(Compare(want, edited).Lines, "\n"), "\n+| One bag of 15 kg")
}

func TestFilesComeOnlyFromTheProject(t *testing.T) {
	dir := project(t, map[string]string{
		"../secret.txt": "Secret.", "docs/a.md": "A.", "empty.md": "\ufeff\n", "latin.txt": "ok\nM\xfcller", "scan.pdf": "%PDF-1.4",
		"large.md": strings.Repeat("x", 200<<10), "larger.md": strings.Repeat("y", 200<<10), "huge.md": strings.Repeat("x", 2<<20),
	})
	for link, target := range map[string]string{"in.md": "docs/a.md", "out.md": "../secret.txt", "up": "..", "whole.md": filepath.Join(dir, "../secret.txt")} {
		if os.Symlink(target, filepath.Join(dir, link)) != nil {
			t.Skip("there are no symbolic links here")
		}
	}
	build := func(files string) error {
		_, _, err := Compile(filepath.Join(dir, FileName), []byte(plain+"files: ["+files+"]"))
		return err
	}
	must.OK(t, build("in.md, large.md"))
	for files, want := range map[string]string{
		"../secret.txt":                          `:14: files[0]: "../secret.txt" is outside the project's folder`,
		`docs\..\..\secret.txt`:                  "is outside the project's folder",
		filepath.Join(dir, "../secret.txt"):      "is outside the project's folder",
		"out.md":                                 "stay inside the project's folder",
		"whole.md":                               "stay inside the project's folder",
		"up/secret.txt":                          "stay inside the project's folder",
		"docs/b.md":                              "is not there",
		"docs":                                   "is a folder",
		"docs/a.md, ./docs/a.md":                 "files[1]: \"./docs/a.md\" is listed twice",
		"empty.md":                               "is empty",
		"latin.txt":                              "line 2: the text is not UTF-8",
		"scan.pdf":                               "save it as plain text",
		"huge.md":                                "is too large",
		"large.md, larger.md":                    "prompt: has 400 KiB with the files and the tools, and the limit is 256",
		strings.Repeat("a.md, ", maxFiles) + "a": "has 33 files",
	} {
		if err := build(files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", files, err, want)
		}
	}
}
