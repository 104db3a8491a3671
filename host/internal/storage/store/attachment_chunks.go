package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

const (
	// chunkSize is part of the stored format.
	chunkSize = 256 << 10
	// Digests share digestLocks locks, since PostgreSQL has room for only a few in each transaction.
	digestLocks = 32
)

// ReadAttachment is [Store.ReadAttachment] that also sees the attachments which are not yet written.
func (l *Lease) ReadAttachment(ctx context.Context, digest string, offset, length int) ([]byte, error) {
	_, files := l.kept()
	i := slices.IndexFunc(files, func(f keptFile) bool { return f.Digest == digest })
	if i < 0 {
		return l.store.ReadAttachment(ctx, digest, offset, length)
	}
	start, end, err := clampRange(offset, length, files[i].Size)
	return slices.Clone(files[i].body[start:end]), err
}

// ReadAttachment returns length bytes of the file with that digest, or as many as it has from offset on. They are
// not checked against the digest. It returns [ErrNotFound] if no conversation has the file, or a part is missing.
func (s *Store) ReadAttachment(ctx context.Context, digest string, offset, length int) (body []byte, err error) {
	err = s.read(ctx, func(q session) error {
		var size int
		if err := q.row(`SELECT size FROM attachments WHERE digest = $1 LIMIT 1`, digest)(&size); err != nil {
			return err
		}
		start, end, err := clampRange(offset, length, max(size, 0))
		if err != nil || start == end {
			return err
		}
		body = make([]byte, 0, min(end-start, 256*chunkSize))
		err = q.each(func(scan scanner) error {
			var number int
			var chunk []byte
			if err := scan(&number, &chunk); err != nil {
				return err
			}
			from := start + len(body) - number*chunkSize
			if from < 0 || from >= len(chunk) {
				return ErrNotFound
			}
			body = append(body, chunk[from:min(len(chunk), end-number*chunkSize)]...)
			return nil
		}, `SELECT number, bytes FROM attachment_chunks WHERE digest = $1 AND number BETWEEN $2 AND $3 ORDER BY number`,
			digest, start/chunkSize, (end-1)/chunkSize)
		if err == nil && len(body) < end-start {
			return ErrNotFound
		}
		return err
	})
	if err != nil {
		return nil, named(err, "file", digest)
	}
	return body, nil
}

func clampRange(offset, length, size int) (start, end int, _ error) {
	if offset < 0 || length < 0 {
		return 0, 0, fmt.Errorf("%w: an offset and a length cannot be negative", ErrInvalid)
	}
	start = min(offset, size)
	return start, start + min(length, size-start), nil
}

// lockDigests keeps one transaction from dropping bytes on which another is about to rely. A group takes all of
// its locks at once and in order, so that two groups cannot deadlock.
func lockDigests(q session, group []*job) error {
	var locks []int64
	for _, j := range group {
		for _, digest := range j.digests {
			locks = append(locks, hashName(digest)%digestLocks)
		}
	}
	slices.Sort(locks)
	for _, lock := range slices.Compact(locks) {
		if err := q.lock(fmt.Sprint("digests ", lock)); err != nil {
			return err
		}
	}
	return nil
}

func insertChunks(q session, digest string, body []byte) error {
	err := q.row(`SELECT 1 FROM attachment_chunks WHERE digest = $1 AND number = 0`, digest)(new(int64))
	if !errors.Is(err, ErrNotFound) {
		return err
	}
	for start := 0; start < len(body); start += chunkSize {
		err := q.exec(`INSERT INTO attachment_chunks (digest, number, bytes) VALUES ($1, $2, $3)`,
			digest, start/chunkSize, body[start:min(start+chunkSize, len(body))])
		// A pipeline would hold a copy of the whole file.
		if err == nil {
			err = q.flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func dropUnusedChunks(q session, digests []string) error {
	for _, digest := range digests {
		err := q.exec(`DELETE FROM attachment_chunks WHERE digest = $1 AND NOT EXISTS (SELECT 1 FROM attachments WHERE digest = $1)`, digest)
		if err != nil {
			return err
		}
	}
	return nil
}
