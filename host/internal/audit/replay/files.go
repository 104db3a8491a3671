package replay

import (
	"context"
	"errors"
	"fmt"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// maxFileBytes bounds the attachments that are held at once.
const maxFileBytes = 2 * audit.MaxAttachment

// files holds attachments whole, since only a whole one can be checked against its digest.
type files struct {
	source Source
	held   map[string][]byte
	size   int
}

// unreadable is why a call cannot have the bytes that it once read.
type unreadable struct{ error }

// reply returns a host call's reply as the guest had it.
func (f *files) reply(ctx context.Context, call record.HostCall) ([]byte, error) {
	read := call.Read
	if read == nil {
		return call.Reply, nil
	}
	body, err := f.get(ctx, read.Digest)
	if err != nil {
		return nil, err
	}
	if read.Offset < 0 || read.Length < 0 || read.Length > min(abi.MaxAttachmentRead, max(len(body)-read.Offset, 0)) {
		return nil, unreadable{fmt.Errorf("attachment %.64s: no host gave the bytes that the record names", read.Digest)}
	}
	return call.WithBody(body[min(read.Offset, len(body)):][:read.Length]), nil
}

func (f *files) get(ctx context.Context, digest string) ([]byte, error) {
	if body, ok := f.held[digest]; ok {
		return body, nil
	}
	body, err := f.source.ReadAttachment(ctx, digest, 0, audit.MaxAttachment)
	switch {
	case errors.Is(err, store.ErrNotFound) || errors.As(err, new(*trail.Fault)):
		return nil, unreadable{err}
	case err != nil:
		return nil, err
	case record.Omit(body).SHA256 != digest:
		return nil, unreadable{fmt.Errorf("attachment %.64s: edited: its bytes do not match its digest", digest)}
	}
	if f.size += len(body) + entryOverhead; f.held == nil || f.size > maxFileBytes {
		f.held, f.size = map[string][]byte{}, len(body)
	}
	f.held[digest] = body
	return body, nil
}
