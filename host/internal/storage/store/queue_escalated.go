package store

import (
	"context"
	"fmt"
	"math"
	"time"
)

// Escalation is a conversation that is with the staff.
type Escalation struct {
	Conversation string
	Owner, User  string
	// Since is when it passed to them, which later messages do not change.
	Since time.Time
	// Latest is its last turn, and Asked the user's last. They are the same while the user waits for an answer.
	Latest, Asked TurnRow
}

// EscalationFilter selects a page of the queue. Waiting leaves out the conversations in which the staff spoke last.
type EscalationFilter struct {
	Waiting                   bool
	Org, Conversation, Cursor string
	Limit                     int
}

// Escalations lists the conversations that are with the staff, the oldest escalation first.
func (s *Store) Escalations(ctx context.Context, by EscalationFilter) (page []Escalation, next string, err error) {
	since, chain := int64(math.MinInt64), int64(0)
	if err := parseCursor(by.Cursor, &since, &chain); err != nil {
		return nil, "", err
	}
	size, bytes, f := pageSize(by.Limit), 0, &filter{}
	f.add(`(since, chain) > (?, ?)`, since, chain)
	if by.Waiting {
		f.add(`waiting`)
	}
	if by.Conversation != "" {
		f.add(`chain = (SELECT chain FROM conversations WHERE id = ?)`, by.Conversation)
	}
	if by.Org != "" {
		f.add(`EXISTS (SELECT 1 FROM conversations c WHERE c.chain = escalations.chain AND c.org = ?)`, by.Org)
	}
	limit := f.bind(size + 1)
	err = s.read(ctx, func(q session) error {
		query := fmt.Sprintf(selectEscalations, payloadColumns(q, "latest_event"), payloadColumns(q, "asked_event"), f.where(), limit)
		page, next, bytes = nil, "", 0
		return q.each(func(scan scanner) error {
			if len(page) == size || bytes > maxPageBytes {
				next = formatCursor(micros(page[len(page)-1].Since), chain)
				return errStop
			}
			var e Escalation
			err := scan(&chain, &e.Since, &e.Conversation, &e.Owner, &e.User,
				&e.Latest.Number, &e.Latest.At, whole(&e.Latest.Record), &e.Asked.Number, &e.Asked.At, whole(&e.Asked.Record))
			page, bytes = append(page, e), bytes+len(e.Latest.Record)+len(e.Asked.Record)
			return err
		}, query, f.args...)
	})
	return page, next, err
}

// selectEscalations cuts the page from an index before it joins anything, so that its cost does not grow with the store.
const selectEscalations = `SELECT q.chain, q.since, c.id, c.owner, c.user_id, latest.number, latest.at, %s, asked.number, asked.at, %s
		FROM (SELECT chain, since, asked FROM escalations%s ORDER BY since, chain LIMIT %s) AS q
		CROSS JOIN conversations c CROSS JOIN turns latest CROSS JOIN events latest_event CROSS JOIN turns asked CROSS JOIN events asked_event
		WHERE c.chain = q.chain
			AND latest.chain = q.chain AND latest.number = c.turns AND latest_event.chain = q.chain AND latest_event.seq = latest.seq
			AND asked.chain = q.chain AND asked.number = q.asked AND asked_event.chain = q.chain AND asked_event.seq = asked.seq
		ORDER BY q.since, q.chain`

// Escalated reports whether the conversation is with the staff.
func (c Conversation) Escalated() bool { return c.Status == "escalated" }

// keepQueue follows a conversation from before a turn to after it. One that the staff never had costs nothing.
func keepQueue(q session, chain int64, before, after Conversation, byStaff bool) error {
	switch {
	case after.Escalated() && byStaff:
		return q.exec(`UPDATE escalations SET waiting = FALSE WHERE chain = $1`, chain)
	case after.Escalated():
		return q.exec(`INSERT INTO escalations (chain, since, asked, waiting) VALUES ($1, $2, $3, TRUE)
			ON CONFLICT (chain) DO UPDATE SET asked = excluded.asked, waiting = TRUE`, chain, after.UpdatedAt, after.Turns)
	case before.Escalated():
		return q.exec(`DELETE FROM escalations WHERE chain = $1`, chain)
	}
	return nil
}
