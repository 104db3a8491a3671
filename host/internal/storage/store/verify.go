package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/baton/baton/host/internal/storage/trail"
)

// VerifyChain checks a conversation's chain as of one moment, and that its row and its
// index of turns agree with the chain. It returns the head that it checked. The error is
// a [*trail.Fault] if something was tampered with, or [ErrNotFound].
// It shows see each event that passes; see must not call the Store.
func (s *Store) VerifyChain(ctx context.Context, id string, see func(trail.Event)) (head trail.Head, err error) {
	err = s.scan(ctx, untimed, func(q session) error {
		row, err := readChainRow(q, id)
		if err != nil {
			return named(err, "conversation", id)
		}
		head = row.head
		return verifyChain(q, row, see)
	})
	if malformed, ok := errors.AsType[*malformedRow](err); ok {
		err = fault(id, 0, "its row or its index of turns was edited: %v", malformed)
	}
	return head, err
}

func fault(id string, seq int64, format string, args ...any) *trail.Fault {
	return &trail.Fault{Conversation: id, Seq: seq, Reason: fmt.Sprintf(format, args...)}
}

// indexedTurn is the row of the turns table that has an event's turn. Its seq is nil if there is none.
type indexedTurn struct {
	parent, seq *int64
	at          time.Time
}

// selectChain puts that row before each event, so that no list of a chain's turns is needed.
func selectChain(q session) string {
	return `SELECT t.parent, t.seq, t.at, ` + selectedEvent(q) + ` FROM conversations c CROSS JOIN events e
		` + joinTurns(q) + ` WHERE c.chain = $1 AND e.chain = c.chain ORDER BY e.seq`
}

// recordFacts are the fields of a turn's record that other tables repeat.
type recordFacts struct {
	Parent *int64  `json:"parent"`
	Active *string `json:"active"`
	Status *string `json:"status"`
}

// sinceErasure is what a chain says after its last tombstone.
type sinceErasure struct {
	events, turns, lastTurn int
	last                    recordFacts
	// misindexed is the first turn that the index has wrong.
	misindexed error
}

func (c *sinceErasure) add(e trail.Event, indexed indexedTurn) {
	c.events++
	switch e.Kind {
	case trail.KindTombstone:
		*c = sinceErasure{}
	case trail.KindTurn:
		// The store takes any bytes as a record, and compares only what it finds in them.
		if c.last = (recordFacts{}); json.Unmarshal(e.Payload, &c.last) != nil {
			c.last = recordFacts{}
		}
		switch {
		case c.misindexed != nil:
		case indexed.seq == nil || indexed.parent == nil || c.turns > 0 && e.Turn <= c.lastTurn:
			c.misindexed = fault(e.Conversation, e.Seq, "turn %d is missing from the index of turns, or out of place", e.Turn)
		case *indexed.seq != e.Seq || !indexed.at.Equal(e.At) || c.last.Parent != nil && *c.last.Parent != *indexed.parent:
			c.misindexed = fault(e.Conversation, e.Seq, "the index of turns does not agree with the record of turn %d", e.Turn)
		}
		c.turns, c.lastTurn = c.turns+1, e.Turn
	}
}

func verifyChain(q session, row chainRow, see func(trail.Event)) error {
	verifier := trail.NewVerifier(row.ID)
	var chain sinceErasure
	var previous int64
	err := q.each(func(scan scanner) error {
		var indexed indexedTurn
		position, e, err := scanEvent(func(into ...any) error {
			return scan(append([]any{&indexed.parent, &indexed.seq, &indexed.at}, into...)...)
		})
		if malformed, ok := errors.AsType[*malformedRow](err); ok {
			return fault(row.ID, verifier.Head().Seq+1, "edited: %v", malformed)
		} else if err != nil {
			return err
		}
		chain.add(e, indexed)
		if err := verifier.Add(e); err != nil {
			return err
		}
		// Listings across conversations go by position.
		if position <= previous {
			return fault(row.ID, e.Seq, "out of order: it is stored ahead of the event before it")
		}
		previous = position
		see(e)
		return nil
	}, selectChain(q), row.chain)
	if err == nil {
		err = verifier.Finish(row.head)
	}
	if err == nil {
		err = verifyRow(row, chain)
	}
	if err == nil {
		err = verifyIndex(q, row, chain)
	}
	return err
}

// joinTurns looks up each turn by itself. PostgreSQL expects a short chain, and would go through all its turns for each event.
func joinTurns(q session) string {
	const itsTurn = `e.kind = 'turn' AND t.chain = e.chain AND t.number = e.turn`
	return q.pick(`LEFT JOIN turns t ON `+itsTurn, `LEFT JOIN LATERAL (SELECT parent, seq, at FROM turns t WHERE `+itsTurn+` LIMIT 1) t ON true`)
}

