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

// indexedTurn is a row of the turns table, or what the chain says that it should be.
type indexedTurn struct {
	number int
	parent *int
	seq    int64
	at     time.Time
}

// recordFacts are the fields of a turn's record that other tables repeat.
type recordFacts struct {
	Parent *int    `json:"parent"`
	Active *string `json:"active"`
	Status *string `json:"status"`
}

// sinceErasure is what a chain says after its last tombstone.
type sinceErasure struct {
	events int
	turns  []indexedTurn
	last   recordFacts
}

func (c *sinceErasure) add(e trail.Event) {
	c.events++
	switch e.Kind {
	case trail.KindTombstone:
		*c = sinceErasure{}
	case trail.KindTurn:
		// The store takes any bytes as a record, and compares only what it finds in them.
		if c.last = (recordFacts{}); json.Unmarshal(e.Payload, &c.last) != nil {
			c.last = recordFacts{}
		}
		c.turns = append(c.turns, indexedTurn{number: e.Turn, parent: c.last.Parent, seq: e.Seq, at: e.At})
	}
}

func verifyChain(q session, row chainRow, see func(trail.Event)) error {
	verifier := trail.NewVerifier(row.ID)
	var chain sinceErasure
	var previous int64
	err := q.each(func(scan scanner) error {
		position, e, err := scanEvent(scan)
		if malformed, ok := errors.AsType[*malformedRow](err); ok {
			return fault(row.ID, verifier.Head().Seq+1, "edited: %v", malformed)
		} else if err != nil {
			return err
		}
		chain.add(e)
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
	}, selectEvents+`conversations c CROSS JOIN events e WHERE c.chain = $1 AND e.chain = c.chain ORDER BY e.seq`, row.chain)
	if err == nil {
		err = verifier.Finish(row.head)
	}
	if err == nil {
		err = verifyRow(row, chain)
	}
	if err == nil {
		err = verifyIndex(q, row, chain.turns)
	}
	return err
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
	case row.Turns != len(chain.turns):
		return fault(row.ID, 0, "its row counts %d turns, and its chain %d", row.Turns, len(chain.turns))
	case differs(chain.last.Active, row.Active) || row.Turns == 0 && row.Active != "":
		return fault(row.ID, 0, "its row points to the agent %q, and its last turn does not", row.Active)
	case differs(chain.last.Status, row.Status) || row.Turns == 0 && row.Status != "":
		return fault(row.ID, 0, "its row has the status %q, and its last turn does not", row.Status)
	}
	return nil
}

func verifyIndex(q session, row chainRow, want []indexedTurn) error {
	index, err := collect(q, func(scan scanner) (t indexedTurn, err error) {
		t.parent = new(int)
		err = scan(&t.number, t.parent, &t.seq, &t.at)
		return t, err
	}, `SELECT number, parent, seq, at FROM turns WHERE chain = $1 ORDER BY number`, row.chain)
	if err != nil {
		return err
	}
	for i, w := range want {
		if i >= len(index) || index[i].number != w.number {
			return fault(row.ID, w.seq, "turn %d is missing from the index of turns, or out of place", w.number)
		}
		if got := index[i]; got.seq != w.seq || !got.at.Equal(w.at) || w.parent != nil && *w.parent != *got.parent {
			return fault(row.ID, w.seq, "the index of turns does not agree with the record of turn %d", w.number)
		}
	}
	if len(index) > len(want) {
		return fault(row.ID, 0, "the index of turns has a turn %d, and the chain does not", index[len(want)].number)
	}
	return nil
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
