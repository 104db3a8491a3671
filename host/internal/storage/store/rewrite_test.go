package store_test

import (
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func TestRewriteLeavesNothingInPostgresTables(t *testing.T) {
	o := storetest.Postgres(t)
	s, db := storetest.Open(t, o), storetest.SQL(t, o)
	filesWith := func(text string) (files int) {
		_, err := db.Exec(`CHECKPOINT`)
		must.OK(t, err)
		must.OK(t, db.QueryRow(`SELECT count(*) FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'i')
			AND position($1::bytea IN pg_read_binary_file(pg_relation_filepath(oid))) > 0`, []byte(text)).Scan(&files))
		return files
	}
	turn(t, s, "stays", "a message that stays")
	turn(t, s, "goes", "a message that goes", by("key", "a user who goes"))
	must.Equal(t, filesWith("a message that goes") > 0 && filesWith("a user who goes") > 0, true)
	must.OK(t, s.Erase(t.Context(), "goes", "asked"))
	must.OK(t, s.Rewrite(t.Context()))
	must.Equal(t, []int{filesWith("a message that goes"), filesWith("a user who goes"), filesWith("a message that stays")}, []int{0, 0, 1})
	must.Equal(t, verifyAll(t, s), 3)
}
