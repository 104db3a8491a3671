package store_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// noise is text that does not compress to less than half.
func noise(random *rand.Rand, size int) string {
	text := make([]byte, size)
	for i := range text {
		text[i] = byte('A' + random.IntN(26))
	}
	return string(text)
}

// turnRepeating commits a turn whose two events each hold text, and names some values to be stored once.
func turnRepeating(tb testing.TB, s *store.Store, id, text string, values ...string) {
	tb.Helper()
	l := acquire(tb, s, id)
	defer l.Release()
	for _, value := range values {
		l.StoreOnce([]byte(value))
	}
	must.OK(tb, l.Commit(tb.Context(), nextTurn(l, text)))
}

func TestEveryPayloadComesBackAsItWasWritten(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		random := rand.New(rand.NewPCG(3, 4))
		first := noise(random, 300)
		values := []string{first, noise(random, 2000), first + "é\xff" + first, first[:280]}
		pieces := append([]string{"", "plain", `"denied"`, "\x00", "\x01", noise(random, 20<<10)}, values...)
		var want [][]byte
		for round := range 30 {
			l := acquire(t, s, "c")
			for _, i := range random.Perm(len(values))[:random.IntN(len(values)+1)] {
				l.StoreOnce([]byte(values[i]))
			}
			c := nextTurn(l, pieces[random.IntN(len(pieces))])
			for range random.IntN(8) * random.IntN(8) {
				payload := "{"
				for range random.IntN(4) {
					payload += pieces[random.IntN(len(pieces))]
				}
				c.Events = append([]trail.Event{{Turn: c.Number, Kind: []string{"call", "host_call"}[random.IntN(2)], Payload: []byte(payload)}}, c.Events...)
			}
			if round == 0 {
				c.Events[0].Payload = bytes.Repeat([]byte("large "), 100<<10)
			}
			for _, e := range c.Events {
				want = append(want, bytes.Clone(e.Payload))
			}
			must.OK(t, l.Commit(t.Context(), c))
			l.Release()
			stored := must.Get(s.Turns(t.Context(), "c", []int{c.Number}))
			must.Equal(t, bytes.Equal(stored[0].Record, want[len(want)-1]), true)
		}
		denials := 0
		for e, err := range s.Chain(t.Context(), "c") {
			if must.OK(t, err); !bytes.Equal(e.Payload, want[e.Seq-1]) {
				t.Fatalf("event %d has %.200q, want %.200q", e.Seq, e.Payload, want[e.Seq-1])
			}
			if e.Kind == "host_call" && bytes.Contains(e.Payload, []byte(`"denied"`)) {
				denials++
			}
		}
		must.Equal(t, len(events(t, s, store.EventFilter{MaybeDenied: true, Kinds: []string{"host_call"}})), denials)
		must.Equal(t, verifyAll(t, s), 2)
	})
}

func TestARepeatedValueIsStoredOnceForItsConversationAndErasedWithIt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		s, db := storetest.Open(t, o), storetest.SQL(t, o)
		value := noise(rand.New(rand.NewPCG(5, 6)), 60<<10)
		stored := func() (copies, rest int) {
			must.OK(t, db.QueryRow(`SELECT (SELECT count(*) FROM repeated_values), coalesce(sum(length(payload) + coalesce(length(packed), 0)), 0) FROM events`).Scan(&copies, &rest))
			return copies, rest
		}
		for range 10 {
			turnRepeating(t, s, "a", value, value)
			turnRepeating(t, s, "b", value, value)
		}
		if copies, rest := stored(); copies != 2 || rest > 20*200 {
			t.Errorf("twenty turns stored %d copies, and %d other bytes", copies, rest)
		}
		must.OK(t, s.Erase(t.Context(), "a", "asked"))
		copies, _ := stored()
		must.Equal(t, copies, 1)
		must.Equal(t, strings.Contains(string(must.Get(s.Turns(t.Context(), "b", []int{10}))[0].Record), value), true)
		must.Equal(t, verifyAll(t, s), 3)
	})
}

