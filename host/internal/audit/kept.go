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
	"strings"

	"github.com/moby/sys/atomicwriter"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/textfile"
)

// maxCheckpointFile is the size in bytes of the largest file of checkpoints that is read.
const maxCheckpointFile = 64 << 20

// Kept yields the checkpoints in files, and in the .json files of folders, holding one file in memory
// at a time. A file may have several. An error ends the sequence.
func Kept(paths ...string) iter.Seq2[*Checkpoint, error] {
	return func(yield func(*Checkpoint, error) bool) {
		for _, path := range paths {
			files := checkpointFiles(path)
			if files == nil {
				yield(nil, fmt.Errorf("%w %s: the folder has no .json file", ErrUnreadable, path))
				return
			}
			for _, file := range files {
				all, err := readCheckpoints(file)
				if err != nil {
					yield(nil, fmt.Errorf("%w %s as checkpoints: %w; name what `baton audit checkpoint` printed", ErrUnreadable, file, err))
					return
				}
				for _, c := range all {
					if !yield(c, nil) {
						return
					}
				}
			}
		}
	}
}

func checkpointFiles(path string) (files []string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path}
	}
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && strings.HasSuffix(name, ".json") {
			files = append(files, filepath.Join(path, name))
		}
	}
	return files
}

func readCheckpoints(path string) ([]*Checkpoint, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxCheckpointFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxCheckpointFile {
		return nil, fmt.Errorf("it is over the limit of %d MiB", maxCheckpointFile>>20)
	}
	return parseCheckpoints(data)
}

func parseCheckpoints(data []byte) (all []*Checkpoint, err error) {
	if data, err = textfile.Decode(data); err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		c := new(Checkpoint)
		switch err := decoder.Decode(c); {
		case errors.Is(err, io.EOF) && all == nil:
			return nil, errors.New("it is empty")
		case errors.Is(err, io.EOF):
			return all, nil
		case err != nil:
			return nil, err
		}
		if err := c.checkShape(formatCheckpoint); err != nil {
			return nil, err
		}
		all = append(all, c)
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
