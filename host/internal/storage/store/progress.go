package store

import (
	"context"
	"slices"
)

// idsPerQuery is fixed, so that one prepared statement serves any number of ids.
const idsPerQuery = 64

// LastTurns gives the number of each conversation's last turn. An unknown or erased one has none.
func (s *Store) LastTurns(ctx context.Context, ids []string) (map[string]int, error) {
	last := make(map[string]int, len(ids))
	return last, s.read(ctx, func(q session) error {
		for some := range slices.Chunk(ids, idsPerQuery) {
			f := &filter{}
			oneOf(f, "id", slices.Concat(some, slices.Repeat(some[:1], idsPerQuery-len(some))))
			err := q.each(func(scan scanner) error {
				var id string
				var turns int
				err := scan(&id, &turns)
				last[id] = turns
				return err
			}, `SELECT id, turns FROM conversations`+f.where(), f.args...)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
