package polyglot

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/buildinfo"
)

func refuses(t *testing.T, project string, files map[string]string, phrases ...string) {
	t.Helper()
	writeFiles(t, project, files)
	said, err := tryBuild(t, project, filepath.Join(project, "guest.wasm"))
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(said, phrase) {
			t.Errorf("want %q in:\n%s", phrase, said)
		}
	}
}

// examine builds a project, and returns the module and what it says it was built from.
func examine(t *testing.T, project string) ([]byte, *buildinfo.Info, registry.Examination) {
	t.Helper()
	output := filepath.Join(t.TempDir(), "guest.wasm")
	build(t, project, output)
	module := must.Get(os.ReadFile(output))
	plugin := must.Get(registry.Load(t.Context(), hosttest.Runtime(t, "wazero"), output, module, registry.Options{}))
	defer plugin.Module.Close()
	return module, must.Get(buildinfo.Decode(plugin.BuildSection)), registry.Examine(plugin)
}

func TestBuildingTypeScript(t *testing.T) {
	needToolchains(t)
	project := newProject(t, toolchain.TypeScript, nil)
	module, info, examined := examine(t, project)
	if len(info.Dependencies) != 1 || info.Dependencies[0].Name != "zod" || info.Notices["zod@"+info.Dependencies[0].Version+"/LICENSE"] == nil || len(examined.URLs) > 0 {
		t.Errorf("it names %v, and the URLs %v", info.Dependencies, examined.URLs)
	}
	t.Run("its source builds to the same bytes", func(t *testing.T) {
		extracted := filepath.Join(t.TempDir(), "elsewhere")
		must.OK(t, info.Extract(extracted))
		if again, _, _ := examine(t, extracted); !bytes.Equal(again, module) {
			t.Error("they differ")
		}
	})
	t.Run("as does a project that is reached through a link", func(t *testing.T) {
		link := filepath.Join(t.TempDir(), "mön lien")
		must.OK(t, os.Symlink(project, link))
		if again, _, _ := examine(t, link); !bytes.Equal(again, module) {
			t.Error("they differ")
		}
	})
	t.Run("as does source that was saved on Windows", func(t *testing.T) {
		for _, name := range []string{"src/index.ts", "package.json"} {
			writeFiles(t, project, map[string]string{name: "\ufeff" + strings.ReplaceAll(string(info.Source[name]), "\n", "\r\n")})
		}
		if again, _, _ := examine(t, project); !bytes.Equal(again, module) {
			t.Error("they differ")
		}
	})
	t.Run("a failure as it starts", func(t *testing.T) {
		refuses(t, project, map[string]string{
			"src/index.ts": "import { load } from './other';\n\nexport default await load();",
			"src/other.ts": "type Unused = string;\n\nexport async function load() {\n  return JSON.parse('{');\n}",
		}, "panic: SyntaxError", "(src/other.ts:4)", "(src/index.ts:3)")
		refuses(t, project, map[string]string{"src/index.ts": "export const agent = 1;"}, "default export")
		refuses(t, project, map[string]string{"src/index.ts": "\nconst = 1;"}, "src/index.ts:2")
		refuses(t, project, map[string]string{"src/index.ts": "for (;;);"}, "endless loop")
	})
	t.Run("a failure within a chain of calls", func(t *testing.T) {
		const chain = "export default ['" + "é🙂é🙂é🙂é🙂é🙂é🙂é🙂é🙂']\n  .map((x) => x.A)\n  .filter((x) => x.B)\n  .map((x) => x.C);"
		for line, broken := range map[int]string{2: "A", 3: "B", 4: "C"} {
			code := strings.NewReplacer("."+broken, ".no.such", ".A", "", ".B", "", ".C", "").Replace(chain)
			refuses(t, project, map[string]string{"src/index.ts": code}, fmt.Sprintf("of undefined (src/index.ts:%d)", line))
		}
	})
	t.Run("more memory than the default", func(t *testing.T) {
		for mebibytes, warns := range map[int]bool{40: false, 70: true} {
			code := fmt.Sprintf("%s\nglobalThis.kept = new Uint8Array(%d << 20);", info.Source["src/index.ts"], mebibytes)
			writeFiles(t, project, map[string]string{"src/index.ts": code})
			if said, err := tryBuild(t, project, filepath.Join(project, "guest.wasm")); err != nil || strings.Contains(said, "limits.memory") != warns {
				t.Errorf("%d MiB: %s", mebibytes, said)
			}
		}
	})
}

