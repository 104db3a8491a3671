package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
)

// MaxAge is how long ago a replica may last have looked at the keys, and so how long a revoked key
// can go on working.
const MaxAge = 250 * time.Millisecond

const lookTimeout = 5 * time.Second

// ErrUnknown is a key that is missing, wrong or revoked.
var ErrUnknown = errors.New("unknown key")

// Operator is the caller of a server that needs no keys.
var Operator = store.Key{Role: Admin}

// Ring tells who is calling, from a copy of the store's keys. It is safe for concurrent use.
type Ring struct {
	store    *store.Store
	mayOpen  bool
	looking  sync.Mutex
	lastLook atomic.Pointer[look]
}

// look is the keys as they were no earlier than began. With an error, they are an older look's.
type look struct {
	began   time.Time
	err     error
	changes int64
	inUse   map[[sha256.Size]byte]store.Key
}

// NewRing reads the keys. With mayOpen, no key is needed until the first has been made.
func NewRing(stored *store.Store, mayOpen bool) (*Ring, error) {
	r := &Ring{store: stored, mayOpen: mayOpen}
	r.lastLook.Store(&look{})
	return r, r.since(time.Now()).err
}

// Required reports whether callers need keys. Until they do, it looks afresh, since another process
// may have made the first. Once they do, they always will.
func (r *Ring) Required() bool {
	return !r.mayOpen || r.lastLook.Load().changes > 0 || r.since(time.Now()).changes > 0
}

// InUse counts the keys that worked at the last look.
func (r *Ring) InUse() int { return len(r.lastLook.Load().inUse) }

// Identify returns the key with that secret, or [Operator] while none is needed. When the store
// cannot be read a revocation may have been missed, so its error is returned, unless mayBeStale.
func (r *Ring) Identify(secret string, mayBeStale bool) (store.Key, error) {
	asked, hash := time.Now(), sha256.Sum256([]byte(secret))
	keys := r.since(asked.Add(-MaxAge))
	key, known := keys.inUse[hash]
	if !known && strings.HasPrefix(secret, secretPrefix) {
		// It may have been made a moment ago.
		keys = r.since(asked)
		key, known = keys.inUse[hash]
	}
	switch {
	case keys.err != nil && !mayBeStale:
		return store.Key{}, keys.err
	case known:
		return key, nil
	case r.mayOpen && keys.changes == 0:
		return Operator, nil
	}
	return store.Key{}, ErrUnknown
}

// since returns a look that began no earlier than then. Callers who wait together share one.
func (r *Ring) since(then time.Time) *look {
	if last := r.lastLook.Load(); !last.began.Before(then) {
		return last
	}
	r.looking.Lock()
	defer r.looking.Unlock()
	next := *r.lastLook.Load()
	if next.began.Before(then) {
		next.began = time.Now()
		if next.err = next.read(r.store); errors.Is(next.err, context.DeadlineExceeded) {
			next.err = fmt.Errorf("%w: it did not answer in %s", store.ErrUnavailable, lookTimeout)
		}
		r.lastLook.Store(&next)
	}
	return &next
}

func (l *look) read(stored *store.Store) error {
	ctx, cancel := context.WithTimeout(context.Background(), lookTimeout)
	defer cancel()
	changes, err := stored.KeyChanges(ctx)
	if err != nil || changes == l.changes {
		return err
	}
	keys, err := stored.Keys(ctx)
	if err != nil {
		return err
	}
	l.changes, l.inUse = changes, map[[sha256.Size]byte]store.Key{}
	for _, key := range keys {
		if key.RevokedAt.IsZero() && len(key.Hash) == sha256.Size {
			l.inUse[[sha256.Size]byte(key.Hash)] = key
		}
	}
	return nil
}
