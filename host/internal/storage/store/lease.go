package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/baton/baton/host/internal/storage/trail"
)

const conversationSaltSize = 32

// Who says whose a conversation is. It counts on the first write, and is then ignored.
type Who struct {
	// Owner is the id of the caller's API key.
	Owner string
	User  string
}

// Lease is the right to write to one conversation. It holds no transaction and no
// connection. Its methods take turns, and the events passed to them are sealed in place.
// On PostgreSQL its writes wait out an outage of up to 30 seconds, unless their context ends.
type Lease struct {
	store *Store
	token string

	mu       sync.Mutex
	row      chainRow
	released bool
	// masked and files wait for the next write.
	masked []MaskedValue
	files  []keptFile
	// repeated are the values that its writes store once.
	repeated []*repeatedValue
	// failingSince is when the first of the writes began that an outage has kept from being stored.
	failingSince time.Time
}

// Acquire waits for the conversation's lease, in order of arrival within a process, and
// returns [ErrBusy] if maxWaiting callers are waiting already. It stores nothing for a
// new id. The caller must Release the lease, which outlives ctx.
func (s *Store) Acquire(ctx context.Context, id string) (*Lease, error) {
	return s.acquire(ctx, id, true)
}

// TryAcquire is Acquire that returns [ErrBusy] at once if anyone holds the lease.
func (s *Store) TryAcquire(ctx context.Context, id string) (*Lease, error) {
	return s.acquire(ctx, id, false)
}

func (s *Store) acquire(ctx context.Context, id string, wait bool) (*Lease, error) {
	if id == "" || id == trail.System {
		return nil, fmt.Errorf("%w: %q cannot be a conversation's id; choose another", ErrInvalid, id)
	}
	if err := errors.Join(checkKeys("the conversation's id", id), ctx.Err()); err != nil {
		return nil, err
	}
	if err := s.queues.enter(ctx, id, wait); err != nil {
		return nil, err
	}
	l := &Lease{store: s}
	err := poll(ctx, func() (ok bool, err error) {
		if l.token, ok, err = s.db.tryLease(ctx, id); !ok && !wait && err == nil {
			err = ErrBusy
		}
		return ok, err
	})
	if err != nil {
		s.queues.leave(id)
		return nil, err
	}
	err = s.lookUp(ctx, func(q session) (err error) {
		l.row, err = readChainRow(q, id)
		return err
	})
	l.row.ID = id
	if err != nil && !errors.Is(err, ErrNotFound) {
		l.Release()
		return nil, err
	}
	if !l.row.live {
		l.row.Salt = make([]byte, conversationSaltSize)
		rand.Read(l.row.Salt)
	}
	return l, nil
}

// Conversation is the conversation as of the lease's last write. Turns is 0 if it is new
// or was erased. Salt is always set, and is stored with the first write.
func (l *Lease) Conversation() Conversation {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.row.Conversation
}

// Release lets the next turn in. Calling it again does nothing.
func (l *Lease) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.released {
		l.released = true
		l.store.db.releaseLease(l.row.ID, l.token)
		l.store.queues.leave(l.row.ID)
	}
}

// Append adds events to the trail that belong to no commit. spent is the usage of the turn that
// will have none, and is stored with the events.
func (l *Lease) Append(ctx context.Context, who Who, events []trail.Event, spent ...Usage) error {
	if len(events) == 0 {
		return nil
	}
	if err := errors.Join(checkOrdinary(events), checkTotals(spent, nil)); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	next, err := l.touched(who)
	if err != nil {
		return err
	}
	return l.advance(ctx, next, events, &job{at: next.UpdatedAt, usage: spent}, func(q session, chain int64) error {
		if len(spent) == 0 || next.Unfinished == "" {
			return nil
		}
		return q.exec(`UPDATE savepoints SET billed = TRUE WHERE chain = $1`, chain)
	})
}

