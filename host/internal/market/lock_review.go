package market

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/text/textfile"
	"github.com/baton/baton/registry/signing"
)

// lockReview is a whole countersignature, so that no edit of the lock file can make or widen one.
type lockReview struct {
	PublicKey string   `yaml:"public_key"`
	At        string   `yaml:"at"`
	Grants    []string `yaml:"grants,omitempty"`
	Signature string   `yaml:"signature"`
}

func lockReviews(reviews signing.Set) (locked []lockReview) {
	for _, s := range reviews {
		locked = append(locked, lockReview{
			PublicKey: base64.StdEncoding.EncodeToString(s.PublicKey), At: s.Review.At.UTC().Format(time.RFC3339Nano),
			Grants: append([]string(nil), s.Review.Grants...), Signature: base64.StdEncoding.EncodeToString(s.Value),
		})
	}
	slices.SortFunc(locked, func(a, b lockReview) int { return strings.Compare(a.PublicKey, b.PublicKey) })
	return locked
}

func (r lockReview) verify(digest string) (signing.Signature, error) {
	key, badKey := base64.StdEncoding.DecodeString(r.PublicKey)
	value, badValue := base64.StdEncoding.DecodeString(r.Signature)
	at, badTime := time.Parse(time.RFC3339Nano, r.At)
	s := signing.Signature{
		Version: 1, Algorithm: "ed25519", Digest: digest, PublicKey: key, Value: value,
		Review: &signing.Review{Grants: append([]string{}, r.Grants...), At: at},
	}
	_, err := s.VerifyDigest(digest)
	return s, errors.Join(badKey, badValue, badTime, err)
}

func (l *lock) checkReviews(document *textfile.Document) {
	for digest, reviews := range l.Reviews {
		for i, review := range reviews {
			if _, err := review.verify(digest); err != nil {
				document.Faultf(fmt.Sprintf("reviews.%s[%d]", digest, i), "expected a review as its key signed it; restore the file from version control")
			}
		}
	}
}

func (l *lock) reviewSteps(market *store.Market) (steps []Step) {
	for _, digest := range slices.Sorted(maps.Keys(l.Reviews)) {
		var reviews signing.Set
		for _, locked := range l.Reviews[digest] {
			review, _ := locked.verify(digest) // It was checked when the file was read.
			reviews = append(reviews, review)
		}
		for _, review := range newReviews(market, digest, reviews) {
			words := "keep the review of " + label(store.Version{Digest: digest}) + " by " + signing.ShortID(review.KeyID())
			steps = append(steps, Step{ActionReview, digest, words, func(m *store.Market, by string) []trail.Event {
				return keepReviews(m, "", digest, signing.Set{review}, by)
			}})
		}
	}
	return steps
}
