package typescript

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/devkit/interpreted"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry/buildinfo"
)

// project writes files, and a manifest for each package among them.
func project(t *testing.T, files map[string]string) (interpreted.Project, *strings.Builder) {
	dir, log := filepath.Join(t.TempDir(), "project"), new(strings.Builder)
	for name := range maps.Clone(files) {
		if folder, ok := strings.CutSuffix(name, "/index.js"); ok && files[folder+"/"+Manifest] == "" {
			files[folder+"/"+Manifest] = fmt.Sprintf(`{"name":%q,"version":"1.2.3","license":"MIT"}`, filepath.Base(folder))
		}
	}
	for name, content := range files {
		must.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return interpreted.Project{Dir: dir, SDK: "sdk", Log: log}, log
}

func TestRefusesWhatCannotWorkByName(t *testing.T) {
	p, log := project(t, map[string]string{
		"index.ts":                            "import 'db';\nimport 'pool';\nimport 'addon';\nimport 'direct';\nimport 'node:fs/promises';\nimport 'absent';\nimport 'ws';\nimport 'images';",
		"node_modules/ws/index.js":            "",
		"node_modules/images/index.js":        "require('child_process'); require('ws')",
		"node_modules/images/package.json":    `{"name":"images","version":"1.2.3","optionalDependencies":{"@images/linux-x64":"1"}}`,
		"node_modules/db/index.js":            "require('events'); require('./wire')",
		"node_modules/db/wire.js":             "require('net'); require('tls')",
		"node_modules/pool/index.js":          "import 'node:worker_threads'",
		"node_modules/addon/index.js":         "require('fs')",
		"node_modules/addon/binding.gyp":      "",
		"node_modules/direct/index.js":        "require('./lib/direct.node')",
		"node_modules/direct/lib/direct.node": "\x7fELF",
	})
	_, err := bundlePlugin(p, "index.ts")
	for _, want := range []string{
		"the dependency db 1.2.3 needs sockets (it imports net), which a plugin cannot have; call an HTTP API with fetch",
		"the dependency pool 1.2.3 needs threads or processes (it imports node:worker_threads)",
		"the dependency addon 1.2.3 needs a native addon (it has binding.gyp)", "the dependency direct 1.2.3 needs a native addon",
		"the dependency ws needs sockets", "the dependency images 1.2.3 needs a native addon (it loads one such as @images/linux-x64)",
		"index.ts:5 needs a file system", `Could not resolve "absent"`,
	} {
		if said := fmt.Sprint(log, err); strings.Count(said, want) != 1 {
			t.Errorf("want %q once in:\n%s", want, said)
		}
	}
}

func TestRefusesWhatAReviewerWouldNotGet(t *testing.T) {
	for name, want := range map[string]string{"../secret.json": "outside the project", "./baton.yaml": "steers a tool", "./latin.txt": "latin.txt:1"} {
		p, log := project(t, map[string]string{"index.ts": fmt.Sprintf("export { default } from %q", name), name: "\"caf\xe9\""})
		if _, err := bundlePlugin(p, "index.ts"); err == nil || !strings.Contains(log.String(), want) {
			t.Errorf("%s: got %v after %q", name, err, log)
		}
	}
}

func TestNotesWhereEachLineCameFrom(t *testing.T) {
	p, log := project(t, map[string]string{
		"index.ts":                      "import { pad } from 'pad';\nimport text from './a.txt';\n\ninterface Gone {}\n\nexport default pad(text, 'HERE');",
		"a.txt":                         "\xff\xfea\x00",
		"node_modules/pad/index.js":     "try { require('fs') } catch {}\nrequire('os');\nexports.pad = () => 'THERE';",
		"node_modules/pad/package.json": `{"name":"pad","version":"2.0.0","license":{"type":"MIT"},"browser":{"os":false}}`,
		"node_modules/pad/LICENSE.md":   "terms",
		"node_modules/unused/index.js":  "",
	})
	b, err := bundlePlugin(p, "index.ts")
	if err != nil {
		t.Fatal(log, err)
	}
	must.Equal(t, slices.Sorted(maps.Keys(b.source)), []string{"a.txt", "index.ts"})
	must.Equal(t, string(b.source["a.txt"]), "a")
	info := buildinfo.Info{Notices: map[string][]byte{}}
	must.OK(t, addDependencies(p, b.foreign, &info))
	must.Equal(t, fmt.Sprint(info.Dependencies, slices.Collect(maps.Keys(info.Notices))), "[pad 2.0.0] [pad@2.0.0/LICENSE.md]")

	var table struct {
		Files []string
		Lines [][3]int
	}
	must.OK(t, json.Unmarshal(b.lines, &table))
	for word, want := range map[string]string{`"HERE"`: "index.ts:6", `"THERE"`: "node_modules/pad/index.js:3"} {
		before, _, _ := strings.Cut(string(b.code), word)
		line, got := strings.Count(before, "\n")+1, ""
		for _, run := range table.Lines {
			if run[0] <= line && run[1] >= 0 {
				got = fmt.Sprintf("%s:%d", table.Files[run[1]], run[2]+line-run[0])
			}
		}
		must.Equal(t, got, want)
	}
}
