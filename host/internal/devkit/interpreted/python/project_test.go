package python

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/devkit/interpreted"
	"github.com/baton/baton/host/internal/testkit/must"
)

func project(t *testing.T, files map[string]string) interpreted.Project {
	dir := t.TempDir()
	for name, content := range files {
		must.OK(t, writeFile(dir, name, []byte(content)))
	}
	return interpreted.Project{Dir: dir, SDK: "sdk"}
}

func TestRefusesAManifestByItsFault(t *testing.T) {
	depends := func(requirement string) string { return fmt.Sprintf("[project]\ndependencies = [%q]", requirement) }
	for text, want := range map[string]string{
		"[project":                              "line 1",
		"[project]\ndependencies = 'x'":         "project.dependencies",
		"[project]\ndynamic = ['dependencies']": "are dynamic",
		"[tool.baton]\nentyr = 'a:b'":           "did you mean entry?",
		"[tool.baton]\nentry = 'main.py'":       "must be a module and a name",
		"# caf\xe9":                             "UTF-8",
		depends("Baton>=1"):                     "somebody else's package",
		// Each of these would have an installer run a build script, or take an option.
		depends("x @ https://example.invalid/x.tar.gz"): "a path or a URL",
		depends("x@file:///x"):                          "a path or a URL",
		depends("./x"):                                  "a path or a URL",
		depends("x-1.0.tar.gz"):                         "a path or a URL",
		depends("x==1.zip"):                             "a path or a URL",
		depends("-e ."):                                 "a path or a URL",
		depends("x\n--no-binary :all:"):                 "a path or a URL",
		depends("x; os_name == 'a' --no-binary x"):      "a path or a URL",
	} {
		if _, err := readManifest(project(t, map[string]string{Manifest: text})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestReadsAManifestAsPeopleSaveIt(t *testing.T) {
	p := project(t, map[string]string{
		Manifest: "\ufeff[project]\r\ndependencies = [' Python_Dateutil[a, b] >=2.9, <3 ; python_version > \"3.8\"', 'six (==1.*)']\r\n[tool.other]\r\nx = 1",
		uvLock:   "[[package]]\nname = 'six'\nversion = '1.16'\n[[package]]\nname = 'six'\nversion = '1.17'\n[[package]]\nname = '-e .'\nversion = '1'",
	})
	m := must.Get(readManifest(p))
	if !m.requires("python-dateutil") || !m.requires("six") || m.requires("python") || m.Tool.Baton.Entry != "main:agent" {
		t.Errorf("got %+v", m)
	}
	must.Equal(t, must.Get(pins(p)), []string{"six==1.17"})
}

func TestCarriesModulesAndDataAndNothingElse(t *testing.T) {
	carried := []string{"data/deep/a.bin", "data/test_x.py", "main.py", "prompts/a.md", "shop/tests/cart.py", "templates/deep/b.txt"}
	files := map[string]string{Manifest: "[tool.baton]\ninclude = ['prompts/*.md', './templates/']"}
	for _, name := range append(strings.Fields(`.env .git/hook.py baton.yaml key.pem test_main.py conftest.py tests/a.py sdk/baton/a.py prompts/b.txt
		env/pyvenv.cfg env/lib/a.py __pycache__/a.py data/.DS_Store data/old.wasm node_modules/a.py`), carried...) {
		files[name] = "\ufeffa\r\n"
	}
	p := project(t, files)
	m := must.Get(readManifest(p))
	got := must.Get(m.files(p))
	must.Equal(t, slices.Sorted(maps.Keys(got)), carried)
	must.Equal(t, string(got["main.py"])+string(got["data/deep/a.bin"]), "a\n\ufeffa\r\n")

	must.OK(t, os.RemoveAll(filepath.Join(p.Dir, "templates")))
	if _, err := m.files(p); err == nil || !strings.Contains(err.Error(), `"./templates/", which matches no file`) {
		t.Errorf("got %v", err)
	}
}

func TestNamesADistributionsModules(t *testing.T) {
	d := distribution{digests: map[string]string{}}
	for _, file := range strings.Fields("six.py yaml/__init__.py yaml/nodes.py google/protobuf/__init__.py google/protobuf/any.py tests/__init__.py x.pth") {
		d.digests[file] = "sha256=x"
	}
	must.Equal(t, d.modules(), []string{"google.protobuf", "six", "yaml"})
}

func TestMatchesIncludeAsAShellDoes(t *testing.T) {
	files := strings.Fields("a.md p/a.md p/q/a.md p/q/r/a.md p/q/r/a.txt")
	for pattern, want := range map[string]string{
		"*.md": "a.md", "p/*.md": "p/a.md", "p/*/*.md": "p/q/a.md", "p/q/r": "p/q/r/a.md p/q/r/a.txt", "p/a.md/b": "",
		"p/**/*.md": "p/a.md p/q/a.md p/q/r/a.md", "**/*.txt": "p/q/r/a.txt", "p/q/**": "p/q/a.md p/q/r/a.md p/q/r/a.txt",
	} {
		got := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !covers(pattern, name) })
		must.Equal(t, pattern+": "+strings.Join(got, " "), pattern+": "+want)
	}
}

func TestNamesTheDependencyThatHasNoWheel(t *testing.T) {
	for _, said := range []string{
		"Because pages==1.0 has no usable wheels and ...\nBecause fast-text>=2.0.0 has no usable wheels and pages>=3 depends on fast-text",
		"Because fast-text{implementation_name != 'pypy'}==3.3 has no wheels with a matching platform tag",
		"ERROR: No matching distribution found for Fast_Text>=2.0",
		"caused by:\n    pages 3.1 depends on Fast_Text>=2.0\n    pages 2.8 depends on Fast_Text\nERROR: ResolutionImpossible",
	} {
		if got := fmt.Sprint(explain(said)); !strings.Contains(got, "dependency fast-text has no wheel") || !strings.Contains(got, `allow = ["fast-text"]`) {
			t.Errorf("%s\ngot %s", said, got)
		}
	}
	for _, other := range []string{"books 1.0 depends on fast-text<2", "The user requested fast-text<2"} {
		must.OK(t, explain("    pages 3.1 depends on fast-text>=2\n    "+other+"\nERROR: ResolutionImpossible"))
	}
}
