package store

import (
	"context"
	"slices"
	"time"

	"github.com/baton/baton/host/internal/storage/trail"
)

// Key is what is kept of an API key. The key itself is not.
type Key struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Role string `json:"role"`
	// Owner marks the key's conversations. It is the key's id, or the owner of the key that it replaces.
	Owner string `json:"owner"`
	// Org is the id of the organisation to which it is confined, or empty. It repeats a part of Owner.
	Org  string `json:"org,omitempty"`
	Hash []byte `json:"-"`
	// PerMinute is the key's own limit on requests, or zero for the server's.
	PerMinute int       `json:"requests_per_minute,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
}

// AddKey stores a key, and an event on the [trail.System] chain. It returns [ErrNotFound] unless the key's
// organisation, if it has one, is there.
func (s *Store) AddKey(ctx context.Context, key Key, event trail.Event) error {
	return s.changeKeys(ctx, event, func(q session) error {
		if org := OrgOf(key.Owner); org != "" {
			if err := q.row(`SELECT id FROM organisations WHERE id = $1 AND NOT removed`, org)(new(string)); err != nil {
				return named(err, "organisation", org)
			}
		}
		return q.exec(`INSERT INTO api_keys (id, name, role, owner, hash, per_minute, created_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7)`, key.ID, key.Name, key.Role, key.Owner, key.Hash, key.PerMinute, key.CreatedAt)
	})
}

// RevokeKey ends a key's use, and stores an event on the [trail.System] chain. It returns
// [ErrNotFound] unless the key is in use.
func (s *Store) RevokeKey(ctx context.Context, id string, event trail.Event) error {
	err := s.changeKeys(ctx, event, func(q session) error {
		return q.change(ErrNotFound, `UPDATE api_keys SET revoked_at = $1 WHERE id = $2 AND revoked_at = 0`, event.At, id)
	})
	return named(err, "key", id)
}

// changeKeys takes the marketplace's lock, since removing an organisation ends its keys.
func (s *Store) changeKeys(ctx context.Context, event trail.Event, change func(session) error) error {
	return s.write(ctx, func(q session) error {
		return inTurn(
			func() error { return q.lock("market") },
			func() error { return change(q) },
			func() error { return recordEvents(q, event) },
			func() error { return increment(q, "keys") },
		)
	})
}

// Keys lists every key that was ever made, oldest first.
func (s *Store) Keys(ctx context.Context) (all []Key, err error) {
	err = s.read(ctx, func(q session) error {
		all, err = collect(q, func(scan scanner) (k Key, err error) {
			err = scan(&k.ID, &k.Name, &k.Role, &k.Owner, &k.Hash, &k.PerMinute, &k.CreatedAt, &k.RevokedAt)
			k.Org = OrgOf(k.Owner)
			return k, err
		}, `SELECT id, name, role, owner, hash, per_minute, created_at, revoked_at FROM api_keys ORDER BY created_at, id`)
		return err
	})
	return all, err
}

// KeyChanges counts the keys added and revoked. It is cheap to poll.
func (s *Store) KeyChanges(ctx context.Context) (int64, error) { return s.counter(ctx, "keys") }

// EraseUserEverywhere is [Store.EraseUser] for each owner that has a user of that name.
func (s *Store) EraseUserEverywhere(ctx context.Context, user, reason string) (erased int, err error) {
	return s.EraseUserIn(ctx, "", user, reason)
}

// EraseUserIn is [Store.EraseUserEverywhere] within an organisation, unless its id is empty.
func (s *Store) EraseUserIn(ctx context.Context, org, user, reason string) (erased int, err error) {
	var owners []string
	err = s.read(ctx, func(q session) error {
		owners, err = collect(q, column[string], `SELECT owner FROM conversations WHERE user_id = $1 AND salt IS NOT NULL
			UNION SELECT owner FROM kv WHERE user_id = $1`, user)
		return err
	})
	owners = slices.DeleteFunc(owners, func(owner string) bool { return org != "" && OrgOf(owner) != org })
	for i := 0; i < len(owners) && err == nil; i++ {
		var count int
		count, err = s.EraseUser(ctx, owners[i], user, reason)
		erased += count
	}
	if err != nil {
		return erased, err
	}
	return erased, s.Scrub(ctx)
}
