//go:build !prebuilt

package plugins

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// keepOld is how long a module outlives its sources, for the sake of another baton on the machine.
const keepOld = 24 * time.Hour

// cache is a folder of compiled examples, or "" if the user has no cache folder. It only saves
// time, so none of its failures is an error.
type cache string

func openCache() cache {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	dir = filepath.Join(dir, "baton", "examples")
	if os.MkdirAll(dir, 0o700) != nil {
		return ""
	}
	return cache(dir)
}

func (c cache) path(e *example) string {
	hash := sha256.New()
	fmt.Fprintln(hash, runtime.Version(), buildFlags, buildEnv)
	for _, name := range slices.Sorted(maps.Keys(e.files)) {
		fmt.Fprintln(hash, name, len(e.files[name]))
		hash.Write(e.files[name])
	}
	return filepath.Join(string(c), fmt.Sprintf("%s.%x", e.name, hash.Sum(nil)[:12]))
}

// fill gives examples their modules, and returns those for which it has none. An entry starts
// with its module's hash, so one that a crash or a full disk damaged is compiled again.
func (c cache) fill(examples []*example) (missing []*example) {
	if c == "" {
		return examples
	}
	for _, e := range examples {
		entry, err := os.ReadFile(c.path(e))
		if err == nil && len(entry) > sha256.Size && sha256.Sum256(entry[sha256.Size:]) == [sha256.Size]byte(entry) {
			e.module = entry[sha256.Size:]
		} else {
			missing = append(missing, e)
		}
	}
	return missing
}

func (c cache) put(e *example) {
	if c == "" {
		return
	}
	older, _ := filepath.Glob(filepath.Join(string(c), e.name+".*"))
	for _, path := range older {
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > keepOld {
			_ = os.Remove(path)
		}
	}
	sum := sha256.Sum256(e.module)
	_ = replaceFile(c.path(e), append(sum[:], e.module...))
}

// lock waits for any other process that is compiling, which may be making the same modules. It
// fails only when ctx ends.
func (c cache) lock(ctx context.Context) (unlock func(), err error) {
	if c == "" {
		return func() {}, nil
	}
	file, err := os.OpenFile(filepath.Join(string(c), "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return func() {}, nil
	}
	for heldElsewhere(file) {
		select {
		case <-ctx.Done():
			file.Close()
			return nil, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
	return func() { file.Close() }, nil
}
