package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

const (
	// MaxAttachment is the most that attachments.size can be.
	MaxAttachment = 64 << 20
	// maxBundleAttachments keeps a bundle's list of files within maxDirectory.
	maxBundleAttachments = 25_000
	// attachmentPiece is how much of a stored file is held at once.
	attachmentPiece = 1 << 20
)

func attachmentName(digest string) string { return "attachments/" + digest }

// fileOf returns the digest of the file that an event brought in, or in which a guest read.
func fileOf(event trail.Event) (digest string, ok bool) {
	var named struct {
		Digest string `json:"digest"`
		Read   *record.Extent
	}
	switch {
	case event.Kind == record.KindAttachment && json.Unmarshal(event.Payload, &named) == nil:
		return named.Digest, true
	case event.Kind == record.KindHostCall && bytes.Contains(event.Payload, []byte(`"read":`)) && json.Unmarshal(event.Payload, &named) == nil && named.Read != nil:
		return named.Read.Digest, true
	}
	return "", false
}

func fileFault(digest, reason string) *trail.Fault {
	return &trail.Fault{Reason: fmt.Sprintf("attachment %.64s: %s", digest, reason)}
}

const editedFile = "edited: its bytes do not match its digest"

// copyStored passes on a stored file in pieces. The error is a [*trail.Fault] if those do not make up the file.
func copyStored(ctx context.Context, stored *store.Store, digest string, write func([]byte) error) error {
	sum := sha256.New()
	for offset := 0; ; offset += attachmentPiece {
		piece, err := stored.ReadAttachment(ctx, digest, offset, attachmentPiece)
		if errors.Is(err, store.ErrNotFound) {
			return fileFault(digest, "removed: the store lacks its bytes, or some of them")
		} else if err == nil {
			err = write(piece)
		}
		if err != nil {
			return err
		}
		if sum.Write(piece); len(piece) < attachmentPiece {
			break
		}
	}
	if hex.EncodeToString(sum.Sum(nil)) != digest {
		return fileFault(digest, editedFile)
	}
	return nil
}

// ReadAttachment returns a part of a file, unchecked, as the store does. The error is a [*trail.Fault], since
// a sound bundle has every file that its events name.
func (b *Bundle) ReadAttachment(_ context.Context, digest string, offset, length int) ([]byte, error) {
	body, err := b.readFile(attachmentName(digest), MaxAttachment)
	if err != nil {
		return nil, fileFault(digest, err.Error())
	}
	body = body[min(max(offset, 0), len(body)):]
	return body[:min(max(length, 0), len(body))], nil
}

// checkAttachment returns a [*trail.Fault] unless the bundle has that file.
func (b *Bundle) checkAttachment(digest string) error {
	sum := sha256.New()
	file, err := b.open(attachmentName(digest), MaxAttachment)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(sum, file)
	}
	if err != nil {
		return fileFault(digest, err.Error())
	}
	if hex.EncodeToString(sum.Sum(nil)) != digest {
		return fileFault(digest, editedFile)
	}
	return nil
}
