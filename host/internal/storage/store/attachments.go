package store

import (
	"context"
	"errors"
	"slices"
)

// Attachment is a file of one conversation.
type Attachment struct {
	// Digest is the SHA-256 of its bytes, in hex.
	ID, Name, Type, Digest string
	Size                   int
	// Sources is kept as it is given.
	Sources []byte
}

// keptFile is an attachment that waits for its lease's next write.
type keptFile struct {
	Attachment
	body []byte
}

// KeepAttachment has the lease's next write store an attachment, unless the conversation has one with that id.
// The caller must not change body afterwards.
func (l *Lease) KeepAttachment(a Attachment, body []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.ContainsFunc(l.files, func(f keptFile) bool { return f.ID == a.ID }) {
		a.Size = len(body)
		l.files = append(l.files, keptFile{a, body})
	}
}

// kept returns the conversation's chain, and the files that were not yet written at that moment.
func (l *Lease) kept() (chain int64, files []keptFile) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.row.chain, l.files
}

const selectAttachment = `SELECT id, name, type, digest, size, sources FROM attachments WHERE id = $1 AND chain = `

func scanAttachment(scan scanner) (a Attachment, err error) {
	err = scan(&a.ID, &a.Name, &a.Type, &a.Digest, &a.Size, &a.Sources)
	return a, err
}

// Attachment returns one of the conversation's attachments, written or not, or [ErrNotFound].
func (l *Lease) Attachment(ctx context.Context, id string) (a Attachment, err error) {
	chain, files := l.kept()
	err = l.store.lookUp(ctx, func(q session) error {
		a, err = scanAttachment(q.row(selectAttachment+`$2`, id, chain))
		return err
	})
	if i := slices.IndexFunc(files, func(f keptFile) bool { return f.ID == id }); i >= 0 && errors.Is(err, ErrNotFound) {
		return files[i].Attachment, nil
	}
	return a, named(err, "attachment", id)
}

// Attachment returns one of a conversation's attachments, or [ErrNotFound].
func (s *Store) Attachment(ctx context.Context, conversation, id string) (a Attachment, err error) {
	err = s.lookUp(ctx, func(q session) error {
		a, err = scanAttachment(q.row(selectAttachment+`(SELECT chain FROM conversations WHERE id = $2)`, id, conversation))
		return err
	})
	return a, named(err, "attachment", id)
}

// AttachmentTotals counts the conversation's attachments, written or not, and their bytes.
func (l *Lease) AttachmentTotals(ctx context.Context) (count int, bytes int64, err error) {
	chain, files := l.kept()
	sizes := map[string]int64{}
	for _, f := range files {
		sizes[f.ID] = int64(f.Size)
	}
	err = l.store.lookUp(ctx, func(q session) error {
		return q.each(func(scan scanner) error {
			var id string
			var size int64
			err := scan(&id, &size)
			sizes[id] = size
			return err
		}, `SELECT id, size FROM attachments WHERE chain = $1`, chain)
	})
	for _, size := range sizes {
		bytes += size
	}
	return len(sizes), bytes, err
}

func insertAttachments(q session, chain int64, files []keptFile) error {
	for _, f := range files {
		err := q.row(`INSERT INTO attachments (chain, id, name, type, digest, size, sources) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (chain, id) DO NOTHING RETURNING 1`, chain, f.ID, f.Name, f.Type, f.Digest, f.Size, f.Sources)(new(int64))
		if err == nil {
			err = insertChunks(q, f.Digest, f.body)
		}
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}

// attachmentDigests lists the digests that [dropAttachments] must have locked.
func (l *Lease) attachmentDigests(ctx context.Context) (digests []string, err error) {
	err = l.store.lookUp(ctx, func(q session) error {
		digests, err = collect(q, column[string], `SELECT DISTINCT digest FROM attachments WHERE chain = $1`, l.row.chain)
		return err
	})
	return digests, err
}

func dropAttachments(q session, chain int64, digests []string) error {
	if len(digests) == 0 {
		return nil
	}
	if err := q.exec(`DELETE FROM attachments WHERE chain = $1`, chain); err != nil {
		return err
	}
	return dropUnusedChunks(q, digests)
}
