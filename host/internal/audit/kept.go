package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/atomicwriter"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/textfile"
)

// maxCheckpointFile is the size in bytes of the largest file of checkpoints that is read.
const maxCheckpointFile = 64 << 20

// namesAtOnce is how many of a folder's names are read, and put in order, at a time.
const namesAtOnce = 1000

// Kept yields the checkpoints in files, and in the .json files of folders, holding one checkpoint in memory
// at a time. A file may have several. An error ends the sequence.
func Kept(paths ...string) iter.Seq2[*Checkpoint, error] {
	return func(yield func(*Checkpoint, error) bool) {
		for _, path := range paths {
			if !hasCheckpointFiles(path) {
				yield(nil, fmt.Errorf("%w %s: the folder has no .json file", ErrUnreadable, path))
				return
			}
			for file, err := range checkpointFiles(path) {
				more := true
				if err == nil {
					err = readCheckpoints(file, func(c *Checkpoint) bool { more = yield(c, nil); return more })
				}
				if err != nil {
					yield(nil, fmt.Errorf("%w %s as checkpoints: %w; name what `baton audit checkpoint` printed", ErrUnreadable, file, err))
				}
				if err != nil || !more {
					return
				}
			}
		}
	}
}

// checkpointFiles yields the .json files of a folder, or else the path itself.
func checkpointFiles(path string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			yield(path, nil)
			return
		}
		folder, err := os.Open(path)
		if err != nil {
			yield(path, errors.Unwrap(err))
			return
		}
		defer folder.Close()
		for err == nil {
			var names []string
			names, err = folder.Readdirnames(namesAtOnce)
			slices.Sort(names)
			for _, name := range names {
				if name[0] != '.' && strings.HasSuffix(name, ".json") && !yield(filepath.Join(path, name), nil) {
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(path, err)
		}
	}
}

func hasCheckpointFiles(path string) bool {
	for range checkpointFiles(path) {
		return true
	}
	return false
}

func readCheckpoints(path string, yield func(*Checkpoint) bool) error {
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close()
	// A pipe has no size until it has been read.
	limited := &io.LimitedReader{R: file, N: maxCheckpointFile + 1}
	if info, statErr := file.Stat(); statErr == nil && info.Size() > maxCheckpointFile {
		limited.N = 0
	}
	stopped := false
	err = parseCheckpoints(limited, func(c *Checkpoint) bool { stopped = !yield(c); return !stopped })
	if limited.N == 0 && !stopped {
		return fmt.Errorf("it is over the limit of %d MiB", maxCheckpointFile>>20)
	}
	return err
}

func parseCheckpoints(text io.Reader, yield func(*Checkpoint) bool) error {
	decoder := json.NewDecoder(textfile.NewReader(text))
	for first := true; ; first = false {
		c := new(Checkpoint)
		switch err := decoder.Decode(c); {
		case errors.Is(err, io.EOF) && first:
			return errors.New("it is empty")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		if err := c.checkShape(formatCheckpoint); err != nil || !yield(c) {
			return err
		}
	}
}

// keepCopies writes the checkpoints that dir lacks, oldest first, so that it never has a gap. It
// replaces none.
func keepCopies(ctx context.Context, stored *store.Store, dir string, latest *Checkpoint) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("audit.checkpoint_dir: %w", err)
	}
	path := func(number int64) string { return filepath.Join(dir, fmt.Sprintf("%010d.json", number)) }
	had := latest.Number + 1
	for ; had > 0; had-- {
		if _, err := os.Stat(path(had)); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	// The last copy that was there is compared too, in case the store has been rolled back.
	for number := max(had, 1); number <= max(had, latest.Number); number++ {
		c, err := stored.CheckpointBefore(ctx, number+1)
		if err != nil {
			return err
		}
		copied, err := os.ReadFile(path(number))
		switch {
		case c.Number != number || err == nil && !bytes.Equal(copied, c.Body):
			return fmt.Errorf("the store's checkpoint %d is missing, or is not the one in %s; run `baton audit verify`", number, dir)
		case errors.Is(err, fs.ErrNotExist):
			err = atomicwriter.WriteFile(path(number), c.Body, 0o600)
		}
		if err != nil {
			return fmt.Errorf("audit.checkpoint_dir: %w", err)
		}
	}
	return nil
}