// wheels returns a folder of packages for no index to have, each with one module. A package's "tag" and "needs" are no files.
func wheels(t *testing.T, packages map[string]map[string]string) string {
	dir := t.TempDir()
	for name, files := range packages {
		folder, record := name+"-1.0+test.dist-info/", ""
		tag := cmp.Or(files["tag"], "py3-none-any")
		files[folder+"METADATA"] = "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0+test\n"
		for need := range strings.FieldsSeq(files["needs"]) {
			files[folder+"METADATA"] += "Requires-Dist: " + need + "==1.0+test\n"
		}
		delete(files, "tag")
		delete(files, "needs")
		files[folder+"WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: " + tag + "\n"
		for file := range files {
			record += fmt.Sprintf("%s,sha256=x,%d\n", file, len(files[file]))
		}
		files[folder+"RECORD"] = record + folder + "RECORD,,\n"
		var archive bytes.Buffer
		writer := zip.NewWriter(&archive)
		for file, content := range files {
			must.Get(must.Get(writer.Create(file)).Write([]byte(content)))
		}
		must.OK(t, writer.Close())
		writeFiles(t, dir, map[string]string{name + "-1.0+test-" + tag + ".whl": archive.String()})
	}
	return dir
}

func TestBuildingPython(t *testing.T) {
	needToolchains(t)
	t.Run("what a reviewer sees", func(t *testing.T) {
		project := newProject(t, toolchain.Python, map[string]string{"shop.py": `URL = "https://shop.example/"`, ".env": "secret", "key.pem": "secret"})
		_, info, examined := examine(t, project)
		must.Equal(t, fmt.Sprint(examined.URLs), "[{https://shop.example/ false}]")
		own := slices.DeleteFunc(slices.Sorted(maps.Keys(info.Source)), func(name string) bool { return strings.HasPrefix(name, "sdk/") })
		must.Equal(t, own, []string{"main.py", "pyproject.toml", "shop.py"})
		if !strings.Contains(fmt.Sprint(info.Dependencies), "pydantic 2.14.4") || info.Notices["pydantic/LICENSE"] == nil || len(info.Notices["CPython/LICENSE.txt"]) == 0 {
			t.Errorf("it names %v, with the notices %v", info.Dependencies, slices.Collect(maps.Keys(info.Notices)))
		}
		extracted := filepath.Join(t.TempDir(), "elsewhere")
		must.OK(t, info.Extract(extracted))
		_, again, _ := examine(t, extracted)
		must.Equal(t, again.Source, info.Source)
	})
	t.Run("a failure as it starts", func(t *testing.T) {
		project := newProject(t, toolchain.Python, nil)
		refuses(t, project, map[string]string{"main.py": "\nimport other", "other.py": "import json\n\njson.loads('{')"},
			"panic: JSONDecodeError", "(other.py:3)", "at <module> (main.py:2)")
		refuses(t, project, map[string]string{"other.py": "\n\n\ndef ("}, "panic: SyntaxError", "(other.py:4)")
		refuses(t, project, map[string]string{"other.py": "import yaml"}, "No module named 'yaml'", "pyproject.toml")
		refuses(t, project, map[string]string{"other.py": ""}, "main has no Agent or Guard named agent")
		refuses(t, project, map[string]string{"other.py": "import test_drive", "test_drive.py": ""}, "named like tests")
		for _, name := range []string{"secrets.py", "json/__init__.py", "src/calendar.py"} {
			refuses(t, newProject(t, toolchain.Python, nil), map[string]string{name: ""}, "built in; rename "+strings.TrimSuffix(name, "/__init__.py"))
		}
	})

	links := wheels(t, map[string]map[string]string{
		"baton_test_native":  {"native/__init__.py": "", "native/fast.so": "\x7fELF"},
		"baton_test_sockets": {"sockets/__init__.py": "from . import wire", "sockets/wire.py": "import ssl"},
		"baton_test_threads": {"threads.py": "import threading\ndef go(work):\n    threading.Thread(target=work).start()"},
		"baton_test_client":  {"client.py": "import sockets", "needs": "baton_test_sockets baton_test_native"},
		"baton_test_linux":   {"linux/__init__.py": "try:\n    from .fast import word\nexcept ImportError:\n    word = 'slow'", "linux/fast.so": "\x7fELF", "tag": "cp314-cp314-manylinux2014_x86_64"},
		"baton_test_broken":  {"broken.py": "import ctypes"},
		"baton_test_pure":    {"pure/__init__.py": "", "pure/words.txt": "packaged", "pure/late.py": "try:\n    import ssl\nexcept ImportError:\n    ssl = None"},
	})
	withUV := os.Getenv("PATH")
	withoutUV := strings.ReplaceAll(withUV, filepath.Dir(must.Get(exec.LookPath("uv")))+":", "")
	for installer, path := range map[string]string{"uv": withUV, "pip": withoutUV} {
		t.Run("dependencies with "+installer, func(t *testing.T) {
			t.Setenv("PATH", path)
			for name, value := range map[string]string{"PIP_FIND_LINKS": links, "UV_FIND_LINKS": links, "UV_NO_CACHE": "1"} {
				t.Setenv(name, value)
			}
			vetsDependencies(t, installer)
		})
	}
}

func vetsDependencies(t *testing.T, installer string) {
	project := newProject(t, toolchain.Python, map[string]string{"main.py": `
import importlib.resources, pure.late
from baton import Agent
agent = Agent(name="guest", instructions="Help.", description="https://" + importlib.resources.read_text("pure", "words.txt"))
assert agent.description.endswith("packaged")`})
	manifest := func(allow string, names ...string) map[string]string {
		// The marker keeps each installer from finding what the other has installed.
		dependencies := `"baton_test_` + strings.Join(names, `==1.0+test", "baton_test_`) + `==1.0+test; os_name != '` + installer + `'"`
		return map[string]string{"pyproject.toml": fmt.Sprintf("[project]\ndependencies = [%s]\n[tool.baton]\nallow = [%s]", dependencies, allow)}
	}
	all := []string{"native", "sockets", "threads", "broken", "pure"}
	refuses(t, project, manifest("", all...), "baton-test-native 1.0+test needs native code (it has native/fast.so)", `allow = ["baton-test-native"]`)
	refuses(t, project, manifest(`"baton_test_native"`, all...), "baton-test-sockets 1.0+test needs sockets (sockets/wire.py imports ssl)", "turn.http",
		"baton-test-threads 1.0+test needs threads", "baton-test-broken 1.0+test cannot be imported in a plugin", "_ctypes")
	writeFiles(t, project, manifest(`"baton-test-native", "baton-test-sockets", "baton-test-threads", "baton-test-broken"`, all...))
	build(t, project, filepath.Join(project, "guest.wasm"))
	refuses(t, project, manifest("", "client"), "baton-test-sockets 1.0+test, which comes with baton-test-client, needs sockets",
		"baton-test-native 1.0+test, which comes with baton-test-client, needs native code")
	refuses(t, project, manifest("", "linux"), "baton-test-linux has no wheel", `allow = ["baton-test-linux"]`)
	fallback := manifest(`"baton-test-linux"`, "linux")
	fallback["pyproject.toml"] = strings.Replace(fallback["pyproject.toml"], "= [", `= ["pydantic==2.14.4", `, 1)
	fallback["main.py"] = "import baton, linux, pydantic\nagent = baton.Agent(name='guest', instructions='Help.')\n" +
		"assert pydantic.TypeAdapter(str).validate_python(linux.word) == 'slow'"
	writeFiles(t, project, fallback)
	build(t, project, filepath.Join(project, "guest.wasm"))
	for dependency, want := range map[string]string{"psycopg2-binary==2.9.9": "psycopg2-binary has no wheel that a plugin can use", "pydantic==2.9.0": `depend on "pydantic==2.14.4"`} {
		refuses(t, project, map[string]string{"pyproject.toml": fmt.Sprintf("[project]\ndependencies = [%q]", dependency)}, want)
	}
}