// checkOrdinary refuses the kinds of event that must agree with other tables.
func checkOrdinary(events []trail.Event) error {
	for i := range events {
		if kind := events[i].Kind; kind == trail.KindTurn || kind == trail.KindTombstone {
			return fmt.Errorf("%w: an event of kind %q cannot be written here", ErrInvalid, kind)
		}
	}
	return nil
}

// touched is the conversation's row after a write at this moment.
func (l *Lease) touched(who Who) (chainRow, error) {
	next := l.row
	next.UpdatedAt = now()
	if next.live {
		return next, nil
	}
	if next.Org = OrgOf(who.Owner); l.row.ClosedTo(next.Org) {
		return next, fmt.Errorf("%w: the id was another organisation's", ErrConflict)
	}
	next.Owner, next.User, next.CreatedAt, next.live = who.Owner, who.User, next.UpdatedAt, true
	return next, checkKeys("the user's or owner's id", who.Owner, who.User)
}

// advance seals events and, in one transaction, moves the conversation's row to next,
// stores the events and runs also. The lease changes only if all of it was stored.
func (l *Lease) advance(ctx context.Context, next chainRow, events []trail.Event, j *job, also func(q session, chain int64) error) error {
	if l.released {
		return ErrLeaseLost
	}
	next.head = trail.Seal(l.row.head, next.ID, events)
	packings := pack(events, l.repeated)
	var lane int64
	j.leased, j.events, j.owner = true, events, next.Owner
	for _, f := range l.files {
		j.digests, j.fileBytes = append(j.digests, f.Digest), j.fileBytes+int64(f.Size)
	}
	j.run = func(q session) error {
		lane = q.lane.number
		if err := l.moveRow(q, &next); err != nil {
			return err
		}
		if err := insertMaskedValues(q, next, l.masked); err != nil {
			return err
		}
		if err := insertAttachments(q, next.chain, l.files); err != nil {
			return err
		}
		if err := insertRepeatedValues(q, next.chain, packings); err != nil {
			return err
		}
		if err := insertEvents(q, next.chain, events, packings); err != nil || also == nil {
			return err
		}
		return also(q, next.chain)
	}
	write := func() error {
		fresh := *j
		return l.store.commits.submit(ctx, &fresh)
	}
	var err error
	if d, remote := l.store.db.(*postgres); remote {
		err = l.persist(ctx, d, write, func() (bool, error) { return l.wasStored(next, lane) })
	} else {
		err = write()
	}
	if err == nil {
		l.row, l.masked, l.files = next, nil, nil
	}
	return err
}

// moveRow is the fence: it fails if anyone else holds the lease or has written since this lease
// did. A write without events changes only the time.
func (l *Lease) moveRow(q session, next *chainRow) error {
	if q.postgres {
		if err := q.change(errLeaseMissing, `SELECT 1 FROM leases WHERE id = $1 AND token = $2`, next.ID, l.token); err != nil {
			return err
		}
	}
	switch {
	case l.row.head.Seq == 0:
		return insertChainRow(q, next)
	case l.row.live && next.live:
		// Leaving out the indexed columns spares their index a write.
		return q.change(ErrLeaseLost, `UPDATE conversations SET active = $1, status = $2, turns = $3, updated_at = $4,
			head_seq = $5, head_hash = $6 WHERE chain = $7 AND head_hash = $8 AND updated_at = $9`,
			next.Active, next.Status, next.Turns, next.UpdatedAt, next.head.Seq, next.head.Hash, next.chain, l.row.head.Hash, l.row.UpdatedAt)
	}
	return q.change(ErrLeaseLost, `UPDATE conversations SET owner = $1, user_id = $2, active = $3, status = $4, turns = $5,
		salt = $6, created_at = $7, updated_at = $8, head_seq = $9, head_hash = $10 WHERE chain = $11 AND head_hash = $12`,
		next.Owner, next.User, next.Active, next.Status, next.Turns,
		next.Salt, next.CreatedAt, next.UpdatedAt, next.head.Seq, next.head.Hash, next.chain, l.row.head.Hash)
}
