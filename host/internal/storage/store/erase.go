package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/storage/trail"
)

// eraseAtOnce is how many conversations a bulk erasure takes on together, to share commits.
const eraseAtOnce = 32

// Erase destroys a conversation's content once its running turn has ended: payloads,
// salts, user, owner, keys, savepoints, approvals, notices, masked values, labels, attachments, search terms, and the kv of a user
// who is only the conversation's id. The id, the events' headers and a tombstone with reason stay, so
// the chain still verifies. The id can be used again, starting from turn 1.
//
// It returns [ErrNotFound] if there is nothing to erase. It ends with [Store.Scrub].
func (s *Store) Erase(ctx context.Context, id, reason string) error {
	erased, err := s.eraseIf(ctx, id, reason, func(Conversation) bool { return true })
	if err == nil {
		err = s.Scrub(ctx)
	}
	if err == nil && !erased {
		return named(ErrNotFound, "conversation", id)
	}
	return err
}

// EraseUser erases the conversations of one owner's user, and what every agent keeps for
// that user in kv. It returns how many conversations it erased, even with an error.
func (s *Store) EraseUser(ctx context.Context, owner, user, reason string) (int, error) {
	if user == "" {
		return 0, fmt.Errorf("%w: name the user to erase", ErrInvalid)
	}
	count, err := s.eraseAll(ctx, reason, func(c Conversation) bool { return c.Owner == owner && c.User == user },
		`user_id = $1 AND owner = $2`, user, owner)
	if err == nil {
		err = s.write(ctx, func(q session) error {
			if err := q.change(ErrNotFound, eraseKV, owner, user); err != nil {
				return err
			}
			return increment(q, "erasures")
		})
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		return count, err
	}
	return count, s.Scrub(ctx)
}

// EraseIdle erases the conversations last written before the given time, for retention.
// It returns how many it erased, even with an error.
func (s *Store) EraseIdle(ctx context.Context, before time.Time, reason string) (int, error) {
	count, err := s.eraseAll(ctx, reason, func(c Conversation) bool { return c.UpdatedAt.Before(before) }, `updated_at < $1`, before)
	if err != nil {
		return count, err
	}
	return count, s.Scrub(ctx)
}

