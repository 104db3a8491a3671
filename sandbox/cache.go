package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// maxCacheSize is what one engine's compile cache is cut down to on opening.
const maxCacheSize = 2 << 30

// openCache returns the engine's own folder in dir, or "" if dir is.
func openCache(dir, engine string) (string, error) {
	if dir == "" {
		return "", nil
	}
	own := filepath.Join(dir, engine)
	for _, folder := range []string{dir, own} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return "", err
		}
		if err := checkPrivate(folder); err != nil {
			return "", err
		}
	}
	pruneCache(own, maxCacheSize)
	return own, nil
}

// pruneCache removes the oldest files until the rest fit in limit bytes. A file
// that cannot be read or removed is left for next time.
func pruneCache(dir string, limit int64) {
	type file struct {
		path string
		fs.FileInfo
	}
	var files []file
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				files = append(files, file{path, info})
			}
		}
		return nil
	})
	slices.SortFunc(files, func(a, b file) int { return b.ModTime().Compare(a.ModTime()) })
	for _, f := range files {
		if limit -= f.Size(); limit < 0 {
			_ = os.Remove(f.path)
		}
	}
}
