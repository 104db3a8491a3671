package store

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/baton/baton/host/internal/storage/trail"
)

// PlacedTurn is the event of a turn, with its place among those of all conversations.
type PlacedTurn struct {
	// Position is never that of another event, even after an erasure.
	Position     int64
	Conversation string
	Who
	At   time.Time
	Hash []byte
	// Record is empty if the turn has been erased.
	Record json.RawMessage
}

func placedTurnColumns(q session) string {
	return `e.id, c.id, c.owner, c.user_id, e.at, e.hash, ` + payloadColumns(q, "e")
}

func selectPlacedTurns(q session) string {
	return `SELECT ` + placedTurnColumns(q) + ` FROM events e CROSS JOIN conversations c WHERE c.chain = e.chain AND `
}

func scanPlacedTurn(scan scanner) (t PlacedTurn, err error) {
	err = scan(&t.Position, &t.Conversation, &t.Owner, &t.User, &t.At, &t.Hash, whole(&t.Record))
	return t, err
}

// isRemembered is the condition that the event e is a turn, is not erased, and has no /forget after it. A turn's
// record gives its cause before anything that a user or an agent wrote.
func isRemembered(q session) string {
	start := fmt.Sprintf(`substr(f.payload, 1, %d)`, forgetWithin)
	return `e.kind = 'turn' AND e.payload IS NOT NULL AND NOT EXISTS (SELECT 1 FROM turns t CROSS JOIN events f
		WHERE t.chain = e.chain AND t.number > e.turn AND f.chain = t.chain AND f.seq = t.seq AND ` +
		q.pick(`instr(`+start+`, CAST('`+forgetText+`' AS BLOB))`, `position('`+forgetText+`'::bytea IN `+start+`)`) + ` > 0)`
}

// TurnAt returns the turn at a position. The error is [ErrNotFound] if there is none, or it is erased or forgotten.
func (s *Store) TurnAt(ctx context.Context, position int64) (t PlacedTurn, err error) {
	err = s.read(ctx, func(q session) error {
		t, err = scanPlacedTurn(q.row(selectPlacedTurns(q)+`e.id = $1 AND `+isRemembered(q), position))
		return err
	})
	return t, err
}

// LatestTurns yields the turns of an organisation's conversations, or of all if its id is empty: erased ones too, the last
// stored first. It reads a page at a time.
func (s *Store) LatestTurns(ctx context.Context, org string) iter.Seq2[PlacedTurn, error] {
	return Pages(func(cursor string) (page []PlacedTurn, next string, err error) {
		before := int64(math.MaxInt64)
		if err := parseCursor(cursor, &before); err != nil {
			return nil, "", err
		}
		err = s.scan(ctx, timed, func(q session) error {
			bytes := 0
			return q.each(func(scan scanner) error {
				t, err := scanPlacedTurn(scan)
				if page, bytes = append(page, t), bytes+len(t.Record); err == nil && (len(page) == MaxPage || bytes > maxPageBytes) {
					next = formatCursor(t.Position)
					return errStop
				}
				return err
			}, selectPlacedTurns(q)+`e.id < $1 AND e.kind = $2 AND $4 IN ('', c.org) ORDER BY e.id DESC LIMIT $3`, before, trail.KindTurn, MaxPage, org)
		})
		return page, next, err
	})
}
