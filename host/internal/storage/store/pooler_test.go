package store_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func TestReplicasLeaveNothingOnAPoolersConnections(t *testing.T) {
	for name, parameters := range map[string]string{
		"as the URL comes": "", "with a mode of the operator's": "&default_query_exec_mode=cache_describe",
	} {
		t.Run(name, func(t *testing.T) {
			o := storetest.Pooled(t)
			o.URL += parameters
			// There are more replicas than the pooler has connections, and all migrate at once.
			const replicas, turns = 2 * storetest.PoolSize, 3
			var group errgroup.Group
			for replica := range replicas {
				group.Go(func() error {
					s, err := store.Open(t.Context(), o)
					if err != nil {
						return err
					}
					defer s.Close()
					for range turns {
						if err := errors.Join(tryTurn(t, s, "shared", "hello"), tryTurn(t, s, fmt.Sprint(replica), "hello")); err != nil {
							return err
						}
					}
					return nil
				})
			}
			must.OK(t, group.Wait())
			s := storetest.Open(t, o)
			must.Equal(t, conversation(t, s, "shared").Turns, replicas*turns)
			must.OK(t, s.Close())

			// Open transactions hold each of the pooler's connections in turn.
			db := storetest.SQL(t, o)
			for range storetest.PoolSize {
				tx := must.Get(db.BeginTx(t.Context(), nil))
				defer func() { must.OK(t, tx.Rollback()) }()
				var left int
				must.OK(t, tx.QueryRow(`SELECT (SELECT count(*) FROM pg_prepared_statements)
					+ (SELECT count(*) FROM pg_settings WHERE setting <> reset_val AND name IN ('enable_seqscan', 'jit', 'idle_in_transaction_session_timeout'))
					+ (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())`).Scan(&left))
				must.Equal(t, left, 0, "statements, settings and locks")
			}
		})
	}
}

func TestAWriteHasItsSettingsWithOrWithoutAPooler(t *testing.T) {
	s := storetest.Open(t, storetest.Postgres(t))
	values, pooled, err := s.ServerSettings(t.Context(), "enable_seqscan", "jit", "idle_in_transaction_session_timeout")
	must.OK(t, err)
	must.Equal(t, values, []string{"off", "off", "10s"})
	must.Equal(t, pooled, os.Getenv("BATON_TEST_POOLER") != "", "a pooler was noticed")
}
