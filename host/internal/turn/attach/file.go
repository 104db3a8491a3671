// Package attach admits files to a conversation, and finds them again. The store has their bytes, and a turn
// passes only references around.
package attach

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/text/media"
)

// ErrLimit marks a file that is refused for its size, or for the number of those before it.
var ErrLimit = errors.New("over a limit")

type limitError string

func (e limitError) Error() string      { return string(e) }
func (limitError) Is(target error) bool { return target == ErrLimit }

func overLimit(format string, args ...any) error { return limitError(fmt.Sprintf(format, args...)) }

// File is a file that is whole, and of the type that it names.
type File struct {
	media.File
	Digest string
}

// Batch counts the files of one message, answer, result or model call against their limits.
type Batch struct {
	Limits       config.AttachmentLimits
	count, bytes int
}

// Take counts a file of that size, or says why it does not fit.
func (b *Batch) Take(size int) error {
	switch {
	case size > int(b.Limits.Size):
		return overLimit("it has %d bytes, and the limit is %s (attachments.size); send a smaller file", size, b.Limits.Size)
	case b.count >= b.Limits.PerMessage:
		return overLimit("one message may have %d files (attachments.per_message); send the rest in another", b.Limits.PerMessage)
	case b.bytes+size > int(b.Limits.MessageSize):
		return overLimit("one message's files may have %s together (attachments.message_size); send the rest in another", b.Limits.MessageSize)
	}
	b.count, b.bytes = b.count+1, b.bytes+size
	return nil
}

// Check counts a file, and holds its bytes to its label. The error names the file.
func (b *Batch) Check(file media.File) (File, error) {
	if err := b.Take(len(file.Body)); err != nil && file.Name != "" {
		return File{}, fmt.Errorf("the attachment %.60q is refused: %w", file.Name, err)
	} else if err != nil {
		return File{}, fmt.Errorf("an attachment is refused: %w", err)
	}
	file, err := media.Check(file)
	if err != nil {
		return File{}, err
	}
	sum := sha256.Sum256(file.Body)
	return File{File: file, Digest: hex.EncodeToString(sum[:])}, nil
}