// A search of the files for what was said would pass whether or not a compressed copy was left.
func TestAnErasedPackIsInNoFile(t *testing.T) {
	o := storetest.SQLite(t)
	s, db, random := storetest.Open(t, o), storetest.SQL(t, o), rand.New(rand.NewPCG(7, 8))
	state := noise(random, 500)
	for n := range 40 {
		turnRepeating(t, s, "erased", state+noise(random, 300*n), state)
		turnRepeating(t, s, "kept", noise(random, 100*n))
	}
	traces := [][]byte{[]byte(state[:32])}
	for number := 1; number <= 40; number++ {
		var packed []byte
		must.OK(t, db.QueryRow(`SELECT packed FROM events WHERE chain = 1 AND seq = $1`, 2*number).Scan(&packed))
		traces = append(traces, packed[len(packed)/2:][:16])
	}
	must.OK(t, db.Close())
	held := func() (count int) {
		for _, trace := range traces[2:] { // The shortest pack is the same in any conversation.
			if filesHold(t, o.Dir, trace) {
				count++
			}
		}
		return count
	}
	must.Equal(t, held() > 30 && filesHold(t, o.Dir, traces[0]), true)
	must.OK(t, s.Erase(t.Context(), "erased", "asked"))
	must.OK(t, s.ScrubNow(t.Context()))
	must.Equal(t, held() == 0 && !filesHold(t, o.Dir, traces[0]), true)
}

func TestTamperingWithAPackIsNamed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		s, db := storetest.Open(t, o), storetest.SQL(t, o)
		state := strings.Repeat("state ", 100)
		for i, c := range []struct {
			sql string
			seq int64
		}{
			{`UPDATE events SET packed = digest WHERE @ AND seq = 4`, 3},
			{`UPDATE events SET packed = NULL WHERE @ AND seq = 4`, 3},
			{`UPDATE events SET payload = digest WHERE @ AND seq = 3`, 3},
			{`UPDATE events SET pack = 3 WHERE @ AND seq = 3`, 3},
			{`UPDATE events SET pack = -1 WHERE @ AND seq = 4`, 4},
			{`UPDATE events SET pack = NULL WHERE @ AND seq = 3`, 3},
			{`UPDATE events SET repeats = NULL WHERE @ AND seq = 5`, 5},
			{`UPDATE events SET repeats = 'no list' WHERE @ AND seq = 5`, 5},
			{`UPDATE events SET payload = NULL WHERE @ AND seq = 4`, 4},
			{`DELETE FROM events WHERE @ AND seq = 4`, 3},
			{`DELETE FROM repeated_values WHERE @`, 1},
			{`UPDATE repeated_values SET value = substr(value, 2) WHERE @`, 1},
		} {
			id := fmt.Sprint("c", i)
			for range 3 {
				turnRepeating(t, s, id, state, state)
			}
			must.Get(db.Exec(strings.ReplaceAll(c.sql, "@", `chain = (SELECT chain FROM conversations WHERE id = '`+id+`')`)))
			_, err := s.VerifyChain(t.Context(), id, func(trail.Event) {})
			if fault, is := errors.AsType[*trail.Fault](err); !is || fault.Seq != c.seq {
				t.Errorf("%s: got %v, want a fault at event %d", c.sql, err, c.seq)
			}
		}
	})
}

func TestFindEventLooksInsidePacks(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		for _, word := range slices.Concat(slices.Repeat([]string{"first"}, 40), []string{"second", "third"}) {
			turn(t, s, word, strings.Repeat(word+" ", 100))
		}
		e, position, err := s.FindEvent(t.Context(), "call", "second second", 0)
		must.OK(t, err)
		must.Equal(t, fmt.Sprint(e.Conversation, e.Seq), "second1")
		_, _, err = s.FindEvent(t.Context(), "call", "second second", position+1)
		must.Be(t, err, store.ErrNotFound)
	})
}

func TestThePackDictionaryNeverChanges(t *testing.T) {
	must.Equal(t, fmt.Sprintf("%.8x", sha256.Sum256([]byte(store.PackDictionary))), "bb998c82c0070d4d")
}

func FuzzUnpack(f *testing.F) {
	f.Add(store.PackOf(bytes.Repeat([]byte("{}\x00a\x01b"), 3)), []byte("x\x01y"), int64(1))
	f.Fuzz(func(t *testing.T, packed, repeats []byte, ahead int64) {
		if payload := store.Unpack(packed, repeats, ahead); len(payload) == 0 || len(payload) > 1<<20+len(repeats) || bytes.ContainsAny(payload, "\x00\x01") {
			t.Errorf("unpacked %d bytes: %.100q", len(payload), payload)
		}
	})
}