// eraseAll erases the conversations that meet condition, and still match once leased.
func (s *Store) eraseAll(ctx context.Context, reason string, matches func(Conversation) bool, condition string, args ...any) (int, error) {
	var count atomic.Int64
	for after := ""; ; {
		var ids []string
		err := s.scan(ctx, untimed, func(q session) (err error) {
			f := filter{conditions: []string{condition, `salt IS NOT NULL`}, args: args[:len(args):len(args)]}
			f.add(`id > ?`, after)
			query := `SELECT id FROM conversations` + f.where() + ` ORDER BY id LIMIT ` + f.bind(MaxPage)
			ids, err = collect(q, column[string], query, f.args...)
			return err
		})
		if err != nil || len(ids) == 0 {
			return int(count.Load()), err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(eraseAtOnce)
		for _, id := range ids {
			group.Go(func() error {
				erased, err := s.eraseIf(ctx, id, reason, matches)
				if erased {
					count.Add(1)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return int(count.Load()), err
		}
		after = ids[len(ids)-1]
	}
}

func (s *Store) eraseIf(ctx context.Context, id, reason string, matches func(Conversation) bool) (erased bool, err error) {
	l, err := s.Acquire(ctx, id)
	if err != nil {
		return false, err
	}
	defer l.Release()
	old := l.row
	if !old.live || !matches(old.Conversation) {
		return false, nil
	}
	payload, err := json.Marshal(trail.Tombstone{Reason: reason, Turns: old.Turns})
	if err != nil {
		return false, err
	}
	digests, err := l.attachmentDigests(ctx)
	if err != nil {
		return false, err
	}
	blank := chainRow{Conversation: Conversation{ID: id, Org: old.Org, UpdatedAt: now()}, chain: old.chain}
	tombstone := []trail.Event{{Kind: trail.KindTombstone, Payload: payload}}
	err = l.advance(ctx, blank, tombstone, &job{erases: true, digests: digests}, func(q session, _ int64) error { return eraseRows(q, old, digests) })
	return err == nil, err
}

func eraseRows(q session, r chainRow, digests []string) error {
	err := q.exec(`UPDATE events SET salt = NULL, payload = NULL, pack = NULL, packed = NULL, repeats = NULL
		WHERE chain = $1 AND kind <> $2 AND payload IS NOT NULL`, r.chain, trail.KindTombstone)
	if err == nil {
		err = q.exec(`DELETE FROM repeated_values WHERE chain = $1`, r.chain)
	}
	if err == nil {
		err = q.exec(`DELETE FROM turns WHERE chain = $1`, r.chain)
	}
	if err == nil {
		err = dropSavepoint(q, r.chain)
	}
	if err == nil {
		err = q.exec(`DELETE FROM approvals WHERE conversation = $1`, r.ID)
	}
	if err == nil {
		err = q.exec(`DELETE FROM outbox WHERE conversation = $1`, r.ID)
	}
	if err == nil {
		err = keepQueue(q, r.chain, r.Conversation, Conversation{}, false)
	}
	if err == nil {
		err = dropAttachments(q, r.chain, digests)
	}
	if err == nil {
		err = forget(q, r, false)
	}
	if err == nil {
		err = dropTerms(q, r.chain)
	}
	return err
}

// forget deletes what agents could still get of a conversation without its turns: the values behind its
// placeholders, its labels, and the kv of a user who is only its id, and was not named so by the application.
func forget(q session, r chainRow, userNamed bool) error {
	err := q.exec(`DELETE FROM masked_values WHERE user_id = $1 AND owner = $2 AND chain = $3`, r.User, r.Owner, r.chain)
	if err == nil {
		err = dropLabels(q, r.chain)
	}
	if err == nil && !userNamed && (r.User == r.ID || r.User == "") {
		err = q.exec(eraseKV, r.Owner, r.ID)
	}
	return err
}

const eraseKV = `DELETE FROM kv WHERE owner = $1 AND user_id = $2`

// Rewrite copies PostgreSQL's tables into new files, which hold nothing that was erased. Turns wait
// while it runs. On SQLite it clears the unused space of every page while turns go on, which is needed
// only if another program has written to the database.
func (s *Store) Rewrite(ctx context.Context) error { return s.db.rewrite(ctx) }

// Scrub removes what erasures left in the database's files, and does nothing if none is
// owed. Each erasure calls it; call it at start-up to finish one that a crash cut short.
//
// On SQLite it sweeps and empties the write-ahead log, and afterwards the content is in
// none of the files. On PostgreSQL it runs VACUUM, after which old bytes can remain in
// the tables' files until they are reused or [Store.Rewrite] is run, and in the WAL until it
// is recycled. Neither reaches backups, replicas' archives or the disk's free blocks.
func (s *Store) Scrub(ctx context.Context) error {
	owed, err := s.counter(ctx, "erasures")
	if err != nil {
		return err
	}
	select {
	case s.scrubbing <- struct{}{}:
		defer func() { <-s.scrubbing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	scrubbed, err := s.counter(ctx, "scrubbed")
	if err != nil || scrubbed >= owed {
		return err
	}
	// This pass also serves the erasures made while it waited.
	if owed, err = s.counter(ctx, "erasures"); err != nil {
		return err
	}
	if err := s.db.scrub(ctx); err != nil {
		return errors.Join(errors.New("erased, but copies may remain in the database's files; erase again to remove them"), err)
	}
	return s.write(ctx, func(q session) error {
		return q.exec(`UPDATE counters SET value = $1 WHERE name = 'scrubbed' AND value < $1`, owed)
	})
}
