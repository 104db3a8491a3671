package sandbox

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/baton/baton/sandbox/internal/wasm"
)

// maxCacheSize is what one engine's compile cache is cut down to on opening.
const maxCacheSize = 2 << 30

// A cache is a folder of compiled modules, and the zero value keeps none. A file
// is the code, and then a digest of its name and the code: an engine would run
// damaged code, or another module's.
type cache struct {
	dir string
	// flavour keeps apart the code of other versions and processors.
	flavour []byte
}

// openCache uses the engine's own folder in dir.
func openCache(dir, engine string) (cache, error) {
	if dir == "" {
		return cache{}, nil
	}
	own := filepath.Join(dir, engine)
	for _, folder := range []string{dir, own} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return cache{}, err
		}
		if err := checkPrivate(folder); err != nil {
			return cache{}, err
		}
	}
	pruneCache(own, maxCacheSize)
	// An engine stamps even the empty module with all that its code depends on.
	flavour := digestOf(strconv.Itoa(wasm.OptimiserVersion))
	err := engines[engine].Compile([]byte("\x00asm\x01\x00\x00\x00"), flavour)
	return cache{own, flavour.Sum(nil)}, err
}

func (c cache) nameOf(binary []byte) string {
	sum := digestOf(string(c.flavour))
	sum.Write(binary)
	return hex.EncodeToString(sum.Sum(nil))
}

func digestOf(prefix string) hash.Hash {
	sum := sha256.New()
	sum.Write([]byte(prefix))
	return sum
}

var errNotCached = errors.New("not in the cache")

// read lends use an entry's code, once all of it has been checked.
func (c cache) read(name string, use func(code *io.SectionReader) error) error {
	if c.dir == "" {
		return errNotCached
	}
	file, err := os.Open(filepath.Join(c.dir, name))
	if err != nil {
		return errNotCached
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return errNotCached
	}
	size, sum := info.Size()-sha256.Size, digestOf(name)
	if _, err := io.CopyN(sum, file, size); err != nil {
		return errNotCached
	}
	if stored, err := io.ReadAll(file); err != nil || !bytes.Equal(stored, sum.Sum(nil)) {
		return errNotCached
	}
	return use(io.NewSectionReader(file, 0, size))
}

// write keeps the code that compile writes, and returns only compile's error:
// whether the disk took it shows when it is read. Nothing is synced, for the
// same reason.
func (c cache) write(name string, compile func(code io.Writer) error) error {
	if c.dir == "" {
		return nil
	}
	file, err := os.CreateTemp(c.dir, "*.tmp")
	if err != nil {
		return nil
	}
	defer os.Remove(file.Name())
	defer file.Close()
	sum := digestOf(name)
	if err := compile(io.MultiWriter(sum, unfailing{file})); err != nil {
		return err
	}
	if _, err := file.Write(sum.Sum(nil)); err == nil && file.Close() == nil {
		_ = os.Rename(file.Name(), filepath.Join(c.dir, name))
	}
	return nil
}

// unfailing keeps a full disk from looking like a fault of the module.
type unfailing struct{ io.Writer }

func (w unfailing) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p)
	return len(p), nil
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
