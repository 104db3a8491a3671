package interpreted

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/text/textfile"
	"github.com/baton/baton/registry/buildinfo"
)

// Read returns one of the project's files, by its slash-separated path.
func (p Project) Read(name string) ([]byte, error) {
	path := filepath.Join(p.Dir, filepath.FromSlash(name))
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", name)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, buildinfo.MaxFileSize+1))
	if len(data) > buildinfo.MaxFileSize {
		return nil, fmt.Errorf("%s is over %d MiB, which is the limit for a file in a plugin", name, buildinfo.MaxFileSize>>20)
	}
	return data, err
}

// ReadText is Read for a text, which it returns the same however an editor saved it.
func (p Project) ReadText(name string) ([]byte, error) {
	raw, err := p.Read(name)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(raw)
	if fault, ok := errors.AsType[*textfile.Fault](err); ok {
		fault.File = name
	}
	return text, err
}

// ReadTexts adds those of the named texts that exist to files.
func (p Project) ReadTexts(files map[string][]byte, names ...string) error {
	for _, name := range names {
		if text, err := p.ReadText(name); err == nil {
			files[name] = text
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// ReadSDK returns the project's copy of the SDK, by path from the project's folder. It must have the file named marker.
func (p Project) ReadSDK(marker string) (map[string][]byte, error) {
	files := map[string][]byte{}
	err := fs.WalkDir(os.DirFS(p.Dir), p.SDK, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		left := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" || entry.Name() == "__pycache__"
		if left && entry.IsDir() {
			return fs.SkipDir
		} else if !left && !entry.IsDir() {
			files[name], err = p.ReadText(name)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) || err == nil && files[p.SDK+"/"+marker] == nil {
		return nil, fmt.Errorf("the project has no %s/%s; `baton sdk` gives it the SDK", p.SDK, marker)
	}
	return files, err
}

var noticeName = regexp.MustCompile(`(?i)^(licen[sc]e|copying|notice)`)

// IsNotice reports whether a package's file of this name holds its licence.
func IsNotice(name string) bool { return noticeName.MatchString(name) }

// keptFor is how long a folder in the cache outlives its last use.
const keptFor = 30 * 24 * time.Hour

func (p Project) dropUnused() {
	entries, _ := os.ReadDir(p.Cache)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.RemoveAll(filepath.Join(p.Cache, entry.Name()))
		}
	}
}

// Kept returns the folder of that name in the cache. If there is none, fill makes it, and nobody sees it half made.
func (p Project) Kept(name string, fill func(dir string) error) (string, error) {
	dir, err := filepath.Abs(filepath.Join(p.Cache, name))
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(dir); err == nil {
		_ = os.Chtimes(dir, time.Time{}, time.Now()) // At worst it is made again.
		return dir, nil
	}
	if err := os.MkdirAll(p.Cache, 0o700); err != nil {
		return "", err
	}
	p.dropUnused()
	scratch, err := os.MkdirTemp(filepath.Dir(dir), "*.tmp")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err := fill(scratch); err != nil {
		return "", err
	}
	_ = os.Rename(scratch, dir) // Another build may have been first, with the same.
	_, err = os.Stat(dir)
	return dir, err
}
