package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"time"
)

const (
	// scrubStep is how many pages one read, and so one write, takes on.
	scrubStep = 1024
	// Below this many pages, no other kind of page begins with the byte of a b-tree page:
	// overflow and freelist pages begin with a page number.
	maxScrubPages = 2 << 24
	// checkpointWait bounds the wait for readers, such as a backup, to leave the log.
	checkpointWait = 30 * time.Second
)

// scrub finishes what secure_delete begins. That zeroes deleted rows and freed pages, but
// not the copies that rows left behind when they moved between pages, nor the log.
// A copy can lie in a page that the erasure never touched, so every page is read (see
// TestSecureDeleteAloneLeavesCopies). VACUUM would remove them too, and stop every turn
// while it rewrote the database.
func (d *sqlite) scrub(ctx context.Context) error {
	q := session{ctx: context.WithoutCancel(ctx), runner: d.readStatements}
	var pages int64
	if err := q.row(`PRAGMA page_count`)(&pages); err != nil {
		return err
	}
	if pages >= maxScrubPages {
		return fmt.Errorf("%s is too large to scrub in place; stop baton and run VACUUM on it", d.path)
	}
	// Page 1 holds only the header and the schema.
	for first := int64(2); first <= pages; first += scrubStep {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := d.scrubPages(q, first, min(first+scrubStep-1, pages)); err != nil {
			return err
		}
	}
	return d.emptyLog(ctx)
}

// scrubPages looks with a reader, and holds up other writes only for pages that need it.
func (d *sqlite) scrubPages(q session, first, last int64) error {
	var stale []int64
	err := q.each(func(scan scanner) error {
		var number int64
		var page sql.RawBytes
		err := scan(&number, &page)
		if gap := unallocated(page); bytes.Count(gap, []byte{0}) != len(gap) {
			stale = append(stale, number)
		}
		return err
	}, `WITH RECURSIVE wanted (n) AS (SELECT $1 UNION ALL SELECT n + 1 FROM wanted WHERE n < $2)
		SELECT pgno, data FROM wanted CROSS JOIN sqlite_dbpage ON pgno = n`, first, last)
	if err != nil || len(stale) == 0 {
		return err
	}
	return d.transact(func(q session) error {
		for _, number := range stale {
			var page []byte
			if err := q.row(`SELECT data FROM sqlite_dbpage WHERE pgno = $1`, number)(&page); err != nil {
				return err
			}
			clear(unallocated(page))
			if err := q.exec(`UPDATE sqlite_dbpage SET data = $1 WHERE pgno = $2`, page, number); err != nil {
				return err
			}
		}
		return nil
	})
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

// emptyLog copies the write-ahead log into the database and cuts it to nothing. It waits
// for readers in short spells, since no turn can commit meanwhile.
func (d *sqlite) emptyLog(ctx context.Context) error {
	for deadline := time.Now().Add(checkpointWait); time.Now().Before(deadline); {
		var busy, frames, copied int64
		err := d.withWriter(func(q session) error {
			if err := setWait(q, 50*time.Millisecond); err != nil {
				return err
			}
			defer setWait(q, sqliteWait) //nolint:errcheck // It fails only on a closed connection.
			return d.takeWriteLock(func() error {
				return q.row(`PRAGMA wal_checkpoint(TRUNCATE)`)(&busy, &frames, &copied)
			})
		})
		if err != nil || busy == 0 {
			return err
		}
		if err := sleep(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: a long read, such as a backup, is holding the write-ahead log", ErrBusy)
}

func setWait(q session, wait time.Duration) error {
	// This pragma acts when it is prepared, so it must not come from the cache.
	q.runner = q.runner.(*statements).on
	return q.exec(fmt.Sprintf(`PRAGMA busy_timeout = %d`, wait.Milliseconds()))
}
