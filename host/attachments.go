package host

import (
	"context"

	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/text/media"
)

type (
	// File is an attachment to send: its Name, its media Type and its Body. The name and the type may be empty. A type
	// that the body does not bear out is [ErrInvalid].
	File = media.File
	// StoredFile is an io.Reader of an attachment, with its ID, Name, Type and Size. It needs no closing. The name is
	// its sender's word, so save it under SafeName().
	StoredFile = view.File
)

// OpenAttachment finds a file of a conversation by the ID that a result or a transcript gives. ctx bounds its reads too.
func (h *Host) OpenAttachment(ctx context.Context, conversation, id string) (*StoredFile, error) {
	file, err := view.OpenAttachment(ctx, h.app.Store, conversation, id)
	return file, named(err)
}
