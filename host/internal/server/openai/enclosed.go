package openai

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn"
)

// openFiles decodes the files of the user's unanswered messages. Only the last message can be refused for its
// files: an earlier one may have been refused already, and must not fail the chat for good.
func (c *chat) openFiles(uploads *wire.Uploads, most int) error {
	last := len(c.unanswered) - 1
	sent := slices.Compact(c.unanswered[last].Content.files)
	files, err := uploads.Open(sent...)
	if err != nil {
		return &refusal{err, "messages"}
	}
	c.files = files
	for _, m := range slices.Backward(c.unanswered[:last]) {
		more := slices.DeleteFunc(slices.Clone(m.Content.files), func(file wire.Attachment) bool { return slices.Contains(sent, file) })
		if len(more) == 0 || turn.IsCommand(c.message) {
			continue
		}
		if sent = slices.Concat(more, sent); len(sent) > most {
			c.leftOut = "a message may have no more of them (attachments.per_message)"
			break
		}
		if files, err = uploads.Open(more...); err != nil {
			c.leftOut = wire.Message(err)
			break
		}
		c.files, c.earlierFiles = slices.Concat(files, c.files), c.earlierFiles+len(files)
	}
	uploads.Keep(c.files)
	return nil
}

// dropEarlierFiles leaves only the last message's, if the turn may have been refused for the others.
func (c *chat) dropEarlierFiles(refused error) bool {
	if c.earlierFiles == 0 || !turn.IsCallersFault(refused) {
		return false
	}
	c.files, c.earlierFiles, c.leftOut = c.files[c.earlierFiles:], 0, wire.Message(refused)
	return true
}

// sameEnclosed reports whether a stored turn came with the chat's data and files.
func (h *Handler) sameEnclosed(ctx context.Context, c *chat, stored *record.Turn) (bool, error) {
	sent, _ := record.Encode(c.Data) // Both were decoded from JSON.
	kept, _ := record.Encode(stored.Data)
	if !bytes.Equal(sent, kept) {
		return false, nil
	}
	digests := make([]string, len(stored.Attachments))
	for i, attachment := range stored.Attachments {
		file, err := h.Store.Attachment(ctx, stored.Result.Conversation, attachment.ID)
		if err != nil {
			return false, err
		}
		digests[i] = file.Digest
	}
	are := func(files []media.File) bool {
		return slices.EqualFunc(files, digests, func(file media.File, digest string) bool {
			sum := sha256.Sum256(file.Body)
			return hex.EncodeToString(sum[:]) == digest
		})
	}
	return are(c.files) || are(c.files[c.earlierFiles:]), nil
}
