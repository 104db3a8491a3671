package audit_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/registry"
)

type files map[string]string

func unzip(tb testing.TB, data []byte) files {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	must.OK(tb, err)
	all := files{}
	for _, file := range archive.File {
		reader, err := file.Open()
		must.OK(tb, err)
		content, err := io.ReadAll(reader)
		must.OK(tb, err)
		all[file.Name] = string(content)
	}
	return all
}

// zip packs the files, and then the headers of others with no content.
func (f files) zip(tb testing.TB, headers ...zip.FileHeader) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range f {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		must.OK(tb, err)
		_, _ = io.WriteString(file, content)
	}
	for _, header := range headers {
		_, err := archive.CreateRaw(&header)
		must.OK(tb, err)
	}
	must.OK(tb, archive.Close())
	return out.Bytes()
}

func openBundle(tb testing.TB, data []byte) *audit.Bundle {
	bundle, err := audit.OpenBundle(save(tb, data))
	must.OK(tb, err)
	tb.Cleanup(func() { bundle.Close() })
	return bundle
}

func verifyBundle(tb testing.TB, data []byte, options audit.VerifyOptions) *audit.Verdict {
	verdict, err := openBundle(tb, data).Verify(tb.Context(), options)
	must.OK(tb, err)
	return verdict
}

func TestTamperingWithABundleIsNamed(t *testing.T) {
	t.Parallel()
	l, kept := signedLedger(t, storetest.SQLite(t))
	sound := unzip(t, l.export("b"))
	const chain, manifest = "chains/1.jsonl", "manifest.json"
	wasm := "modules/" + strings.TrimPrefix(registry.Digest(module), "sha256:") + ".wasm"
	lines := slices.Collect(strings.Lines(sound[chain]))
	if verdict := verifyBundle(t, sound.zip(t), l.options(kept)); !verdict.OK || verdict.Conversations != 1 || verdict.Modules != 1 || len(verdict.Caveats) > 0 {
		t.Fatalf("got %+v", verdict)
	}
	for _, test := range []struct{ file, content, want string }{
		{chain, strings.Replace(sound[chain], "refund 49", "refund 94", 1), `conversation "b", event 1: edited`},
		{chain, lines[0] + strings.Join(lines[2:], ""), `conversation "b", event 2: removed or out of order`},
		{chain, lines[1] + lines[0] + strings.Join(lines[2:], ""), `conversation "b", event 1: removed or out of order`},
		{chain, strings.Join(lines[:4], ""), `conversation "b", event 5: removed`},
		{chain, lines[0] + "not JSON\n", `conversation "b", event 2: edited or damaged`},
		{chain, "", `conversation "b": removed`},
		{wasm, "other bytes", "edited: its bytes do not match"},
		{wasm, "", "removed: the bundle does not have it"},
		{"../notes.txt", "hello", `the file "../notes.txt" was added`},
		{"chains/2.jsonl", sound[chain], `the file "chains/2.jsonl" was added`},
		{"chains/01.jsonl", sound[chain], `the file "chains/01.jsonl" was added`},
		{manifest, strings.Replace(sound[manifest], `"seq":6`, `"seq":4`, 1), "the bundle's manifest: edited"},
		{manifest, regexp.MustCompile(`,"signature":"[^"]*"`).ReplaceAllString(sound[manifest], ""), "the bundle's manifest: it is not signed"},
	} {
		changed := maps.Clone(sound)
		if changed[test.file] = test.content; test.content == "" {
			delete(changed, test.file)
		}
		must.Contain(t, verifyBundle(t, changed.zip(t), l.options()).Faults, test.want)
	}
	must.Contain(t, verifyBundle(t, sound.zip(t), audit.VerifyOptions{Keys: []string{"ed25519:other"}}).Faults, "not a trusted key")
	must.Contain(t, verifyBundle(t, sound.zip(t), audit.VerifyOptions{}).Caveats, "anyone can sign")
}

