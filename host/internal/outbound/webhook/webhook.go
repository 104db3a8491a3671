// Package webhook delivers the store's notices to the operator's URL, signed as the Standard
// Webhooks specification says. Delivery is at least once: a receiver drops repeats by webhook-id.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
)

const (
	attemptTimeout = 15 * time.Second
	// claimHold is how long a notice stays with a process that died while sending it.
	claimHold   = time.Minute
	markTimeout = 10 * time.Second
	// pollEvery finds the notices of other processes, which cannot call Wake.
	pollEvery    = 5 * time.Second
	firstBackoff = 2 * time.Second
	maxBackoff   = time.Hour
)

// Sender delivers notices one at a time, oldest first; one that fails is tried again later, without
// holding up the rest. Any number of Senders may share a store, and their methods may be called
// concurrently.
type Sender struct {
	store  *store.Store
	url    string
	keys   keys
	client *http.Client
	log    *slog.Logger
	wake   chan struct{}

	firstBackoff time.Duration
}

// New checks the URL and the secret, and sends nothing yet. log may be nil.
func New(s *store.Store, c config.Webhook, getenv func(string) string, log *slog.Logger) (*Sender, error) {
	if u, err := url.Parse(c.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("webhook.url must be a URL that starts with https:// or http://")
	}
	if c.SecretEnv == "" {
		return nil, errors.New("webhook.secret_env must name the variable that holds the signing secret")
	}
	keys, err := parseKeys(getenv(c.SecretEnv))
	if err != nil {
		return nil, fmt.Errorf("the variable %s, which webhook.secret_env names, %w; set it to whsec_ followed by the output of `openssl rand -base64 32`", c.SecretEnv, err)
	}
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	if keys.weak() {
		log.Warn("the webhook's secret is short enough to guess", "variable", c.SecretEnv, "advised_bytes", advisedKeySize)
	}
	return &Sender{store: s, url: c.URL, keys: keys, client: newClient(), log: log, wake: make(chan struct{}, 1), firstBackoff: firstBackoff}, nil
}

// Run delivers notices as they fall due, until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	for ctx.Err() == nil {
		wait := pollEvery
		switch found, _, err := s.deliverNext(ctx); {
		case err != nil && ctx.Err() == nil:
			s.log.Warn("the webhook's outbox cannot be used; trying again shortly", "error", err)
		case found:
			continue
		default:
			if due, err := s.store.NextNoticeDue(ctx); err == nil {
				// Never zero: a notice that is due may be locked by a process that is claiming it.
				wait = min(max(time.Until(due), 10*time.Millisecond), pollEvery)
			}
		}
		select {
		case <-ctx.Done():
		case <-s.wake:
		case <-time.After(wait):
		}
	}
}

// Wake tells Run that a notice was stored. It never blocks.
func (s *Sender) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Flush delivers the notices that are due, for a command that is about to exit. It stops at the
// first failure, which loses nothing: what is not delivered stays in the store.
func (s *Sender) Flush(ctx context.Context) error {
	for {
		found, failure, err := s.deliverNext(ctx)
		if failure != nil {
			return fmt.Errorf("the webhook was not told: %w; the notice is kept, and `baton serve` or a later turn sends it again", failure)
		}
		if err != nil || !found {
			return err
		}
	}
}

// deliverNext makes one attempt at the notice that is longest due. failure is the receiver's, and
// err the store's.
func (s *Sender) deliverNext(ctx context.Context) (found bool, failure, err error) {
	claimed, err := s.store.ClaimNotices(ctx, 1, claimHold)
	if err != nil || len(claimed) == 0 {
		return false, nil, err
	}
	notice := claimed[0]
	retryAfter, failure := s.post(ctx, notice)

	// The outcome is stored even during a shutdown, or the notice would be repeated or held up.
	marking, cancel := context.WithTimeout(context.WithoutCancel(ctx), markTimeout)
	defer cancel()
	switch {
	case failure == nil:
		return true, nil, s.store.NoticeDelivered(marking, notice.ID)
	case errors.Is(ctx.Err(), context.Canceled):
		return true, failure, s.store.RescheduleNotice(marking, notice.ID, time.Now())
	}
	wait := s.backoff(notice.Attempts, retryAfter)
	s.log.Warn("the webhook was not told", "id", notice.ID, "kind", notice.Kind, "attempts", notice.Attempts, "retry_in", wait.Round(time.Second), "error", failure)
	return true, failure, s.store.RescheduleNotice(marking, notice.ID, time.Now().Add(wait))
}

// backoff doubles with each attempt, less up to a quarter so that notices spread out.
func (s *Sender) backoff(attempts int, retryAfter time.Duration) time.Duration {
	wait := min(s.firstBackoff<<min(max(attempts-1, 0), 24), maxBackoff)
	return max(wait-rand.N(wait/4), min(retryAfter, maxBackoff))
}
