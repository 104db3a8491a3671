package hostcall

import (
	"context"
	"errors"
	"fmt"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn/attach"
)

func (d *Dispatcher) attachment(ctx context.Context, request abi.AttachmentRequest) (abi.AttachmentReply, *abi.Error) {
	switch request.Op {
	case abi.AttachmentRead:
		return d.readAttachment(ctx, request)
	case abi.AttachmentCreate:
		batch := attach.Batch{Limits: d.Files.Limits}
		created, refusal := d.keepFile(ctx, &batch, media.File{Name: request.Name, Type: request.Type, Body: request.BodyBase64})
		if refusal == nil { // The store has the bytes, and a replay has the guest write them again.
			d.entry.Request, d.entry.RequestOmitted = nil, record.Omit(d.entry.Request)
		}
		return abi.AttachmentReply{Attachment: created}, refusal
	}
	return abi.AttachmentReply{}, abi.Errorf(abi.CodeInvalid, `op must be "read" or "create"`)
}

// readAttachment leaves the bytes out of its reply, which is recorded. HostCall adds them.
func (d *Dispatcher) readAttachment(ctx context.Context, request abi.AttachmentRequest) (abi.AttachmentReply, *abi.Error) {
	if request.Offset < 0 || request.Length < 0 {
		return abi.AttachmentReply{}, abi.Errorf(abi.CodeInvalid, "offset and length cannot be negative")
	}
	found, refusal := d.findFile(ctx, request.ID)
	if refusal != nil {
		return abi.AttachmentReply{}, refusal
	}
	length := min(abi.MaxAttachmentRead, found.Size-request.Offset)
	if request.Length > 0 {
		length = min(length, request.Length)
	}
	if length > 0 {
		body, err := d.Files.Lease.ReadAttachment(ctx, found.Digest, request.Offset, length)
		if err != nil {
			return abi.AttachmentReply{}, d.storeFailed(ctx, err)
		}
		d.read, d.entry.Read = body, &record.Extent{Digest: found.Digest, Offset: request.Offset, Length: length}
	}
	return abi.AttachmentReply{Attachment: found.Attachment}, nil
}

// findFile returns a file as the agent reads it, and adds what that carries to its sources.
func (d *Dispatcher) findFile(ctx context.Context, id string) (record.Attachment, *abi.Error) {
	found, err := d.Files.Find(ctx, d.Agent, id)
	if errors.Is(err, attach.ErrUnknown) {
		return found, abi.Errorf(abi.CodeDenied, "%.40q: %v", id, err)
	} else if err != nil {
		return found, d.storeFailed(ctx, err)
	}
	d.receive(found.Sources)
	found.Attachment = d.Files.Shown(found.Attachment)
	return found, nil
}

// keepFile adds a file of the agent's, or of its tool's, to the conversation.
func (d *Dispatcher) keepFile(ctx context.Context, batch *attach.Batch, unchecked media.File) (none abi.Attachment, _ *abi.Error) {
	file, err := batch.Check(unchecked)
	switch size := len(file.Body); {
	case errors.Is(err, attach.ErrLimit):
		return none, abi.Errorf(abi.CodeLimit, "%v", err)
	case err != nil:
		return none, abi.Errorf(abi.CodeInvalid, "%v", err)
	case !d.Agent.Rights.Attachments.Cover(file.Type):
		return none, abi.Errorf(abi.CodeDenied, "its type is not among those needed and granted under attachments: %q", d.Agent.Rights.Attachments)
	case d.Trail.Room(ctx, d.Agent, size) < size:
		return none, abi.Errorf(abi.CodeLimit, "%s", OverQuota(d.Agent))
	}
	added, err := d.Files.Add(ctx, d.Sources.With(policy.Author(d.Agent)), true, file)
	if errors.Is(err, attach.ErrLimit) {
		return none, abi.Errorf(abi.CodeLimit, "%v", err)
	} else if err != nil {
		return none, d.storeFailed(ctx, err)
	}
	d.Slot.Keep(len(file.Body))
	d.Trail.Advance(record.KindAttachment, d.Agent.Name, added[0], func() {})
	return d.Files.Shown(added[0].Attachment), nil
}

// toolFiles gathers the files in one tool's result.
type toolFiles struct {
	batch    attach.Batch
	attached int
	kept     []abi.Attachment
}

// takeToolFile returns what stands for a file in the result's text, or nothing if it is left out in the usual words.
func (d *Dispatcher) takeToolFile(ctx context.Context, files *toolFiles, file media.File) string {
	if files.attached++; len(d.Agent.Rights.Attachments) == 0 || d.Task.Denies(abi.ImportAttachment) {
		return ""
	}
	kept, refusal := d.keepFile(ctx, &files.batch, file)
	if refusal != nil {
		return "[a file was left out: " + refusal.Message + "]"
	}
	files.kept = append(files.kept, kept)
	return fmt.Sprintf("[attachment %s: %s]", kept.ID, kept.Type)
}

func (d *Dispatcher) storeFailed(ctx context.Context, err error) *abi.Error {
	d.services.Log.WarnContext(ctx, "the store failed a host call", "agent", d.Agent.Name, "import", d.entry.Import, "error", err)
	return abi.Errorf(abi.CodeUnavailable, "the store cannot be reached")
}

// modelFiles is the prompt.Files of one model request.
type modelFiles struct {
	*Dispatcher
	bodies map[string][]byte
}

func (m *modelFiles) Find(ctx context.Context, id string) (record.Attachment, *abi.Error) {
	return m.findFile(ctx, id)
}

func (m *modelFiles) Read(ctx context.Context, file record.Attachment, length int) ([]byte, *abi.Error) {
	if body, known := m.bodies[file.ID]; known {
		return body, nil
	}
	if !m.Slot.Borrow(ctx, length) {
		return nil, abi.Errorf(abi.CodeUnavailable, "the host has no memory for the attachments now")
	}
	body, err := m.Files.Lease.ReadAttachment(ctx, file.Digest, 0, length)
	if err != nil {
		return nil, m.storeFailed(ctx, err)
	}
	if m.bodies == nil {
		m.bodies = map[string][]byte{}
	}
	m.bodies[file.ID], m.entry.Shown = body, append(m.entry.Shown, file.ID)
	return body, nil
}
