// Package python prepares a Python project to be linked with CPython.
//
// The slow part is the image: the interpreter after it has imported the SDK and the dependencies. That is
// kept for every project that has the same. The project's own files are the payload, which runs when the
// plugin is loaded. The folder guest is the package _baton, which is in every image.
package python

import (
	"context"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/baton/baton/host/internal/devkit/interpreted"
	"github.com/baton/baton/registry/buildinfo"
	"github.com/baton/baton/sandbox/link"
)

// Manifest is the file that makes a folder such a project.
const Manifest = "pyproject.toml"

//go:embed glue.wat
var glue string

// Prepare is an [interpreted.Language].
func Prepare(ctx context.Context, p interpreted.Project) (*interpreted.Parts, error) {
	project, err := readManifest(p)
	if err != nil {
		return nil, err
	}
	sdk, err := p.ReadSDK("baton/__init__.py")
	if err != nil {
		return nil, err
	}
	files, err := project.files(p)
	if err != nil {
		return nil, err
	}
	packages, err := installDependencies(ctx, p, project)
	if err != nil {
		return nil, err
	}
	// What brings native code along, as requests does, often cannot work for a weightier reason, which only the image shows.
	native, direct := packages.refuseNative(project)
	if direct {
		return nil, errors.Join(native...)
	}
	image, err := imageOf(ctx, p, packages, sdk)
	if err != nil {
		return nil, errors.Join(append(native, err)...)
	}
	if err := errors.Join(append(image.refusals(packages, project), native...)...); err != nil {
		return nil, err
	}
	info := buildinfo.Info{Language: "python", Runtime: runtimePackages, Source: sdk, Notices: image.notices}
	if err := packages.describe(&info); err != nil {
		return nil, err
	}
	maps.Copy(info.Source, files)
	if err := p.ReadTexts(info.Source, Manifest, uvLock, pyLock); err != nil {
		return nil, err
	}
	packed, err := payload(project.Tool.Baton.Entry, files)
	return &interpreted.Parts{Program: link.Program{Main: image.component, Payload: packed}, Glue: glue, Info: info}, err
}

// payload is its own size, a line of JSON that lists the files, and then each as it is, for `baton inspect` to find URLs in.
func payload(entry string, files map[string][]byte) ([]byte, error) {
	sizes := map[string]int{}
	for name, content := range files {
		sizes[name] = len(content)
	}
	list, err := json.Marshal(map[string]any{"entry": entry, "sizes": sizes})
	out := slices.Concat(make([]byte, 4), list, []byte("\n"))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		out = append(out, files[name]...)
	}
	binary.LittleEndian.PutUint32(out, uint32(len(out)-4))
	return out, err
}
