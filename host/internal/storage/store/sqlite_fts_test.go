package store_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

const secretKeepers = 12

// midMerge gives each conversation words of its own, and leaves the index in the middle of a merge that has used up
// one segment and part of the others. A word's last twelve letters are its alone, since FTS5 stores a beginning
// that neighbours share only once.
func midMerge(t *testing.T, s *store.Store, db *sql.DB) (secrets [secretKeepers][]string) {
	random := rand.New(rand.NewPCG(5, 6))
	command := func(name string, value int) {
		must.Get(db.Exec(`INSERT INTO search_index (search_index, rank) VALUES ($1, $2)`, name, value))
	}
	command("pgsz", 128)
	command("automerge", 0)
	for _, initials := range []string{"a", "bcdefg", "bcdefg", "bcdefg"} {
		for i := range secrets {
			text := "shared"
			for range 6 {
				word := fmt.Sprintf("%c%016x", initials[random.IntN(len(initials))], random.Uint64())
				secrets[i], text = append(secrets[i], word), text+" "+word
			}
			if initials == "a" {
				text = strings.TrimPrefix(text, "shared")
			}
			turn(t, s, fmt.Sprint("c", i), text)
		}
		must.OK(t, s.Index(t.Context()))
	}
	command("merge", 25)
	return secrets
}

// copiesInIndex counts the words of which a page has the end, and the keys that begin none of the words that are kept.
func copiesInIndex(t *testing.T, db *sql.DB, gone, kept []string) (inPages, inKeys int) {
	for _, word := range gone {
		var holds bool
		must.OK(t, db.QueryRow(`SELECT EXISTS (SELECT 1 FROM search_index_data WHERE instr(block, $1))`, []byte(word[5:])).Scan(&holds))
		if holds {
			inPages++
		}
	}
	var keys string
	must.OK(t, db.QueryRow(`SELECT coalesce(group_concat(CAST(substr(term, 2) AS TEXT), ' '), '') FROM search_index_idx`).Scan(&keys))
	for key := range strings.FieldsSeq(keys) {
		if !slices.ContainsFunc(kept, func(word string) bool { return strings.HasPrefix(word, key) }) {
			inKeys++
		}
	}
	return inPages, inKeys
}

func TestErasedWordsAreInNoSegment(t *testing.T) {
	o := storetest.SQLite(t)
	s, db := storetest.Open(t, o), storetest.SQL(t, o)
	secrets := midMerge(t, s, db)
	for i, gone := range secrets {
		id, kept := fmt.Sprint("c", i), append(slices.Concat(secrets[i+1:]...), "shared")
		for _, word := range gone {
			must.Equal(t, found(t, s, word)+found(t, s, word[:7]), id+id)
		}
		if i%3 == 1 {
			turn(t, s, id, "", forgetting)
		}
		must.OK(t, s.Erase(t.Context(), id, "asked"))
		inPages, inKeys := copiesInIndex(t, db, gone, kept)
		must.Equal(t, []int{inPages, inKeys}, []int{0, 0})
		for _, word := range gone {
			must.Equal(t, filesHold(t, o.Dir, []byte(word[5:])), false, word)
		}
		must.Equal(t, len(strings.Fields(found(t, s, "shared"))), secretKeepers-i-1)
		checkIntegrity(t, o)
		if i >= secretKeepers/2 {
			must.Get(db.Exec(`PRAGMA secure_delete = ON; INSERT INTO search_index (search_index, rank) VALUES ('merge', 5)`))
		}
	}
}

// This is why the store mends FTS5's tables. If a later SQLite fails this test, that may go.
func TestFTS5AloneLeavesCopies(t *testing.T) {
	o := storetest.SQLite(t)
	db := storetest.SQL(t, o)
	secrets := midMerge(t, storetest.Open(t, o), db)
	must.Get(db.Exec(`INSERT INTO search_index (search_index, rowid, terms) SELECT 'delete', chain, terms FROM search_terms WHERE chain <= 6`))
	inPages, inKeys := copiesInIndex(t, db, slices.Concat(secrets[:6]...), append(slices.Concat(secrets[6:]...), "shared"))
	t.Logf("%d deleted words are left in pages, and the beginnings of %d in keys", inPages, inKeys)
	must.Equal(t, []bool{inPages > 0, inKeys > 0}, []bool{true, true})
}
