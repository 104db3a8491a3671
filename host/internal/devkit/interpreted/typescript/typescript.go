// Package typescript prepares a TypeScript or JavaScript project to be linked with QuickJS.
package typescript

import (
	"context"
	_ "embed"
	"encoding/binary"
	"maps"
	"strings"

	"github.com/baton/baton/host/internal/devkit/interpreted"
	"github.com/baton/baton/registry/buildinfo"
	"github.com/baton/baton/sandbox/link"
)

// Manifest is the file that makes a folder such a project.
const Manifest = "package.json"

//go:embed glue.wat
var glue string

// Prepare is an [interpreted.Language].
func Prepare(ctx context.Context, p interpreted.Project) (*interpreted.Parts, error) {
	project, err := readManifest(p, Manifest)
	if err != nil {
		return nil, err
	}
	source, err := p.ReadSDK(guestEntry)
	if err != nil {
		return nil, err
	}
	engine, err := fetchRuntime(ctx, p)
	if err != nil {
		return nil, err
	}
	if err := install(ctx, p, project); err != nil {
		return nil, err
	}
	guest, err := bundleGuest(p)
	if err != nil {
		return nil, err
	}
	plugin, err := bundlePlugin(p, project.entry())
	if err != nil {
		return nil, err
	}
	maps.Copy(source, plugin.source)
	if err := p.ReadTexts(source, Manifest, lockFile, "tsconfig.json"); err != nil {
		return nil, err
	}
	info := buildinfo.Info{Language: "typescript", Runtime: runtimePackages, Source: source, Notices: map[string][]byte{"quickjs-wasi/LICENSE": engine.licence}}
	if err := addDependencies(p, plugin.foreign, &info); err != nil {
		return nil, err
	}
	program := link.Program{Main: engine.main, Libraries: engine.extensions, Payload: payload(guest, plugin.code, plugin.lines)}
	return &interpreted.Parts{Program: program, Glue: glue, Info: info}, nil
}

// payload lays out the texts that glue.wat reads, by their places in this list: the start and the size of
// each, and then the texts, each with a zero after it.
func payload(guest, plugin, lines []byte) []byte {
	texts := [][]byte{guest, plugin, lines}
	for _, name := range []string{"guest.js", "plugin.js", "__baton", "__baton_enter", "__baton_rejection", "initialize", "panic: "} {
		texts = append(texts, []byte(name))
	}
	for _, export := range interpreted.Exports {
		texts = append(texts, []byte(strings.TrimPrefix(export, "baton_")))
	}
	out := make([]byte, 8*len(texts))
	for n, text := range texts {
		binary.LittleEndian.PutUint32(out[8*n:], uint32(len(out)))
		binary.LittleEndian.PutUint32(out[8*n+4:], uint32(len(text)))
		out = append(append(out, text...), 0)
	}
	return out
}
