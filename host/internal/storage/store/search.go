package store

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/words"
)

// A search has two parts. SQL offers the conversations that may match, as [search.fill] arranges. Their turns
// then decide, by the same code on both databases.

const (
	// maxUnindexed is how many events a search reads past the index, rather than wait for it.
	maxUnindexed = 256
	// A page of a search ends early once it has read this many conversations in vain, or [maxPageBytes] of any turns.
	maxMisses = 500
	// turnsPerRead lets a search stop soon in a long conversation.
	turnsPerRead = 32
)

// Snippet is a place where a search's words were said.
type Snippet struct {
	Turn    int          `json:"turn"`
	Speaker string       `json:"speaker"`
	Parts   []words.Part `json:"parts"`
}

type search struct {
	// name is looked for in ids and users, and query in what was said.
	name  string
	query words.Query

	misses, bytesRead int
}

// beginSearch returns nil if there is nothing to search for.
func (s *Store) beginSearch(ctx context.Context, text string) (*search, error) {
	if err := checkKeys("the text to search for", text); err != nil {
		return nil, err
	}
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	// A database that takes no writes is searched more slowly, and one that is down fails the search itself.
	_ = s.indexIfBehind(ctx, maxUnindexed)
	return &search{name: lowerASCII(text), query: words.Parse(text)}, nil
}

// check reports whether a conversation matches. The snippet is nil if only its id or user does.
func (s *search) check(q session, r chainRow) (_ *Snippet, matches bool, _ error) {
	named, after := strings.Contains(lowerASCII(r.ID), s.name) || strings.Contains(lowerASCII(r.User), s.name), 0
	if named { // It matches already, so one read is all that a snippet is worth.
		after = max(0, r.Turns-turnsPerRead)
	}
	snippet, err := s.findWords(q, r, after)
	if matches = named || snippet != nil; !matches {
		s.misses++
	}
	return snippet, matches, err
}

func (s *search) exhausted() bool { return s.misses >= maxMisses || s.bytesRead >= maxPageBytes }

// findWords reads back from the last turn until it has met every word, or has come to the turn numbered after. Of what
// it has read by then, the snippet is from the saying with most words.
func (s *search) findWords(q session, r chainRow, after int) (snippet *Snippet, err error) {
	var best record.Saying
	missing, most, bestTurn, ended := s.query, 0, 0, len(s.query) == 0
	for last := r.Turns; last > after && !ended && err == nil; last -= turnsPerRead {
		err = q.each(func(scan scanner) error {
			var number int
			var payload json.RawMessage
			if err := scan(&number, whole(&payload)); err != nil {
				return err
			}
			s.bytesRead += len(payload)
			for _, saying := range record.Said(payload) {
				found := s.query.In(saying.Text)
				if missing = missing.Without(found); len(found) > most {
					best, bestTurn, most = saying, number, len(found)
				}
			}
			if ended = len(missing) == 0; ended {
				return errStop
			}
			return nil
		}, `SELECT t.number, `+payloadColumns(q, "e")+` FROM turns t `+joinRecord(q)+`
			WHERE t.chain = $1 AND t.number <= $2 ORDER BY t.number DESC LIMIT $3`, r.chain, last, turnsPerRead)
	}
	if most > 0 && len(missing) == 0 {
		snippet = &Snippet{Turn: bestTurn, Speaker: best.Speaker, Parts: s.query.Excerpt(best.Text)}
	}
	return snippet, err
}

// joinRecord finds the event e of each turn t by its key. PostgreSQL would otherwise read the whole chain for a few turns.
func joinRecord(q session) string {
	const itsEvent = `e.chain = t.chain AND e.seq = t.seq`
	return q.pick(`CROSS JOIN events e ON `+itsEvent, `CROSS JOIN LATERAL (SELECT * FROM events e WHERE `+itsEvent+` LIMIT 1) e`)
}

// lowerASCII folds case as both databases do.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] += 'a' - 'A'
		}
	}
	return string(b)
}
