package store

import (
	"context"
	"errors"
)

// PutModule keeps a module's bytes under its digest, for replay and for other replicas.
// It writes nothing if the digest is there already.
func (s *Store) PutModule(ctx context.Context, digest string, wasm []byte) error {
	err := s.lookUp(ctx, func(q session) error { return q.row(`SELECT 1 FROM modules WHERE digest = $1`, digest)(new(int64)) })
	if !errors.Is(err, ErrNotFound) {
		return err
	}
	return s.write(ctx, func(q session) error {
		return q.exec(`INSERT INTO modules (digest, wasm) VALUES ($1, $2) ON CONFLICT (digest) DO NOTHING`, digest, wasm)
	})
}

// Module returns the bytes kept under digest, unchecked, or [ErrNotFound].
func (s *Store) Module(ctx context.Context, digest string) (wasm []byte, err error) {
	err = s.read(ctx, func(q session) error { return q.row(`SELECT wasm FROM modules WHERE digest = $1`, digest)(&wasm) })
	return wasm, named(err, "module", digest)
}
