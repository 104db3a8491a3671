package turn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/attach"
)

// checkAttachments runs before the request waits for its conversation, so a refusal is quick.
func (r *Request) checkAttachments(limits config.AttachmentLimits) error {
	batch := attach.Batch{Limits: limits}
	for _, attached := range r.Attachments {
		file, err := batch.Check(attached)
		switch {
		case errors.Is(err, attach.ErrLimit):
			return fmt.Errorf("%w: %w", ErrTooLarge, err)
		case err != nil:
			return fmt.Errorf("%w: %w", ErrInvalid, err)
		}
		if !slices.ContainsFunc(r.files, func(f attach.File) bool { return f.Digest == file.Digest && f.Name == file.Name && f.Type == file.Type }) {
			r.files = append(r.files, file)
		}
	}
	return nil
}

// admitAttachments adds the request's files to the conversation, and returns the references to them.
func (t *turn) admitAttachments(ctx context.Context) (references []abi.Attachment, _ error) {
	if len(t.request.files) == 0 {
		return nil, nil
	}
	author, sources := "", record.Sources(nil)
	if t.request.Staff != nil {
		author, sources = person.Name, record.Sources{policy.Author(person)}
	}
	added, err := t.files.Add(ctx, sources, false, t.request.files...)
	if errors.Is(err, attach.ErrLimit) {
		return nil, fmt.Errorf("%w: %w", ErrTooLarge, err)
	}
	for _, attachment := range added {
		t.journal.Record(record.KindAttachment, author, attachment)
		references = append(references, attachment.Attachment)
	}
	return references, err
}

// addEnvelopesFiles gives an agent references to the files that its new envelope names, and that it may read.
func (t *turn) addEnvelopesFiles(ctx context.Context, input *abi.Turn, v *visit) error {
	if input.Envelope == nil || len(v.agent.Rights.Attachments) == 0 || !v.handed && !input.Delegated {
		return nil
	}
	for _, id := range attach.IDsIn(t.journal.encode(input.Envelope), t.Config.Attachments.PerMessage) {
		found, err := t.files.Find(ctx, v.agent, id)
		if err != nil && !errors.Is(err, attach.ErrUnknown) {
			return err
		}
		if shown := t.files.Shown(found.Attachment); err == nil && !slices.Contains(input.Attachments, shown) && v.admit(found.Sources) {
			input.Attachments = append(input.Attachments, shown)
		}
	}
	return nil
}

// findForUser notes the files that an outcome gives the user. One that cannot go is a defect, and the others still do.
func (t *turn) findForUser(ctx context.Context, v *visit, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	batch := attach.Batch{Limits: t.Config.Attachments}
	for _, earlier := range t.result.Attachments {
		_ = batch.Take(earlier.Size) // They have fitted before.
	}
	var refused []abi.Problem
	for i, id := range ids {
		found, err := t.files.Find(ctx, v.agent, id)
		switch {
		case err != nil && !errors.Is(err, attach.ErrUnknown):
			return err
		case err != nil:
		case slices.Contains(t.result.Attachments, found.Attachment), slices.Contains(v.forUser, found.Attachment):
			continue
		default:
			err = batch.Take(found.Size)
		}
		if err == nil {
			v.forUser, v.sources = append(v.forUser, found.Attachment), withoutSelf(v.agent, v.sources.With(found.Sources...))
		} else if refused == nil {
			refused = problem(abi.CodeAttachmentRefused, fmt.Sprintf("attachments[%d]", i), "%v", err)
		}
	}
	if refused != nil {
		t.journal.defect(v.agent.Name, record.Defect{Problems: refused})
	}
	return nil
}
