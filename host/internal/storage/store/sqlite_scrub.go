package store

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

const (
	// scrubStep is how many pages one read, and so one write, takes on.
	scrubStep = 1024
	// checkpointWait bounds the wait for readers, such as a backup, to leave the log.
	checkpointWait = 30 * time.Second

	// unseenWrites rises whenever pages are written that no sweep sees: by a migration, by VACUUM,
	// which also makes backups, and in a log that was lost. The counter swept_whole holds its value
	// from before the last pass over every page.
	unseenWrites = `(SELECT schema_version FROM pragma_schema_version) + (SELECT max(version_id) FROM ` + versionTable + `)
		+ (SELECT value FROM counters WHERE name = 'lost_logs')`
)

// scrub sweeps and empties the log. Only after writes that no sweep saw does it read every page.
func (d *sqlite) scrub(ctx context.Context) error {
	if err := d.emptyLog(ctx); err != nil {
		return err
	}
	var owed bool
	q := session{ctx: context.WithoutCancel(ctx), runner: d.readStatements}
	if err := q.row(`SELECT value <> ` + unseenWrites + ` FROM counters WHERE name = 'swept_whole'`)(&owed); err != nil || !owed {
		return err
	}
	return d.rewrite(ctx)
}

// rewrite clears the leftovers from every page. VACUUM would remove them too, and stop every turn meanwhile.
func (d *sqlite) rewrite(ctx context.Context) error {
	q := session{ctx: context.WithoutCancel(ctx), runner: d.readStatements}
	var unseen int64
	if err := q.row(`SELECT ` + unseenWrites)(&unseen); err != nil {
		return err
	}
	pages, err := d.countPages(q)
	if err != nil {
		return err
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
	err = d.transact(func(q session) error {
		return q.exec(`UPDATE counters SET value = $1 WHERE name = 'swept_whole'`, unseen)
	})
	if err != nil {
		return err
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
		if hasLeftovers(page) {
			stale = append(stale, number)
		}
		return err
	}, `WITH RECURSIVE wanted (n) AS (SELECT $1 UNION ALL SELECT n + 1 FROM wanted WHERE n < $2)
		SELECT pgno, data FROM wanted CROSS JOIN sqlite_dbpage ON pgno = n`, first, last)
	if err != nil || len(stale) == 0 {
		return err
	}
	return d.transact(func(q session) error { return d.clearPages(q, stale) })
}

// emptyLog sweeps the write-ahead log, copies it into the database and cuts it to nothing. It waits
// for readers in short spells, since no turn can commit meanwhile.
func (d *sqlite) emptyLog(ctx context.Context) error {
	for deadline := time.Now().Add(checkpointWait); time.Now().Before(deadline); {
		var busy, frames, copied int64
		err := d.withWriter(func(q session) error {
			return d.atGate(func() error {
				if err := d.sweep(q); err != nil {
					return err
				}
				if err := setWait(q, 50*time.Millisecond); err != nil {
					return err
				}
				defer setWait(q, sqliteWait) //nolint:errcheck // It fails only on a closed connection.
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
