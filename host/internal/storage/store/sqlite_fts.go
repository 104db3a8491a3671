package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"strings"
)

// FTS5's secure-delete takes a term out of the pages that queries read. It leaves two kinds of copy, which
// TestFTS5AloneLeavesCopies shows: the key that a page got from its first term, and the pages of a segment that an
// unfinished merge has used up. See https://sqlite.org/fts5.html#fts5_data_structures.

const (
	// In search_index_data, this row lists the segments, and a page's row is its segment, shifted, plus its number.
	ftsStructureRow = 10
	ftsSegmentShift = 37
)

// dropFromFTS leaves no trace of the terms that only this conversation had.
func dropFromFTS(q session, chain int64) error {
	var terms string
	if err := q.row(`SELECT terms FROM search_terms WHERE chain = $1`, chain)(&terms); errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if err := q.exec(`INSERT INTO search_index (search_index, rowid, terms) VALUES ('delete', $1, $2)`, chain, terms); err != nil {
		return err
	}
	if err := q.exec(`INSERT INTO search_index (search_index) VALUES ('flush')`); err != nil {
		return err
	}
	segments, err := readSegments(q)
	if err != nil {
		return err
	}
	list, err := json.Marshal(strings.Fields(terms))
	for _, s := range segments {
		if err == nil && s.lastPage == 0 {
			err = s.clear(q)
		} else if err == nil && s.lastPage > 1 { // The first page's key is empty.
			err = s.replaceKeys(q, string(list))
		}
	}
	return err
}

// ftsSegment has no last page once a merge has used it up.
type ftsSegment struct{ id, lastPage int64 }

func readSegments(q session) (segments []ftsSegment, _ error) {
	var r ftsRecord
	if err := q.row(`SELECT block FROM search_index_data WHERE id = $1`, ftsStructureRow)(&r.rest); err != nil {
		return nil, err
	}
	r.take(4) // The version of the settings.
	levels, _, _ := r.varint(), r.varint(), r.varint()
	for ; levels > 0 && r.err == nil; levels-- {
		r.varint() // How many of the level's segments are being merged.
		for count := r.varint(); count > 0 && r.err == nil; count-- {
			id, _, last := r.varint(), r.varint(), r.varint()
			segments = append(segments, ftsSegment{id, last})
		}
	}
	if len(r.rest) > 0 {
		return nil, errFTSFormat
	}
	return segments, r.err
}

func (s ftsSegment) clear(q session) error {
	err := q.exec(`DELETE FROM search_index_data WHERE id >= $1 AND id < $2`, s.id<<ftsSegmentShift, (s.id+1)<<ftsSegmentShift)
	if err != nil {
		return err
	}
	return q.exec(`DELETE FROM search_index_idx WHERE segid = $1`, s.id)
}

// replaceKeys finds the pages whose key is the beginning of one of the terms, and gives each its present
// first term as its key. FTS5 stores "0" before every term.
func (s ftsSegment) replaceKeys(q session, terms string) error {
	type entry struct{ key, page []byte }
	entries, err := collect(q, func(scan scanner) (e entry, err error) {
		err = scan(&e.key, &e.page)
		return e, err
	}, `WITH gone (term) AS (SELECT CAST('0' || value AS BLOB) FROM json_each($1))
		SELECT i.term, (SELECT block FROM search_index_data WHERE id = $3 + (i.pgno >> 1)) FROM search_index_idx i
		WHERE i.segid = $2 AND length(i.term) > 0 AND i.term IN (
			SELECT (SELECT CASE WHEN k.term = substr(gone.term, 1, length(k.term)) THEN k.term END FROM search_index_idx k
				WHERE k.segid = $2 AND k.term <= gone.term ORDER BY k.term DESC LIMIT 1) FROM gone)`,
		terms, s.id, s.id<<ftsSegmentShift)
	for _, e := range entries {
		var first []byte
		if first, err = firstTerm(e.page); err == nil && first == nil {
			err = q.exec(`DELETE FROM search_index_idx WHERE segid = $1 AND term = $2`, s.id, e.key)
		} else if err == nil {
			err = q.exec(`UPDATE search_index_idx SET term = $3 WHERE segid = $1 AND term = $2`, s.id, e.key, first)
		}
		if err != nil {
			break
		}
	}
	return err
}

// firstTerm returns nil for a page that has none, or that a merge has taken away.
func firstTerm(page []byte) ([]byte, error) {
	if len(page) < 4 {
		return nil, nil
	}
	footer, body := ftsRecord{rest: page}, ftsRecord{rest: page}
	if footer.take(int64(binary.BigEndian.Uint16(page[2:]))); len(footer.rest) == 0 {
		return nil, footer.err
	}
	body.take(footer.varint())
	term := body.take(body.varint())
	return term, errors.Join(footer.err, body.err)
}

var errFTSFormat = errors.New("the search index is damaged; restore a backup")

// ftsRecord reads one of FTS5's records from its start.
type ftsRecord struct {
	rest []byte
	err  error
}

func (r *ftsRecord) take(count int64) (taken []byte) {
	if count < 0 || count > int64(len(r.rest)) {
		r.rest, r.err = nil, errFTSFormat
		return nil
	}
	taken, r.rest = r.rest[:count], r.rest[count:]
	return taken
}

// varint reads SQLite's kind, which has the high bits first.
func (r *ftsRecord) varint() (n int64) {
	for {
		b := r.take(1)
		if b == nil {
			return 0
		}
		if n = n<<7 | int64(b[0]&0x7f); b[0] < 0x80 {
			return n
		}
	}
}
