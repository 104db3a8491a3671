package typescript

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/baton/baton/host/internal/devkit/interpreted"
	"github.com/baton/baton/registry/buildinfo"
)

// guestEntry is the part of the SDK that runs before the plugin: the event loop, and the globals that QuickJS lacks.
const guestEntry = "src/guest/index.ts"

// textFiles are imported as strings.
var textFiles = []string{".txt", ".md", ".csv", ".html", ".yaml", ".yml", ".sql"}

// A bundle is a project as one module.
type bundle struct {
	code []byte
	// lines leads from the lines of code back to their files.
	lines []byte
	// source has the project's own files that went into it, and foreign names all others.
	source  map[string][]byte
	foreign []string
}

func options(p interpreted.Project, source map[string][]byte) api.BuildOptions {
	loaders := map[string]api.Loader{}
	for _, extension := range textFiles {
		loaders[extension] = api.LoaderText
	}
	return api.BuildOptions{
		AbsWorkingDir: p.Dir, Bundle: true, Outfile: "plugin.js", Loader: loaders, Plugins: []api.Plugin{ownFiles(p, source)},
		// A package's build for browsers is the one that does without Node's modules.
		Platform: api.PlatformBrowser, Target: api.ES2023, Charset: api.CharsetUTF8, LegalComments: api.LegalCommentsNone,
		Define: map[string]string{"process.env.NODE_ENV": `"production"`},
	}
}

// ownFiles reads the project's own files as people save them, and notes each in source.
func ownFiles(p interpreted.Project, source map[string][]byte) api.Plugin {
	var noting sync.Mutex
	load := func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		name, err := filepath.Rel(p.Dir, args.Path)
		switch name = filepath.ToSlash(name); {
		case isInstalled(filepath.ToSlash(args.Path)) && !isOwn(name), filepath.Ext(name) == ".node":
			return api.OnLoadResult{}, nil
		case err != nil || !isOwn(name):
			return api.OnLoadResult{}, fmt.Errorf("%s is outside the project, so its source would be missing from the plugin; "+
				"move it in, or install its package with `npm install --install-links`", args.Path)
		case buildinfo.Excluded(name):
			return api.OnLoadResult{}, fmt.Errorf("%s cannot be part of a plugin's source, since it steers a tool; import a copy under another name", name)
		}
		text, err := p.ReadText(name)
		noting.Lock()
		defer noting.Unlock()
		source[name] = text
		return api.OnLoadResult{Contents: new(string(text)), Loader: api.LoaderDefault}, err
	}
	return api.Plugin{Name: "baton", Setup: func(build api.PluginBuild) {
		build.OnResolve(api.OnResolveOptions{Filter: "^ws$"}, func(args api.OnResolveArgs) (result api.OnResolveResult, err error) {
			if name, _ := filepath.Rel(p.Dir, args.Importer); isOwn(filepath.ToSlash(name)) {
				err = errors.New(wsInBrowsers)
			}
			return result, err
		})
		build.OnLoad(api.OnLoadOptions{Filter: ".", Namespace: "file"}, load)
	}}
}

func bundleGuest(p interpreted.Project) ([]byte, error) {
	o := options(p, map[string][]byte{})
	o.EntryPoints, o.Format = []string{"./" + p.SDK + "/" + guestEntry}, api.FormatIIFE
	result, err := build(p, o)
	if err != nil {
		return nil, err
	}
	return result.OutputFiles[0].Contents, nil
}

const wrapper = "(baton)"

func bundlePlugin(p interpreted.Project, entry string) (*bundle, error) {
	if _, err := p.Read(entry); err != nil {
		return nil, fmt.Errorf(`%w; "main" in %s names the file whose default export is the agent`, err, Manifest)
	}
	b := &bundle{source: map[string][]byte{}}
	o := options(p, b.source)
	o.Format, o.Metafile, o.Sourcemap, o.SourcesContent = api.FormatESModule, true, api.SourceMapExternal, api.SourcesContentExclude
	o.Stdin = &api.StdinOptions{
		ResolveDir: p.Dir, Sourcefile: wrapper,
		// The guest explains a missing default export better than the bundler would.
		Contents: "import * as entry from " + strconv.Quote("./"+entry) + ";\nglobalThis.__baton_plugin = { ...entry }.default;",
	}
	result, err := build(p, o)
	if err != nil {
		return nil, err
	}
	var sourceMap []byte
	for _, file := range result.OutputFiles {
		if filepath.Ext(file.Path) == ".js" {
			b.code = file.Contents
		} else if filepath.Base(file.Path) == "plugin.js.map" {
			sourceMap = file.Contents
		}
	}
	var read struct{ Inputs map[string]struct{} }
	if err := json.Unmarshal([]byte(result.Metafile), &read); err != nil {
		return nil, err
	}
	b.foreign = slices.DeleteFunc(slices.Sorted(maps.Keys(read.Inputs)), func(file string) bool { return isOwn(file) || isVirtual(file) })
	b.lines, err = lineTable(b.code, sourceMap)
	return b, err
}

// isVirtual reports an input that is no file, such as a module that a package disables for browsers.
func isVirtual(input string) bool { return input[0] == '(' || input[0] == '<' }

func build(p interpreted.Project, o api.BuildOptions) (api.BuildResult, error) {
	result := api.Build(o)
	refusals, others := refuse(p, result.Errors)
	print := func(messages []api.Message, kind api.MessageKind) {
		const most = 10
		for _, text := range api.FormatMessages(messages[:min(len(messages), most)], api.FormatMessagesOptions{Kind: kind}) {
			interpreted.Print(p.Log, text)
		}
	}
	print(result.Warnings, api.WarningMessage)
	if print(others, api.ErrorMessage); len(others) > 0 {
		refusals = append(refusals, errors.New("the project cannot be bundled; mend what is reported above"))
	}
	return result, errors.Join(refusals...)
}
