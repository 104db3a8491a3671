package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// replicas measures one, two and four servers on one PostgreSQL, which must run on this machine under Linux.
// Each turn of a conversation goes to the next server, so that none can rely on its cache.
func (b *bench) replicas(ctx context.Context) error {
	const rounds = 3
	if b.database == "" {
		return errors.New("give -database")
	}
	database, err := pgx.Connect(ctx, b.database)
	if err != nil {
		return err
	}
	defer database.Close(ctx)
	fmt.Printf("replicas: four-turn conversations, %d clients, strict, no model; over %d rounds\n", b.connections, rounds)
	for _, count := range []int{1, 2, 4} {
		err := b.withReplicas(ctx, count, func(servers *process) error {
			if _, err := b.converse(ctx, servers, b.duration/5); err != nil {
				return err
			}
			var rates, p99s, ours, theirs []float64
			var turns int
			var total databaseCost
			for range rounds {
				before, errBefore := costSoFar(ctx, database)
				m, err := b.converse(ctx, servers, b.duration/2)
				time.Sleep(indexDelay)
				after, errAfter := costSoFar(ctx, database)
				if err := errors.Join(errBefore, err, errAfter); err != nil {
					return err
				}
				rates, p99s, ours = append(rates, m.rate()), append(p99s, m.percentile(99)), append(ours, m.cpuPerTurn())
				theirs = append(theirs, 1000*(after.cpuSeconds-before.cpuSeconds)/float64(len(m.took)))
				turns, total.logged, total.stored = turns+len(m.took), total.logged+after.logged-before.logged, total.stored+after.stored-before.stored
			}
			fmt.Printf("  %d: %s turns/s, p99 %s ms\n     a turn: %s ms of the servers' CPU, %s ms of the database's, %d bytes of its log, %d stored\n",
				count, spread("%.0f", rates), spread("%.0f", p99s), spread("%.2f", ours), spread("%.2f", theirs), total.logged/int64(turns), total.stored/int64(turns))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) withReplicas(ctx context.Context, count int, use func(*process) error) error {
	return b.withServer(ctx, strictWithNoModel, func(server *process) error {
		if count == 1 {
			return use(server)
		}
		return b.withReplicas(ctx, count-1, func(others *process) error {
			server.replicas = others.withReplicas()
			return use(server)
		})
	})
}

type databaseCost struct {
	cpuSeconds     float64
	logged, stored int64
}

// costSoFar counts the CPU time of the database's first process, and of all its children, living or not.
func costSoFar(ctx context.Context, database *pgx.Conn) (cost databaseCost, err error) {
	var pids []int
	err = database.QueryRow(ctx, `SELECT pg_wal_lsn_diff(pg_current_wal_insert_lsn(), '0/0')::bigint, pg_database_size(current_database()),
		(SELECT array_agg(pid) FROM pg_stat_activity)`).Scan(&cost.logged, &cost.stored, &pids)
	if err != nil {
		return cost, err
	}
	first, _, err := processStat(int(database.PgConn().PID()))
	if err != nil {
		return cost, fmt.Errorf("the database must run on this machine: %w", err)
	}
	for _, pid := range append(pids, first) {
		_, seconds, _ := processStat(pid) // One that has just ended is in its parent's figure.
		cost.cpuSeconds += seconds
	}
	return cost, nil
}

// processStat returns a process's parent, and its CPU time with that of its finished children.
func processStat(pid int) (parent int, cpuSeconds float64, err error) {
	const ticksPerSecond = 100
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, 0, err
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	for _, field := range fields[11:15] {
		ticks, _ := strconv.Atoi(field)
		cpuSeconds += float64(ticks) / ticksPerSecond
	}
	parent, err = strconv.Atoi(fields[1])
	return parent, cpuSeconds, err
}
