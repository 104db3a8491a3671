package buildinfo

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func sample() *Info {
	return &Info{
		Language: "typescript", Runtime: []Package{{"QuickJS-NG", "0.18.0", "MIT"}, {"quickjs-wasi", "3.7.1", "MIT"}},
		Dependencies: []Package{{"ms", "1.0.0", ""}, {"ms", "2.1.3", "MIT"}, {"zod", "4.1.0", "MIT"}}, RuntimeSegments: 2,
		Source:  map[string][]byte{"package.json": []byte("{}\n"), "src/agent.ts": []byte("export {}\n"), "src/données 1.txt": {}},
		Notices: map[string][]byte{"@scope/zod/LICENSE": []byte("MIT"), "package.json": []byte("another folder")},
	}
}

func encode(tb testing.TB, info *Info) []byte {
	tb.Helper()
	section, err := info.Encode()
	if err != nil {
		tb.Fatal(err)
	}
	return section
}

// forge packs a manifest, unless it is empty, and then headers with no content.
func forge(manifest string, headers ...zip.FileHeader) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	if manifest != "" {
		file, _ := archive.Create(manifestName)
		_, _ = file.Write([]byte(manifest))
	}
	for _, header := range headers {
		_, _ = archive.CreateRaw(&header)
	}
	_ = archive.Close()
	return out.Bytes()
}

const least = `{"language":"python"}`

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestRoundTrip(t *testing.T) {
	section := encode(t, sample())
	if got, err := Decode(section); err != nil || !reflect.DeepEqual(got, sample()) {
		t.Errorf("got %+v, %v", got, err)
	}
	reordered := sample()
	slices.Reverse(reordered.Dependencies)
	if !bytes.Equal(encode(t, reordered), section) || reordered.Dependencies[0].Name != "zod" {
		t.Error("the order of the dependencies changed the section, or Encode changed their order")
	}
}

func TestALicenceTextIsCutShort(t *testing.T) {
	info := sample()
	info.Dependencies[0].Licence = strings.Repeat("é", 9000)
	summary, err := Summarize(encode(t, info))
	if err != nil || summary.Dependencies[0].Licence != strings.Repeat("é", 98)+"…" {
		t.Errorf("got %+v, %v", summary, err)
	}
}

func TestSummarizeUnpacksNoFile(t *testing.T) {
	section := forge(least, zip.FileHeader{Name: "source/a.py", UncompressedSize64: 9}, zip.FileHeader{Name: "later/addition"})
	if summary, err := Summarize(section); err != nil || summary.SourceFiles != 1 || summary.Language != "python" || summary.Dependencies == nil {
		t.Errorf("got %+v, %v", summary, err)
	}
	_, err := Decode(section)
	wantError(t, err, `"source/a.py" is damaged`)
}

func TestBothSidesRefuseBadPaths(t *testing.T) {
	for want, cases := range map[string][][]string{
		"not a plain path":           {{"../a"}, {"/etc/a"}, {"a//b"}, {"a/"}, {""}, {"."}, {"a/./b"}, {"\xff"}},
		"invisible character":        {{`..\a`}, {"C:a"}, {"a\x1b[2J"}, {"a\nb"}, {"\u200c.git/config"}, {"a\u202eb"}},
		"is hidden":                  {{".git/config"}, {"a/.GIT/hooks/x"}, {".npmrc"}},
		"Windows drops":              {{"uv.toml."}, {"a /b"}},
		"shorten it":                 {{strings.Repeat("a", 256)}, {strings.Repeat("a/", 32) + "a"}},
		"one name on some":           {{"a.py", "A.py"}, {"src/a", "SRC/b"}, {"\u00e9", "e\u0301"}, {"a", "A/b"}},
		"both a file and a folder":   {{"a", "a/b/c"}, {"a/b/c", "a/b"}},
		`two files named "twice.py"`: {{"twice.py", "twice.py"}},
	} {
		for _, names := range cases {
			for _, folder := range []string{sourceFolder, noticesFolder} {
				info := &Info{Language: "python", Source: map[string][]byte{}, Notices: map[string][]byte{}}
				var headers []zip.FileHeader
				for _, name := range names {
					info.folder(folder)[name], headers = nil, append(headers, zip.FileHeader{Name: folder + "/" + name})
				}
				_, err := Decode(forge(least, headers...))
				wantError(t, err, want)
				if len(info.folder(folder)) == len(names) {
					_, err = info.Encode()
					wantError(t, err, want)
				}
			}
		}
	}
}

func TestDecodeRefusesBadArchives(t *testing.T) {
	files := func(n int, size uint64) (headers []zip.FileHeader) {
		for i := range n {
			headers = append(headers, zip.FileHeader{Name: fmt.Sprint("source/", i), UncompressedSize64: size})
		}
		return headers
	}
	for want, section := range map[string][]byte{
		"not a valid zip":           []byte("hello"),
		"limit of 40 MiB":           make([]byte, maxSectionSize+1),
		"0 files named build.json":  forge(""),
		"2 files named build.json":  forge(least, zip.FileHeader{Name: manifestName}),
		"build.json is not valid":   forge("{"),
		"the language needs a name": forge("{}"),
		"is negative":               forge(`{"language":"a","runtime_segments":-1}`),
		`package "1" needs a name`:  forge(`{"language":"a","runtime":[{"version":"1"}]}`),
		"2001 packages":             forge(`{"language":"a","dependencies":[{}` + strings.Repeat(",{}", maxPackages) + `]}`),
		"list of packages is over":  forge(least + strings.Repeat(" ", maxManifestSize)),
		"over 5000 source files":    forge(least, files(MaxFiles+1, 0)...),
		"list of files is over":     forge(least, files(50_000, 0)...),
		"16 MiB for a file":         forge(least, files(1, 1<<63)...),
		"limit of 32 MiB":           forge(least, files(3, MaxFileSize)...),
		"its files overlap":         forge(least, zip.FileHeader{Name: "source/a", CompressedSize64: 1 << 20}),
	} {
		_, err := Decode(section)
		wantError(t, err, want)
	}
}

func TestTheLongestListThatEncodeWritesDecodes(t *testing.T) {
	info := &Info{Language: "python", Notices: map[string][]byte{}}
	for i := range MaxFiles {
		info.Notices[fmt.Sprintf("%0*d", maxPathLength, i)] = nil
	}
	if got, err := Decode(encode(t, info)); err != nil || len(got.Notices) != MaxFiles {
		t.Fatal(err)
	}
	info.Source = map[string][]byte{"one-more": nil}
	_, err := info.Encode()
	wantError(t, err, "over 5000")
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(f, sample()))
	f.Add(forge(least, zip.FileHeader{Name: "source/a/b"}, zip.FileHeader{Name: "source/a/c"}, zip.FileHeader{Name: "notices/d"}))
	f.Fuzz(func(t *testing.T, section []byte) {
		info, err := Decode(section)
		if err != nil {
			return
		}
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(info.Source)), maps.Keys(info.Notices)) {
			if !filepath.IsLocal(name) || strings.Contains("/"+name, "/.") {
				t.Errorf("let %q through", name)
			}
		}
		if again, err := Decode(encode(t, info)); err != nil || !reflect.DeepEqual(again, info) {
			t.Errorf("%+v became %+v, %v", info, again, err)
		}
	})
}
