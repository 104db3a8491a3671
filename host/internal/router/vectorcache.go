package router

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/moby/sys/atomicwriter"
)

// unusedFor is how long a file of vectors outlives its last use.
const unusedFor = 30 * 24 * time.Hour

// A vectorCache keeps one file for each list of texts, named after the model and the texts, so a
// change to one agent embeds only that agent again. A file holds little-endian float32s and then
// their checksum. Every failure is a miss: the cache only saves time.
type vectorCache struct {
	dir   string // "" keeps nothing
	model string
}

func newVectorCache(dir, model string) vectorCache {
	if dir != "" {
		dir = filepath.Join(dir, "vectors")
	}
	return vectorCache{dir, model}
}

func (c vectorCache) path(texts []string) string {
	return filepath.Join(c.dir, fmt.Sprintf("%x.f32", sha256.Sum256(fmt.Appendf(nil, "%q %q", c.model, texts))))
}

func (c vectorCache) load(texts []string) [][]float32 {
	if c.dir == "" {
		return nil
	}
	path := c.path(texts)
	data, err := os.ReadFile(path)
	size := len(data) - crc32.Size
	if err != nil || size <= 0 || size%(4*len(texts)) != 0 || crc32.ChecksumIEEE(data[:size]) != binary.LittleEndian.Uint32(data[size:]) {
		return nil
	}
	vectors := make([][]float32, len(texts))
	for i := range vectors {
		vectors[i] = make([]float32, size/4/len(texts))
		for j := range vectors[i] {
			vectors[i][j], data = math.Float32frombits(binary.LittleEndian.Uint32(data)), data[4:]
		}
	}
	_ = os.Chtimes(path, time.Time{}, time.Now())
	return vectors
}

func (c vectorCache) store(texts []string, vectors [][]float32) {
	if c.dir == "" || os.MkdirAll(c.dir, 0o700) != nil {
		return
	}
	var data []byte
	for _, v := range vectors {
		for _, x := range v {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
		}
	}
	_ = atomicwriter.WriteFile(c.path(texts), binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0o600)
}

// prune removes the files of declarations that are long gone.
func (c vectorCache) prune() {
	if c.dir == "" {
		return
	}
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > unusedFor {
			_ = os.Remove(filepath.Join(c.dir, entry.Name()))
		}
	}
}
