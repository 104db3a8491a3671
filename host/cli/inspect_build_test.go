package cli

import (
	"encoding/binary"
	"encoding/json"
	"io/fs"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/baton/baton/registry/buildinfo"
	"github.com/baton/baton/sandbox"
)

// writeCarryingPlugin packs the buildinfo.Info in DIR.json, with DIR as its source, in which <ESC> and <RLO>
// stand for those characters. If DIR is a file, that is the section itself.
func writeCarryingPlugin(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.MkAbs(args[1])
	content, err := os.ReadFile(dir)
	if err != nil {
		info := buildinfo.Info{Source: map[string][]byte{}}
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(dir+".json")), &info))
		ts.Check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				info.Source[name] = []byte(strings.NewReplacer("<ESC>", "\x1b", "<RLO>", "\u202e").Replace(ts.ReadFile(dir + "/" + name)))
			}
			return err
		}))
		content, err = info.Encode()
		ts.Check(err)
	}
	section := append(append([]byte{byte(len(sandbox.BuildSection))}, sandbox.BuildSection...), content...)
	module := binary.AppendUvarint(append([]byte(ts.ReadFile(args[0])), 0), uint64(len(section)))
	writePlugin(ts, args[2], append(module, section...))
}
