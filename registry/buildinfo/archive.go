package buildinfo

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
)

// A section is a zip archive of the manifest and two folders. A reader passes over anything else, which a later Baton may add.
const (
	manifestName  = "build.json"
	sourceFolder  = "source"
	noticesFolder = "notices"

	// Each has room for the largest that Encode writes.
	maxDirectorySize = 2 << 20
	maxSectionSize   = MaxTotalSize + 8<<20
)

func (i *Info) folder(name string) map[string][]byte {
	if name == sourceFolder {
		return i.Source
	}
	return i.Notices
}

// Encode returns the content of the section, which is the same for the same Info. It leaves out source
// files that are [Excluded], and refuses whatever else [Decode] would.
func (i *Info) Encode() ([]byte, error) {
	m := manifest{i.Language, i.Runtime, i.Dependencies, i.RuntimeSegments}
	m.normalize()
	if err := m.check(); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	if len(encoded) > maxManifestSize {
		return nil, errManifestSize
	}
	files := map[string][]byte{manifestName: encoded}
	var list listing
	for _, folder := range []string{sourceFolder, noticesFolder} {
		contents := i.folder(folder)
		for _, name := range slices.Sorted(maps.Keys(contents)) {
			if folder == sourceFolder && Excluded(name) {
				continue
			}
			if err := list.add(folder, name, uint64(len(contents[name]))); err != nil {
				return nil, err
			}
			files[folder+"/"+name] = contents[name]
		}
	}
	return pack(files)
}

var errManifestSize = fmt.Errorf("the list of packages is over the limit of %d MiB; depend on fewer", maxManifestSize>>20)

func pack(files map[string][]byte) ([]byte, error) {
	var section bytes.Buffer
	archive := zip.NewWriter(&section)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := archive.Create(name)
		if err == nil {
			_, err = file.Write(files[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return section.Bytes(), err
}

// Summarize reads a section's manifest and checks its list of files. It unpacks none of them, so
// [Decode] may still find one damaged.
func Summarize(section []byte) (*Summary, error) {
	summary, _, err := open(section)
	return summary, err
}

// Decode unpacks a section. The maps of the result are not nil.
func Decode(section []byte) (*Info, error) {
	s, files, err := open(section)
	if err != nil {
		return nil, err
	}
	info := &Info{s.Language, s.Runtime, s.Dependencies, s.RuntimeSegments, map[string][]byte{}, map[string][]byte{}}
	for _, file := range files {
		folder, name, _ := strings.Cut(file.Name, "/")
		if info.folder(folder)[name], err = unpack(file); err != nil {
			return nil, err
		}
	}
	return info, nil
}

// open returns the summary, and the files of the two folders.
func open(section []byte) (*Summary, []*zip.File, error) {
	all, err := readDirectory(section)
	if err != nil {
		return nil, nil, err
	}
	var (
		summary          Summary
		list             listing
		files, manifests []*zip.File
	)
	for _, file := range all {
		folder, name, _ := strings.Cut(file.Name, "/")
		if file.Name == manifestName {
			manifests = append(manifests, file)
		} else if folder == sourceFolder || folder == noticesFolder {
			if err := list.add(folder, name, file.UncompressedSize64); err != nil {
				return nil, nil, err
			}
			files = append(files, file)
		}
		if folder == sourceFolder {
			summary.SourceFiles++
		}
	}
	if len(manifests) != 1 {
		return nil, nil, fmt.Errorf("the archive has %d files named %s, and needs one", len(manifests), manifestName)
	}
	if err := summary.read(manifests[0]); err != nil {
		return nil, nil, err
	}
	return &summary, files, nil
}

func (m *manifest) read(file *zip.File) error {
	if file.UncompressedSize64 > maxManifestSize || file.CompressedSize64 > maxManifestSize {
		return errManifestSize
	}
	encoded, err := unpack(file)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(encoded, m); err != nil {
		return fmt.Errorf("%s is not valid: %.200s", manifestName, err)
	}
	if err := m.check(); err != nil {
		return err
	}
	m.normalize()
	return nil
}

func readDirectory(section []byte) ([]*zip.File, error) {
	if len(section) > maxSectionSize {
		return nil, fmt.Errorf("the archive is over the limit of %d MiB", maxSectionSize>>20)
	}
	reader := &limitedReaderAt{bytes.NewReader(section), maxDirectorySize}
	archive, err := zip.NewReader(reader, int64(len(section)))
	if reader.left < 0 {
		return nil, fmt.Errorf("the archive's list of files is over the limit of %d MiB", maxDirectorySize>>20)
	} else if err != nil {
		return nil, fmt.Errorf("the archive is damaged: %w", err)
	}
	reader.left = math.MaxInt
	// Files that share their bytes could have one long run of empty blocks read thousands of times.
	left := uint64(len(section))
	for _, file := range archive.File {
		if file.CompressedSize64 > left {
			return nil, errors.New("the archive is damaged: its files overlap")
		}
		left -= file.CompressedSize64
	}
	return archive.File, nil
}

// limitedReaderAt stops zip.NewReader early, which would otherwise keep a list of any length.
type limitedReaderAt struct {
	io.ReaderAt
	left int
}

func (r *limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= len(p); r.left < 0 {
		return 0, io.ErrUnexpectedEOF
	}
	return r.ReaderAt.ReadAt(p, offset)
}

// unpack relies on package zip to hold a file to its stated size.
func unpack(file *zip.File) (content []byte, err error) {
	reader, err := file.Open()
	if err == nil {
		defer reader.Close()
		content, err = io.ReadAll(reader)
	}
	if err != nil {
		return nil, fmt.Errorf("%q is damaged: %w", file.Name, err)
	}
	return content, nil
}
