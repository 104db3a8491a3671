package store_test

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// recorded replaces a turn's record.
func recorded(t record.Turn) func(*store.Commit) {
	return func(c *store.Commit) {
		c.Events[len(c.Events)-1].Payload, c.Forget = must.Get(json.Marshal(t)), t.Cause == record.CauseForget
	}
}

var forgetting = recorded(record.Turn{Cause: record.CauseForget, Message: "/forget"})

func found(tb testing.TB, s *store.Store, text string) string {
	tb.Helper()
	return list(tb, s, store.ConversationFilter{Search: text})
}

// beforeAndAfterIndexing runs a check while the turns are read past the index, and again when they are in it.
func beforeAndAfterIndexing(tb testing.TB, s *store.Store, check func()) {
	tb.Helper()
	check()
	must.OK(tb, s.Index(tb.Context()))
	check()
}

// indexedTerms joins the terms of all conversations.
func indexedTerms(tb testing.TB, db *sql.DB) (all string) {
	rows := must.Get(db.Query(`SELECT CAST(terms AS TEXT) FROM search_terms`))
	defer rows.Close()
	for rows.Next() {
		var terms string
		must.OK(tb, rows.Scan(&terms))
		all += terms + " "
	}
	must.OK(tb, rows.Err())
	return all
}

// manyTurns stores one turn in each of many conversations, which share commits.
func manyTurns(tb testing.TB, s *store.Store, count int, text func(int) string) {
	var group errgroup.Group
	group.SetLimit(64)
	for i := range count {
		said := text(i)
		group.Go(func() error { return tryTurn(tb, s, fmt.Sprint("c", i), said) })
	}
	must.OK(tb, group.Wait())
}

func TestSearchFindsWordsInAnyCaseAndScript(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		for _, c := range [][2]string{
			{"#1", "Please cancel my subscription"}, {"#2", "Die Überweisung an die Hauptstraße"}, {"#3", "Ο λογαριασμός μου"},
			{"#4", "İSTANBUL'da ışık yok"}, {"#5", "Мой СЧЁТ пуст"}, {"#6", "أين الفَاتُورَة؟"}, {"#7", "我想申请退款。"},
			{"#8", "予約をキャンセルしたい"}, {"#9", "ฉันต้องการยกเลิกการสมัคร"}, {"#0", `x" OR y' | z:* \ NEAR(ORD-7003) ` + strings.Repeat("long", 900)},
		} {
			turn(t, s, c[0], c[1])
		}
		beforeAndAfterIndexing(t, s, func() {
			for text, want := range map[string]string{
				"cancel subscription": "#1", " SUBSCR  can ": "#1", "cancel plan": "", "scription": "", "ok": "", "billing": "",
				"überweisung": "#2", "HAUPTSTRASSE": "#2", "ΛΟΓΑΡΙΑΣΜΟΣ": "#3", "istanbul IŞIK": "#4", "счет": "#5", "فاتورة": "#6",
				"退款": "#7", "款": "#7", "申请退款": "#7", "退款申请": "", "キャンセル": "#8", "ยกเลิก": "#9", "ยก": "#9",
				"ord-70": "#0", "7003-ord": "", `x" OR y' | z:* \`: "#0", "cancel OR счет": "", "cancel*": "", "-cancel": "", "terms:cancel": "",
				`"`: "#0", "(": "#0", "!": "", "\u200b": "", "¤unindexed": "", strings.Repeat("long", 128): "#0", "#5": "#5",
			} {
				must.Equal(t, found(t, s, text), want, text)
			}
		})
		_, _, err := s.Conversations(t.Context(), store.ConversationFilter{Search: strings.Repeat("x", store.MaxKey+1)})
		must.Be(t, err, store.ErrInvalid)
	})
}

func TestWordsMayBeInDifferentTurns(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		turn(t, s, "c", "", recorded(record.Turn{Message: "Where is my parcel?", Result: record.Result{Text: "Your parcel is in Oslo."}}))
		turn(t, s, "d", "a parcel for Bergen")
		must.OK(t, s.Index(t.Context()))
		for range 40 {
			turn(t, s, "c", "and then?")
		}
		turn(t, s, "c", "Send it to Bergen")
		beforeAndAfterIndexing(t, s, func() {
			page, _, err := s.Conversations(t.Context(), store.ConversationFilter{Search: "bergen oslo parc"})
			must.OK(t, err)
			must.Equal(t, len(page), 1)
			must.Equal(t, string(must.Get(json.Marshal(page[0].Snippet))), `{"turn":1,"speaker":"assistant","parts":[{"text":"Your "},`+
				`{"text":"parc","match":true},{"text":"el is in "},{"text":"Oslo","match":true},{"text":"."}]}`)
			must.Equal(t, found(t, s, "parcel bergen"), "c d")
		})
	})
}

