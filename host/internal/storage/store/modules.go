package store

import (
	"context"
	"errors"
	"time"
)

// PutModule keeps a module's bytes under its digest, for replay and for other replicas, and marks it
// as in use. It writes nothing if both are so already.
func (s *Store) PutModule(ctx context.Context, digest string, wasm []byte) error {
	err := s.lookUp(ctx, func(q session) error {
		return q.row(`SELECT 1 FROM modules WHERE digest = $1 AND NOT EXISTS (SELECT 1 FROM idle_modules WHERE digest = $1)`, digest)(new(int64))
	})
	if !errors.Is(err, ErrNotFound) {
		return err
	}
	return s.write(ctx, func(q session) error {
		if err := q.exec(`DELETE FROM idle_modules WHERE digest = $1`, digest); err != nil {
			return err
		}
		return q.exec(`INSERT INTO modules (digest, wasm) VALUES ($1, $2) ON CONFLICT (digest) DO NOTHING`, digest, wasm)
	})
}

// Module returns the bytes kept under digest, unchecked, or [ErrNotFound].
func (s *Store) Module(ctx context.Context, digest string) (wasm []byte, err error) {
	err = s.read(ctx, func(q session) error { return q.row(`SELECT wasm FROM modules WHERE digest = $1`, digest)(&wasm) })
	return wasm, named(err, "module", digest)
}

// ModuleDigests lists the modules that are kept.
func (s *Store) ModuleDigests(ctx context.Context) (digests []string, err error) {
	err = s.read(ctx, func(q session) error {
		digests, err = collect(q, column[string], `SELECT digest FROM modules ORDER BY digest`)
		return err
	})
	return digests, err
}

// DropModuleIfUnused is for a module that the caller is not serving. The first call marks it as idle.
// A later one drops it if it was marked before idleSince, nobody has put it since, it is not an
// installed version, and no event of that kind with a payload holds its digest.
func (s *Store) DropModuleIfUnused(ctx context.Context, digest, kind string, idleSince time.Time) (dropped bool, err error) {
	var since time.Time
	var from int64
	err = s.lookUp(ctx, func(q session) error {
		return q.row(`SELECT since, search_from FROM idle_modules WHERE digest = $1`, digest)(&since, &from)
	})
	if errors.Is(err, ErrNotFound) {
		return false, s.write(ctx, func(q session) error {
			return q.exec(`INSERT INTO idle_modules (digest, since, search_from) VALUES ($1, $2, 0) ON CONFLICT (digest) DO NOTHING`, digest, now())
		})
	}
	if err != nil || !since.Before(idleSince) {
		return false, err
	}

	// The search goes on from the last call that it found, so the trail is read once for each module.
	_, position, err := s.FindEvent(ctx, kind, digest, from)
	needed := err == nil
	if errors.Is(err, ErrNotFound) {
		position, err = s.SettledPosition(ctx)
	}
	if err != nil || needed && position == from {
		return false, err
	}
	err = s.write(ctx, func(q session) error {
		if !needed {
			if err := q.lock("market"); err != nil {
				return err
			}
			err := q.row(`DELETE FROM idle_modules WHERE digest = $1 AND since = $2
				AND NOT EXISTS (SELECT 1 FROM agent_versions WHERE digest = $1) RETURNING 1`, digest, since)(new(int64))
			if dropped = err == nil; dropped {
				return q.exec(`DELETE FROM modules WHERE digest = $1`, digest)
			} else if !errors.Is(err, ErrNotFound) {
				return err
			}
		}
		return q.exec(`UPDATE idle_modules SET search_from = $1 WHERE digest = $2 AND since = $3`, position, digest, since)
	})
	return dropped && err == nil, err
}
