package store

import (
	"context"
	"slices"
	"strconv"
	"strings"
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
	// as [words.Parse] reads them, that have all been said.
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
	l := &listing{by: by, size: pageSize(by.Limit)}
	if err := parseCursor(by.Cursor, &l.at, &l.chain); err != nil {
		return nil, "", err
	}
	if l.search, err = s.beginSearch(ctx, by.Search); err != nil {
		return nil, "", err
	}
	err = s.scan(ctx, timed, func(q session) error {
		if l.search != nil {
			return l.search.fill(q, l)
		}
		f := l.filter()
		chains, err := collect(q, column[int64], `SELECT c.chain FROM (`+latest(q, f, l.size+1)+`) c`+latestFirst, f.args...)
		if err != nil {
			return err
		}
		return l.consider(q, chains)
	})
	if l.ended {
		next = formatCursor(l.at, l.chain)
	}
	return l.page, next, err
}

// listing is a page of conversations as it fills.
type listing struct {
	by     ConversationFilter
	search *search
	size   int

	page []Listed
	// at and chain are of the last conversation that was considered, or zero. ended is set if the page ends there, with more to come.
	at, chain int64
	ended     bool
}

// filter selects the conversations that are yet to be considered, whatever the search.
func (l *listing) filter() *filter {
	f, by := &filter{}, l.by
	f.inOrg(by.Org)
	f.equal("c.owner", by.Owner)
	f.equal("c.user_id", by.User)
	f.equal("c.status", by.Status)
	f.add(`c.salt IS NOT NULL`)
	if l.at != 0 || l.chain != 0 {
		f.add(`(c.updated_at, c.chain) < (?, ?)`, l.at, l.chain)
	}
	if by.Agent != "" {
		f.add(`(c.active = ? OR EXISTS (SELECT 1 FROM events e WHERE e.chain = c.chain AND e.agent = ? AND e.salt IS NOT NULL))`,
			by.Agent, by.Agent)
	}
	return f
}

const latestFirst = ` ORDER BY c.updated_at DESC, c.chain DESC`

// latest is a query for the keys of the latest conversations. No index has that order, since every turn would have
// to write to it. SQLite is given the newest chains first, after which its sorter turns most rows away at a glance.
func latest(q session, f *filter, most int) string {
	keys := `SELECT c.chain, c.updated_at FROM conversations c` + f.where() + q.pick(` ORDER BY c.chain DESC LIMIT -1`, ``)
	return `SELECT c.chain, c.updated_at FROM (` + keys + `) c` + latestFirst + ` LIMIT ` + f.bind(most)
}

// consider adds those that match to the page, until it ends. The chains are in the listing's order.
func (l *listing) consider(q session, chains []int64) error {
	for some := range slices.Chunk(chains, l.size+1) {
		condition, list := chainAmong(q, some)
		rows, err := collect(q, scanChainRow, selectChainRows+` WHERE `+condition+latestFirst, list)
		if err != nil {
			return err
		}
		for _, r := range rows {
			found, matches := Listed{Conversation: r.Conversation}, true
			if l.search != nil {
				if l.ended = l.search.exhausted(); l.ended {
					return nil
				}
				if found.Snippet, matches, err = l.search.check(q, r); err != nil {
					return err
				}
			}
			if l.ended = matches && len(l.page) == l.size; l.ended {
				return nil
			} else if matches {
				l.page = append(l.page, found)
			}
			l.at, l.chain = micros(r.UpdatedAt), r.chain
		}
	}
	return nil
}

// chainAmong is a condition on the conversation c, and its argument $1. Its text is the same for any number of chains.
func chainAmong(q session, chains []int64) (condition, list string) {
	numbers := make([]string, len(chains))
	for i, chain := range chains {
		numbers[i] = strconv.FormatInt(chain, 10)
	}
	return q.pick(`c.chain IN (SELECT value FROM json_each('[' || $1 || ']'))`, `c.chain = ANY (string_to_array($1, ',')::bigint[])`), strings.Join(numbers, ",")
}