func TestErasureAndRetentionEmptyTheIndex(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		ctx, s, other, db := t.Context(), storetest.Open(t, o), storetest.Open(t, o), storetest.SQL(t, o)
		for _, c := range []struct {
			name string
			drop func(id string) error
		}{
			{"erasure", func(id string) error { return other.Erase(ctx, id, "asked") }},
			{"user", func(string) error { return failure(other.EraseUser(ctx, ann.Owner, ann.User, "asked")) }},
			{"retention", func(string) error { return failure(other.EraseIdle(ctx, time.Now().Add(time.Hour), "retention")) }},
		} {
			turn(t, s, c.name, "indexed secret")
			must.OK(t, s.Index(ctx))
			must.Contain(t, indexedTerms(t, db), "secret")
			turn(t, s, c.name, "halfway secret")
			write := must.Get(s.ReadForIndex(ctx))
			turn(t, s, c.name, "waiting secret")

			must.OK(t, c.drop(c.name))
			must.Equal(t, indexedTerms(t, db), "", c.name)
			turn(t, s, c.name, "afresh")
			must.OK(t, write())
			beforeAndAfterIndexing(t, s, func() {
				must.Equal(t, []string{found(t, s, "secret"), found(t, s, "halfway"), found(t, s, "afresh")}, []string{"", "", c.name})
			})
			must.Equal(t, strings.Contains(indexedTerms(t, db), "secret"), false, c.name)
			must.OK(t, s.Erase(ctx, c.name, "done"))
		}
		checkIntegrity(t, o)
	})
}

func TestReplicasIndexAndEraseWhileTurnsGoOn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		ctx, stores := t.Context(), []*store.Store{storetest.Open(t, o), storetest.Open(t, o)}
		var group errgroup.Group
		for worker := range 6 {
			group.Go(func() (err error) {
				s, other, id := stores[worker%2], stores[1-worker%2], fmt.Sprint("c", worker)
				for i := 1; i <= 8 && err == nil; i++ {
					word := fmt.Sprintf("w%dx%d", worker, i)
					if err = tryTurn(t, s, id, word); err == nil && i%2 == 0 {
						err = other.Index(ctx)
					}
					if page, _, failed := other.Conversations(ctx, store.ConversationFilter{Search: word}); failed != nil || len(page) != 1 {
						t.Errorf("%s is in %d conversations: %v", word, len(page), failed)
					}
					if err == nil && worker < 3 && i%4 == 0 {
						err = s.Erase(ctx, id, "asked")
					}
				}
				return err
			})
		}
		must.OK(t, group.Wait())
		terms := indexedTerms(t, storetest.SQL(t, o))
		for worker := range 6 {
			must.Equal(t, strings.Count(terms, fmt.Sprintf("w%dx", worker)), worker/3*8)
		}
		checkIntegrity(t, o)
	})
}

func TestAConversationWithTooManyWordsIsStillFound(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		s := storetest.Open(t, o)
		var flood strings.Builder
		for i := range 20_000 {
			fmt.Fprint(&flood, "word", i, " ")
		}
		for _, text := range []string{"first", flood.String(), "last"} {
			turn(t, s, "c", text)
			must.OK(t, s.Index(t.Context()))
		}
		must.Equal(t, []string{found(t, s, "first word19999 last"), found(t, s, "absent")}, []string{"c", ""})
		must.Equal(t, len(indexedTerms(t, storetest.SQL(t, o))) < 100, true, "the index keeps little of it")
	})
}

func TestAPageEndsEarlyAfterManyNearMisses(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		turn(t, s, "wanted", "blue-green")
		manyTurns(t, s, 510, func(int) string { return "green-blue" })
		page, next, err := s.Conversations(t.Context(), store.ConversationFilter{Search: "blue-green"})
		must.OK(t, err)
		must.Equal(t, len(page), 0)
		must.Equal(t, list(t, s, store.ConversationFilter{Search: "blue-green", Cursor: next}), "wanted")
		must.Equal(t, next != "", true)
	})
}

func TestAPageEndsEarlyAfterLargeMatches(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		large := record.Turn{Message: "needle", Result: record.Result{Data: must.Get(json.Marshal(strings.Repeat("x", 1<<20)))}}
		for i := range 17 {
			turn(t, s, fmt.Sprint("c", i), "", recorded(large))
		}
		page, next, err := s.Conversations(t.Context(), store.ConversationFilter{Search: "needle"})
		must.OK(t, err)
		must.Equal(t, len(page), 16)
		must.Equal(t, list(t, s, store.ConversationFilter{Search: "needle", Cursor: next}), "c0")
	})
}

