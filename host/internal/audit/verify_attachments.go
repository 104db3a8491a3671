package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// maxSoundFiles is how many digests a verification remembers, so as not to read a common file for each conversation.
const maxSoundFiles = 4096

// attached is what an event says of a file.
type attached struct {
	seq    int64
	ID     string `json:"id"`
	Type   string `json:"type"`
	Size   int    `json:"size"`
	Digest string `json:"digest"`
}

func withAttached(files []attached, event trail.Event) []attached {
	file := attached{seq: event.Seq}
	if event.Kind != record.KindAttachment || json.Unmarshal(event.Payload, &file) != nil {
		return files
	}
	return append(files, file)
}

// attachments holds the store to what a conversation's chain said of its files.
func (v *storeExaminer) attachments(ctx context.Context, id string, files []attached) error {
	for _, file := range files {
		err := v.attachment(ctx, id, file)
		if fault, ok := errors.AsType[*trail.Fault](err); ok {
			if erased, err := v.erasedSince(ctx, id, file.seq); erased || err != nil {
				return err
			}
			return &trail.Fault{Conversation: id, Seq: file.seq, Reason: fault.Reason}
		} else if err != nil {
			return err
		}
		v.countAttachment()
	}
	return nil
}

func (v *storeExaminer) attachment(ctx context.Context, id string, file attached) error {
	switch row, err := v.store.Attachment(ctx, id, file.ID); {
	case errors.Is(err, store.ErrNotFound):
		return fileFault(file.Digest, "removed from the conversation's attachments")
	case err != nil:
		return err
	case row.Digest != file.Digest || row.Type != file.Type || row.Size != file.Size:
		return fileFault(file.Digest, fmt.Sprintf("edited: the store has another file, type or size under the id %.60q", file.ID))
	case v.soundFiles.Contains(file.Digest):
		return nil
	}
	err := copyStored(ctx, v.store, file.Digest, func([]byte) error { return nil })
	if err == nil {
		v.soundFiles.Add(file.Digest, struct{}{})
	}
	return err
}

// erasedSince tells an erasure, which may come at any time after the chain was read, from tampering.
func (v *storeExaminer) erasedSince(ctx context.Context, id string, seq int64) (bool, error) {
	for event, err := range v.store.Select(ctx, store.EventFilter{Conversation: id, Kinds: []string{trail.KindTombstone}}) {
		if err != nil || event.Seq > seq {
			return err == nil, err
		}
	}
	return false, nil
}

func (x *examiner) countAttachment() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.verdict.Attachments++
}
