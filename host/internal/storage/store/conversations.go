package store

import (
	"context"
	"math"
	"time"

	"github.com/baton/baton/host/internal/storage/trail"
)

// Conversation is where a conversation stands after its last turn.
type Conversation struct {
	ID string
	// Owner is the id of the API key that began it.
	Owner, User    string
	Active, Status string
	// Org is the id of its organisation, or empty. It outlasts erasure.
	Org string
	// Turns is the number of the last turn.
	Turns int
	// Salt is random, and is destroyed by erasure.
	Salt                 []byte
	CreatedAt, UpdatedAt time.Time
	// Unfinished is the kind of the savepoint that its next turn has left, if any.
	Unfinished string
}

// ClosedTo reports whether the id was erased, and cannot be used again in that organisation or, for "", outside any.
// Its chain still has the headers of another's events.
func (c Conversation) ClosedTo(org string) bool {
	return c.User == "" && !c.UpdatedAt.IsZero() && c.Org != org
}

// chainRow is a row of the conversations table. With a head at 0 it is not stored yet.
type chainRow struct {
	Conversation
	chain int64
	head  trail.Head
	// live is false for a conversation that is new or erased.
	live bool
}

const selectChainRows = `SELECT c.chain, c.id, c.org, c.owner, c.user_id, c.active, c.status, c.turns, c.salt,
	c.created_at, c.updated_at, c.head_seq, c.head_hash,
	coalesce((SELECT s.kind FROM savepoints s WHERE s.chain = c.chain), '') FROM conversations c`

func scanChainRow(scan scanner) (r chainRow, err error) {
	err = scan(&r.chain, &r.ID, &r.Org, &r.Owner, &r.User, &r.Active, &r.Status, &r.Turns, &r.Salt,
		&r.CreatedAt, &r.UpdatedAt, &r.head.Seq, &r.head.Hash, &r.Unfinished)
	r.live = len(r.Salt) > 0
	return r, err
}

func readChainRow(q session, id string) (chainRow, error) {
	return scanChainRow(q.row(selectChainRows+` WHERE c.id = $1`, id))
}

// insertChainRow gives r the next number of the session's lane.
func insertChainRow(q session, r *chainRow) error {
	r.chain = q.lane.nextChain()
	return q.change(ErrLeaseLost, `INSERT INTO conversations
		(chain, id, owner, user_id, active, status, turns, salt, created_at, updated_at, head_seq, head_hash, org)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) ON CONFLICT (id) DO NOTHING`,
		r.chain, r.ID, r.Owner, r.User, r.Active, r.Status, r.Turns, r.Salt, r.CreatedAt, r.UpdatedAt, r.head.Seq, r.head.Hash, r.Org)
}

// Conversation returns a conversation, or [ErrNotFound] if it never began or was erased.
func (s *Store) Conversation(ctx context.Context, id string) (Conversation, error) {
	var r chainRow
	err := s.lookUp(ctx, func(q session) (err error) {
		r, err = readChainRow(q, id)
		return err
	})
	if err == nil && !r.live {
		err = ErrNotFound
	}
	if err != nil {
		return Conversation{}, named(err, "conversation", id)
	}
	return r.Conversation, nil
}

// ConversationFilter selects the conversations that match all of its fields that are set.
type ConversationFilter struct {
	Org, Owner, User string
	// Agent holds the pointer, or has an event on the trail.
	Agent  string
	Status string
	// Search is part of the id or of the user, in which the case of ASCII letters is ignored. Or it is words,
	// as [words.Parse] reads them, that have all been said since the last /forget.
	Search string
	Cursor string
	Limit  int
}

// Listed is a conversation in a listing. It has a snippet if a search found its words.
type Listed struct {
	Conversation
	Snippet *Snippet
}

// Conversations lists conversations, the most recently written first. Pass next as the
// Cursor for the following page; it is empty after the last. A page of a search may be short, or empty, before then.
func (s *Store) Conversations(ctx context.Context, by ConversationFilter) (page []Listed, next string, err error) {
	size := pageSize(by.Limit)
	at, chain := int64(math.MaxInt64), int64(0)
	if err := parseCursor(by.Cursor, &at, &chain); err != nil {
		return nil, "", err
	}
	wanted, err := s.beginSearch(ctx, by.Search)
	if err != nil {
		return nil, "", err
	}
	err = s.scan(ctx, timed, func(q session) error {
		f, most := &filter{}, size+1
		f.add(`(c.updated_at, c.chain) < (?, ?)`, at, chain)
		if by.narrow(f); wanted != nil {
			wanted.narrow(q, f)
			most += maxMisses
		}
		rows, err := latestChainRows(q, f, most)
		if err != nil {
			return err
		}
		var passed string
		for _, r := range rows {
			found, matches := Listed{Conversation: r.Conversation}, true
			if wanted != nil {
				if wanted.exhausted() {
					next = passed
					break
				}
				if found.Snippet, matches, err = wanted.check(q, r); err != nil {
					return err
				}
			}
			if matches && len(page) == size {
				next = passed
				break
			} else if matches {
				page = append(page, found)
			}
			passed = formatCursor(micros(r.UpdatedAt), r.chain)
		}
		return nil
	})
	return page, next, err
}

func (by ConversationFilter) narrow(f *filter) {
	f.add(`c.salt IS NOT NULL`)
	f.inOrg(by.Org)
	f.equal("c.owner", by.Owner)
	f.equal("c.user_id", by.User)
	f.equal("c.status", by.Status)
	if by.Agent != "" {
		f.add(`(c.active = ? OR EXISTS (SELECT 1 FROM events e WHERE e.chain = c.chain AND e.agent = ? AND e.salt IS NOT NULL))`,
			by.Agent, by.Agent)
	}
}

// latestChainRows sorts only the keys, since no index has that order: every turn would have to write to it.
// SQLite is given the newest chains first, after which its sorter turns most rows away at a glance.
func latestChainRows(q session, f *filter, most int) ([]chainRow, error) {
	const latestFirst = ` ORDER BY c.updated_at DESC, c.chain DESC`
	keys := `SELECT c.chain, c.updated_at FROM conversations c` + f.where() + q.pick(` ORDER BY c.chain DESC LIMIT -1`, ``)
	latest := `SELECT c.chain FROM (` + keys + `) c` + latestFirst + ` LIMIT ` + f.bind(most)
	return collect(q, scanChainRow, selectChainRows+` WHERE c.chain `+q.pick(`IN (`+latest+`)`, `= ANY (ARRAY(`+latest+`))`)+latestFirst, f.args...)
}
