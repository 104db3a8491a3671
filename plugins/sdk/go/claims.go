package baton

import (
	"time"

	"github.com/baton/baton/abi"
)

// clockSkew is how far ahead of this host's clock an honest claim can be dated.
const clockSkew = time.Minute

// Weak reports whether a claim's confidence is below minimum.
func Weak(claim abi.Claim, minimum float64) bool { return claim.Confidence < minimum }

// Stale reports whether a claim was checked more than maxAge ago. A claim dated in the future is
// stale too, or its sender could keep it fresh for ever.
func Stale(claim abi.Claim, maxAge time.Duration) bool {
	age := time.Since(claim.CheckedAt)
	return age > maxAge || age < -clockSkew
}

// Doubtful returns the claims of the turn's envelope that are [Weak] or [Stale]: those to check
// again before acting on them.
func (t *Turn) Doubtful(minimum float64, maxAge time.Duration) []abi.Claim {
	if t.Envelope == nil {
		return nil
	}
	var doubtful []abi.Claim
	for _, claim := range t.Envelope.Claims {
		if Weak(claim, minimum) || Stale(claim, maxAge) {
			doubtful = append(doubtful, claim)
		}
	}
	return doubtful
}
