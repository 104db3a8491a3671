package store

import (
	"bytes"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// secure_delete zeroes deleted rows and freed pages, but not the leftovers: copies that rows leave
// behind when they move between pages (see TestSecureDeleteAloneLeavesCopies). A sweep clears those
// from the pages that the write-ahead log names. The store takes SQLite's checkpoints itself, and
// sweeps before each, so an erasure has only the log left to deal with.

const (
	// checkpointFrames is the length of log at which it is copied into the database.
	checkpointFrames = 4000
	// retryFrames is how much longer it grows before the next try, if a reader was in the way.
	retryFrames = 500
	// Below this many pages, no other kind of page begins with the byte of a b-tree page:
	// overflow and freelist pages begin with a page number.
	maxScrubPages = 2 << 24

	markUnswept = `UPDATE unswept SET mark = randomblob(16) WHERE mark IS NULL`
)

// checkpointIfDue follows a commit, whose success does not depend on it. If the sweep fails the log
// must still not grow for ever, and the next sweep notices what it lost.
func (d *sqlite) checkpointIfDue(q session) {
	frames, err := logFrames(q)
	if frames < d.sweptFrames {
		d.sweptFrames = 0
	}
	if err != nil || frames < max(checkpointFrames, d.sweptFrames+retryFrames) {
		return
	}
	_ = d.atGate(func() error {
		return errors.Join(d.sweep(q), q.exec(`PRAGMA wal_checkpoint(PASSIVE)`))
	})
}

func logFrames(q session) (frames int64, err error) {
	err = q.row(`PRAGMA wal_checkpoint(NOOP)`)(new(int64), &frames, new(int64))
	return frames, err
}

// sweep clears the leftovers from every page written since the last sweep. If something else has
// emptied the log since, such as the sqlite3 program after a crash, it counts that in lost_logs.
// The caller holds the writer, and the gate until any checkpoint is done.
func (d *sqlite) sweep(q session) error {
	frames, err := logFrames(q)
	if err != nil {
		return err
	}
	// This spares a log that a reader keeps long from being read again and again.
	from := max(d.sweptFrames-1, 0)
	d.sweptFrames = frames
	if err := q.exec(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	return finish(q, func(q session) error {
		var mark []byte
		if err := q.row(`SELECT mark FROM unswept`)(&mark); err != nil || mark == nil {
			return err
		}
		pages, whole, err := readLog(d.log, from, mark)
		if err == nil && !whole && from > 0 {
			pages, whole, err = readLog(d.log, 0, mark)
		}
		if err == nil && !whole {
			err = increment(q, "lost_logs")
		}
		if err == nil {
			slices.Sort(pages)
			err = d.clearPages(q, slices.Compact(pages))
		}
		if err != nil {
			return err
		}
		return q.exec(`UPDATE unswept SET mark = NULL`)
	})
}

func (d *sqlite) clearPages(q session, numbers []int64) error {
	if _, err := d.countPages(q); err != nil {
		return err
	}
	var autoVacuum, pageSize int64
	if err := q.row(`SELECT * FROM pragma_auto_vacuum, pragma_page_size`)(&autoVacuum, &pageSize); err != nil {
		return err
	}
	var page []byte
	for _, number := range numbers {
		if autoVacuum != 0 && isPointerMap(number, pageSize) {
			continue
		}
		// A transaction that was rolled back may have logged a page that does not exist.
		page = page[:0]
		err := q.each(func(scan scanner) error {
			var data sql.RawBytes
			err := scan(&data)
			page = append(page, data...)
			return err
		}, `SELECT data FROM sqlite_dbpage WHERE pgno = $1`, number)
		if err == nil && hasLeftovers(page) {
			clear(unallocated(page))
			err = q.exec(`UPDATE sqlite_dbpage SET data = $1 WHERE pgno = $2`, page, number)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isPointerMap is for a database in which an operator has set auto_vacuum. Such a page begins as a b-tree's does.
// See https://sqlite.org/fileformat2.html#pointer_map_or_ptrmap_pages.
func isPointerMap(number, pageSize int64) bool {
	first := number - (number-2)%(pageSize/5+1)
	if lockPage := 1<<30/pageSize + 1; first == lockPage {
		first++
	}
	return number == first
}

// countPages refuses a database whose pages cannot be told apart.
func (d *sqlite) countPages(q session) (pages int64, err error) {
	if err = q.row(`PRAGMA page_count`)(&pages); err == nil && pages >= maxScrubPages {
		err = fmt.Errorf("%s is too large to scrub in place; stop baton and run VACUUM on it", d.path)
	}
	return pages, err
}

func hasLeftovers(page []byte) bool {
	gap := unallocated(page)
	return bytes.Count(gap, []byte{0}) != len(gap)
}

// unallocated returns the part of a b-tree page between its cell pointers and its cells,
// or nil for any other page. See https://sqlite.org/fileformat2.html#b_tree_pages.
func unallocated(page []byte) []byte {
	if len(page) < 512 {
		return nil
	}
	var header int
	switch page[0] {
	case 0x02, 0x05:
		header = 12
	case 0x0a, 0x0d:
		header = 8
	default:
		return nil
	}
	start := header + 2*int(binary.BigEndian.Uint16(page[3:]))
	end := int(binary.BigEndian.Uint16(page[5:]))
	if end == 0 {
		end = 1 << 16
	}
	if start > end || end > len(page) {
		return nil
	}
	return page[start:end]
}
