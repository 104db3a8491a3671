package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/words"
)

// The index follows the trail, so a turn's commit does nothing for it. The counter 'indexed' is how far it
// has come, and moves in the same transaction as the terms.

const (
	// One step of indexing ends at any of these, since on SQLite its write holds up turns.
	stepEvents, stepTurns, stepBytes = 4096, 256, 128 << 10
	// A conversation whose terms outgrow maxTermBytes gets the term unindexed instead, and every search reads it.
	maxTermBytes = 128 << 10
	unindexed    = "¤unindexed"
)

// addition is what a step has read of one conversation.
type addition struct {
	// salt tells whether the conversation has been erased since.
	salt  []byte
	terms map[string]bool
}

// Index adds the turns that were stored before the call to the full-text index. It keeps its progress
// if it is cut short, and any number of processes may call it.
func (s *Store) Index(ctx context.Context) error { return s.indexIfBehind(ctx, 0) }

// indexIfBehind does nothing unless more than that many events are waiting.
func (s *Store) indexIfBehind(ctx context.Context, events int64) error {
	var behind int64
	err := s.lookUp(ctx, func(q session) error {
		return q.row(`SELECT (SELECT coalesce(max(id), 0) FROM events) - value FROM counters WHERE name = 'indexed'`)(&behind)
	})
	if err != nil || behind <= events {
		return err
	}
	end, err := s.SettledPosition(ctx)
	for done := false; err == nil && !done; {
		done, err = s.indexStep(ctx, end)
	}
	return err
}

var errOvertaken = errors.New("another process has indexed these turns")

func (s *Store) indexStep(ctx context.Context, end int64) (done bool, _ error) {
	select {
	case s.indexing <- struct{}{}:
		defer func() { <-s.indexing }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	after, err := s.counter(ctx, "indexed")
	if err != nil || after >= end {
		return true, err
	}
	additions, through, err := s.readAdditions(ctx, after, min(after+stepEvents, end))
	if err != nil {
		return false, err
	}
	if err := s.storeAdditions(ctx, additions, after, through); !errors.Is(err, errOvertaken) {
		return through == end, err
	}
	return false, nil
}

// readAdditions reads the turns between two positions, by chain, and says how far it came.
func (s *Store) readAdditions(ctx context.Context, after, end int64) (additions map[int64]*addition, through int64, err error) {
	additions, through = map[int64]*addition{}, end
	err = s.read(ctx, func(q session) error {
		turns, size := 0, 0
		return q.each(func(scan scanner) error {
			var position, chain int64
			var salt []byte
			var payload json.RawMessage
			if err := scan(&position, &chain, &salt, whole(&payload)); err != nil {
				return err
			}
			if additions[chain] == nil {
				additions[chain] = &addition{salt: salt, terms: map[string]bool{}}
			}
			terms := additions[chain].terms
			for _, saying := range record.Said(payload) {
				for term := range words.Terms(saying.Text) {
					if !terms[term] {
						terms[term], size = true, size+len(term)+1
					}
				}
			}
			if turns++; turns == stepTurns || size >= stepBytes {
				through = position
				return errStop
			}
			return nil
		}, `SELECT e.id, e.chain, (SELECT c.salt FROM conversations c WHERE c.chain = e.chain), `+payloadColumns(q, "e")+` FROM events e
			WHERE e.id > $1 AND e.id <= $2 AND e.kind = 'turn' AND e.payload IS NOT NULL ORDER BY e.id LIMIT $3`, after, end, stepTurns)
	})
	return additions, through, err
}

func (s *Store) storeAdditions(ctx context.Context, additions map[int64]*addition, after, through int64) error {
	return s.write(ctx, func(q session) error {
		// Until the commit, this row also keeps out [dropTerms], so an erasure is either seen here or comes after.
		err := q.change(errOvertaken, `UPDATE counters SET value = $1 WHERE name = 'indexed' AND value = $2`, through, after)
		if err != nil {
			return err
		}
		stored, err := readTerms(q, slices.Sorted(maps.Keys(additions)))
		if err != nil {
			return err
		}
		stored = slices.DeleteFunc(stored, func(row termsRow) bool { return !bytes.Equal(row.salt, additions[row.chain].salt) })
		q = q.pipelined()
		for _, row := range stored {
			if err := row.add(q, additions[row.chain]); err != nil {
				return err
			}
		}
		return q.flush()
	})
}

// termsRow has a conversation's terms, with a space between each two.
type termsRow struct {
	chain int64
	salt  []byte
	terms string
}

// readTerms gives the rows in the order of their chains, as FTS5 begins a new segment for each that is out of order.
func readTerms(q session, chains []int64) ([]termsRow, error) {
	condition, list := chainAmong(q, chains)
	return collect(q, func(scan scanner) (row termsRow, err error) {
		err = scan(&row.chain, &row.salt, &row.terms)
		return row, err
	}, `SELECT c.chain, c.salt, coalesce((SELECT `+termsAsText(q)+` FROM search_terms s WHERE s.chain = c.chain), '')
		FROM conversations c WHERE `+condition+` ORDER BY c.chain`, list)
}

func termsAsText(q session) string {
	return q.pick(`terms`, `array_to_string(tsvector_to_array(terms), ' ')`)
}

func (row termsRow) add(q session, a *addition) error {
	for term := range strings.FieldsSeq(row.terms) {
		if delete(a.terms, term); term == unindexed {
			return nil
		}
	}
	if len(a.terms) == 0 {
		return nil
	}
	added := strings.Join(slices.Collect(maps.Keys(a.terms)), " ")
	if len(row.terms)+len(added) > maxTermBytes {
		added = unindexed
	}
	err := q.exec(`INSERT INTO search_terms (chain, terms) VALUES ($1, `+q.pick(`$2`, `array_to_tsvector(string_to_array($2, ' '))`)+`)
		ON CONFLICT (chain) DO UPDATE SET terms = excluded.terms`, row.chain, strings.TrimSpace(row.terms+" "+added))
	if err != nil || q.postgres {
		return err
	}
	// A table without content takes the same rowid again, and then has the terms of both.
	return q.exec(`INSERT INTO search_index (rowid, terms) VALUES ($1, $2)`, row.chain, added)
}

// dropTerms takes a conversation out of the index.
func dropTerms(q session, chain int64) (err error) {
	if q.postgres {
		err = q.exec(`SELECT 1 FROM counters WHERE name = 'indexed' FOR SHARE`)
	} else {
		err = dropFromFTS(q, chain)
	}
	if err != nil {
		return err
	}
	return q.exec(`DELETE FROM search_terms WHERE chain = $1`, chain)
}