func TestAConversationFoundByItsIDIsNotReadWhole(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		turn(t, s, "ticket", "my ticket")
		for _, hasSnippet := range []bool{true, false} {
			page, _, err := s.Conversations(t.Context(), store.ConversationFilter{Search: "ticket"})
			must.OK(t, err)
			must.Equal(t, len(page), 1)
			must.Equal(t, page[0].Snippet != nil, hasSnippet)
			for i := page[0].Turns; i <= 32; i++ {
				turn(t, s, "ticket", "and then?")
			}
		}
	})
}

func TestADatabaseThatTakesNoWritesIsSearched(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		s := storetest.Open(t, o)
		manyTurns(t, s, 200, func(i int) string { return fmt.Sprintf("word%dx", i) })
		free := storetest.FillDisk(t, o)
		must.Be(t, s.Index(t.Context()), store.ErrFull)
		must.Equal(t, found(t, s, "word7x"), "c7")
		if free(); o.Dir != "" {
			must.OK(t, s.Close())
			storetest.MakeReadOnly(t, o.Dir)
			must.Equal(t, found(t, storetest.Open(t, store.Options{Dir: o.Dir, OrReadOnly: true}), "word7x"), "c7")
		}
	})
}

// indexUntilKilled is the child process. It is killed during its second step, or after it.
func indexUntilKilled(t *testing.T, options string) {
	var o store.Options
	must.OK(t, json.Unmarshal([]byte(options), &o))
	s := storetest.Open(t, o)
	must.OK(t, must.Get(s.ReadForIndex(t.Context()))())
	write := must.Get(s.ReadForIndex(t.Context()))
	fmt.Println("writing")
	must.OK(t, write())
	_, _ = os.Stdin.Read(make([]byte, 1))
}

func TestKilledHalfwayThroughIndexing(t *testing.T) {
	if options := os.Getenv(childVariable); options != "" {
		indexUntilKilled(t, options)
		return
	}
	storetest.Each(t, func(t *testing.T, o store.Options) {
		const count = 600
		s, db := storetest.Open(t, o), storetest.SQL(t, o)
		manyTurns(t, s, count, func(i int) string { return fmt.Sprintf("word%dx", i) })
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKilledHalfwayThroughIndexing$")
		child.Env = append(os.Environ(), childVariable+"="+string(must.Get(json.Marshal(o))))
		must.Get(child.StdinPipe())
		output := bufio.NewReader(must.Get(child.StdoutPipe()))
		must.OK(t, child.Start())
		must.Equal(t, must.Get(output.ReadString('\n')), "writing\n")
		must.OK(t, child.Process.Kill())
		_ = child.Wait()

		kept := strings.Count(indexedTerms(t, db), "word")
		must.Equal(t, kept == 256 || kept == 512, true, "whole steps are kept")
		must.OK(t, s.Index(t.Context()))
		must.Equal(t, strings.Count(indexedTerms(t, db), "word"), count)
		page, _, err := s.Conversations(t.Context(), store.ConversationFilter{Search: "word", Limit: store.MaxPage})
		must.OK(t, err)
		must.Equal(t, len(page), count)
		checkIntegrity(t, o)
	})
}

// Whether a word is common decides how it is looked for, and must not decide what is found.
func TestCommonAndRareWordsAreFoundAlike(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		turn(t, s, "oldest", "often seldom 退款")
		must.OK(t, s.Index(t.Context()))
		for i := range 90 { // Pages of one look at the latest 80 first.
			turn(t, s, fmt.Sprint("filler", i), "nothing")
		}
		var want []string
		for i := range 55 {
			turn(t, s, fmt.Sprint("c", i), "often 退款", by(fmt.Sprint("key", i%11), "u"))
			want = append(want, fmt.Sprint("c", 54-i))
		}
		must.OK(t, s.Index(t.Context()))
		turn(t, s, "named-often", "nothing")
		turn(t, s, "newest", "often seldom 退款")
		all := strings.Join(want, " ")
		beforeAndAfterIndexing(t, s, func() {
			must.Equal(t, found(t, s, "ofte"), "newest named-often "+all+" oldest")
			must.Equal(t, found(t, s, "seldom often 退款"), "newest oldest")
			must.Equal(t, found(t, s, "seldom nothing"), "")
			must.Equal(t, list(t, s, store.ConversationFilter{Search: "退款 often", Owner: "key3"}), "c47 c36 c25 c14 c3")
		})
	})
}
