package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
)

// KVScope is one agent's storage for one user.
type KVScope struct{ Agent, Owner, User string }

// KVQuota bounds one scope. Bytes counts keys and values. Zero means no bound.
type KVQuota struct {
	Keys  int
	Bytes int64
}

const inScope = ` WHERE user_id = $1 AND owner = $2 AND agent = $3`

func (sc KVScope) args(more ...any) []any { return append([]any{sc.User, sc.Owner, sc.Agent}, more...) }

// KVResult is a reply, with the sources that were stored beside the values of which it tells.
type KVResult struct {
	abi.KVReply
	Sources [][]byte
}

// KV carries out a guest's request at once, and keeps sources beside a value that it sets. For a set or a delete, Found says whether the
// key was there before. It returns [ErrConflict] when an expectation fails, [ErrQuota],
// or [ErrInvalid] for a malformed request. Expect is compared as a JSON value.
func (s *Store) KV(ctx context.Context, scope KVScope, r abi.KVRequest, quota KVQuota, sources []byte) (reply KVResult, err error) {
	if err := errors.Join(checkKeys("the key", r.Key), checkKeys("the user's id", scope.Agent, scope.Owner, scope.User)); err != nil {
		return reply, err
	}
	if string(r.Expect) == "null" {
		r.Expect = nil
	}
	switch {
	case r.Op == abi.KVList:
		err = s.read(ctx, func(q session) error {
			return reply.list(q, scope, r.Key)
		})
	case r.Op != abi.KVGet && r.Op != abi.KVSet && r.Op != abi.KVDelete:
		err = fmt.Errorf("%w: op must be get, set, delete or list", ErrInvalid)
	case r.Key == "":
		err = fmt.Errorf("%w: %s needs a key", ErrInvalid, r.Op)
	case r.Op == abi.KVGet:
		err = s.lookUp(ctx, func(q session) error {
			return reply.get(q, scope, r.Key)
		})
	case r.Op == abi.KVSet && !json.Valid(r.Value):
		err = fmt.Errorf("%w: set needs a JSON value", ErrInvalid)
	default:
		err = s.changeValue(ctx, scope, r, quota, sources, &reply)
	}
	if err != nil {
		reply.KVReply = abi.KVReply{}
	}
	return reply, err
}

func (r *KVResult) note(sources []byte) {
	if sources != nil && !slices.ContainsFunc(r.Sources, func(known []byte) bool { return bytes.Equal(known, sources) }) {
		r.Sources = append(r.Sources, sources)
	}
}

func (r *KVResult) list(q session, scope KVScope, prefix string) error {
	r.Keys = []string{}
	err := q.each(func(scan scanner) error {
		var key string
		var sources []byte
		err := scan(&key, &sources)
		if strings.HasPrefix(key, prefix) {
			r.Keys = append(r.Keys, key)
			r.note(sources)
		}
		return err
	}, `SELECT key, sources FROM kv`+inScope, scope.args()...)
	slices.Sort(r.Keys)
	return err
}

func (r *KVResult) get(q session, scope KVScope, key string) error {
	var sources []byte
	err := q.row(`SELECT value, sources FROM kv`+inScope+` AND key = $4`, scope.args(key)...)(&r.Value, &sources)
	if r.Found = err == nil; errors.Is(err, ErrNotFound) {
		return nil
	}
	r.note(sources)
	return err
}

func (s *Store) changeValue(ctx context.Context, scope KVScope, r abi.KVRequest, quota KVQuota, sources []byte, reply *KVResult) (err error) {
	// The digest is stored beside each value, so that no guest's JSON is parsed while
	// other writes wait.
	var expected, digest []byte
	if len(r.Expect) > 0 {
		if expected, err = valueDigest(r.Expect); err != nil {
			return fmt.Errorf("%w: expect is not JSON", ErrInvalid)
		}
	}
	if r.Op == abi.KVSet {
		if digest, err = valueDigest(r.Value); err != nil {
			return fmt.Errorf("%w: set needs a JSON value", ErrInvalid)
		}
	}
	return s.write(ctx, func(q session) error {
		if err := q.lock(fmt.Sprintf("kv %q", scope)); err != nil {
			return err
		}
		var oldDigest, oldSources []byte
		var oldSize int64
		err := q.row(`SELECT digest, size, sources FROM kv`+inScope+` AND key = $4`, scope.args(r.Key)...)(&oldDigest, &oldSize, &oldSources)
		found := err == nil
		if reply.Found = found; expected != nil || r.ExpectAbsent {
			reply.note(oldSources)
		}
		switch {
		case err != nil && !errors.Is(err, ErrNotFound):
			return err
		case r.ExpectAbsent && found:
			return fmt.Errorf("%w: the key exists", ErrConflict)
		case expected != nil && !slices.Equal(expected, oldDigest):
			return fmt.Errorf("%w: the key does not hold the expected value", ErrConflict)
		case r.Op == abi.KVDelete:
			return q.exec(`DELETE FROM kv`+inScope+` AND key = $4`, scope.args(r.Key)...)
		}
		size := int64(len(r.Key) + len(r.Value))
		if err := checkQuota(q, scope, quota, found, size-oldSize); err != nil {
			return err
		}
		return q.exec(`INSERT INTO kv (user_id, owner, agent, key, size, digest, value, sources) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
			ON CONFLICT (user_id, owner, agent, key) DO UPDATE
			SET size = excluded.size, digest = excluded.digest, value = excluded.value, sources = excluded.sources`,
			scope.args(r.Key, size, digest, r.Value, sources)...)
	})
}

// checkQuota lets a value shrink even in a scope that a lowered quota has left over it.
func checkQuota(q session, scope KVScope, quota KVQuota, found bool, growth int64) error {
	if growth <= 0 || quota == (KVQuota{}) {
		return nil
	}
	var keys int
	var bytes int64
	if err := q.row(`SELECT count(*), CAST(coalesce(sum(size), 0) AS BIGINT) FROM kv`+inScope, scope.args()...)(&keys, &bytes); err != nil {
		return err
	}
	switch {
	case !found && quota.Keys > 0 && keys >= quota.Keys:
		return fmt.Errorf("%w: an agent may keep %d keys for a user; delete one first", ErrQuota, quota.Keys)
	case quota.Bytes > 0 && bytes+growth > quota.Bytes:
		return fmt.Errorf("%w: an agent may keep %d bytes for a user, and this would make %d", ErrQuota, quota.Bytes, bytes+growth)
	}
	return nil
}
