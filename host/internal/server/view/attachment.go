package view

import (
	"context"
	"io"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/store"
)

// filePiece is as much of a file as is held at once.
const filePiece = 256 << 10

// File is an attachment, and a reader of its bytes. It holds nothing open, so it needs no closing.
type File struct {
	abi.Attachment
	read   func(offset int) ([]byte, error)
	offset int
	piece  []byte
}

// OpenAttachment finds a file of a conversation. ctx bounds its reads too.
func OpenAttachment(ctx context.Context, stored *store.Store, conversation, id string) (*File, error) {
	found, err := stored.Attachment(ctx, conversation, id)
	if err != nil {
		return nil, err
	}
	return &File{
		Attachment: abi.Attachment{ID: found.ID, Name: found.Name, Type: found.Type, Size: found.Size},
		read:       func(offset int) ([]byte, error) { return stored.ReadAttachment(ctx, found.Digest, offset, filePiece) },
	}, nil
}

// Read implements io.Reader. It fails if the file is erased meanwhile.
func (f *File) Read(into []byte) (n int, err error) {
	if f.offset >= f.Size {
		return 0, io.EOF
	}
	if len(f.piece) == 0 {
		if f.piece, err = f.read(f.offset); err != nil {
			return 0, err
		} else if len(f.piece) == 0 {
			return 0, io.ErrUnexpectedEOF
		}
	}
	n = copy(into, f.piece)
	f.piece, f.offset = f.piece[n:], f.offset+n
	return n, nil
}

// SafeName is a name under which to save it. It names no folder, is not hidden, and is not taken for a flag.
func (f *File) SafeName() string {
	name := strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`/\:*?"<>|%`, r) {
			return '_'
		}
		return r
	}, f.Name)
	if name = strings.TrimRight(strings.TrimLeft(name, ".- "), ". "); name == "" {
		return "attachment"
	}
	return name
}
