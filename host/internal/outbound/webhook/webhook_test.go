package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

const secret = "a secret that is plain text"

// receiver checks each signature as an operator's server would, and passes on the ids.
func receiver(t *testing.T, answer http.HandlerFunc) (url string, ids chan string) {
	ids = make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		id := r.Header.Get("webhook-id")
		mac := hmac.New(sha256.New, []byte(secret))
		fmt.Fprintf(mac, "%s.%s.%s", id, r.Header.Get("webhook-timestamp"), body)
		if r.Header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) || string(body) != bodyOf(id) {
			t.Errorf("the signature or the body of %s is wrong: %s", id, body)
		}
		ids <- id
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/private-path", ids
}

func accept(http.ResponseWriter, *http.Request) {}

func bodyOf(id string) string { return fmt.Sprintf(`{"type": "escalation", "about": %q}`, id) }

func newSender(t *testing.T, o store.Options, url string) *Sender {
	s, err := New(storetest.Open(t, o), config.Webhook{URL: url, SecretEnv: "SECRET"}, func(string) string { return secret }, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func announce(t *testing.T, s *Sender, ids ...string) {
	lease, err := s.store.Acquire(t.Context(), "c1")
	if err != nil {
		t.Fatal(err)
	}
	defer lease.Release()
	turn := lease.Conversation().Turns + 1
	commit := store.Commit{Number: turn, Parent: turn - 1, Status: "escalated", Events: []trail.Event{{Kind: trail.KindTurn, Turn: turn, Payload: json.RawMessage("{}")}}}
	for _, id := range ids {
		commit.Outbox = append(commit.Outbox, store.Notice{ID: id, Kind: "escalation", Body: json.RawMessage(bodyOf(id))})
	}
	if err := lease.Commit(t.Context(), commit); err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, s *Sender) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func take(ids chan string, n int) (taken []string) {
	for range n {
		taken = append(taken, <-ids)
	}
	return taken
}

// The vector is from the tests of the Standard Webhooks reference libraries.
func TestSignaturesMatchTheStandard(t *testing.T) {
	keys, err := parseKeys("whsec_bmV3IGtleQ== whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw\n")
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Fields(keys.sign("msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", []byte(`{"test": 2432232314}`)))
	if len(got) != 2 || got[1] != "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=" {
		t.Errorf("got %v", got)
	}
}

func TestABadSecretIsRefusedAtTheStart(t *testing.T) {
	for value, want := range map[string]string{"": "is not set", "whsec_hunter2!": "not whsec_ and base64", "whsec_": "base64"} {
		_, err := New(nil, config.Webhook{URL: "https://desk.test", SecretEnv: "SECRET"}, func(string) string { return value }, nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", value, err)
		}
	}
}

func TestFlushDeliversInOrderAndOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		url, ids := receiver(t, accept)
		s := newSender(t, o, url)
		announce(t, s, "c", "a", "b")
		if err := errors.Join(s.Flush(t.Context()), s.Flush(t.Context())); err != nil {
			t.Fatal(err)
		}
		if got := take(ids, len(ids)); !slices.Equal(got, []string{"c", "a", "b"}) {
			t.Errorf("got %v", got)
		}
		if _, err := s.store.NextNoticeDue(t.Context()); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("the outbox is not empty: %v", err)
		}
	})
}

func TestAFailureKeepsTheNotice(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"redirects are not followed": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		},
		"EOF": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"429 Too Many Requests": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusTooManyRequests)
		},
	} {
		url, ids := receiver(t, answer)
		s := newSender(t, storetest.SQLite(t), url)
		announce(t, s, "a")
		earliest := time.Now().Add(time.Second)
		if strings.HasPrefix(want, "429") {
			earliest = time.Now().Add(599 * time.Second)
		}
		if err := s.Flush(t.Context()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private-path") {
			t.Errorf("got %v, want %s", err, want)
		}
		if due, err := s.store.NextNoticeDue(t.Context()); err != nil || due.Before(earliest) || len(ids) != 1 {
			t.Errorf("%s: after %d requests it is due at %v, %v", want, len(ids), due, err)
		}
	}
}

func TestRunRetriesUntilDeliveredWithoutHoldingUpTheRest(t *testing.T) {
	var failures atomic.Int32
	url, ids := receiver(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("webhook-id") == "a" && failures.Add(1) <= 3 {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	s := newSender(t, storetest.SQLite(t), url)
	s.firstBackoff = time.Millisecond
	run(t, s)
	announce(t, s, "a", "b")
	s.Wake()
	if got := take(ids, 5); !slices.Equal(got, []string{"a", "b", "a", "a", "a"}) {
		t.Errorf("got %v", got)
	}
}

func TestAShutdownHandsTheNoticeToTheNextProcess(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		stalled, arrived := receiver(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		first := newSender(t, o, stalled)
		announce(t, first, "a")
		stop := run(t, first)
		<-arrived
		url, ids := receiver(t, accept)
		second := newSender(t, o, url)
		if err := second.Flush(t.Context()); err != nil || len(ids) != 0 {
			t.Fatalf("a notice in flight was sent again: %v", err)
		}
		stop()
		if err := second.Flush(t.Context()); err != nil || len(ids) != 1 {
			t.Errorf("delivered %d notices: %v", len(ids), err)
		}
	})
}

func TestSeveralProcessesSendEachNoticeOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		url, ids := receiver(t, accept)
		senders := []*Sender{newSender(t, o, url), newSender(t, o, url), newSender(t, o, url)}
		want := strings.Split("abcdefghijklmnopqrst", "")
		announce(t, senders[0], want...)
		var all sync.WaitGroup
		for _, s := range senders {
			all.Go(func() {
				if err := s.Flush(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		if got := slices.Sorted(slices.Values(take(ids, len(ids)))); !slices.Equal(got, want) {
			t.Errorf("got %v", got)
		}
	})
}

func TestBackoffDoublesUpToAnHour(t *testing.T) {
	s := &Sender{firstBackoff: firstBackoff}
	for attempts, most := range map[int]time.Duration{1: 2 * time.Second, 4: 16 * time.Second, 12: time.Hour, 1 << 30: time.Hour} {
		if got := s.backoff(attempts, 0); got > most || got < most*3/4 {
			t.Errorf("after %d attempts: %v", attempts, got)
		}
	}
	if got := s.backoff(1, 1000*time.Hour); got != time.Hour {
		t.Errorf("Retry-After held a notice for %v", got)
	}
}