func TestABundleIsHeldToKeptCheckpoints(t *testing.T) {
	t.Parallel()
	l, kept := signedLedger(t, storetest.SQLite(t))
	before := l.export("b")
	l.turns("b")
	if verdict := verifyBundle(t, before, l.options(l.checkpoint())); !verdict.OK || !strings.Contains(fmt.Sprint(verdict.Caveats), "events which the bundle lacks") {
		t.Errorf("a chain that grew later: %+v", verdict)
	}
	l.exec(cutLastTurn + `DELETE FROM turns WHERE number = 4; DELETE FROM checkpoints`)
	must.Contain(t, verifyBundle(t, l.export("b"), l.options(kept)).Faults, `conversation "b", event 5: cut off`)
	l.turns("b")
	must.Contain(t, verifyBundle(t, l.export("b"), l.options(kept)).Faults, `conversation "b", event 6: rewritten`)
}

func TestABundleIsHeldToEveryOneOfManyKeptCheckpoints(t *testing.T) {
	t.Parallel()
	l, kept := signedLedger(t, storetest.SQLite(t))
	sound := l.export("b")
	l.exec(cutLastTurn + `DELETE FROM checkpoints`)
	cut := l.export("b")
	// The only checkpoint that knows of the cut is let go of before the last is read.
	many := audit.RepeatHeads(t, l.checkpoint(), l.key(), audit.MaxHeldPins)
	options := l.options(kept, save(t, bytes.Repeat(many, 2)))
	must.Contain(t, verifyBundle(t, cut, options).Faults, `conversation "b", event 5: cut off`)
	verdict := verifyBundle(t, sound, options)
	must.Equal(t, []any{verdict.OK, verdict.Kept, verdict.Conversations, len(verdict.Caveats)}, []any{true, 3, 1, 0})
}

func TestExportSelects(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, o store.Options) {
		l, _ := signedLedger(t, o)
		must.OK(t, l.Store.Erase(t.Context(), "b", "asked"))
		var out bytes.Buffer
		must.OK(t, audit.Export(t.Context(), &out, l.Store, audit.ExportOptions{Agent: "billing"}))
		must.Contain(t, openBundle(t, out.Bytes()).Conversations(), "[a c]")
		must.Contain(t, openBundle(t, l.export("c", "c")).Conversations(), "[c]")
		for _, options := range []audit.ExportOptions{{Agent: "nobody"}, {Conversations: []string{"a", "absent"}}} {
			if out.Reset(); !errors.Is(audit.Export(t.Context(), &out, l.Store, options), store.ErrNotFound) || out.Len() > 0 {
				t.Errorf("%+v was exported", options)
			}
		}
	})
}

func TestBundlesOverALimitAreRefused(t *testing.T) {
	t.Parallel()
	listing := func(heads string) files {
		return files{"manifest.json": `{"format":"baton-bundle-1","heads":[` + heads + `]}`}
	}
	many := make([]zip.FileHeader, 300)
	for i := range many {
		many[i] = zip.FileHeader{Name: fmt.Sprint(i), Comment: strings.Repeat("x", 60_000)}
	}
	const head = `{"conversation":"a"},`
	for want, data := range map[string][]byte{
		"not a valid zip":               []byte("hello"),
		"manifest.json: removed":        files{}.zip(t),
		`its format is "baton-bundle-2`: files{"manifest.json": `{"format":"baton-bundle-2"}`}.zip(t),
		"names no conversation":         listing("{}").zip(t),
		`conversation "a" twice`:        listing(head + head[:len(head)-1]).zip(t),
		"over 100001 heads":             listing(strings.Repeat(head, 100_002) + "{}").zip(t),
		"two files named":               listing("").zip(t, zip.FileHeader{Name: "manifest.json"}),
		"over the limit of 16 GiB":      listing("").zip(t, zip.FileHeader{Name: "bomb", UncompressedSize64: 1 << 40}),
		"over the limit of 32 MiB":      files{}.zip(t, zip.FileHeader{Name: "manifest.json", UncompressedSize64: 1 << 30}),
		"its files overlap":             listing("").zip(t, zip.FileHeader{Name: "bomb", CompressedSize64: 1 << 20}),
		"list of files is over":         listing("").zip(t, many...),
	} {
		_, err := audit.OpenBundle(save(t, data))
		if must.Contain(t, err, want); !errors.Is(err, audit.ErrUnreadable) {
			t.Errorf("%s: got %v", want, err)
		}
	}
}
