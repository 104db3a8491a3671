package store

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/storage/trail"
)

const (
	eventColumns    = 13
	eventsPerInsert = 16
	maxKinds        = 64
)

// insertEventsSQL[n] inserts n events.
var insertEventsSQL = func() (texts [eventsPerInsert + 1]string) {
	var rows []string
	for n := 1; n <= eventsPerInsert; n++ {
		placeholders := make([]string, eventColumns)
		for i := range placeholders {
			placeholders[i] = fmt.Sprint("$", (n-1)*eventColumns+i+1)
		}
		rows = append(rows, "("+strings.Join(placeholders, ", ")+")")
		texts[n] = `INSERT INTO events (chain, seq, turn, kind, agent, at, digest, hash, salt, payload, pack, packed, repeats) VALUES ` + strings.Join(rows, ", ")
	}
	return texts
}()

func insertEvents(q session, chain int64, events []trail.Event, packings []packing) error {
	// Several rows to a statement save PostgreSQL round trips, but cost SQLite a journal.
	size := 1
	if q.postgres {
		size = eventsPerInsert
	}
	args := make([]any, 0, size*eventColumns)
	for some := range slices.Chunk(events, size) {
		args = args[:0]
		for i := range some {
			e, p := &some[i], &packings[i]
			payload, ahead := []byte(e.Payload), any(nil)
			if p.ahead != nil {
				payload, ahead = []byte{}, *p.ahead
			}
			args = append(args, chain, e.Seq, int64(e.Turn), e.Kind, e.Agent, e.At.UnixMicro(), e.Digest, e.Hash, e.Salt,
				payload, ahead, p.packed, digestsOf(p.repeats))
		}
		packings = packings[len(some):]
		if err := q.exec(insertEventsSQL[len(some)], args...); err != nil {
			return err
		}
	}
	return nil
}

// selectedEvent is what scanEvent reads of the event e and its conversation c.
func selectedEvent(q session) string {
	return `e.id, c.id, e.seq, e.turn, e.kind, e.agent, e.at, e.digest, e.hash, e.salt, ` + payloadColumns(q, "e")
}

func scanEvent(scan scanner) (id int64, e trail.Event, err error) {
	var at int64
	err = scan(&id, &e.Conversation, &e.Seq, &e.Turn, &e.Kind, &e.Agent, &at, &e.Digest, &e.Hash, &e.Salt, whole(&e.Payload))
	e.At = time.UnixMicro(at).UTC()
	return id, e, err
}

// EventFilter selects the events that match all of its fields that are set.
type EventFilter struct {
	// Org leaves out the system chain, and every conversation of others.
	Org                 string
	Conversation, Agent string
	Kinds               []string
	Turn                int
	// Since is included and Until is not.
	Since, Until time.Time
	// MaybeDenied leaves out the host calls that cannot be denials, since their payloads lack the word, and most other events.
	MaybeDenied bool
	NewestFirst bool
	Cursor      string
	Limit       int
}

// Events lists events in the order in which they were stored, erased ones and those of
// the [trail.System] chain included. Pass next as the Cursor for the following page; it
// is empty after the last. A page of large payloads may be short.
func (s *Store) Events(ctx context.Context, by EventFilter) (page []trail.Event, next string, err error) {
	var after int64
	if err := parseCursor(by.Cursor, &after); err != nil {
		return nil, "", err
	}
	if len(by.Kinds) > maxKinds {
		return nil, "", fmt.Errorf("%w: name at most %d kinds of event", ErrInvalid, maxKinds)
	}
	size, from := pageSize(by.Limit), after
	err = s.scan(ctx, untimed, func(q session) error {
		query, args := by.query(q, from, size+1)
		bytes := 0
		return q.each(func(scan scanner) error {
			if len(page) == size || bytes > maxPageBytes {
				next = formatCursor(after)
				return errStop
			}
			id, e, err := scanEvent(scan)
			if after = id; by.Conversation != "" {
				after = e.Seq
			}
			page, bytes = append(page, e), bytes+len(e.Payload)
			return err
		}, query, args...)
	})
	if err != nil {
		return nil, "", err
	}
	return page, next, nil
}

func (by EventFilter) query(q session, after int64, limit int) (query string, args []any) {
	tables, order := `events e CROSS JOIN conversations c`, "e.id"
	if by.Conversation != "" {
		tables, order = `conversations c CROSS JOIN events e`, "e.seq"
	}
	f := by.conditions(q)
	if by.NewestFirst {
		f.add(order+` < ?`, cmp.Or(after, math.MaxInt64))
		order += ` DESC`
	} else {
		f.add(order+` > ?`, after)
	}
	query = `SELECT ` + selectedEvent(q) + ` FROM ` + tables + f.where() + ` ORDER BY ` + order + ` LIMIT ` + f.bind(limit)
	return query, f.args
}

func (by EventFilter) conditions(q session) *filter {
	f := &filter{}
	f.add(`e.chain = c.chain`)
	f.inOrg(by.Org)
	f.equal("c.id", by.Conversation)
	f.equal("e.agent", by.Agent)
	if len(by.Kinds) > 0 {
		oneOf(f, "e.kind", by.Kinds)
	}
	if by.MaybeDenied {
		f.add(q.pick(`instr(e.payload, ?) > 0`, `position(?::bytea in e.payload) > 0`), []byte(denialText))
	}
	if by.Turn != 0 {
		f.add(`e.turn = ?`, by.Turn)
	}
	if !by.Since.IsZero() {
		f.add(`e.at >= ?`, by.Since)
	}
	if !by.Until.IsZero() {
		f.add(`e.at < ?`, by.Until)
	}
	return f
}

// Record appends events to the [trail.System] chain.
func (s *Store) Record(ctx context.Context, events ...trail.Event) error {
	if len(events) == 0 {
		return nil
	}
	return s.write(ctx, func(q session) error { return recordEvents(q, events...) })
}

// recordEvents appends events to the System chain as part of a write.
func recordEvents(q session, events ...trail.Event) error {
	if err := checkOrdinary(events); err != nil {
		return err
	}
	var head trail.Head
	err := q.row(`SELECT head_seq, head_hash FROM conversations WHERE chain = 0`+q.pick("", " FOR UPDATE"))(&head.Seq, &head.Hash)
	if err != nil {
		return named(err, "chain", trail.System)
	}
	events = slices.Clone(events)
	head = trail.Seal(head, trail.System, events)
	if err := insertEvents(q, 0, events, make([]packing, len(events))); err != nil {
		return err
	}
	return q.exec(`UPDATE conversations SET head_seq = $1, head_hash = $2, updated_at = $3 WHERE chain = 0`, head.Seq, head.Hash, now())
}

// announce records a change that running hosts must reload for, as part of a write.
func announce(q session, events ...trail.Event) error {
	if err := recordEvents(q, events...); err != nil {
		return err
	}
	return increment(q, "generation")
}

// Generation grows with each change that running hosts must reload for. It is cheap to poll.
func (s *Store) Generation(ctx context.Context) (int64, error) { return s.counter(ctx, "generation") }

func (s *Store) counter(ctx context.Context, name string) (value int64, err error) {
	err = s.lookUp(ctx, func(q session) error { return q.row(`SELECT value FROM counters WHERE name = $1`, name)(&value) })
	return value, err
}

func increment(q session, counter string) error {
	return q.exec(`UPDATE counters SET value = value + 1 WHERE name = $1`, counter)
}