func verifyRow(row chainRow, chain sinceErasure) error {
	differs := func(recorded *string, stored string) bool { return recorded != nil && *recorded != stored }
	switch {
	case row.ID == trail.System:
		return nil
	case row.head.Seq == 0:
		return fault(row.ID, 1, "removed, with the whole of the chain")
	case !row.live && chain.events > 0:
		return fault(row.ID, 0, "it is marked as erased, and its chain does not end with a tombstone")
	case row.live && chain.events == 0:
		return fault(row.ID, 0, "its chain ends with a tombstone, and it is not marked as erased")
	case row.Turns != chain.turns:
		return fault(row.ID, 0, "its row counts %d turns, and its chain %d", row.Turns, chain.turns)
	case differs(chain.last.Active, row.Active) || row.Turns == 0 && row.Active != "":
		return fault(row.ID, 0, "its row points to the agent %q, and its last turn does not", row.Active)
	case differs(chain.last.Status, row.Status) || row.Turns == 0 && row.Status != "":
		return fault(row.ID, 0, "its row has the status %q, and its last turn does not", row.Status)
	}
	return nil
}

func verifyIndex(q session, row chainRow, chain sinceErasure) error {
	if chain.misindexed != nil {
		return chain.misindexed
	}
	var indexed int
	if err := q.row(`SELECT count(*) FROM turns WHERE chain = $1`, row.chain)(&indexed); err != nil || indexed == chain.turns {
		return err
	}
	return fault(row.ID, 0, "the index of turns has %d turns, and the chain %d", indexed, chain.turns)
}

// maxCensusFaults bounds each kind of fault that VerifyCensus reports.
const maxCensusFaults = 100

// VerifyCensus looks for chains that were removed whole: gaps in a lane's ordinals, and
// events that belong to no conversation. Someone who also renumbers the chains and their
// lane's count escapes it, and is caught only by a checkpoint.
func (s *Store) VerifyCensus(ctx context.Context) (faults []*trail.Fault, err error) {
	err = s.scan(ctx, untimed, func(q session) error {
		if faults, err = findGaps(q); err != nil {
			return err
		}
		orphans, err := collect(q, column[int64], `SELECT chain FROM (SELECT DISTINCT chain FROM events) AS e
			WHERE NOT EXISTS (SELECT 1 FROM conversations c WHERE c.chain = e.chain) ORDER BY chain LIMIT $1`, maxCensusFaults)
		for _, chain := range orphans {
			lane, ordinal := splitChain(chain)
			faults = append(faults, fault("", 0, "the events of chain %d of lane %d belong to no conversation", ordinal, lane))
		}
		return err
	})
	return faults, err
}

func findGaps(q session) (faults []*trail.Fault, err error) {
	if _, err := readChainRow(q, trail.System); errors.Is(err, ErrNotFound) {
		faults = append(faults, fault(trail.System, 0, "the chain was removed"))
	} else if err != nil {
		return nil, err
	}
	// Each lane's count stands in as a last chain, so that a gap at its end shows too.
	lane, last, lastID, closed := int64(-1), int64(0), "", false
	report := func(format string, args ...any) {
		if len(faults) < maxCensusFaults {
			faults = append(faults, fault("", 0, format, args...))
		}
	}
	endLane := func() {
		if lane >= 0 && !closed {
			report("the count of lane %d was removed", lane)
		}
	}
	err = q.each(func(scan scanner) error {
		var chain, standIn int64
		var id string
		if err := scan(&chain, &standIn, &id); err != nil {
			return err
		}
		rowLane, ordinal := splitChain(chain)
		if rowLane != lane {
			endLane()
			lane, last, lastID, closed = rowLane, 0, "", false
		}
		switch {
		case closed:
			report("conversation %q is chain %d of lane %d, which counts fewer", id, ordinal, lane)
		case ordinal > last+1:
			report("%s removed without a tombstone", describeGap(lane, last+1, ordinal-1, lastID))
		}
		last, lastID, closed = ordinal, id, closed || standIn == 1
		return nil
	}, `SELECT lane * $1 + chains + 1, 1, '' FROM lanes
		UNION ALL SELECT chain, 2, id FROM conversations WHERE chain <> 0 ORDER BY 1, 2`, int64(1)<<laneShift)
	endLane()
	return faults, err
}

func describeGap(lane, first, last int64, after string) string {
	place := fmt.Sprintf("lane %d", lane)
	if after != "" {
		place += fmt.Sprintf(", after conversation %q", after)
	}
	if first == last {
		return fmt.Sprintf("a conversation (chain %d of %s) was", first, place)
	}
	return fmt.Sprintf("%d conversations (chains %d to %d of %s) were", last-first+1, first, last, place)
}
