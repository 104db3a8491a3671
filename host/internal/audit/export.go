package audit

import (
	"archive/zip"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// ExportOptions selects what goes in a bundle. With neither Conversations nor Agent, all does.
type ExportOptions struct {
	Conversations []string
	// Agent adds every conversation in which that agent took part.
	Agent string
	// Key signs the bundle, unless it is nil.
	Key ed25519.PrivateKey
	// Verify is what the chains are held to first, so that the signature vouches for no tampering. With an Org, the
	// bundle has only that one's conversations, and no system chain.
	Verify VerifyOptions
}

// Export writes a bundle: whole chains, the system chain, their attachments, and the modules that their calls ran. It
// writes nothing if the chains do not verify, and then wraps the first [*trail.Fault].
func Export(ctx context.Context, w io.Writer, stored *store.Store, options ExportOptions) error {
	ids, err := selectChains(ctx, stored, options)
	if err != nil {
		return err
	}
	options.Verify.Conversations = ids
	verdict, err := Verify(ctx, stored, options.Verify)
	if err != nil {
		return err
	}
	if !verdict.OK {
		return fmt.Errorf("the trail does not verify, so it was not exported; keep a copy of the database, and run `baton audit verify`: %w", verdict.Faults[0])
	}

	b := &bundleWriter{archive: zip.NewWriter(w), digests: map[string]bool{}, files: map[string]bool{}}
	b.manifest = Checkpoint{Format: formatBundle, At: now()}
	for _, id := range ids {
		if err := b.writeChain(ctx, stored, id); err != nil {
			return err
		}
	}
	for _, digest := range slices.Sorted(maps.Keys(b.digests)) {
		wasm, err := stored.Module(ctx, digest)
		if err == nil {
			err = b.writeFile(moduleName(digest), wasm)
		}
		if err != nil {
			return err
		}
	}
	if err := b.writeAttachments(ctx, stored); err != nil {
		return err
	}
	if options.Key != nil {
		b.manifest.sign(options.Key)
	}
	manifest := b.manifest.Encode()
	if len(manifest) > maxManifest {
		return tooMuch("a manifest of %d MiB", maxManifest>>20)
	}
	if err := b.writeFile(manifestName, manifest); err != nil {
		return err
	}
	return b.archive.Close()
}

func tooMuch(limit string, args ...any) error {
	return fmt.Errorf("%w: a bundle holds at most %s; export fewer conversations at a time", store.ErrInvalid, fmt.Sprintf(limit, args...))
}

func selectChains(ctx context.Context, stored *store.Store, options ExportOptions) ([]string, error) {
	ids, org := append([]string{}, options.Conversations...), options.Verify.Org
	for filter := (store.ConversationFilter{Org: org, Agent: options.Agent, Limit: store.MaxPage}); filter.Agent != "" && len(ids) <= maxHeads; {
		page, next, err := stored.Conversations(ctx, filter)
		if err != nil {
			return nil, err
		}
		if len(page) == 0 && filter.Cursor == "" {
			return nil, fmt.Errorf("a conversation with the agent %q: %w", options.Agent, store.ErrNotFound)
		}
		for _, conversation := range page {
			ids = append(ids, conversation.ID)
		}
		if filter.Cursor = next; next == "" {
			break
		}
	}
	if len(ids) == 0 {
		for head, err := range stored.HeadsIn(ctx, org) {
			if err != nil {
				return nil, err
			}
			if ids = append(ids, head.Conversation); len(ids) > maxHeads {
				break
			}
		}
	}
	if org == "" {
		ids = append(ids, trail.System)
	} else if len(ids) == 0 {
		return nil, fmt.Errorf("a conversation to export: %w", store.ErrNotFound)
	}
	if ids = slices.Compact(slices.Sorted(slices.Values(ids))); len(ids) > maxHeads {
		return nil, tooMuch("%d conversations", maxBundleConversations)
	}
	return ids, nil
}

type bundleWriter struct {
	archive  *zip.Writer
	manifest Checkpoint
	// digests are those of modules, and files those of attachments.
	digests, files map[string]bool
	file           io.Writer
	size           int64
}

func (b *bundleWriter) create(name string) (err error) {
	b.file, err = b.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: b.manifest.At})
	return err
}

func (b *bundleWriter) write(data []byte) error {
	if b.size += int64(len(data)); b.size > maxBundleSize {
		return tooMuch("%d GiB", maxBundleSize>>30)
	}
	_, err := b.file.Write(data)
	return err
}

func (b *bundleWriter) writeFile(name string, data []byte) error {
	if err := b.create(name); err != nil {
		return err
	}
	return b.write(data)
}

// writeChain checks the chain again as it goes, since an erasure may begin between two pages of it.
func (b *bundleWriter) writeChain(ctx context.Context, stored *store.Store, id string) error {
	if err := b.create(chainName(len(b.manifest.Heads))); err != nil {
		return err
	}
	verifier := trail.NewVerifier(id)
	for event, err := range stored.Chain(ctx, id) {
		if err == nil {
			err = verifier.Add(event)
		}
		if err == nil {
			err = b.writeEvent(event)
		}
		if err != nil {
			return err
		}
	}
	b.manifest.Heads = append(b.manifest.Heads, trail.Pin{Conversation: id, Head: verifier.Head()})
	return verifier.Finish(verifier.Head())
}

func (b *bundleWriter) writeEvent(event trail.Event) error {
	line, err := record.Encode(bundledEvent{Event: event, Payload: record.Bytes(event.Payload)})
	if err != nil {
		return err
	}
	if len(line) >= maxEventSize {
		return tooMuch("%d MiB in one event, which event %d of %q is over", maxEventSize>>20, event.Seq, event.Conversation)
	}
	if digest, ok := moduleOf(event); ok {
		b.digests[digest] = true
	} else if digest, ok := fileOf(event); ok {
		b.files[digest] = true
	}
	if len(b.files) > maxBundleAttachments {
		return tooMuch("%d attachments", maxBundleAttachments)
	}
	return b.write(append(line, '\n'))
}

func (b *bundleWriter) writeAttachments(ctx context.Context, stored *store.Store) error {
	for _, digest := range slices.Sorted(maps.Keys(b.files)) {
		if err := b.create(attachmentName(digest)); err != nil {
			return err
		}
		if err := copyStored(ctx, stored, digest, b.write); err != nil {
			return fmt.Errorf("a file could not be exported; if its conversation was erased meanwhile, export again: %w", err)
		}
	}
	return nil
}

// moduleOf returns the digest of the module that a call ran.
func moduleOf(event trail.Event) (string, bool) {
	var call struct {
		Digest string `json:"digest"`
	}
	ok := event.Kind == record.KindCall && json.Unmarshal(event.Payload, &call) == nil
	return call.Digest, ok
}
