package audit

import (
	"archive/zip"
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"strings"
	"sync/atomic"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/sandbox"
)

// The limits of a bundle. Sizes are in bytes, unpacked.
const (
	maxBundleConversations       = 100_000
	maxBundleSize          int64 = 16 << 30
	maxEventSize                 = 64 << 20

	maxManifest  = 32 << 20
	maxDirectory = 16 << 20
)

const manifestName = "manifest.json"

// chainName numbers chains as the manifest lists them, since an id may not suit a file's name.
func chainName(index int) string { return fmt.Sprintf("chains/%d.jsonl", index) }

func moduleName(digest string) string {
	return "modules/" + strings.TrimPrefix(digest, "sha256:") + ".wasm"
}

// bundledEvent is a line of a chain's file. It keeps the payload's exact bytes.
type bundledEvent struct {
	trail.Event
	Payload record.Bytes `json:"payload,omitempty"`
}

// Bundle is an exported trail. It is read as hostile input, and nothing of it is unpacked to disk. It
// is safe for concurrent use, and whoever opens it closes it.
type Bundle struct {
	manifest *Checkpoint
	chains   map[string]int
	files    map[string]*zip.File
	closer   io.Closer
}

// OpenBundle opens a bundle without verifying it. An error matches [ErrUnreadable].
func OpenBundle(path string) (*Bundle, error) {
	bundle, err := openBundle(path)
	if err != nil {
		return nil, fmt.Errorf("%w %s as a bundle: %w; name a file that `baton audit export` wrote", ErrUnreadable, path, err)
	}
	return bundle, nil
}

func openBundle(path string) (*Bundle, error) {
	// Checked before opening, since opening a named pipe blocks.
	info, err := os.Stat(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	bundle, err := readBundle(file, info.Size())
	if err != nil {
		file.Close()
		return nil, err
	}
	bundle.closer = file
	return bundle, nil
}

// rationed bounds what zip.NewReader reads, all of which it keeps in memory.
type rationed struct {
	io.ReaderAt
	left atomic.Int64
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if r.left.Add(-int64(len(p))) < 0 {
		return 0, fmt.Errorf("its list of files is over the limit of %d MiB", maxDirectory>>20)
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func readBundle(from io.ReaderAt, size int64) (*Bundle, error) {
	reader := &rationed{ReaderAt: from}
	reader.left.Store(maxDirectory)
	archive, err := zip.NewReader(reader, size)
	if err != nil {
		return nil, err
	}
	reader.left.Store(math.MaxInt64)

	b := &Bundle{chains: map[string]int{}, files: map[string]*zip.File{}}
	if err := b.listFiles(archive, size); err != nil {
		return nil, err
	}
	manifest, err := b.readFile(manifestName, maxManifest)
	if err == nil {
		b.manifest, err = parseCheckpoint(manifest, formatBundle)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", manifestName, err)
	}
	for i, head := range b.manifest.Heads {
		if _, twice := b.chains[head.Conversation]; twice {
			return nil, fmt.Errorf("it lists conversation %.200q twice", head.Conversation)
		}
		b.chains[head.Conversation] = i
	}
	return b, nil
}

// listFiles holds the stated sizes to the limit. Package zip holds each file to its stated size.
func (b *Bundle) listFiles(archive *zip.Reader, size int64) error {
	packed, unpacked := uint64(size), uint64(maxBundleSize)
	for _, file := range archive.File {
		switch {
		case b.files[file.Name] != nil:
			return fmt.Errorf("it has two files named %.100q", file.Name)
		case file.CompressedSize64 > packed:
			return errors.New("its files overlap, or are cut short")
		case file.UncompressedSize64 > unpacked:
			return fmt.Errorf("it unpacks to over the limit of %d GiB", maxBundleSize>>30)
		}
		packed, unpacked = packed-file.CompressedSize64, unpacked-file.UncompressedSize64
		if !strings.HasSuffix(file.Name, "/") {
			b.files[file.Name] = file
		}
	}
	return nil
}

var errNoFile = errors.New("removed: the bundle does not have it")

func (b *Bundle) open(name string, limit int64) (io.ReadCloser, error) {
	switch file := b.files[name]; {
	case file == nil:
		return nil, errNoFile
	case file.UncompressedSize64 > uint64(limit):
		return nil, fmt.Errorf("it is over the limit of %d MiB", limit>>20)
	default:
		return file.Open()
	}
}

func (b *Bundle) readFile(name string, limit int64) ([]byte, error) {
	file, err := b.open(name, limit)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// Close closes the bundle's file.
func (b *Bundle) Close() error { return b.closer.Close() }

// Conversations lists the bundle's conversations.
func (b *Bundle) Conversations() (ids []string) {
	for _, head := range b.manifest.Heads {
		if head.Conversation != trail.System {
			ids = append(ids, head.Conversation)
		}
	}
	return ids
}

// Module returns a module's bytes, unchecked. The error is a [*trail.Fault], since a sound bundle has
// every module that its calls name.
func (b *Bundle) Module(_ context.Context, digest string) ([]byte, error) {
	wasm, err := b.readFile(moduleName(digest), sandbox.MaxModuleSize)
	if err != nil {
		return nil, &trail.Fault{Reason: fmt.Sprintf("module %.80s: %v", digest, err)}
	}
	return wasm, nil
}

// Chain yields a conversation's events, each checked against those before it, and the last against the
// manifest. An error ends the sequence: a [*trail.Fault], [store.ErrNotFound] or the context's.
func (b *Bundle) Chain(ctx context.Context, id string) iter.Seq2[trail.Event, error] {
	return func(yield func(trail.Event, error) bool) {
		if err := b.readChain(ctx, id, func(e trail.Event) bool { return yield(e, nil) }); err != nil {
			yield(trail.Event{}, err)
		}
	}
}

func (b *Bundle) readChain(ctx context.Context, id string, yield func(trail.Event) bool) error {
	index, ok := b.chains[id]
	if !ok {
		return fmt.Errorf("conversation %q: %w in the bundle", id, store.ErrNotFound)
	}
	file, err := b.open(chainName(index), maxBundleSize)
	if err != nil {
		return &trail.Fault{Conversation: id, Reason: err.Error()}
	}
	defer file.Close()

	verifier := trail.NewVerifier(id)
	unreadable := func(err error) error {
		return &trail.Fault{Conversation: id, Seq: verifier.Head().Seq + 1, Reason: fmt.Sprintf("edited or damaged: %.200s", err)}
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxEventSize)
	for lines.Scan() {
		var line bundledEvent
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
			return unreadable(err)
		}
		line.Event.Payload = json.RawMessage(line.Payload)
		if err := errors.Join(ctx.Err(), verifier.Add(line.Event)); err != nil || !yield(line.Event) {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return unreadable(fmt.Errorf("it is over the limit of %d MiB", maxEventSize>>20))
	} else if lines.Err() != nil {
		return unreadable(lines.Err())
	}
	return verifier.Finish(b.manifest.Heads[index].Head)
}
