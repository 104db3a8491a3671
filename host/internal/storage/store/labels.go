package store

import (
	"context"
	"fmt"
	"time"

	"github.com/baton/baton/host/internal/storage/trail"
)

// The values of Label.Verdict.
const (
	LabelAgent  = "agent"
	LabelNobody = "nobody"
	// LabelDismissed teaches nothing, and keeps the message from being offered again.
	LabelDismissed = "dismissed"
)

// Label is the operator's decision on the message of one turn.
type Label struct {
	// Position is that of the turn's [PlacedTurn].
	Position int64
	Verdict  string
	// Agent and Epoch are set with [LabelAgent].
	Agent string
	Epoch int
	By    string
	At    time.Time
}

// Labels calls visit with each label and its turn, the newest first, and with the dismissals too if asked.
// visit must not call the Store. Unlike a scan, it does not wait behind long reads.
func (s *Store) Labels(ctx context.Context, dismissals bool, visit func(Label, PlacedTurn) error) error {
	return s.db.snapshot(ctx, timed, func(q session) error {
		return q.each(func(scan scanner) error {
			var l Label
			t, err := scanPlacedTurn(func(into ...any) error { return scan(append(into, &l.Verdict, &l.Agent, &l.Epoch, &l.By, &l.At)...) })
			if l.Position = t.Position; err != nil {
				return err
			}
			return visit(l, t)
		}, `SELECT `+placedTurnColumns(q)+`, l.verdict, l.agent, l.tenure, l.actor, l.at FROM labels l CROSS JOIN events e CROSS JOIN conversations c
			WHERE e.id = l.event AND c.chain = e.chain AND e.payload IS NOT NULL AND (l.verdict <> $1 OR $2)
			ORDER BY l.at DESC, l.event DESC`, LabelDismissed, dismissals)
	})
}

// LabelChange is one batch of decisions.
type LabelChange struct {
	// Put replaces any earlier label of the same turn.
	Put    []Label
	Remove []int64
	// Events go on the [trail.System] chain.
	Events []trail.Event
	// Most is how many labels there may be. As many dismissals are kept, and older ones are dropped.
	Most int
}

// ChangeLabels stores a batch whole or not at all, and raises the [Store.Generation] once. The error is [ErrNotFound]
// for a turn that is erased or forgotten or a label that is not there, and [ErrQuota] for too many labels.
func (s *Store) ChangeLabels(ctx context.Context, change LabelChange) error {
	return s.write(ctx, func(q session) error {
		if err := q.lock(labelsLock); err != nil {
			return err
		}
		for _, position := range change.Remove {
			gone := fmt.Errorf("%w: one of these messages has no label to remove", ErrNotFound)
			if err := q.change(gone, `DELETE FROM labels WHERE event = $1`, position); err != nil {
				return err
			}
		}
		for _, l := range change.Put {
			gone := fmt.Errorf("%w: one of these messages has just been erased or forgotten", ErrNotFound)
			err := q.change(gone, `INSERT INTO labels (event, chain, verdict, agent, tenure, actor, at)
				SELECT e.id, e.chain, $2, $3, $4, $5, $6 FROM events e WHERE e.id = $1 AND `+isRemembered(q)+`
				ON CONFLICT (event) DO UPDATE SET verdict = excluded.verdict, agent = excluded.agent, tenure = excluded.tenure,
					actor = excluded.actor, at = excluded.at`, l.Position, l.Verdict, l.Agent, l.Epoch, l.By, l.At)
			if err != nil {
				return err
			}
		}
		var count int
		if err := q.row(`SELECT count(*) FROM labels WHERE verdict <> $1`, LabelDismissed)(&count); err != nil {
			return err
		} else if count > change.Most {
			return fmt.Errorf("%w: that would make %d labels, and the limit is %d; remove some first", ErrQuota, count, change.Most)
		}
		err := q.exec(`DELETE FROM labels WHERE verdict = $1 AND event NOT IN
			(SELECT event FROM labels WHERE verdict = $1 ORDER BY at DESC, event DESC LIMIT $2)`, LabelDismissed, change.Most)
		if err != nil {
			return err
		}
		return announce(q, change.Events...)
	})
}

// labelsLock keeps a label from being made of a message while that is being erased.
const labelsLock = "labels"

// dropLabels deletes a conversation's labels. If it had any, running hosts must reload.
func dropLabels(q session, chain int64) error {
	return inTurn(
		func() error { return q.lock(labelsLock) },
		func() error {
			return q.exec(`UPDATE counters SET value = value + 1 WHERE name = 'generation' AND EXISTS (SELECT 1 FROM labels WHERE chain = $1)`, chain)
		},
		func() error { return q.exec(`DELETE FROM labels WHERE chain = $1`, chain) },
	)
}
