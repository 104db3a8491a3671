package typescript

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/baton/baton/host/internal/devkit/interpreted"
)

// A lack is something that a plugin does not have, and what to do without it.
type lack struct {
	what, advice string
	modules      []string
}

var (
	nativeAddon = lack{what: "a native addon", advice: "use a package in pure JavaScript, or have the operator run that work as a tool"}
	// The first that a package needs is the one that is named.
	lacks = []lack{
		{"sockets", "call an HTTP API with fetch, or have the operator offer the service as a tool", []string{"net", "tls", "dgram", "dns", "http", "https", "http2"}},
		{"threads or processes", "do the work in the handler, or have the operator run it as a tool", []string{"worker_threads", "child_process", "cluster"}},
		{"a file system", "import data files, and keep what must last with turn.kv", []string{"fs"}},
		{"Node's own modules", "use the web's equivalents, such as crypto and URL, or a package that also runs in browsers", []string{
			"assert", "async_hooks", "buffer", "constants", "crypto", "diagnostics_channel", "events", "module", "os", "path", "perf_hooks", "process",
			"querystring", "readline", "stream", "string_decoder", "timers", "tty", "url", "util", "v8", "vm", "zlib",
		}},
	}
	unresolved = regexp.MustCompile(`^Could not resolve "(node:)?(\w+)(/\w+)?"`)
)

// The package ws gives browsers a function that only throws, so it would bundle. A dependency that imports it mostly has another way.
const wsInBrowsers = "ws cannot be used"

// refuse turns the bundler's errors about what a plugin cannot have into one refusal for each package, or
// file of the project's own. It returns the other errors as they are.
func refuse(p interpreted.Project, messages []api.Message) (refusals []error, others []api.Message) {
	type cause struct {
		who, how, folder, prebuilt string
		rank                       int
	}
	var causes []cause
	for _, message := range messages {
		c := cause{rank: -1, how: "it loads a .node file"}
		if found := unresolved.FindStringSubmatch(message.Text); found != nil {
			c.rank = slices.IndexFunc(lacks, func(l lack) bool { return slices.Contains(l.modules, found[2]) })
			if c.how = "it imports " + found[1] + found[2] + found[3]; c.rank < 0 && found[1] != "" {
				c.rank = len(lacks) - 1
			}
		}
		if message.Text == wsInBrowsers {
			refusals = append(refusals, fmt.Errorf("the dependency ws needs %s, which a plugin cannot have; %s", lacks[0].what, lacks[0].advice))
			continue
		}
		if message.Location == nil || c.rank < 0 && !strings.Contains(message.Text, `.node"`) {
			others = append(others, message)
			continue
		}
		if c.who = fmt.Sprintf("%s:%d", message.Location.File, message.Location.Line); !isOwn(message.Location.File) {
			var m manifest
			c.folder, m = packageOf(p, message.Location.File)
			c.prebuilt = m.prebuilt()
			c.who = strings.TrimSpace("the dependency " + m.Name + " " + m.Version)
		}
		causes = append(causes, c)
	}
	slices.SortStableFunc(causes, func(a, b cause) int { return cmp.Or(strings.Compare(a.who, b.who), a.rank-b.rank) })
	for _, c := range slices.CompactFunc(causes, func(a, b cause) bool { return a.who == b.who }) {
		missing := nativeAddon
		if addon := findAddon(p, c.folder); addon != "" {
			c.how = "it has " + addon
		} else if c.prebuilt != "" {
			c.how = "it loads one such as " + c.prebuilt
		} else if c.rank >= 0 {
			missing = lacks[c.rank]
		}
		refusals = append(refusals, fmt.Errorf("%s needs %s (%s), which a plugin cannot have; %s", c.who, missing.what, c.how, missing.advice))
	}
	return refusals, others
}

// findAddon names a file that shows a package to be a native addon. Most find theirs through fs, so that is all the bundler sees.
func findAddon(p interpreted.Project, folder string) (found string) {
	if folder == "" {
		return ""
	}
	_ = fs.WalkDir(os.DirFS(filepath.Join(p.Dir, filepath.FromSlash(folder))), ".", func(name string, _ fs.DirEntry, _ error) error {
		if name == modules {
			return fs.SkipDir
		} else if name == "binding.gyp" || path.Ext(name) == ".node" {
			found = name
			return fs.SkipAll
		}
		return nil
	})
	return found
}
