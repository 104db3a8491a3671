//go:build unix

package store_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

const searchedConversations, turnsOfEach = 100_000, 2

// language has 50,000 words, of which the first few are as common as "the" and "to" are.
type language struct {
	words []string
	rank  *rand.Zipf
}

func newLanguage() language {
	random := rand.New(rand.NewPCG(7, 8))
	l := language{words: strings.Fields("the to you your and a for is"), rank: rand.NewZipf(random, 1.1, 2, 49_999)}
	for len(l.words) < 50_000 {
		word := make([]byte, 3+random.IntN(7))
		for i := range word {
			word[i] = "eeettaaooiinnsshrdlcumwfgypbvk"[random.IntN(30)]
		}
		l.words = append(l.words, string(word))
	}
	return l
}

func (l language) sentence(length int) string {
	words := make([]string, length)
	for i := range words {
		words[i] = l.words[l.rank.Uint64()]
	}
	return strings.Join(words, " ") + "."
}

// fillWithTalk writes rows as commits would, but without hashes, which no search reads. Each message has an order's
// number, and one conversation in ten has some Chinese. There are 100 keys, in 10 organisations.
func fillWithTalk(b *testing.B, db *sql.DB, postgres bool, l language) {
	elements, bytes := `(SELECT key AS i, value FROM json_each($1))`, `CAST(value AS BLOB)`
	if postgres {
		elements, bytes = `(SELECT n - 1 AS i, value FROM json_array_elements_text($1::json) WITH ORDINALITY AS e (value, n)) e`, `convert_to(value, 'UTF8')`
	}
	const atOnce = 10_000
	for first := 1; first <= searchedConversations; first += atOnce {
		for number := 1; number <= turnsOfEach; number++ {
			payloads := make([]string, atOnce)
			for i := range payloads {
				message, answer := fmt.Sprint(l.sentence(10), " ", 1_000_000+first+i), l.sentence(30)
				if i%10 == 0 {
					message += " 我想申请退款"
				}
				payloads[i] = string(must.Get(json.Marshal(record.Turn{
					Cause: record.CauseMessage, Message: message, Parts: []record.Part{{Agent: "billing", Text: answer}}, Result: record.Result{Text: answer},
				})))
			}
			must.Get(db.Exec(`INSERT INTO events (chain, seq, turn, kind, agent, at, digest, hash, salt, payload)
				SELECT $2 + i, $3, $3, 'turn', 'billing', 0, '', '', 's', `+bytes+` FROM `+elements, string(must.Get(json.Marshal(payloads))), first, number))
		}
	}
	must.Get(db.Exec(`INSERT INTO turns (chain, number, parent, seq, at) SELECT chain, turn, turn - 1, seq, 0 FROM events`))
	must.Get(db.Exec(`INSERT INTO conversations (chain, id, org, owner, user_id, active, status, turns, salt, updated_at, head_seq, head_hash)
		SELECT chain, 'conv_' || (chain * 7919 % 1000003) || '_0a1b2c3d4e5f6a7b8c9d', 'org' || (chain % 10), 'key' || (chain % 100),
			'user-' || (chain % 30000), 'billing', 'ok', number, $1, 1700000000000000 + chain, number, $1
		FROM turns WHERE number = $2 ORDER BY chain`, make([]byte, 32), turnsOfEach))
}

func bytesOfIndex(b *testing.B, db *sql.DB, postgres bool) (size float64) {
	query := `SELECT sum(pgsize) FROM dbstat WHERE name LIKE 'search%'`
	if postgres {
		query = `SELECT pg_total_relation_size('search_terms')`
	}
	must.OK(b, db.QueryRow(query).Scan(&size))
	return size
}

// BenchmarkSearchOf100k times a page of 50 with its snippets, and what the index costs to make and to erase from.
func BenchmarkSearchOf100k(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmarkSearch(b, storetest.SQLite(b)) })
	b.Run("postgres", func(b *testing.B) { benchmarkSearch(b, storetest.Postgres(b)) })
}

func benchmarkSearch(b *testing.B, o store.Options) {
	const turns = searchedConversations * turnsOfEach
	s, db, l, postgres := storetest.Open(b, o), storetest.SQL(b, o), newLanguage(), o.URL != ""
	fillWithTalk(b, db, postgres, l)
	must.OK(b, s.ScrubNow(b.Context()))
	start, cpu := time.Now(), cpuTime()
	must.OK(b, s.Index(b.Context()))
	took, cpu := time.Since(start), cpuTime()-cpu
	if postgres { // As autovacuum would have by then.
		must.Get(db.Exec(`VACUUM ANALYZE conversations, events, turns, search_terms`))
	}
	b.Run("indexing", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(took.Microseconds())/turns, "µs/turn")
		b.ReportMetric(float64(cpu.Microseconds())/turns, "cpu-µs/turn")
		b.ReportMetric(bytesOfIndex(b, db, postgres)/turns, "bytes/turn")
	})
	type filter = store.ConversationFilter
	for _, c := range []struct {
		name string
		by   filter
		want int
	}{
		{"no_search", filter{}, 50},
		{"absent", filter{Search: "xylophone"}, 0},
		{"rare", filter{Search: "1000042"}, 1},
		{"common", filter{Search: "the"}, 50},
		{"four_common", filter{Search: "the to you and"}, 50},
		{"common_and_rare", filter{Search: "the 1000042"}, 1},
		{"three_common_and_rare", filter{Search: "the to you 1000042"}, 1},
		{"one_in_thirty", filter{Search: l.words[130]}, 50},
		{"prefix", filter{Search: "yo"}, 50},
		{"prefix_of_10000_words", filter{Search: "104"}, 50},
		{"one_letter", filter{Search: "t"}, 50},
		{"chinese", filter{Search: "申请退款"}, 50},
		{"user", filter{Search: "ser-29999"}, 3},
		{"key", filter{Search: "the", Owner: "key7"}, 50},
		{"key_and_rare", filter{Search: "1000107", Owner: "key7"}, 1},
		{"organisation", filter{Search: "the", Org: "org7"}, 50},
	} {
		b.Run(c.name, func(b *testing.B) {
			var worst time.Duration
			for c.by.Limit = 50; b.Loop(); {
				start := time.Now()
				page, _, err := s.Conversations(b.Context(), c.by)
				worst = max(worst, time.Since(start))
				must.OK(b, err)
				must.Equal(b, len(page), c.want)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "mean-ms")
			b.ReportMetric(worst.Seconds()*1000, "worst-ms")
		})
	}
	b.Run("erasing_100", func(b *testing.B) {
		for before := time.UnixMicro(1700000000000001); b.Loop(); {
			before = before.Add(100 * time.Microsecond)
			must.Equal(b, must.Get(s.EraseIdle(b.Context(), before, "benchmark")), 100)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(b.Elapsed().Seconds()*1000/100/float64(b.N), "ms/conversation")
	})
}
