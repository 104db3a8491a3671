package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// size measures how much SQLite's file grows for a turn, with its indexes and the unused ends of its pages.
func (b *bench) size(ctx context.Context) error {
	if b.database != "" {
		return errors.New("it measures SQLite; the scenario replicas has PostgreSQL's figure")
	}
	data := filepath.Join(b.dir, newID())
	fill := func(length time.Duration) (turns int, size int64, _ error) {
		err := b.withServerIn(ctx, data, strictWithNoModel, func(server *process) error {
			m, err := b.converse(ctx, server, length)
			turns = len(m.took)
			time.Sleep(indexDelay)
			return err
		})
		if err != nil {
			return 0, 0, err
		}
		file, err := os.Stat(filepath.Join(data, "baton.db"))
		if err != nil {
			return 0, 0, err
		}
		return turns, file.Size(), nil
	}
	_, before, err := fill(0) // It now has the modules.
	if err != nil {
		return err
	}
	turns, after, err := fill(b.duration / 2)
	if err == nil {
		fmt.Printf("size: %d bytes a turn (%d turns)\n", (after-before)/int64(turns), turns)
	}
	return err
}

// indexDelay is long enough for the index of words to catch up with the turns.
const indexDelay = 3 * time.Second
